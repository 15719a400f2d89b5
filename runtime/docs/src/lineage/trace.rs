//! The points reachable from one point. Each point is visited once, however many paths lead to it.

use std::collections::HashMap;

use super::{Direction, Lineage, Point};

/// The lineage of one node or column. As JSON it lists the points on each side, and the edges.
#[derive(Debug)]
pub struct Trace<'g> {
    pub(super) start: Point<'g>,
    pub(super) sides: Vec<Side<'g>>,
}

/// One direction of a trace.
#[derive(Debug)]
pub(super) struct Side<'g> {
    pub direction: Direction,
    /// The start point, then the others in breadth-first order.
    pub stops: Vec<Stop<'g>>,
}

#[derive(Debug)]
pub(super) struct Stop<'g> {
    pub point: Point<'g>,
    /// The length of the shortest path from the start.
    pub depth: usize,
    /// The index of the stop from which this one was first reached.
    pub reached_from: usize,
    /// The indexes of the adjacent stops in the trace's direction.
    pub next: Vec<usize>,
}

impl<'g> Lineage<'g> {
    /// Traverses the graph from `start` in each of `directions`, for at most `depth` edges.
    pub fn trace_point(&self, start: Point<'g>, directions: &[Direction], depth: Option<usize>) -> Trace<'g> {
        let sides =
            directions.iter().map(|&direction| self.trace_direction(start, direction, depth.unwrap_or(usize::MAX)));
        Trace { start, sides: sides.collect() }
    }

    fn trace_direction(&self, start: Point<'g>, direction: Direction, limit: usize) -> Side<'g> {
        let mut stops = vec![Stop { point: start, depth: 0, reached_from: 0, next: Vec::new() }];
        let mut positions = HashMap::new();
        let mut current = 0;
        while let Some(&Stop { point, depth, .. }) = stops.get(current).filter(|stop| stop.depth < limit) {
            for point in self.neighbours(point, direction) {
                let position = *positions.entry(point.identity()).or_insert_with(|| {
                    stops.push(Stop { point, depth: depth + 1, reached_from: current, next: Vec::new() });
                    stops.len() - 1
                });
                stops[current].next.push(position);
            }
            current += 1;
        }
        Side { direction, stops }
    }
}

impl<'g> Trace<'g> {
    /// Returns each edge, in the direction in which data flows.
    pub(super) fn edges(&self) -> impl Iterator<Item = (Point<'g>, Point<'g>)> {
        self.sides.iter().flat_map(Side::edges)
    }
}

impl<'g> Side<'g> {
    fn edges(&self) -> impl Iterator<Item = (Point<'g>, Point<'g>)> {
        let steps = self.stops.iter().flat_map(|stop| stop.next.iter().map(|&next| (stop.point, next)));
        steps.map(|(near, far)| match self.direction {
            Direction::Upstream => (self.stops[far].point, near),
            Direction::Downstream => (near, self.stops[far].point),
        })
    }

    /// Returns all stops except the start.
    pub fn reached(&self) -> impl Iterator<Item = &Stop<'g>> {
        self.stops.iter().skip(1)
    }
}
