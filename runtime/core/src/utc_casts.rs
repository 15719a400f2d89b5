//! The revision by which a load applies UTC offsets when it casts to `TIMESTAMP_NTZ`.
//!
//! Earlier loads dropped the offset. An environment that stored a key from such a cast retains that form in every
//! node, because keys must also match the columns that are joined to them.

use crate::column::Column;
use crate::diagnostic::Problem;
use crate::node::Node;
use crate::revision::{Revision, Superseded};

const UTC_CASTS: &str = "casts in UTC";

impl Node {
    /// Returns the qualified name of a column whose cast applies a UTC offset, if `column` is computed from one.
    pub fn find_offset_cast(&self, column: &Column) -> Option<String> {
        // A template writes its own casts.
        let is_own = column.needs_cast && !column.zoned_sources.is_empty() && !self.kind.info().is_template;
        let own = is_own.then(|| format!("{}.{}", self.key, column.name));
        let mut inputs = column.inputs.iter().filter_map(|&origin| self.find_upstream_column(origin));
        own.or_else(|| column.offset_cast.clone()).or_else(|| inputs.find_map(|(_, input)| input.offset_cast.clone()))
    }

    /// Returns a column that identifies stored rows and has an [`offset_cast`](Column::offset_cast).
    pub fn find_offset_key(&self) -> Option<&Column> {
        let settings = &self.settings;
        if !self.is_loaded() || self.disabled || settings.truncate {
            return None;
        }
        // A template may match rows by any column.
        let is_key = |column: &Column| {
            let mut keys = settings.unique_key.iter().chain(&settings.matched_by).chain(&settings.identified_by);
            self.kind.info().is_template || !column.recipes.is_empty() || keys.any(|name| *name == column.name)
        };
        self.columns.iter().find(|column| column.offset_cast.is_some() && is_key(column))
    }

    /// Returns whether the node stores a key that is computed without its UTC offset.
    pub fn has_unconverted_key(&self) -> bool {
        self.retains_revision(UTC_CASTS) && self.find_offset_key().is_some()
    }

    /// Sets each column's [`offset_cast`](Column::offset_cast), and makes the casts plain if the node retains that form.
    pub fn revise_offset_casts(&mut self) {
        for index in 0..self.columns.len() {
            self.columns[index].offset_cast = self.find_offset_cast(&self.columns[index]);
        }
        if self.columns.iter().all(|column| column.offset_cast.is_none()) {
            return;
        }
        let warning = self.find_offset_key().and_then(|key| {
            let (key, cast) = (&key.name, key.offset_cast.as_ref()?);
            let message = format!(
                "loads in this environment drop UTC offsets, because the stored key `{key}` depends on the cast of `{cast}`"
            );
            Some(Problem::new(message).help(format!(
                "write that cast in the `expr` of `{cast}`: `x::TIMESTAMP_NTZ` keeps the stored keys, and \
                 `CONVERT_TIMEZONE('UTC', x::TIMESTAMP_TZ)::TIMESTAMP_NTZ` changes them"
            )))
        });
        if !self.apply_revision(Revision { warning, ..Revision::new(UTC_CASTS, vec![Superseded::UnconvertedKey]) }) {
            self.columns.iter_mut().for_each(|column| column.zoned_sources.clear());
        }
    }
}
