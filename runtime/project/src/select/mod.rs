//! Which nodes a command acts on.

mod matching;
mod parse;

use std::collections::HashSet;

use nodetype::{Graph, Problem};

use self::matching::Matcher;
use self::parse::{Term, parse};
use crate::project_config::named;
use crate::project_index::ProjectIndex;

/// The nodes that the command line selects. The default is every node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selection {
    /// A node must match one of these selectors, if there are any.
    pub select: Vec<String>,
    /// A node must match none of these selectors.
    pub exclude: Vec<String>,
    /// A node must be in this job.
    pub job: Option<String>,
    /// For `state:modified`: whether a deploy would change each node, by index. See [`ProjectIndex::asks_for_state`].
    pub modified: Vec<bool>,
}

impl Selection {
    /// Returns `true` if the selection has no criteria.
    pub fn is_everything(&self) -> bool {
        *self == Self::default()
    }
}

/// A selection with a name.
#[derive(Clone, Debug)]
pub struct Job {
    pub name: String,
    pub select: Vec<String>,
    pub exclude: Vec<String>,
    /// A term may match no node. Coalesce's jobs keep references to deleted nodes.
    pub tolerant: bool,
}

impl Job {
    /// Checks that the job has a selector and that each selector parses.
    pub fn validate(&self) -> Result<(), Problem> {
        if self.select.is_empty() && self.exclude.is_empty() {
            return Err(
                self.add_selector_context(Problem::new("the job has no selector").help("give it one, or remove it"))
            );
        }
        let mut selectors = self.select.iter().chain(&self.exclude);
        selectors.try_for_each(|text| parse(text).map(drop)).map_err(|problem| self.add_selector_context(problem))
    }

    fn add_selector_context(&self, problem: Problem) -> Problem {
        problem.with_context(format_args!("the job `{}` cannot run", self.name))
    }
}

pub fn select_nodes(project_index: &ProjectIndex, graph: &Graph, selection: &Selection) -> Result<Vec<bool>, Problem> {
    let (mut selected, modified) = (vec![true; graph.nodes().len()], &selection.modified);
    if let Some(name) = &selection.job {
        let job = named("job", name, &project_index.jobs, |job| &job.name)?;
        job.validate()?;
        let matcher = Matcher { project_index, graph, modified, tolerant: job.tolerant };
        apply_selectors(&mut selected, &matcher, &job.select, &job.exclude)
            .map_err(|problem| job.add_selector_context(problem))?;
    }
    apply_selectors(
        &mut selected,
        &Matcher { project_index, graph, modified, tolerant: false },
        &selection.select,
        &selection.exclude,
    )?;
    if !selection.is_everything() && !selected.contains(&true) && !asks_for_state(project_index, selection) {
        return Err(Problem::new("the selection leaves no node").help("select more, or exclude less"));
    }
    Ok(selected)
}

pub fn asks_for_state(project_index: &ProjectIndex, selection: &Selection) -> bool {
    let job = selection.job.as_ref().and_then(|name| named("job", name, &project_index.jobs, |job| &job.name).ok());
    let of_job = job.into_iter().flat_map(|job| job.select.iter().chain(&job.exclude));
    let selectors = selection.select.iter().chain(&selection.exclude).chain(of_job);
    selectors.filter_map(|text| parse(text).ok()).flatten().flatten().any(|term| term.asks_for_state())
}

fn apply_selectors(
    selected: &mut [bool],
    matcher: &Matcher<'_>,
    select: &[String],
    exclude: &[String],
) -> Result<(), Problem> {
    let (included, excluded) = (union(matcher, select)?, union(matcher, exclude)?);
    for (index, selected) in selected.iter_mut().enumerate() {
        *selected &= (select.is_empty() || included.contains(&index)) && !excluded.contains(&index);
    }
    Ok(())
}

fn union(matcher: &Matcher<'_>, selectors: &[String]) -> Result<HashSet<usize>, Problem> {
    let mut nodes = HashSet::new();
    for selector in selectors {
        for group in parse(selector)? {
            nodes.extend(intersection(matcher, &group)?);
        }
    }
    Ok(nodes)
}

fn intersection(matcher: &Matcher<'_>, group: &[Term<'_>]) -> Result<HashSet<usize>, Problem> {
    let each = group.iter().map(|term| matcher.nodes(term)).collect::<Result<Vec<_>, _>>()?;
    let common = each.into_iter().reduce(|left, right| &left & &right).unwrap_or_default();
    if common.is_empty() && !matcher.tolerant && !group.iter().any(Term::asks_for_state) {
        let terms: Vec<_> = group.iter().map(|term| format!("`{}`", term.text)).collect();
        let problem = Problem::new(format!("no node matches all of {}", terms.join(" and ")));
        return Err(problem.help("a comma asks for both; separate selectors with a space to get either"));
    }
    Ok(common)
}
