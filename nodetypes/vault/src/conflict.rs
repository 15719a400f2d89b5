//! Staged rows that contradict the rows stored for the same key and load timestamp.

use nodetype::sql::{all, list};
use nodetype::{Column, Load, ObjectName, Options, Problem, Sql, sql};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::grain::Grain;
use crate::options::LoaderOptions;
use crate::payload::Payload;

/// What a load does where the source contradicts the state that is stored for the same key and load timestamp.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OnConflict {
    /// The load fails, and reports the keys.
    #[default]
    Fail,
    /// The load keeps the stored state, and warns.
    KeepStored,
}

/// The options of a table that stores one state for each key and load timestamp.
#[derive(Debug, Options)]
pub struct StateOptions {
    /// What happens where the source contradicts the state that is stored for the same key and load timestamp.
    #[option(group = "History")]
    on_conflict: OnConflict,
    /// The options of every table that is loaded from a stage.
    #[option(flatten)]
    pub loader: LoaderOptions,
}

/// The keys and load timestamps at which the staged state differs from the stored one.
pub(crate) struct Conflicts<'a> {
    pub grain: &'a Grain<'a>,
    /// Selects the key and the load timestamp of each conflict.
    pub query: Sql,
}

/// How the staged and the stored rows of a conflict are compared.
pub(crate) struct RowComparison<'a> {
    pub batch: &'a ObjectName,
    pub payload: &'a Payload<'a>,
    /// The columns that pair the rows of a group; empty if a state is one row.
    pub member_columns: Vec<&'a Column>,
}

impl Conflicts<'_> {
    /// Adds the checks that report the conflicts according to `on_conflict`.
    ///
    /// With a `comparison`, a row that was stored before a column was added or widened is no conflict.
    pub fn report_conflicts(
        &self,
        load: &mut Load<'_>,
        options: &StateOptions,
        comparison: Option<&RowComparison<'_>>,
    ) {
        let name = &self.grain.loaded.name;
        let problem = Problem::new(format!("the source contradicts the stored state of a key at the same {name}"));
        let rehash = comparison.and_then(|comparison| comparison.payload.rehash.as_ref());
        let is_outdated =
            rehash.filter(|rehash| rehash.has_all_inputs).map(|rehash| sql!("NOT ({rehash.matches_stored})"));
        let violation_query = match comparison {
            Some(comparison) => self.select_contradictions(comparison, is_outdated.as_ref()),
            None => self.query.clone(),
        };
        // Without a hashdiff to recompute, an earlier form is indistinguishable from a correction.
        let is_uncertain = comparison.is_some() && is_outdated.is_none();
        let warning_query = match options.on_conflict {
            OnConflict::Fail => {
                let help = "deliver the correction with a later load timestamp, or set `on_conflict: keep_stored`";
                load.add_guard(violation_query, problem.clone().help(help));
                is_uncertain.then(|| self.query.clone())
            }
            OnConflict::KeepStored => Some(if is_uncertain { self.query.clone() } else { violation_query }),
        };
        if let Some(query) = warning_query {
            load.add_warning(query, problem.help("the stored state was kept"));
        }
    }

    /// Returns the conflicts in which a row has no counterpart. `is_outdated` restricts which stored rows `T` may be
    /// an earlier form of a staged row.
    fn select_contradictions(&self, comparison: &RowComparison<'_>, is_outdated: Option<&Sql>) -> Sql {
        let Grain { node, key, loaded, .. } = self.grain;
        let RowComparison { batch, payload, member_columns } = comparison;
        let (staged, stored) = (sql!("S"), sql!("T"));
        let select_conflicting = |table: &ObjectName, extra_column: Sql| {
            sql!(
                "SELECT T.*{extra_column} FROM {table} AS T\n\
                 JOIN \"$CONFLICTS\" AS S ON {same_key} AND S.{loaded} = T.{loaded}",
                same_key = key.build_equality(&staged, &stored),
            )
        };
        let same_member = member_columns.iter().map(|column| column.build_equality(&staged, &stored));
        let pairs = sql!(
            "\"$STAGED\" AS S JOIN \"$STORED\" AS T ON {same_row}\n\
             WHERE ({is_equal}) OR (T.\"$OUTDATED\" AND {is_earlier_form})",
            same_row = all([key.build_equality(&staged, &stored), sql!("S.{loaded} = T.{loaded}")]
                .into_iter()
                .chain(same_member)),
            is_equal = payload.is_equal(),
            is_earlier_form = payload.is_earlier_form(),
        );
        let select_unpaired = |rows: Sql, alias: &Sql| {
            let row_identity = self.grain.key_columns().chain([*loaded]).chain(member_columns.iter().copied());
            let others = payload.columns.iter().filter(|_| !member_columns.is_empty());
            let values = row_identity.chain(others.copied()).map(|column| column.build_comparable_value(alias));
            let columns = list(values.zip(0_usize..).map(|(value, index)| sql!("{value} AS \"$C{index}\"")));
            let names = self.grain.key_columns().chain([*loaded]).zip(0_usize..);
            sql!(
                "SELECT {shown} FROM (\nSELECT {columns} FROM {rows} AS {alias}\nEXCEPT\nSELECT {columns} FROM {pairs}\n) AS U",
                shown = list(names.map(|(column, index)| sql!("\"$C{index}\" AS {column}"))),
            )
        };
        let mut unpaired = select_unpaired(sql!("\"$STAGED\""), &staged);
        if !member_columns.is_empty() {
            unpaired.push(&sql!("\nUNION\n{query}", query = select_unpaired(sql!("\"$STORED\""), &stored)));
        }
        sql!(
            "WITH \"$CONFLICTS\" AS (\n{self.query}\n),\n\
             \"$STAGED\" AS (\n{staged_rows}\n),\n\
             \"$STORED\" AS (\n{stored_rows}\n)\n{unpaired}",
            staged_rows = select_conflicting(batch, Sql::default()),
            stored_rows = select_conflicting(
                &node.object,
                sql!(", {value} AS \"$OUTDATED\"", value = is_outdated.cloned().unwrap_or_else(|| sql!("TRUE")))
            ),
        )
    }
}
