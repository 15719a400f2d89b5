//! Translates a function call: its arguments, and the modifiers of an aggregate or window function.

use sqlparser::ast::{
    DuplicateTreatment, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments,
    NullTreatment, OrderByExpr, WindowFrame, WindowFrameBound, WindowType,
};

use super::functions::{self, Modifiers, Window};
use super::json;
use super::query::direction;
use super::scope::Origin;
use super::table_function::GENERATED_ROW;
use super::translator::{Translator, reject, unsupported};
use super::types::Type;
use super::value::{Value, list};
use crate::{Error, Result};

/// Limits an aggregate to the rows for which a condition is true.
pub struct Filter(pub Value);

impl Translator<'_> {
    pub fn function(&mut self, function: &Function) -> Result<Value> {
        self.filtered_function(function, None)
    }

    pub fn filtered_function(&mut self, function: &Function, filter: Option<Filter>) -> Result<Value> {
        let name = crate::names::path(&function.name)?.join(".");
        if let ("SEQ4" | "SEQ8", [only]) = (name.as_str(), self.scope.relations.as_slice())
            && only.origin == Origin::Generator
        {
            return Ok(Value::new(Type::BIGINT, GENERATED_ROW));
        }
        if matches!(name.as_str(), "FILTER" | "TRANSFORM") {
            return self.translate_higher_order_call(&name, function);
        }
        let definition = functions::find(&name)?;
        self.scope.saw_aggregate.update(|saw| saw || !definition.is_scalar());
        let mut modifiers = self.modifiers(function)?;
        modifiers.filter = filter.map(|filter| filter.0);
        let mut args = Vec::new();
        for (position, arg) in argument_list(function).iter().enumerate() {
            match arg {
                FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Identifier(part)))
                    if definition.takes_word(position) =>
                {
                    args.push(Value::text(&part.value));
                }
                FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if name == "COUNT" => {}
                _ => self.argument(arg, name.starts_with("OBJECT_CONSTRUCT"), &mut args)?,
            }
        }
        if let FunctionArguments::Subquery(query) = &function.args {
            args.push(self.query(query)?.into_scalar()?);
        }
        if modifiers.distinct {
            args = args.into_iter().map(json::to_canonical).collect();
        }
        definition.call(&name, args, modifiers)
    }

    pub fn arguments(&mut self, function: &Function) -> Result<Vec<Value>> {
        let mut args = Vec::new();
        argument_list(function).iter().try_for_each(|arg| self.argument(arg, false, &mut args))?;
        Ok(args)
    }

    /// Appends `arg` to `args`. A `*` expands to every column, each preceded by its name if `with_names`.
    fn argument(&mut self, arg: &FunctionArg, with_names: bool, args: &mut Vec<Value>) -> Result<()> {
        let (_, columns) = match arg {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => return self.expr(expr).map(|value| args.push(value)),
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) => self.wildcard(None, &Default::default())?,
            FunctionArg::Unnamed(FunctionArgExpr::WildcardWithOptions(options)) => self.wildcard(None, options)?,
            FunctionArg::Unnamed(FunctionArgExpr::QualifiedWildcard(table)) => {
                self.wildcard(Some(&crate::names::path(table)?), &Default::default())?
            }
            _ => return Err(Error::unsupported(format!("the named argument `{arg}`"))),
        };
        for (name, value) in columns {
            args.extend(with_names.then(|| Value::text(&name)).into_iter().chain([value]));
        }
        Ok(())
    }

    fn modifiers(&mut self, function: &Function) -> Result<Modifiers> {
        reject(&[
            (function.filter.is_some(), "FILTER (WHERE ...)"),
            (function.parameters != FunctionArguments::None, "a second list of arguments"),
        ])?;
        let mut modifiers = Modifiers::default();
        let mut nulls = function.null_treatment;
        if let FunctionArguments::List(arguments) = &function.args {
            modifiers.distinct = arguments.duplicate_treatment == Some(DuplicateTreatment::Distinct);
            for clause in &arguments.clauses {
                let FunctionArgumentClause::IgnoreOrRespectNulls(treatment) = clause else {
                    return Err(unsupported(clause));
                };
                nulls = Some(*treatment);
            }
        }
        modifiers.ignore_nulls = nulls == Some(NullTreatment::IgnoreNulls);
        modifiers.within_group = self.sort_keys(&function.within_group)?;
        modifiers.window = function.over.as_ref().map(|window| self.window(window)).transpose()?;
        Ok(modifiers)
    }

    fn sort_keys(&mut self, items: &[OrderByExpr]) -> Result<Vec<(Value, &'static str)>> {
        items.iter().map(|item| Ok((self.expr(&item.expr)?, direction(item)?))).collect()
    }

    fn window(&mut self, window: &WindowType) -> Result<Window> {
        let WindowType::WindowSpec(spec) = window else { return Err(Error::unsupported("a named window")) };
        reject(&[(spec.window_name.is_some(), "a named window")])?;
        let order = self.sort_keys(&spec.order_by)?;
        let partition = list(self.exprs(&spec.partition_by)?.into_iter().map(json::to_canonical));
        Ok(Window {
            partition,
            order,
            frame: spec.window_frame.as_ref().map(|frame| self.frame(frame)).transpose()?.unwrap_or_default(),
        })
    }

    fn frame(&mut self, frame: &WindowFrame) -> Result<String> {
        let start = self.bound(&frame.start_bound)?;
        let end = self.bound(frame.end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow))?;
        Ok(format!("{} BETWEEN {start} AND {end}", frame.units))
    }

    fn bound(&mut self, bound: &WindowFrameBound) -> Result<String> {
        let (distance, direction) = match bound {
            WindowFrameBound::Preceding(Some(distance)) => (distance, "PRECEDING"),
            WindowFrameBound::Following(Some(distance)) => (distance, "FOLLOWING"),
            _ => return Ok(bound.to_string()),
        };
        let distance = match &**distance {
            Expr::Interval(interval) => super::calendar::interval(&super::operator::interval_text(interval)?)?,
            other => self.expr(other)?.sql,
        };
        Ok(format!("{distance} {direction}"))
    }
}

pub fn argument_list(function: &Function) -> &[FunctionArg] {
    match &function.args {
        FunctionArguments::List(list) => &list.args,
        _ => &[],
    }
}
