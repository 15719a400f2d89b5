//! The system columns of the base types, and their roles.

use nodetype::Options;

/// Identifies a row, and so in type 2 a version.
pub const SURROGATE_KEY: &str = "surrogate_key";
/// The version number within a key.
pub const VERSION: &str = "version";
/// `Y` on a key's current row.
pub const CURRENT_FLAG: &str = "current_flag";
/// When a version starts.
pub const START_DATE: &str = "start_date";
/// When a version ends.
pub const END_DATE: &str = "end_date";
/// When a row's data was last overwritten.
pub const UPDATE_DATE: &str = "update_date";

/// The columns that distinguish a key's versions.
#[derive(Debug, Options)]
#[system_column(
    role = "surrogate_key",
    name = "{node}_KEY",
    sql_type = "NUMBER",
    identity,
    coalesce = "isSurrogateKey"
)]
#[system_column(
    role = "version",
    name = "SYSTEM_VERSION",
    sql_type = "NUMBER",
    value = "1",
    coalesce = "isSystemVersion"
)]
#[system_column(role = "current_flag", name = "SYSTEM_CURRENT_FLAG", value = "'Y'", coalesce = "isSystemCurrentFlag")]
#[system_column(
    role = "start_date",
    name = "SYSTEM_START_DATE",
    sql_type = "TIMESTAMP",
    value = "{now}",
    in_views,
    coalesce = "isSystemStartDate"
)]
#[system_column(
    role = "end_date",
    name = "SYSTEM_END_DATE",
    sql_type = "TIMESTAMP",
    value = "CAST('2999-12-31 00:00:00' AS TIMESTAMP_NTZ)",
    in_views,
    coalesce = "isSystemEndDate"
)]
pub(crate) struct VersionColumns {}

/// The columns that record when a row was written.
#[derive(Debug, Options)]
#[system_column(
    role = "create_date",
    name = "SYSTEM_CREATE_DATE",
    sql_type = "TIMESTAMP",
    value = "{now}",
    coalesce = "isSystemCreateDate"
)]
#[system_column(
    role = "update_date",
    name = "SYSTEM_UPDATE_DATE",
    sql_type = "TIMESTAMP",
    value = "{now}",
    coalesce = "isSystemUpdateDate"
)]
pub(crate) struct AuditColumns {}
