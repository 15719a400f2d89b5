//! Checks generated SQL for statements that Snowflake would reject or execute incorrectly, although DuckDB might not.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result, ensure};
use nodetype::sql::tokenize_code;
use nodetype::{DataType, Name};
use serde_json::Value;

/// Snowflake cannot retry a larger request.
const MAX_BYTES: usize = 1_000_000;
const DDL: [&str; 7] = ["CREATE", "ALTER", "DROP", "GRANT", "REVOKE", "COMMENT", "UNDROP"];
const ATTRIBUTES: [&str; 4] = ["DEFAULT", "IDENTITY", "NOT", "COMMENT"];

/// Tracks a warehouse's tables from statement text alone, independently of the planner.
#[derive(Debug, Default)]
pub struct Audit {
    tables: HashMap<String, Table>,
    pub(crate) in_transaction: bool,
}

#[derive(Debug, Default)]
struct Table {
    types: HashMap<String, DataType>,
    added_with_default: HashSet<String>,
    cluster_key: Vec<String>,
    has_primary_key: bool,
}

impl Audit {
    /// Reads the next statement, and fails if it violates a rule.
    pub fn read(&mut self, statement: &str) -> Result<()> {
        let tokens: Vec<&str> = tokenize_code(statement).map(|token| token.text).collect();
        self.check(statement, &tokens).with_context(|| format!("a rule of Snowflake's is broken by:\n{statement}"))
    }

    /// Reads `stages` from `--format json` output. A hook outside the transaction is user SQL, and is not audited.
    pub(crate) fn read_stages(&mut self, stages: &Value) -> Result<()> {
        for stage in stages.as_array().into_iter().flatten() {
            if self.in_transaction || stage["stage"] != "Pre-SQL" && stage["stage"] != "Post-SQL" {
                stage["sql"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str)
                    .try_for_each(|sql| self.read(sql))?;
            }
        }
        Ok(())
    }

    fn check(&mut self, statement: &str, tokens: &[&str]) -> Result<()> {
        ensure!(statement.len() < MAX_BYTES, "the statement is over a megabyte");
        let is_too_long =
            |token: &&str| token.starts_with('"') && Name::parse(token).as_str().chars().count() > Name::MAX_LENGTH;
        ensure!(!tokens.iter().any(is_too_long), "a name is too long");
        let first = tokens.first().map(|token| token.to_ascii_uppercase()).unwrap_or_default();
        ensure!(!(self.in_transaction && DDL.contains(&first.as_str())), "DDL commits the open transaction");
        check_asof_joins(tokens)?;
        match tokens {
            ["BEGIN"] => self.in_transaction = true,
            ["COMMIT" | "ROLLBACK"] => self.in_transaction = false,
            ["CREATE", "OR", "REPLACE", "TABLE" | "TRANSIENT", ..] => anyhow::bail!("replacing a table loses its rows"),
            ["CREATE", kind, ..] if *kind != "OR" && tokens.windows(2).any(|words| words == ["COPY", "GRANTS"]) => {
                ensure!(tokens.contains(&"LIKE"), "COPY GRANTS needs OR REPLACE or LIKE");
            }
            ["CREATE", "TABLE", rest @ ..] | ["CREATE", "TRANSIENT", "TABLE", rest @ ..] => self.create(rest)?,
            ["ALTER", "TABLE", rest @ ..] => self.alter(rest)?,
            ["MERGE", ..] => check_merge(tokens)?,
            ["INSERT", ..] if !tokens.contains(&"SELECT") => {
                ensure!(!tokens.contains(&"PARSE_JSON"), "VALUES takes no PARSE_JSON");
            }
            _ => {}
        }
        Ok(())
    }

    fn create(&mut self, tokens: &[&str]) -> Result<()> {
        let (name, rest) = split_qualified_name(tokens.trim_prefix(&["IF", "NOT", "EXISTS"]))?;
        ensure!(rest.first() != Some(&"CLONE"), "a clone cannot become permanent, and keeps the old sequence");
        let mut table = Table::default();
        for item in split_list_items(rest) {
            match item {
                ["CONSTRAINT", ..] => table.has_primary_key = true,
                column => _ = table.add(column),
            }
        }
        if let Some(start) = rest.windows(2).position(|words| words == ["CLUSTER", "BY"]) {
            table.cluster_by(&rest[start + 2..]);
        }
        self.tables.insert(name, table);
        Ok(())
    }

    fn alter(&mut self, tokens: &[&str]) -> Result<()> {
        let (name, action) = split_qualified_name(tokens)?;
        if let ["RENAME", "TO", new @ ..] = action {
            let (new, table) = (split_qualified_name(new)?.0, self.tables.remove(&name));
            self.tables.insert(new, table.unwrap_or_default());
            return Ok(());
        }
        self.tables.entry(name).or_default().alter(action)
    }
}

impl Table {
    /// Records the type of the column in `definition`, and returns its attributes.
    fn add<'a>(&mut self, definition: &'a [&'a str]) -> &'a [&'a str] {
        let Some((name, rest)) = definition.split_first() else { return definition };
        let (data_type, attributes) =
            rest.split_at(rest.iter().position(|word| ATTRIBUTES.contains(word)).unwrap_or(rest.len()));
        self.types.extend(data_type.concat().parse().map(|data_type| ((*name).to_owned(), data_type)));
        attributes
    }

    fn cluster_by(&mut self, list: &[&str]) {
        self.cluster_key =
            split_list_items(list).concat().into_iter().map(|word| Name::parse(word).to_string()).collect();
    }

    fn alter(&mut self, action: &[&str]) -> Result<()> {
        if let ["DROP" | "RENAME", "COLUMN", column, ..] = action {
            ensure!(!self.cluster_key.contains(&Name::parse(column).to_string()), "the clustering key uses the column");
        }
        match *action {
            ["ADD", "COLUMN", "IF", ..] => {
                let is_plain = !["DEFAULT", "IDENTITY", "UNIQUE", "KEY"].iter().any(|word| action.contains(word));
                ensure!(is_plain, "ADD COLUMN IF NOT EXISTS takes no default, identity or key");
            }
            ["ADD", "COLUMN", column, ..] => {
                let attributes = self.add(&action[2..]);
                ensure!(!attributes.contains(&"IDENTITY"), "a table with rows takes no new identity column");
                if let ["DEFAULT", rest @ ..] = attributes {
                    let value = rest.split(|word| ATTRIBUTES.contains(word)).next().unwrap_or_default();
                    ensure!(
                        is_literal(value, self.types.get(column)),
                        "an added default must be a literal of its type"
                    );
                    self.added_with_default.insert(column.to_owned());
                }
            }
            ["DROP", "COLUMN", column] => {
                self.types.remove(column);
                self.added_with_default.remove(column);
            }
            ["RENAME", "COLUMN", old, "TO", new] => {
                let (data_type, has_default) = (self.types.remove(old), self.added_with_default.remove(old));
                self.types.extend(data_type.map(|data_type| (new.to_owned(), data_type)));
                self.added_with_default.extend(has_default.then(|| new.to_owned()));
            }
            ["ALTER", "COLUMN", column, "SET", "DATA", "TYPE", ref new @ ..] => {
                let new: DataType = new.concat().parse()?;
                let is_allowed = match (self.types.get(column).unwrap_or(&new), &new) {
                    (DataType::Text { length: old }, DataType::Text { length }) => old <= length,
                    (DataType::Number { scale: old, .. }, DataType::Number { scale, .. }) => old == scale,
                    _ => false,
                };
                ensure!(is_allowed, "only text can grow, and only a number's precision can change");
                self.types.insert(column.to_owned(), new);
            }
            ["ALTER", "COLUMN", _, "SET", "DEFAULT", ..] => anyhow::bail!("a default cannot be added or changed"),
            ["ALTER", "COLUMN", column, "DROP", "DEFAULT"] => {
                ensure!(!self.added_with_default.contains(column), "a default from ADD COLUMN cannot be dropped");
            }
            ["ADD", "CONSTRAINT", ..] => {
                ensure!(!std::mem::replace(&mut self.has_primary_key, true), "the table already has a primary key");
            }
            ["DROP", "PRIMARY", "KEY"] => self.has_primary_key = false,
            ["CLUSTER", "BY", ref list @ ..] => self.cluster_by(list),
            ["DROP", "CLUSTERING", "KEY"] => self.cluster_key.clear(),
            ["SWAP", ..] => anyhow::bail!("a repeated swap undoes the first"),
            _ => {}
        }
        Ok(())
    }
}

fn is_literal(value: &[&str], data_type: Option<&DataType>) -> bool {
    match (value, data_type) {
        ([text], Some(DataType::Text { .. })) => text.starts_with(['\'', '$']),
        ([word], Some(DataType::Boolean)) => word.to_lowercase().parse::<bool>().is_ok(),
        (_, Some(DataType::Number { .. } | DataType::Float)) => value.concat().parse::<f64>().is_ok(),
        _ => false,
    }
}

fn check_merge(tokens: &[&str]) -> Result<()> {
    let mut unconditional = HashSet::new();
    for start in (0..tokens.len()).filter(|&index| tokens[index] == "WHEN") {
        let (is_matched, next) = match tokens[start + 1..] {
            ["MATCHED", next, ..] => (true, next),
            ["NOT", "MATCHED", next, ..] => (false, next),
            _ => continue,
        };
        ensure!(next != "BY", "MERGE has no BY SOURCE or BY TARGET");
        ensure!(!unconditional.contains(&is_matched), "a clause without AND must be the last of its kind");
        unconditional.extend((next == "THEN").then_some(is_matched));
    }
    Ok(())
}

fn check_asof_joins(tokens: &[&str]) -> Result<()> {
    for start in (0..tokens.len()).filter(|&index| tokens[index] == "MATCH_CONDITION") {
        let condition = split_list_items(&tokens[start + 1..]).concat();
        let is_one_bound = condition.iter().filter(|token| token.starts_with(['<', '>'])).count() == 1;
        ensure!(is_one_bound, "MATCH_CONDITION takes one of >=, <=, > and <");
    }
    Ok(())
}

/// Splits `tokens` into the leading qualified name and the remaining tokens.
fn split_qualified_name<'a>(tokens: &'a [&'a str]) -> Result<(String, &'a [&'a str])> {
    let dots = tokens.iter().skip(1).step_by(2).take_while(|token| **token == ".").count();
    ensure!(dots > 0, "a name without its schema resolves in whichever schema was created last");
    let (name, rest) = tokens.split_at_checked(2 * dots + 1).context("the name is cut off")?;
    Ok((name.concat(), rest))
}

/// Returns the items of the parenthesized list at the start of `tokens`, or none if there is no list.
fn split_list_items<'a>(tokens: &'a [&'a str]) -> Vec<&'a [&'a str]> {
    let (mut items, mut start, mut depth) = (Vec::new(), 1, 0);
    for (index, token) in tokens.iter().enumerate() {
        depth += i32::from(*token == "(") - i32::from(*token == ")");
        if index > 0 && (depth == 0 || depth == 1 && *token == ",") {
            items.push(&tokens[std::mem::replace(&mut start, index + 1)..index]);
        }
        if depth == 0 {
            break;
        }
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_rule_catches_the_last_statement() {
        for script in [
            "BEGIN; CREATE TEMPORARY TABLE S.X (A INT)",
            "CREATE OR REPLACE TABLE S.T (A INT)",
            "CREATE TABLE S.U CLONE S.T",
            "ALTER TABLE S.T SWAP WITH S.U",
            "ALTER TABLE S.T RENAME TO U",
            "ALTER TABLE S.T ALTER COLUMN A SET DATA TYPE VARCHAR(9); ALTER TABLE S.T ALTER COLUMN A SET DATA TYPE VARCHAR(8)",
            "ALTER TABLE S.T RENAME TO S.U; ALTER TABLE S.U ALTER COLUMN N SET DATA TYPE NUMBER(9,3)",
            "ALTER TABLE S.T ALTER COLUMN A SET DEFAULT 'x'",
            "ALTER TABLE S.T ADD COLUMN D DATE DEFAULT CURRENT_DATE()",
            "ALTER TABLE S.T ADD COLUMN K NUMBER IDENTITY START 1 INCREMENT 1",
            "ALTER TABLE S.T ADD COLUMN B VARCHAR DEFAULT 'x' NOT NULL; ALTER TABLE S.T ALTER COLUMN B DROP DEFAULT",
            "ALTER TABLE S.T RENAME COLUMN N TO M; ALTER TABLE S.T DROP COLUMN A",
            "ALTER TABLE S.T ADD CONSTRAINT Q PRIMARY KEY (A)",
            "MERGE INTO S.T USING U ON TRUE WHEN NOT MATCHED BY SOURCE THEN DELETE",
            "MERGE INTO S.T USING U ON TRUE WHEN MATCHED THEN DELETE WHEN MATCHED AND TRUE THEN DELETE",
            "CREATE TABLE S.U (A INT) COPY GRANTS",
            "ALTER TABLE S.T ADD COLUMN IF NOT EXISTS B INT DEFAULT 1",
            "SELECT 1 FROM T ASOF JOIN U MATCH_CONDITION (T.A >= U.A); SELECT 1 FROM T ASOF JOIN U MATCH_CONDITION (T.A = U.A)",
            "INSERT INTO S.T VALUES (PARSE_JSON('1'))",
        ] {
            let mut audit = Audit::default();
            let table =
                "CREATE TABLE S.T (A VARCHAR(5), N NUMBER(6,1), CONSTRAINT P PRIMARY KEY (N)) CLUSTER BY (LEFT(A, 1))";
            let mut statements: Vec<&str> = [table].into_iter().chain(script.split(';')).collect();
            let last = statements.pop().unwrap();
            statements.iter().for_each(|statement| audit.read(statement).unwrap());
            assert!(audit.read(last).is_err(), "{script}");
        }
    }
}
