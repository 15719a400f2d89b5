//! The options of the types that can keep history.

use nodetype::coalesce::Stored;
use nodetype::{ColumnRef, Columns, Node, Options, Problem, Problems, sql};

use crate::date_time_literal::DateTimeLiteral;
use crate::key::{check_data_columns, check_last_modified, find_columns};
use crate::merge::{DeleteMarker, Deletes, Merge, VersionDates, Versioning};
use crate::role::{self, AuditColumns, VersionColumns};

/// How changes and deletes are detected and stored. Adds the seven system columns.
#[derive(Debug, Options)]
#[options(configure = Self::configure_node, check = Self::check_options)]
pub struct HistoryOptions {
    /// A change to any of these columns starts a new version. Other changes overwrite the current one.
    #[option(group = "History")]
    pub change_tracking: Columns,
    /// The timestamp, date or rising id that orders a key's rows; further columns break ties. Only a row newer than the
    /// stored one counts.
    #[option(group = "History")]
    pub last_modified: Columns,
    /// Make every newer row a version.
    #[option(group = "History", title = "Type 2", visible_if = !last_modified.is_empty())]
    pub type2: bool,
    /// When a version starts.
    #[option(group = "History", visible_if = node.is_time(last_modified) && (type2 || !change_tracking.is_empty()))]
    pub version_dates: VersionDates,
    /// The start date of every key's first version, so that older facts match it.
    #[option(group = "History")]
    pub first_valid_from: Option<DateTimeLiteral>,
    /// Columns that keep their first value, and are never compared.
    #[option(group = "History", visible_if = last_modified.is_empty() && change_tracking.is_empty())]
    pub exclude_from_merge: Columns,
    /// The effect of a source row that is marked as a delete.
    #[option(group = "Deletes")]
    pub delete_strategy: Deletes,
    /// The column that marks a source row as a delete.
    #[option(group = "Deletes", title = "DML Column", visible_if = delete_strategy != Deletes::NoDelete)]
    pub dml_column: Option<ColumnRef>,
    /// The value of `dml_column` that marks a delete, case-insensitive.
    #[option(group = "Deletes", default = "D", visible_if = delete_strategy != Deletes::NoDelete)]
    pub delete_value: String,
    #[option(flatten)]
    version_columns: VersionColumns,
    #[option(flatten)]
    audit_columns: AuditColumns,
}

impl HistoryOptions {
    /// Returns the merge that these options configure for `node` and `key`.
    pub fn build_merge<'a>(&self, node: &'a Node, key: &Columns) -> Merge<'a> {
        let versioning = match find_columns(node, &self.change_tracking) {
            tracked if !tracked.is_empty() => Versioning::OnChangeOf(tracked),
            _ if self.type2 => Versioning::EveryRow,
            _ => Versioning::None,
        };
        let marker = self.dml_column.as_ref().and_then(|name| node.find_column(name)).map(|column| DeleteMarker {
            column,
            is_delete: sql!("UPPER(CAST(S.{column} AS VARCHAR)) = UPPER({value})", value = self.delete_value),
            effect: self.delete_strategy,
        });
        let merge = Merge {
            order: find_columns(node, &self.last_modified),
            versioning,
            version_dates: self.version_dates,
            first_valid_from: self.first_valid_from,
            marker,
            ..Merge::new(node, key)
        };
        merge.excluding(&self.exclude_from_merge)
    }

    /// Reads Coalesce's type 1 or type 2 options: `last_modified` if `by_last_modified`, otherwise the tracking flags.
    pub fn read_coalesce_versioning(&mut self, stored: &Stored<'_>, by_last_modified: bool) {
        if by_last_modified {
            self.last_modified = read_last_modified(stored);
            self.type2 = stored.get_bool("type2Dimension");
        } else {
            self.change_tracking = stored.get_flagged_columns("isChangeTracking");
        }
    }

    /// Reports an error for `option` if `node` has no current flag column, which a Coalesce node may lack.
    pub fn require_current_flag(node: &Node, option: &str, problems: &mut Problems) {
        if node.find_system_column(role::CURRENT_FLAG).is_none() {
            let problem = Problem::new(format!("`{option}` needs the current flag column, which this node lacks"));
            problems.option(option, problem.help("add a column with `isSystemCurrentFlag`"));
        }
    }

    fn keeps_versions(&self) -> bool {
        self.type2 || !self.change_tracking.is_empty()
    }

    fn configure_node(&self, node: &mut Node) {
        node.settings.versioned = self.keeps_versions();
        // Coalesce populates these columns itself and ignores their transforms.
        let filled = [role::SURROGATE_KEY, role::VERSION, role::CURRENT_FLAG].map(Some);
        for column in node.columns.iter_mut().filter(|column| node.from_coalesce && filled.contains(&column.role())) {
            column.exprs.clear();
        }
    }

    fn check_options(&self, node: &Node, problems: &mut Problems) {
        check_last_modified(node, &self.last_modified, problems);
        if !node.from_coalesce {
            check_data_columns(node, "change_tracking", &self.change_tracking, problems);
        }
        if self.keeps_versions() {
            Self::require_current_flag(node, if self.type2 { "type2" } else { "change_tracking" }, problems);
        } else if self.delete_strategy == Deletes::SoftDelete {
            Self::require_current_flag(node, "delete_strategy", problems);
        }
        if self.delete_strategy.deletes_rows() && self.dml_column.is_none() {
            let problem = Problem::new("`delete_strategy` needs a `dml_column`");
            problems.option("delete_strategy", problem.help("name the column that marks a source row as a delete"));
        }
        check_data_columns(node, "dml_column", &self.dml_column.iter().cloned().collect(), problems);
        let counted = [role::VERSION, role::CURRENT_FLAG].into_iter().filter_map(|role| node.find_system_column(role));
        for column in counted.filter(|column| column.is_selected()) {
            let problem = Problem::new(format!("the load keeps `{}` itself, so it can have no `expr`", column.name));
            problems.report_error_at(column.line, problem.help("remove the expression"));
        }
    }
}

/// Returns the `lastModifiedColumn` of a Coalesce node that has `lastModifiedComparison` enabled.
pub(crate) fn read_last_modified(stored: &Stored<'_>) -> Columns {
    let known_problems = stored.node.problems.borrow().len();
    let column = stored.get_column("lastModifiedColumn");
    if column.is_none() && stored.node.problems.borrow().len() == known_problems {
        stored.report_problem(
            Problem::new("`lastModifiedComparison` is on, but no `lastModifiedColumn` is chosen")
                .help("choose one, or turn the comparison off"),
        );
    }
    column.into_iter().collect()
}
