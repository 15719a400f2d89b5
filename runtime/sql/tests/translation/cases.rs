//! Runs each file in `cases/` on a separate database initialized from `tables.sql`.
//!
//! A case is a script, then `==>` and the rows of its last statement, or `==> error:` and a part of its error. It ends with
//! that line. The expected rows are model-labelled from Snowflake's documented behaviour, and were never run there.

use crate::database::{Database, Result};

fn check(cases: &str) -> Result<()> {
    let database = Database::new()?;
    database.run(include_str!("cases/tables.sql"))?;
    let (mut script, mut failures) = (String::new(), Vec::new());
    for (index, line) in cases.lines().enumerate() {
        let Some((end, expected)) = line.rsplit_once(" ==> ").or_else(|| Some((line.strip_suffix(" ==>")?, ""))) else {
            script += &format!("{line}\n");
            continue;
        };
        let result = database.run(&(std::mem::take(&mut script) + end)).map_err(|error| error.to_string());
        match (&result, expected.strip_prefix("error: ")) {
            (Ok(rows), None) if rows == expected => {}
            (Err(message), Some(part)) if message.lines().next().is_some_and(|first| first.contains(part)) => {}
            _ => failures.push(format!("line {}: {line}\n   gave {result:?}", index + 1)),
        }
    }
    assert!(script.trim().is_empty(), "the last case has no result");
    assert!(failures.is_empty(), "\n{}", failures.join("\n"));
    Ok(())
}

macro_rules! case_files {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            check(include_str!(concat!("cases/", stringify!($name), ".sql")))
        }
    )*};
}

case_files!(aggregates casts dates dml numbers queries text variants);
