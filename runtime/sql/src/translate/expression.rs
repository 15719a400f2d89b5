//! Expressions other than operators and function calls.

use sqlparser::ast::{
    self, AccessExpr, CaseWhen, CastKind, CeilFloorKind, DateTimeField, Expr, JsonPathElem, Subscript, TrimWhereField,
};

use super::convert::{self, OnFailure};
use super::functions::{self, semi_structured};
use super::translator::{Translator, unsupported};
use super::types::Type;
use super::value::{Value, build, share};
use super::{cast, predicate};
use crate::limits::MAX_DEPTH;
use crate::{Error, Result, parse};

/// The maximum size of the DuckDB SQL for one expression.
const MAX_BYTES: usize = 64 << 20;

/// Rejects a `depth` that DuckDB would reject, before the SQL is built.
pub fn check_depth(depth: usize) -> Result<()> {
    if depth > MAX_DEPTH {
        Err(Error::unsupported(format!("an expression over {MAX_DEPTH} operations deep")))
    } else {
        Ok(())
    }
}

impl Translator<'_> {
    #[recursive::recursive]
    pub fn expr(&mut self, expr: &Expr) -> Result<Value> {
        self.depth += 1;
        let value = check_depth(self.depth).and_then(|()| self.any_expr(expr));
        self.depth -= 1;
        match value? {
            value if value.sql.len() <= MAX_BYTES => Ok(value),
            _ => Err(Error::unsupported(format!("an expression that becomes over {} MB of SQL", MAX_BYTES >> 20))),
        }
    }

    fn any_expr(&mut self, expr: &Expr) -> Result<Value> {
        match expr {
            Expr::Identifier(ident) => self.reference(std::slice::from_ref(ident)).or_else(|error| {
                let is_keyword = ident.quote_style.is_none() && ident.value.eq_ignore_ascii_case("CURRENT_USER");
                if is_keyword { functions::call("CURRENT_USER", Vec::new()) } else { Err(error) }
            }),
            Expr::CompoundIdentifier(parts) => self.reference(parts),
            Expr::Value(value) => match &value.value {
                ast::Value::Placeholder(position) => self.reference(&[ast::Ident::new(position)]),
                other => literal(other),
            },
            Expr::Nested(inner) => self.expr(inner),
            Expr::Cast { kind, expr, data_type, format: None } => {
                let failure = if *kind == CastKind::TryCast { OnFailure::Null } else { OnFailure::Error };
                cast::cast(self.expr(expr)?, &cast::data_type(data_type)?, failure)
            }
            Expr::TypedString(typed) => {
                cast::cast(literal(&typed.value.value)?, &cast::data_type(&typed.data_type)?, OnFailure::Error)
            }
            Expr::BinaryOp { .. } | Expr::UnaryOp { .. } => self.operation(expr),
            Expr::Function(function) => self.function(function),
            Expr::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            Expr::Subquery(query) => self.query(query)?.into_scalar(),
            Expr::JsonAccess { value, path } => self.json_path(value, &path.path),
            Expr::CompoundFieldAccess { root, access_chain } => self.subscripts(root, access_chain),
            Expr::Array(array) => functions::call("ARRAY_CONSTRUCT", self.exprs(&array.elem)?),
            Expr::Dictionary(fields) => {
                let pair = |field: &ast::DictionaryField| {
                    Ok([Value::text(&parse::unescape(&field.key.value)), self.expr(&field.value)?])
                };
                functions::call("OBJECT_CONSTRUCT", fields.iter().map(pair).collect::<Result<Vec<_>>>()?.concat())
            }
            _ => self.keyword_call(expr),
        }
    }

    pub fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Value>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub fn condition(&mut self, expr: &Expr) -> Result<Value> {
        convert::boolean(self.expr(expr)?)
    }

    /// Returns ` KEYWORD condition`, or an empty string if `condition` is `None`.
    pub fn clause(&mut self, keyword: &str, condition: Option<&Expr>) -> Result<String> {
        condition.map_or(Ok(String::new()), |expr| Ok(format!(" {keyword} {}", self.condition(expr)?)))
    }

    /// Translates the functions with special syntax, such as `EXTRACT(YEAR FROM d)`.
    fn keyword_call(&mut self, expr: &Expr) -> Result<Value> {
        match expr {
            Expr::Extract { field, expr, .. } => {
                let part = Value::text(field.to_string().trim_matches(['\'', '"']));
                functions::call("DATE_PART", vec![part, self.expr(expr)?])
            }
            Expr::Ceil { expr: number, field } | Expr::Floor { expr: number, field } => {
                let mut args = vec![self.expr(number)?];
                match field {
                    CeilFloorKind::Scale(scale) => args.push(literal(&scale.value)?),
                    CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) => {}
                    CeilFloorKind::DateTimeField(_) => return Err(unsupported(expr)),
                }
                functions::call(if matches!(expr, Expr::Ceil { .. }) { "CEIL" } else { "FLOOR" }, args)
            }
            Expr::Position { expr, r#in } => functions::call("POSITION", self.exprs([&**expr, r#in])?),
            Expr::Substring { expr, substring_from, substring_for, .. } => {
                let args = [Some(expr), substring_from.as_ref(), substring_for.as_ref()];
                functions::call("SUBSTR", self.exprs(args.into_iter().flatten().map(|arg| &**arg))?)
            }
            Expr::Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "LTRIM",
                    Some(TrimWhereField::Trailing) => "RTRIM",
                    Some(TrimWhereField::Both) | None => "TRIM",
                };
                let args = [&**expr].into_iter().chain(trim_what.as_deref()).chain(trim_characters.iter().flatten());
                functions::call(name, self.exprs(args)?)
            }
            Expr::Tuple(items) => Ok(predicate::row(&self.exprs(items)?)),
            _ => self.predicate(expr),
        }
    }

    fn case(&mut self, operand: Option<&Expr>, branches: &[CaseWhen], otherwise: Option<&Expr>) -> Result<Value> {
        let tests = self.exprs(operand.into_iter().chain(branches.iter().map(|branch| &branch.condition)))?;
        let mut tests = match operand {
            Some(_) => convert::comparable(tests)?,
            None => tests.into_iter().map(convert::boolean).collect::<Result<_>>()?,
        }
        .into_iter();
        let operand = operand.and_then(|_| tests.next());
        case(operand.as_ref(), tests, self.exprs(branches.iter().map(|branch| &branch.result).chain(otherwise))?)
    }

    fn json_path(&mut self, root: &Expr, path: &[JsonPathElem]) -> Result<Value> {
        check_depth(path.len())?;
        path.iter().try_fold(self.expr(root)?, |value, step| match step {
            JsonPathElem::Dot { key, .. } => semi_structured::get(value, Value::text(&key.replace("\"\"", "\""))),
            JsonPathElem::Bracket { key } | JsonPathElem::ColonBracket { key } => {
                semi_structured::get(value, self.expr(key)?)
            }
        })
    }

    /// Translates an access such as `t.v[0].key`: the names before the first `[` are a column, and the rest are keys.
    fn subscripts(&mut self, root: &Expr, steps: &[AccessExpr]) -> Result<Value> {
        check_depth(steps.len())?;
        let mut steps = steps.iter().peekable();
        let value = if let Expr::Identifier(first) = root {
            let mut column = vec![first.clone()];
            while let Some(AccessExpr::Dot(Expr::Identifier(part))) = steps.peek() {
                column.push(part.clone());
                steps.next();
            }
            self.reference(&column)?
        } else {
            self.expr(root)?
        };
        steps.try_fold(value, |value, step| match step {
            AccessExpr::Dot(Expr::Identifier(key)) => semi_structured::get(value, Value::text(&key.value)),
            AccessExpr::Subscript(Subscript::Index { index }) => semi_structured::get(value, self.expr(index)?),
            other => Err(unsupported(other)),
        })
    }
}

/// Builds a `CASE`. `results` has one value for each of `tests`, and optionally one more for `ELSE`.
pub fn case(operand: Option<&Value>, tests: impl IntoIterator<Item = Value>, results: Vec<Value>) -> Result<Value> {
    let (results, ty) = convert::unify(results)?;
    let tests: Vec<_> = tests.into_iter().collect();
    let Some(operand) = operand else {
        return Ok(Value::new(ty, format!("CASE{} END", branches(&tests, &results))));
    };
    // DuckDB evaluates the operand for each test. Binding it once evaluates every result too, needed or not.
    if operand.is_random() || !operand.is_repeatable() && results.iter().all(Value::is_literal) {
        let args: Vec<_> = [operand].into_iter().chain(&tests).chain(&results).collect();
        let slots = |first: usize, count: usize| (first..first + count).map(|slot| operand.slot(slot));
        let equal: Vec<_> =
            slots(2, tests.len()).map(|test| Value::new(Type::Boolean, format!("$1 = {test}"))).collect();
        let template =
            format!("CASE{} END", branches(&equal, &slots(2 + tests.len(), results.len()).collect::<Vec<_>>()));
        return Ok(build(ty, &template, &args));
    }
    let branches = branches(&tests, &results);
    share(operand, |operand| Ok(Value::new(ty.clone(), format!("CASE {operand}{branches} END"))))
}

fn branches(tests: &[Value], results: &[Value]) -> String {
    let whens = tests.iter().zip(results).map(|(test, result)| format!(" WHEN {test} THEN {result}"));
    whens.chain(results.get(tests.len()).map(|result| format!(" ELSE {result}"))).collect()
}

pub fn literal(value: &ast::Value) -> Result<Value> {
    match value {
        ast::Value::Null => Some(Value::null()),
        ast::Value::Boolean(truth) => Some(Value::new(Type::Boolean, truth.to_string())),
        ast::Value::Number(written, _) => Value::number(written),
        ast::Value::HexStringLiteral(hex) => return convert::convert(Value::text(hex), &Type::Binary),
        _ => parse::string(value).map(|text| Value::text(&text)),
    }
    .ok_or_else(|| unsupported(value))
}
