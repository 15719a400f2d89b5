//! Resolves references to nodes, and nodes to their warehouse objects.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};

use nodetype::sql::tokenize_code;
use nodetype::{Name, NodeKey, ObjectName, Problem, SchemaName};
use nodetype_check::spec::NodeSpec;

/// The maximum number of unknown names that get a suggestion. Each suggestion scans every name.
const MAX_SUGGESTIONS: usize = 200;

/// A project's storage locations, and the schemas that one environment gives them.
#[derive(Clone, Debug, Default)]
pub struct Locations {
    /// The default comes first.
    pub names: Vec<Name>,
    pub mappings: HashMap<Name, SchemaName>,
    /// The database of each schema that names none.
    pub default_database: Option<Name>,
    /// The prefix of every schema name.
    pub prefix: String,
    /// The warehouse loads each source that has a `file` from it.
    pub loads_files: bool,
    /// The tables in prefixed schemas that replace the shared tables of sources without a `file`.
    pub isolated_sources: HashSet<ObjectName>,
    /// The nodes whose objects are not in their location's schema.
    pub elsewhere: HashMap<NodeKey, ObjectName>,
    /// The warehouse compares even quoted identifiers case-insensitively, as DuckDB does.
    pub ignores_case: bool,
    /// The ordinal, from 2, of each node whose name collides with an earlier node's in the warehouse.
    pub namesakes: HashMap<NodeKey, u32>,
}

/// A node's priority in a name collision, highest first: a source's table already exists.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    Source,
    Deployed,
    Disabled,
}

impl Claim {
    pub fn of(is_source: bool, disabled: bool) -> Self {
        match (is_source, disabled) {
            (true, _) => Self::Source,
            (_, false) => Self::Deployed,
            (_, true) => Self::Disabled,
        }
    }
}

impl Locations {
    /// Finds the location `name`, preferring an exact match to a case-insensitive one.
    pub fn find(&self, name: &Name) -> Result<&Name, Problem> {
        let exact = self.names.iter().find(|location| *location == name);
        exact.or_else(|| self.names.iter().find(|location| location.matches(name))).ok_or_else(|| {
            let problem = Problem::new(format!("unknown location `{name}`"));
            problem.with_suggestion(name.as_str(), &self.names, "add it to the project's `locations`")
        })
    }

    /// Returns `schema`, qualified with the default database if it has no database.
    pub fn qualify(&self, schema: SchemaName) -> SchemaName {
        SchemaName { database: schema.database.or_else(|| self.default_database.clone()), ..schema }
    }

    pub fn schema(&self, location: &Name) -> SchemaName {
        let schema = self.shared_schema(location);
        match self.prefix.as_str() {
            "" => schema,
            prefix => SchemaName { name: Name::exact(format!("{prefix}{}", schema.name)), ..schema },
        }
    }

    /// Returns the schema of a location's sources, which has no prefix.
    pub fn shared_schema(&self, location: &Name) -> SchemaName {
        let own = || SchemaName { database: None, name: location.clone() };
        self.qualify(self.mappings.get(location).cloned().unwrap_or_else(own))
    }

    pub fn object(&self, key: &NodeKey) -> ObjectName {
        self.elsewhere.get(key).cloned().unwrap_or_else(|| self.object_in(&self.schema(&key.location), key))
    }

    fn object_in(&self, schema: &SchemaName, key: &NodeKey) -> ObjectName {
        let object = schema.qualify_object(key.name.clone());
        self.namesakes.get(key).map_or(object.clone(), |number| object.with_suffix(&number.to_string()))
    }

    /// Assigns a numeric suffix, as in `a$2`, to all but the first of the `nodes` whose object names collide.
    pub fn resolve_case_collisions<'k>(&mut self, nodes: impl Iterator<Item = (Claim, &'k NodeKey)>) {
        let mut counts = HashMap::<_, u32>::new();
        for (_, key) in nodes.filter(|_| self.ignores_case).collect::<BTreeSet<_>>() {
            let count = counts.entry((key.location.to_folded(), key.name.to_folded())).or_default();
            *count += 1;
            if *count > 1 {
                self.namesakes.insert(key.clone(), *count);
            }
        }
    }

    /// Returns the locations for a native project's `nodes`. Only isolated or file-loaded sources get the prefix.
    pub fn of_nodes(&self, nodes: &[NodeSpec]) -> Self {
        let mut locations = self.clone();
        let is_source = |spec: &NodeSpec| spec.kind.as_ref().is_some_and(|kind| kind.info().is_source);
        locations
            .resolve_case_collisions(nodes.iter().map(|spec| (Claim::of(is_source(spec), spec.disabled), &spec.key)));
        for NodeSpec { key, file, .. } in nodes.iter().filter(|spec| !self.prefix.is_empty() && is_source(spec)) {
            let is_isolated =
                self.loads_files && file.is_some() || self.isolated_sources.contains(&locations.object(key));
            if !is_isolated {
                locations.elsewhere.insert(key.clone(), locations.object_in(&self.shared_schema(&key.location), key));
            }
        }
        locations
    }
}

/// A node as users name it: `NAME` or `LOCATION.NAME`.
#[derive(Clone, Debug)]
pub struct Reference {
    pub location: Option<Name>,
    pub name: Name,
}

impl Reference {
    /// Parses `NAME` or `LOCATION.NAME`, each part optionally quoted. Returns `None` for any other text.
    pub fn parse(text: &str) -> Option<Self> {
        let tokens: Vec<_> = tokenize_code(text).take(4).collect();
        let name = |index: usize| tokens.get(index)?.name();
        match tokens.as_slice() {
            [_] => Some(Self { location: None, name: name(0)? }),
            [_, dot, _] if dot.is(".") => Some(Self { location: Some(name(0)?), name: name(2)? }),
            _ => None,
        }
    }

    /// Like [`parse`](Self::parse), but treats any other `text` as a single name.
    pub fn of(text: &str) -> Self {
        let whole = || Self { location: None, name: Name::parse(text) };
        if text.contains('.') { Self::parse(text).unwrap_or_else(whole) } else { whole() }
    }
}

/// The keys of a project's nodes.
#[derive(Debug, Default)]
pub struct Names {
    pub locations: Locations,
    by_folded_name: HashMap<Name, Vec<NodeKey>>,
    suggestions: AtomicUsize,
}

impl Names {
    pub fn new<'k>(locations: Locations, keys: impl IntoIterator<Item = &'k NodeKey>) -> Self {
        let mut by_folded_name = HashMap::<Name, Vec<NodeKey>>::new();
        for key in keys {
            let namesakes = by_folded_name.entry(key.name.to_folded()).or_default();
            if !namesakes.contains(key) {
                namesakes.push(key.clone());
            }
        }
        Self { locations, by_folded_name, suggestions: AtomicUsize::new(0) }
    }

    /// Returns every node that matches `reference` case-insensitively.
    pub fn matching<'s>(&'s self, reference: &Reference) -> impl Iterator<Item = &'s NodeKey> + use<'s> {
        let location = reference.location.clone();
        let namesakes = self.by_folded_name.get(&reference.name.to_folded()).into_iter().flatten();
        namesakes.filter(move |key| location.as_ref().is_none_or(|location| key.location.matches(location)))
    }

    /// Resolves `reference` to one node. Excludes `reader` if another node also matches.
    pub fn find(&self, reference: &Reference, reader: Option<&NodeKey>) -> Result<&NodeKey, Problem> {
        let mut found: Vec<_> = self.matching(reference).collect();
        if found.len() > 1 {
            found.retain(|key| Some(*key) != reader);
        }
        if found.iter().any(|key| key.name == reference.name) {
            found.retain(|key| key.name == reference.name);
        }
        match found.as_slice() {
            [] => Err(self.unknown(reference)),
            [key] => Ok(key),
            [first, ..] => {
                let keys: Vec<_> = found.iter().map(|key| format!("`{key}`")).collect();
                let (location, name) = (&first.location, &first.name);
                Err(Problem::new(format!("`{}` could be {}", reference.name, keys.join(" or ")))
                    .help(format!("give its location, as in `{first}` or `ref('{location}', '{name}')`")))
            }
        }
    }

    /// Returns the shortest unambiguous reference to `key`.
    pub fn shortest(&self, key: &NodeKey) -> String {
        let quoted = |name: &Name| match Reference::parse(name.as_str()) {
            Some(Reference { location: None, name: parsed }) if parsed == *name => name.to_string(),
            _ => nodetype::sql!("{name}").to_string(),
        };
        match self.matching(&Reference { location: None, name: key.name.clone() }).nth(1) {
            Some(_) => format!("{}.{}", quoted(&key.location), quoted(&key.name)),
            None => quoted(&key.name),
        }
    }

    /// Returns the error for a reference that matches no node.
    pub fn unknown(&self, Reference { location, name }: &Reference) -> Problem {
        let written = location.as_ref().map_or_else(|| name.to_string(), |location| format!("{location}.{name}"));
        let problem = Problem::new(format!("unknown node `{written}`"));
        if let Some(elsewhere) = self.matching(&Reference { location: None, name: name.clone() }).next() {
            return problem.help(format!("did you mean `{elsewhere}`?"));
        }
        let mut known = Vec::new();
        if self.suggestions.fetch_add(1, Ordering::Relaxed) < MAX_SUGGESTIONS {
            known.extend(self.by_folded_name.values().flatten().map(|key| &key.name));
            known.sort_unstable();
        }
        problem.with_suggestion(
            name.as_str(),
            known,
            "name another node, or add this one; a table that exists is a source",
        )
    }
}
