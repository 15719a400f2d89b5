//! A node or one of its columns, and its lookup by name.

use std::fmt;

use nodetype::{Column, Graph, Name, Node, Problem, Snippet};

/// A node, or one of its columns.
#[derive(Clone, Copy, Debug)]
pub struct Point<'g> {
    pub(crate) node: &'g Node,
    /// The column's position in the node.
    pub(crate) position: Option<usize>,
}

impl<'g> Point<'g> {
    /// Resolves `written` as `NODE`, `LOCATION.NODE`, `NODE.COLUMN` or `LOCATION.NODE.COLUMN`, case-insensitively.
    pub fn find(graph: &'g Graph, written: &str) -> Result<Self, Problem> {
        let nodes = || graph.nodes().iter();
        match Name::parse_path(written).as_slice() {
            [name] => find_node(graph, None, name).map(Self::of),
            [first, second] => match find_node(graph, Some(first), second) {
                Ok(node) => Ok(Self::of(node)),
                Err(problem)
                    if nodes().any(|node| node.key.location.matches(first))
                        && !nodes().any(|node| node.key.name.matches(first)) =>
                {
                    Err(problem)
                }
                Err(_) => Self::find_column(find_node(graph, None, first)?, second),
            },
            [location, name, column] => Self::find_column(find_node(graph, Some(location), name)?, column),
            _ => Err(Problem::new(format!("`{written}` has too many parts"))
                .help("write NODE or NODE.COLUMN, with a name that contains a dot in double quotes")),
        }
    }

    fn find_column(node: &'g Node, name: &Name) -> Result<Self, Problem> {
        let names = || node.columns.iter().map(|column| &column.name);
        let position = names().position(|own| own.matches(name)).ok_or_else(|| {
            let otherwise = match node.columns.is_empty() {
                true => "the node's columns are not known: `nodetype check` may say why".to_owned(),
                false => format!("the node has {}", names().take(20).map(Name::as_str).collect::<Vec<_>>().join(", ")),
            };
            Problem::new(format!("`{}` has no column `{name}`", node.key)).with_suggestion(
                name.as_str(),
                names(),
                otherwise,
            )
        })?;
        Ok(Self { node, position: Some(position) })
    }

    pub(crate) fn of(node: &'g Node) -> Self {
        Self { node, position: None }
    }

    pub(crate) fn columns_of(node: &'g Node) -> impl Iterator<Item = Self> {
        (0..node.columns.len()).map(move |position| Self { node, position: Some(position) })
    }

    pub(crate) fn column(self) -> Option<&'g Column> {
        self.node.columns.get(self.position?)
    }

    /// Returns a node's parents, or the columns that a column is computed from.
    pub(crate) fn inputs(self) -> impl Iterator<Item = Self> {
        let parents = self.node.parents.iter().filter(move |_| self.position.is_none()).map(|parent| Self::of(parent));
        let columns = self.column().into_iter().flat_map(|column| &column.inputs).filter_map(move |&origin| {
            Some(Self { node: self.node.find_upstream_column(origin)?.0, position: Some(origin.column as usize) })
        });
        parents.chain(columns)
    }

    /// Returns a column's expressions as the user wrote them, or none for a pass-through column.
    pub(crate) fn expressions(self) -> Vec<&'g str> {
        let computed = self.column().filter(|column| column.copy_of.is_none() || column.exprs.len() > 1);
        let mut written: Vec<_> = computed
            .iter()
            .flat_map(|column| &column.exprs)
            .map(Snippet::written)
            .filter(|expr| !expr.is_empty())
            .collect();
        written.dedup();
        // The expression of a column that was listed without one is its own name.
        let is_own_name = |text: &str| computed.is_some_and(|column| Name::parse(text).matches(&column.name));
        if written.iter().all(|text| is_own_name(text)) { Vec::new() } else { written }
    }

    pub(crate) fn identity(self) -> (usize, Option<usize>) {
        (self.node.index, self.position)
    }
}

impl fmt::Display for Point<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.node.key)?;
        self.column().map_or(Ok(()), |column| write!(f, ".{}", column.name))
    }
}

fn find_node<'g>(graph: &'g Graph, location: Option<&Name>, name: &Name) -> Result<&'g Node, Problem> {
    let is_in_location = |node: &&Node| location.is_none_or(|location| node.key.location.matches(location));
    let nodes = || graph.nodes().iter().map(AsRef::as_ref).filter(is_in_location);
    let mut found: Vec<&Node> = nodes().filter(|node| node.key.name.matches(name)).collect();
    if found.iter().any(|node| node.key.name == *name) {
        found.retain(|node| node.key.name == *name);
    }
    match found.as_slice() {
        [only] => Ok(only),
        [] => {
            let within = location.map(|location| format!(" in `{location}`")).unwrap_or_default();
            let problem = Problem::new(format!("unknown node `{name}`{within}"));
            Err(problem.with_suggestion(
                name.as_str(),
                nodes().map(|node| &node.key.name),
                "`nodetype docs` shows every node",
            ))
        }
        several => {
            let keys: Vec<_> = several.iter().map(|node| format!("`{}`", node.key)).collect();
            Err(Problem::new(format!("several nodes are named `{name}`")).help(format!("write {}", keys.join(" or "))))
        }
    }
}
