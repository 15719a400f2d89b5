//! Parses user-written DDL into the typed statements that each back end renders.
//!
//! `sqlparser` rejects common DDL forms and does not keep the text of a query, so this module parses tokens directly.

mod alter;
mod column;
mod create;
mod reader;

use nodetype::ddl::{Change, Ddl, ObjectKind};
use nodetype::sql::tokenize_code;
pub(crate) use reader::Reader;

use crate::{Result, names};

/// Parses a `CREATE`, `ALTER`, `DROP` or `COMMENT` statement. Returns `None` for any other statement.
///
/// Clauses that change no row locally, such as `COPY GRANTS` or a foreign key, are dropped. Any other clause that
/// [`Ddl`] cannot represent is rejected with an error that names it.
pub fn parse_ddl(statement: &str) -> Result<Option<Vec<Ddl>>> {
    type Rule = fn(&mut Reader<'_>) -> Result<Vec<Ddl>>;
    let rules: [(&str, Rule); 4] =
        [("CREATE", create::create), ("ALTER", alter::alter), ("DROP", drop), ("COMMENT", comment)];
    let first = tokenize_code(statement).next();
    let Some((keyword, rule)) = rules.into_iter().find(|(keyword, _)| first.is_some_and(|first| first.is(keyword)))
    else {
        return Ok(None);
    };
    let mut reader = Reader::new(statement);
    reader.expect(keyword)?;
    let statements = rule(&mut reader)?;
    if reader.peek().is_some() { Err(reader.unsupported(&format!("{keyword} ..."))) } else { Ok(Some(statements)) }
}

fn drop(reader: &mut Reader<'_>) -> Result<Vec<Ddl>> {
    let kind = if reader.take("TABLE") {
        Some(ObjectKind::Table)
    } else if reader.take("VIEW") {
        Some(ObjectKind::View)
    } else if reader.take("SCHEMA") {
        None
    } else {
        return Err(reader.unsupported("DROP"));
    };
    let if_exists = reader.take("IF EXISTS");
    let statement = match kind {
        Some(kind) => Ddl::Drop { kind, name: reader.object_name()?, if_exists },
        None => Ddl::DropSchema { name: reader.schema_name()?, if_exists },
    };
    // These concern only foreign keys.
    reader.take_any(&["CASCADE", "RESTRICT"]);
    Ok(vec![statement])
}

fn comment(reader: &mut Reader<'_>) -> Result<Vec<Ddl>> {
    let is_column = reader.take("ON COLUMN");
    if !is_column && !reader.take_any(&["ON TABLE", "ON VIEW"]) {
        return Err(reader.unsupported("COMMENT"));
    }
    let mut path = reader.path()?;
    let column = path.pop_if(|_| is_column).map(nodetype::Name::exact);
    reader.expect("IS")?;
    let comment = reader.string()?;
    let change = match column {
        Some(column) => Change::SetColumnComment { column, comment },
        None => Change::SetComment(comment),
    };
    Ok(vec![Ddl::AlterTable { name: names::object_name(&path)?, change }])
}
