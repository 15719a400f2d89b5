//! A trace as JSON.

use nodetype::DataType;
use serde::{Serialize, Serializer};

use super::{Direction, Point, Trace};

#[derive(Serialize)]
struct Document<'g> {
    #[serde(flatten)]
    start: Entry<'g>,
    #[serde(skip_serializing_if = "Option::is_none")]
    upstream: Option<Vec<Entry<'g>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    downstream: Option<Vec<Entry<'g>>>,
    edges: Vec<Edge>,
}

#[derive(Serialize)]
struct Entry<'g> {
    id: String,
    location: &'g str,
    name: &'g str,
    #[serde(rename = "type")]
    kind: &'g str,
    #[serde(flatten)]
    column: Option<ColumnEntry<'g>>,
    depth: usize,
}

#[derive(Serialize)]
struct ColumnEntry<'g> {
    column: &'g str,
    data_type: &'g DataType,
    expressions: Vec<&'g str>,
}

#[derive(Serialize)]
struct Edge {
    from: String,
    to: String,
}

impl Serialize for Trace<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let side = |direction| {
            let side = self.sides.iter().find(|side| side.direction == direction)?;
            Some(side.reached().map(|stop| build_entry(stop.point, stop.depth)).collect())
        };
        let document = Document {
            start: build_entry(self.start, 0),
            upstream: side(Direction::Upstream),
            downstream: side(Direction::Downstream),
            edges: self.edges().map(|(from, to)| Edge { from: from.to_string(), to: to.to_string() }).collect(),
        };
        document.serialize(serializer)
    }
}

fn build_entry(point: Point<'_>, depth: usize) -> Entry<'_> {
    let key = &point.node.key;
    let column = point.column().map(|column| ColumnEntry {
        column: column.name.as_str(),
        data_type: &column.data_type,
        expressions: point.expressions(),
    });
    let (location, name, kind) = (key.location.as_str(), key.name.as_str(), point.node.kind.name());
    Entry { id: point.to_string(), location, name, kind, column, depth }
}
