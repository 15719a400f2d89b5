//! The hash columns.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use nodetype::coalesce::Stored;
use nodetype::{
    Column, ColumnRef, Columns, DataType, Name, Node, Options, Problem, Problems, Revision, Superseded, sql,
};
use nodetype_vault::{HashDefinition, HashKind, Hasher, Input, Standards, read_stored_column, trace_ancestry};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const FRACTIONAL_SECONDS: &str = "fractional seconds in hash keys";

/// The options that add hash columns.
#[derive(Debug, Options)]
#[options(prepare = Self::reserve_names, check = Self::check_inputs, coalesce = Self::read_coalesce_options)]
pub(crate) struct Hashes {
    /// The name of each hash key, with the columns of its business key in order.
    hash_keys: IndexMap<String, Vec<ColumnRef>>,
    /// The name of each hashdiff, with the columns whose changes it detects.
    hashdiffs: IndexMap<String, Vec<ColumnRef>>,
    /// Computes each hashdiff over all the rows that share a hash key and a load timestamp.
    #[option(title = "Multi-Active")]
    pub multi_active: Option<MultiActive>,
}

/// How rows form groups.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct MultiActive {
    /// The hash key that a group's rows share.
    pub hash_key: ColumnRef,
    /// The columns that distinguish a group's rows.
    pub keys: Columns,
}

/// One hash column.
pub(crate) struct Hash<'a> {
    pub name: Name,
    pub kind: HashKind,
    inputs: &'a [ColumnRef],
}

impl Hash<'_> {
    fn get_option_name(&self) -> &'static str {
        if self.kind == HashKind::Key { "hash_keys" } else { "hashdiffs" }
    }

    fn input_columns<'n>(&self, node: &'n Node) -> impl Iterator<Item = &'n Column> {
        self.inputs.iter().filter_map(|name| node.find_column(name))
    }

    pub fn list_inputs(&self, node: &Node) -> Vec<Input> {
        let input =
            |column: &Column| Input { value: sql!("{column}"), data_type: find_actual_type(node, column).clone() };
        self.input_columns(node).map(input).collect()
    }

    /// Returns the hasher for a column of `data_type` in `node`.
    pub fn to_hasher<'n>(&self, node: &'n Node, data_type: &'n DataType) -> Hasher<'n> {
        let hasher = Hasher::new(Standards::from_node(node), self.kind, data_type);
        let is_retained = self.kind == HashKind::Key && node.retains_revision(FRACTIONAL_SECONDS);
        if is_retained { hasher.with_package_formats() } else { hasher }
    }

    /// Returns a hash key's recipe for each source. A hashdiff has none, as a satellite adapts when it changes.
    fn list_recipes(&self, node: &Node, hasher: &Hasher<'_>) -> BTreeMap<String, String> {
        let mut recipes = BTreeMap::<_, String>::new();
        for source in (0..node.sources.len().max(1)).filter(|_| self.kind == HashKind::Key) {
            let from = node.sources.get(source).map_or("", |source| &source.name);
            let recipe = recipes.entry(format!("{}.{} from {from}", node.key, self.name)).or_default();
            recipe.push_str(&self.describe_recipe(node, hasher, source));
        }
        recipes
    }

    /// Describes the hash's inputs by their origin, so that renaming an intermediate column does not change the recipe.
    fn describe_recipe(&self, node: &Node, hasher: &Hasher<'_>, source: usize) -> String {
        let describe = |column: &Column| {
            let (value, data_type) = (node.compute_derivation(column, source), find_actual_type(node, column));
            match *data_type {
                _ if hasher.extends_format_of(data_type) => format!("{value} with all fractional seconds"),
                DataType::Number { scale: scale @ 1.., .. } => format!("{value} with {scale} decimals"),
                DataType::Timestamp { .. } => format!("{value} as a timestamp"),
                _ => value.to_string(),
            }
        };
        format!(
            "{} of {}",
            hasher.describe_recipe(),
            self.input_columns(node).map(describe).collect::<Vec<_>>().join(", ")
        )
    }
}

/// Returns the type of the values in `column`. A view does not cast to an informational type, so that may differ.
fn find_actual_type<'a>(node: &'a Node, column: &'a Column) -> &'a DataType {
    let has_informational_type =
        |(owner, column): (&Node, &Column)| owner.is_view() && column.type_is_a_note && column.system.is_none();
    let mut chain = std::iter::once((node, column)).chain(trace_ancestry(node, column));
    match chain.find(|&found| !has_informational_type(found) || found.1.copy_of.is_none()) {
        Some(found) if has_informational_type(found) => &found.1.source_type,
        found => &found.map_or(column, |(_, typed)| typed).data_type,
    }
}

impl Hashes {
    pub fn all(&self) -> impl Iterator<Item = Hash<'_>> {
        let listed = [(HashKind::Key, &self.hash_keys), (HashKind::Hashdiff, &self.hashdiffs)].into_iter();
        listed.flat_map(|(kind, hashes)| {
            hashes.iter().map(move |(name, inputs)| Hash { name: Name::parse(name), kind, inputs })
        })
    }

    /// Reserves the hash names. A node may list a hash column to set its position, type, description or tests.
    fn reserve_names(&self, node: &mut Node) {
        node.settings.computed_columns = self.all().map(|hash| hash.name).collect();
    }

    pub fn add_columns(&self, node: &mut Node) {
        let mut superseded = Vec::new();
        for (added, hash) in self.all().enumerate() {
            let position = node.columns.iter().position(|column| column.name.matches(&hash.name) && is_blank(column));
            let new = || Column { name: hash.name.clone(), line: node.file_position.line, ..Column::default() };
            let mut column = position.map(|position| node.columns.remove(position)).unwrap_or_else(new);
            if column.data_type == DataType::Unknown {
                column.data_type = Standards::from_node(node).hash_type();
            }
            column.exprs.clear();
            column.inputs = hash.input_columns(node).flat_map(|input| input.inputs.clone()).collect();
            column.offset_cast = hash.input_columns(node).find_map(|input| node.find_offset_cast(input));
            let revised = Hasher::new(Standards::from_node(node), hash.kind, &column.data_type);
            if hash.input_columns(node).any(|input| revised.extends_format_of(find_actual_type(node, input))) {
                let recipes = hash.list_recipes(node, &revised.with_package_formats());
                superseded.extend(recipes.into_values().map(Superseded::Recipe));
            }
            column.recipes = hash.list_recipes(node, &hash.to_hasher(node, &column.data_type));
            node.columns.insert(position.unwrap_or(added).min(node.columns.len()), column);
        }
        if !superseded.is_empty() && Standards::from_node(node).hash_fractional_seconds.is_none() {
            let warning = Problem::new(
                "hash keys omit the fractional seconds that the deployed keys were computed without",
            )
            .help(
                "set `settings.data_vault.hash_fractional_seconds`: `false` keeps the stored keys, `true` changes them",
            );
            node.apply_revision(Revision { warning: Some(warning), ..Revision::new(FRACTIONAL_SECONDS, superseded) });
        }
    }

    /// Returns the definition of each hash, for downstream nodes.
    pub fn list_definitions(&self, node: &Node) -> Vec<HashDefinition> {
        let to_definition = |hash: Hash<'_>| HashDefinition {
            inputs: hash
                .input_columns(node)
                .map(|input| (input.name.clone(), find_actual_type(node, input).clone()))
                .collect(),
            multi_active_keys: match &self.multi_active {
                Some(grouping) if hash.kind == HashKind::Hashdiff => grouping.keys.names(),
                _ => Vec::new(),
            },
            name: hash.name,
        };
        self.all().map(to_definition).collect()
    }

    fn check_inputs(&self, node: &Node, problems: &mut Problems) {
        let mut names = HashMap::new();
        for hash in self.all() {
            if let Some(earlier) = names.insert(hash.name.to_folded(), hash.name.clone()) {
                let problem =
                    Problem::new(format!("two hashes are named `{earlier}`; hash names are case-insensitive"));
                problems.option(hash.get_option_name(), problem.help("rename one of them"));
            }
        }
        for hash in self.all() {
            let (name, option) = (&hash.name, hash.get_option_name());
            let Some(Column { data_type, .. }) = node.find_column(name) else { continue };
            if !matches!(data_type, DataType::Text { .. } | DataType::Binary { .. }) {
                let problem = Problem::new(format!("`{name}` is a {data_type} column, which cannot store a hash"));
                problems.option(option, problem.help("make it VARCHAR or BINARY"));
            }
            if hash.inputs.is_empty() {
                problems.option(option, Problem::new(format!("`{name}` hashes no column")).help("list its columns"));
            }
            let hasher = Hasher::new(Standards::from_node(node), hash.kind, data_type);
            for Column { name: input, data_type, .. } in hash.input_columns(node) {
                if names.contains_key(&input.to_folded()) {
                    let problem = Problem::new(format!("`{name}` hashes `{input}`, which is a hash itself"));
                    problems.option(option, problem.help("list the columns that go into that one"));
                } else if *data_type == DataType::Unknown && !node.from_coalesce {
                    let problem = Problem::new(format!(
                        "`{name}` hashes `{input}`, whose type is unknown, so the session's formats may cut its value"
                    ));
                    problems.option_warning(option, problem.help("give the column a `type`"));
                } else if !hasher.is_faithful_to(data_type) {
                    let problem = Problem::new(format!(
                        "`{name}` hashes `{input}`, a {data_type} column, whose text can differ between warehouses"
                    ));
                    problems.option_warning(option, problem.help("convert it to text, a NUMBER or a TIMESTAMP first"));
                }
            }
        }
        let is_hashdiff =
            |name: &Name| self.all().any(|hash| hash.kind == HashKind::Hashdiff && hash.name.matches(name));
        if let Some(MultiActive { hash_key, keys }) = &self.multi_active
            && (keys.is_empty() || keys.iter().chain([hash_key]).any(|key| is_hashdiff(key)))
        {
            let problem =
                Problem::new("`multi_active` needs a hash key and at least one key, and none may be a hashdiff");
            problems.option("multi_active", problem.help("name the columns that tell a group's rows apart in `keys`"));
        }
    }

    /// Reads the Coalesce options. The algorithm stored with each column is ignored, as the package does not use it.
    fn read_coalesce_options(&mut self, stored: &Stored<'_>) {
        let keys = stored.get_flagged_columns("multi_active_key");
        if stored.get_bool("contains_multiactive_data") && !keys.is_empty() {
            let hash_key = stored.get_column("main_hk_col").unwrap_or_else(|| read_stored_column(stored, "is_hk"));
            self.multi_active = Some(MultiActive { hash_key, keys });
        }
        let flagged = stored.get_flagged_columns("is_hd");
        for column in stored.node.columns.iter().filter(|column| !column.hashed.is_empty()) {
            // Outside a group the package hashes both kinds identically; only naming conventions distinguish them.
            let name = column.name.as_str().to_uppercase();
            let seems_hashdiff = self.multi_active.is_none() && (name.starts_with("HD_") || name.contains("DIFF"));
            let is_hashdiff = flagged.includes(&column.name) || seems_hashdiff;
            let hashes = if is_hashdiff { &mut self.hashdiffs } else { &mut self.hash_keys };
            hashes
                .insert(column.name.to_written().into_owned(), column.hashed.iter().cloned().map(Into::into).collect());
        }
    }
}

/// Returns `true` if `column` was listed without a value.
fn is_blank(column: &Column) -> bool {
    column.system.is_none() && column.exprs.iter().all(|expr| expr.sql.as_str().eq_ignore_ascii_case("NULL"))
}
