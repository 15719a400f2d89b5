//! Converts names and types from the syntax tree to the model.

use nodetype::{DataType, Name, ObjectName, SchemaName};
use sqlparser::ast::{self, Expr, FunctionArg, FunctionArgExpr, ObjectNamePart};

use crate::{Error, Result, parse};

/// Returns the case-resolved parts of the dotted `name`.
pub fn path(name: &ast::ObjectName) -> Result<Vec<String>> {
    let mut parts = Vec::with_capacity(name.0.len());
    for part in &name.0 {
        match part {
            ObjectNamePart::Identifier(ident) => parts.push(parse::identifier(ident).into_owned()),
            ObjectNamePart::Function(call) => {
                let text = match call.args.as_slice() {
                    [FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Value(literal)))] => {
                        parse::string(&literal.value)
                    }
                    _ => None,
                };
                let text = text.ok_or_else(|| Error::unsupported(format!("`{call}`")))?;
                parts.extend(parse::whole(&text, |parser| parser.parse_object_name(false), path)??);
            }
        }
    }
    Ok(parts)
}

pub fn schema_name(path: &[String]) -> Result<SchemaName> {
    // `DB..T` is in the schema PUBLIC.
    let schema = |name: &str| Name::exact(if name.is_empty() { "PUBLIC" } else { name });
    match path {
        [name] => Ok(SchemaName { database: None, name: schema(name) }),
        [database, name] => Ok(SchemaName { database: Some(Name::exact(database)), name: schema(name) }),
        _ => Err(Error::invalid(format!("{} is not the name of a schema", path.join(".")))),
    }
}

pub fn object_name(path: &[String]) -> Result<ObjectName> {
    match path {
        [name] => Ok(ObjectName { schema: None, name: Name::exact(name) }),
        [schema @ .., name] => Ok(schema_name(schema)?.qualify_object(Name::exact(name))),
        [] => Err(Error::invalid("a table has no name")),
    }
}

pub fn data_type(written: &str) -> Result<DataType> {
    written.parse().map_err(|problem: nodetype::Problem| Error::invalid(problem.to_string()))
}
