//! `FILTER` and `TRANSFORM`, which apply a lambda expression to an array's elements.

use sqlparser::ast::{Expr, Function, FunctionArg, FunctionArgExpr};

use super::call::argument_list;
use super::cast;
use super::convert::{self, OnFailure, convert};
use super::functions::semi_structured::ELEMENTS;
use super::translator::{Translator, name};
use super::types::Type;
use super::value::{Value, quoted};
use crate::{Error, Result};

impl Translator<'_> {
    pub fn translate_higher_order_call(&mut self, function_name: &str, function: &Function) -> Result<Value> {
        let misused =
            || Error::invalid(format!("{function_name} takes an array and a lambda expression of one argument"));
        let [
            FunctionArg::Unnamed(FunctionArgExpr::Expr(array)),
            FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Lambda(lambda))),
        ] = argument_list(function)
        else {
            return Err(misused());
        };
        let [parameter] = &*lambda.params else { return Err(misused()) };
        let elements = convert(self.expr(array)?, &Type::Variant)?.apply(Type::Other, ELEMENTS);
        let variable = quoted(format!("#{}", name(&parameter.name)));
        let mut element = Value::new(Type::Variant, &variable);
        if let Some(declared) = &parameter.data_type {
            element = cast::cast(element, &cast::data_type(declared)?, OnFailure::Error)?;
        }
        self.lambda_arguments.push((name(&parameter.name), element));
        let body = self.expr(&lambda.body);
        self.lambda_arguments.pop();
        let body = body?;
        let (over_list, body) = match function_name {
            "FILTER" => ("list_filter", convert::boolean(body)?),
            _ => ("list_transform", convert(body, &Type::Variant)?),
        };
        Ok(Value::new(Type::Variant, format!("to_json({over_list}({elements}, lambda {variable}: {body}))")))
    }
}
