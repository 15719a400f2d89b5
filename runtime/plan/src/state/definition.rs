//! The stored definition of a node. It contains the user's text or a digest, and never a rendered template.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use nodetype::options::RoleGrant;
use nodetype::options::Value;
use nodetype::{Column, Fingerprint, Name, Node, Source};

use super::logic::Logic;
use super::object_structure::ObjectStructure;
use super::{MAIN, is_default};
use crate::digest::Digest;
use crate::effects::Effects;
use crate::planner::DesiredObject;

/// A node's definition at the time of one deploy.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Definition {
    pub kind: String,
    /// Keyed by purpose. An external object has no entry.
    pub structures: BTreeMap<String, ObjectStructure>,
    /// Only the columns with non-default notes.
    pub columns: BTreeMap<Name, ColumnNotes>,
    pub truncates: bool,
    pub versioned: bool,
    pub unique_key: Vec<Name>,
    pub current_rows: Option<Digest>,
    pub matched_by: BTreeSet<Name>,
    /// What follows each source's `FROM`.
    pub sources: Vec<String>,
    pub macro_output: Option<Fingerprint>,
    /// The load options with non-default values.
    pub options: BTreeMap<String, Value>,
    /// The digests of the node type's deploy steps, by stage.
    pub steps: BTreeMap<String, Digest>,
    /// The privileges that the node has granted, which are revoked when it no longer lists them.
    pub grants: BTreeSet<RoleGrant>,
    /// `None` in a format 1 record.
    pub logic: Option<Logic>,
}

/// Column metadata that the table's DDL does not contain.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct ColumnNotes {
    pub id: Option<String>,
    pub role: Option<String>,
    /// A hint that is already applied.
    pub renamed_from: Option<Name>,
    pub recipes: BTreeMap<String, Digest>,
    /// The column's expression for each source; empty if every expression is just the column's name.
    pub exprs: Vec<String>,
    /// For a column in `matched_by`, its derivation for each source; empty if every source passes it through.
    pub derivations: Vec<Fingerprint>,
}

impl Definition {
    pub fn of(node: &Node, objects: &[(&'static str, DesiredObject<'_>)], effects: &Effects<'_>) -> Self {
        let settings = &node.settings;
        let structures =
            objects.iter().filter_map(|(purpose, object)| Some(((*purpose).to_owned(), object.structure(node)?)));
        let notes = node.columns.iter().map(|column| (column.name.clone(), ColumnNotes::of(node, column)));
        let is_logic = |name| node.kind.field(name).is_some_and(|field| !field.structural);
        let options = node.config.iter().filter(|(name, _)| is_logic(name));
        let steps =
            settings.deploy_steps.iter().map(|step| (step.stage.clone(), Digest::from_statements(&step.statements)));
        let describe_source = |source: &Source| match &source.from.template {
            Some(_) => source.from.written().to_owned(),
            None => node.restore_option_templates(source.from.written()),
        };
        let mut definition = Self {
            kind: node.kind.name().to_owned(),
            structures: structures.collect(),
            columns: notes.filter(|(_, notes)| !is_default(notes)).collect(),
            sources: node.sources.iter().map(describe_source).collect(),
            macro_output: node.macro_output,
            options: options.map(|(name, value)| ((*name).to_owned(), value.clone())).collect(),
            steps: steps.collect(),
            grants: settings.grants.clone(),
            logic: Some(Logic::from_node(node, effects)),
            ..Self::default()
        };
        if definition.structures.get(MAIN).is_none_or(|structure| structure.query.is_none()) && !settings.passive {
            definition.truncates = settings.truncate;
            definition.versioned = settings.versioned;
            definition.unique_key.clone_from(&settings.unique_key);
            // A load that deletes by absence would delete every row whose key it no longer finds.
            let key =
                settings.unique_key.iter().filter(|_| settings.deletes_by_absence && !settings.replaces_unmatched);
            definition.matched_by =
                settings.matched_by.iter().chain(key).filter(|_| !settings.truncate).cloned().collect();
            definition.record_derivations(node);
            definition.current_rows = settings.current_rows.as_ref().map(|rows| Digest::from_expressions([rows]));
        }
        definition
    }

    fn record_derivations(&mut self, node: &Node) {
        for column in node.columns.iter().filter(|column| self.matched_by.contains(&column.name)) {
            let derivations = (0..node.sources.len()).map(|source| node.compute_derivation(column, source));
            if derivations.clone().any(|derivation| derivation != Fingerprint::from_name(&column.name)) {
                self.columns.entry(column.name.clone()).or_default().derivations = derivations.collect();
            }
        }
    }

    /// Copies the applied hints of `earlier` that the user has removed, so that restoring one has no effect.
    pub fn keep_used_hints(&mut self, earlier: &Self, node: &Node) {
        for (name, notes) in earlier.columns.iter().filter(|(_, notes)| notes.renamed_from.is_some()) {
            if node.find_column(name).is_some_and(|column| column.name == *name && column.renamed_from.is_none()) {
                self.columns.entry(name.clone()).or_default().renamed_from.clone_from(&notes.renamed_from);
            }
        }
    }

    /// Returns the names of the main object's columns, without the system columns, in sorted order.
    pub fn list_data_columns(&self) -> Vec<&Name> {
        let names =
            self.structures.get(MAIN).into_iter().flat_map(|structure| &structure.columns).map(|column| &column.name);
        names.filter(|name| self.columns.get(*name).is_none_or(|notes| notes.role.is_none())).collect()
    }

    /// Returns `true` if rows that are unique under the key of `earlier` may not be unique under this key.
    pub fn narrows_key(&self, earlier: &Self) -> bool {
        let is_implied = !earlier.unique_key.is_empty()
            && earlier.current_rows == self.current_rows
            && earlier.unique_key.iter().all(|column| self.unique_key.contains(column));
        !self.unique_key.is_empty() && !is_implied
    }

    /// Returns `true` if a derivation of the column `name` was replaced. Added, removed or reordered sources do not
    /// count.
    pub fn redefines(&self, name: &Name, earlier: &Self, earlier_name: &Name) -> bool {
        let notes = [self.columns.get(name), earlier.columns.get(earlier_name)];
        // A derivation omits the macros of an expression that also reads a parameter.
        let template_sources = [self, earlier].map(|definition| definition.logic.as_ref()?.template_source);
        let has_template =
            |notes: &ColumnNotes| notes.exprs.iter().any(|expr| expr.contains("{{") || expr.contains("{%"));
        if matches!(template_sources, [Some(is), Some(was)] if is != was)
            && notes.iter().all(|notes| notes.is_some_and(has_template))
        {
            return true;
        }
        // For a column that was not in `matched_by`, only its own expressions are recorded.
        let fingerprints = |notes: Option<&ColumnNotes>| match (notes, earlier.matched_by.contains(earlier_name)) {
            (Some(notes), true) => notes.derivations.clone(),
            (Some(notes), false) => notes.exprs.iter().map(|expr| Fingerprint::from_expression(expr)).collect(),
            (None, _) => Vec::new(),
        };
        let [is, was] = notes.map(fingerprints);
        if is.is_empty() && was.is_empty() {
            return false;
        }
        let mut balance = HashMap::<Fingerprint, isize>::new();
        for (fingerprints, definition, name, change) in [(is, self, name, 1), (was, earlier, earlier_name, -1)] {
            let passed_through = std::iter::repeat_n(Fingerprint::from_name(name), definition.sources.len());
            let fingerprints = if fingerprints.is_empty() { passed_through.collect() } else { fingerprints };
            fingerprints.into_iter().for_each(|fingerprint| *balance.entry(fingerprint).or_default() += change);
        }
        balance.values().any(|count| *count > 0) && balance.values().any(|count| *count < 0)
    }

    /// Returns the difference from `deployed` that requires a deploy before the next load, if any.
    pub fn needs_deploy(&self, deployed: &Self) -> Option<&'static str> {
        let same_structures = self.structures.keys().eq(deployed.structures.keys())
            && self
                .structures
                .values()
                .zip(deployed.structures.values())
                .all(|(desired, found)| desired.is_load_compatible(found));
        let changes_recipe = |(name, notes): (&Name, &ColumnNotes)| {
            deployed.columns.get(name).is_some_and(|old| notes.changes_recipe(old))
        };
        let has_new_hint = |(name, notes): (&Name, &ColumnNotes)| {
            notes.renamed_from.is_some()
                && deployed.columns.get(name).is_none_or(|old| old.renamed_from != notes.renamed_from)
        };
        let reasons = [
            (self.kind != deployed.kind, "its type"),
            (!same_structures || self.columns.iter().any(has_new_hint), "its structure"),
            (self.truncates != deployed.truncates, "whether it truncates"),
            (self.narrows_key(deployed), "its key"),
            (self.columns.iter().any(changes_recipe), "how a stored key is computed"),
            (self.matched_by.iter().any(|name| self.redefines(name, deployed, name)), "how stored rows are matched"),
        ];
        reasons.into_iter().find_map(|(differs, reason)| differs.then_some(reason))
    }
}

impl ColumnNotes {
    fn of(node: &Node, column: &Column) -> Self {
        let is_bare = |expr: &str| Name::parse(expr) == column.name;
        let exprs = column.exprs.iter().map(nodetype::Snippet::written);
        let describe =
            |expr: &str| if column.system.is_some() { node.restore_option_templates(expr) } else { expr.to_owned() };
        Self {
            id: column.id.clone(),
            role: column.role().map(str::to_owned),
            renamed_from: column.renamed_from.clone(),
            recipes: column
                .recipes
                .iter()
                .map(|(recipe_key, recipe)| (recipe_key.clone(), Digest::of([recipe])))
                .collect(),
            exprs: if exprs.clone().all(is_bare) { Vec::new() } else { exprs.map(describe).collect() },
            derivations: Vec::new(),
        }
    }

    /// Returns `true` if a recipe of `earlier` was replaced. Only adding or only removing a source changes no stored
    /// key.
    pub fn changes_recipe(&self, earlier: &Self) -> bool {
        let only_in = |one: &Self, other: &Self| -> BTreeSet<Digest> {
            let own = one.recipes.iter().filter(|(recipe_key, _)| !other.recipes.contains_key(*recipe_key));
            own.map(|(_, recipe)| recipe.clone()).collect()
        };
        // A removed recipe key and an added one may be a rename.
        let (added, removed) = (only_in(self, earlier), only_in(earlier, self));
        let is_changed = |(recipe_key, recipe)| earlier.recipes.get(recipe_key).is_some_and(|old| old != recipe);
        self.recipes.iter().any(is_changed) || !added.is_subset(&removed) && !removed.is_subset(&added)
    }
}
