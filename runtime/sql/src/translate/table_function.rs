//! The table functions: FLATTEN, GENERATOR, SPLIT_TO_TABLE and STRTOK_SPLIT_TO_TABLE.

use std::collections::HashMap;
use std::sync::Arc;

use sqlparser::ast::{FunctionArg, FunctionArgExpr, ObjectName, TableAlias};

use super::scope::{Column, Origin};
use super::translator::{Translator, name, unsupported};
use super::types::Type;
use super::value::Value;
use super::{convert, functions};
use crate::{Error, Result};

/// The column of a generator that numbers its rows.
pub const GENERATED_ROW: &str = "\"#row\"";

type Arguments = HashMap<&'static str, Value>;

impl Translator<'_> {
    pub fn table_function(
        &mut self,
        function: &ObjectName,
        args: &[FunctionArg],
        alias: Option<&TableAlias>,
    ) -> Result<String> {
        let function = crate::names::path(function)?.join(".");
        let mut bind = |parameters| self.bind(&function, parameters, args);
        let (sql, mut columns) = match function.as_str() {
            "GENERATOR" => {
                let count = convert::integer(take(&mut bind(&["ROWCOUNT"])?, "ROWCOUNT")?)?;
                let alias = self.add_relation(Vec::new(), Arc::default(), alias, Origin::Generator)?;
                return Ok(format!("range({count}){alias}({GENERATED_ROW})"));
            }
            "FLATTEN" => flatten(bind(&["INPUT", "PATH", "OUTER", "RECURSIVE", "MODE"])?)?,
            "SPLIT_TO_TABLE" => split("SPLIT", bind(&["STRING", "DELIMITER"])?)?,
            "STRTOK_SPLIT_TO_TABLE" => split("STRTOK_TO_ARRAY", bind(&["STRING", "DELIMITER"])?)?,
            _ => return Err(Error::unsupported(format!("the table function {function}"))),
        };
        // SEQ numbers the input rows, which DuckDB cannot do from inside a lateral subquery.
        let (origin, seq) =
            if self.scope.relations.is_empty() { (Origin::Rows, "1 AS SEQ, ") } else { (Origin::LateralFlatten, "") };
        if origin == Origin::Rows {
            columns.insert(0, ("SEQ", Type::BIGINT));
        }
        let columns = columns.into_iter().map(|(name, ty)| Column { name: name.into(), ty });
        Ok(format!(
            "LATERAL (SELECT {seq}{sql}){}",
            self.add_relation(Vec::new(), Arc::new(columns.collect()), alias, origin)?
        ))
    }

    fn bind(&mut self, function: &str, parameters: &[&'static str], args: &[FunctionArg]) -> Result<Arguments> {
        let bind_one = |(position, arg): (usize, &FunctionArg)| {
            let (parameter, value) = match arg {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(value)) => (parameters.get(position), value),
                FunctionArg::Named { name: given, arg: FunctionArgExpr::Expr(value), .. } => {
                    (parameters.iter().find(|parameter| **parameter == name(given)), value)
                }
                _ => return Err(unsupported(arg)),
            };
            let parameter =
                parameter.ok_or_else(|| Error::unsupported(format!("the argument `{arg}` of {function}")))?;
            Ok((*parameter, self.expr(value)?))
        };
        args.iter().enumerate().map(bind_one).collect()
    }
}

fn take(args: &mut Arguments, parameter: &str) -> Result<Value> {
    args.remove(parameter).ok_or_else(|| Error::invalid(format!("a table function lacks its {parameter} argument")))
}

/// The text of a query after `SELECT`, and its columns.
type Elements = (String, Vec<(&'static str, Type)>);

fn flatten(mut args: Arguments) -> Result<Elements> {
    let mut flag = |parameter| match args.remove(parameter).as_ref().map(|flag| flag.sql.as_str()) {
        None | Some("false") => Ok(false),
        Some("true") => Ok(true),
        Some(_) => Err(Error::invalid(format!("{parameter} of FLATTEN must be TRUE or FALSE"))),
    };
    let join = if flag("OUTER")? { "LEFT JOIN" } else { "JOIN" };
    if flag("RECURSIVE")? {
        return Err(Error::unsupported("FLATTEN with RECURSIVE => TRUE"));
    }
    let in_array = "starts_with(e.fullkey, '$[')";
    let requested = match args.get("MODE").map(|mode| mode.as_text().map(str::to_uppercase)) {
        None => "true".to_owned(),
        Some(Some(mode)) if mode == "BOTH" => "true".to_owned(),
        Some(Some(mode)) if mode == "ARRAY" => in_array.to_owned(),
        Some(Some(mode)) if mode == "OBJECT" => format!("NOT {in_array}"),
        Some(_) => return Err(Error::invalid("MODE of FLATTEN must be 'OBJECT', 'ARRAY' or 'BOTH'")),
    };
    let path = args.remove("PATH").unwrap_or_else(|| Value::text(""));
    let dot = if path.as_text() == Some("") { "" } else { "." };
    let this = functions::call("GET_PATH", vec![take(&mut args, "INPUT")?, path.clone()])?;
    let sql = format!(
        "CASE WHEN NOT {in_array} THEN e.key END AS \"KEY\", \
         {path} || CASE WHEN {in_array} THEN '[' || e.key || ']' ELSE '{dot}' || e.key END AS \"PATH\", \
         CASE WHEN {in_array} THEN CAST(e.key AS BIGINT) END AS \"INDEX\", e.value AS \"VALUE\", i.this AS \"THIS\" \
         FROM (SELECT {this} AS this) AS i, LATERAL (SELECT * FROM (SELECT 1) {join} \
         (SELECT * FROM json_each(i.this) AS e WHERE e.key IS NOT NULL AND {requested}) ON true) AS e"
    );
    let columns = [
        ("KEY", Type::TEXT),
        ("PATH", Type::TEXT),
        ("INDEX", Type::BIGINT),
        ("VALUE", Type::Variant),
        ("THIS", Type::Variant),
    ];
    Ok((sql, columns.into()))
}

fn split(into_array: &str, mut args: Arguments) -> Result<Elements> {
    let operands = [take(&mut args, "STRING")?].into_iter().chain(args.remove("DELIMITER"));
    let parts = functions::call(into_array, operands.collect())?;
    let sql = format!(
        "generate_subscripts(parts, 1) AS \"INDEX\", unnest(parts) AS \"VALUE\" \
         FROM (SELECT CAST({parts} AS VARCHAR[]) AS parts)"
    );
    Ok((sql, vec![("INDEX", Type::BIGINT), ("VALUE", Type::TEXT)]))
}
