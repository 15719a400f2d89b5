//! Expressions: resolves column references and applies the type rules.

use nodetype::{DataType, Name, Zone};
use sqlparser::ast::{
    self, AccessExpr, CaseWhen, CeilFloorKind, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentClause,
    FunctionArguments, Ident, InTarget, JsonPathElem, LambdaFunction, Query, Subscript, UnaryOperator, WindowType,
};

use super::functions::{self, Call};
use super::query::Role;
use super::relation::{Layout, Relation};
use super::scope::Scope;
use super::value::Value;
use super::{Resolver, line_of, name_of, operators, star};

impl Resolver<'_> {
    #[recursive::recursive]
    pub(super) fn expression(&mut self, expr: &Expr, scope: &Scope<'_>) -> Value {
        match expr {
            Expr::Identifier(ident) => self.column(&[name_of(ident)], line_of(ident), scope),
            Expr::CompoundIdentifier(idents) => self.resolve_compound_name(idents.iter(), scope),
            Expr::Value(literal) => {
                self.depends_on_column_order |=
                    matches!(&literal.value, ast::Value::Placeholder(name) if is_column_position(name));
                operators::literal(&literal.value)
            }
            Expr::TypedString(literal) => Value::of_type(data_type(&literal.data_type)),
            Expr::Nested(inner) | Expr::OuterJoin(inner) | Expr::Prior(inner) => self.expression(inner, scope),
            Expr::Cast { expr, data_type: target, .. } => {
                Value::of_type(data_type(target)).returning(self.expression(expr, scope))
            }
            Expr::BinaryOp { left, op, right } => {
                let operands = [self.expression(left, scope), self.expression(right, scope)];
                Value::computed(operators::binary(op, [left, right], &operands), operands)
            }
            Expr::UnaryOp { op: UnaryOperator::Plus | UnaryOperator::Minus, expr } => {
                let mut value = self.expression(expr, scope).changed();
                value.data_type = operators::infer_signed_type(&value.data_type);
                value
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref(), scope)
            }
            Expr::Function(function) => self.function(function, scope),
            Expr::Subquery(query) => self.resolve_scalar_subquery(query, scope),
            Expr::Lambda(lambda) => self.lambda(lambda, scope),
            Expr::CompoundFieldAccess { root, access_chain } => self.resolve_access(root, access_chain, scope),
            Expr::JsonAccess { value, path } => {
                let keys = path.path.iter().filter_map(|step| match step {
                    JsonPathElem::Bracket { key } | JsonPathElem::ColonBracket { key } => Some(key),
                    JsonPathElem::Dot { .. } => None,
                });
                let container = self.expression(value, scope);
                self.computed(operators::element(&container.data_type), keys, scope).depending_on(container)
            }
            Expr::Ceil { expr, field } | Expr::Floor { expr, field } => {
                let value = self.expression(expr, scope);
                let digits = match field {
                    CeilFloorKind::Scale(digits) => operators::parse_small_integer(&digits.value),
                    CeilFloorKind::DateTimeField(_) => Some(0),
                };
                Value::computed(operators::infer_rounded_type(&value.data_type, digits), [value])
            }
            Expr::Substring { expr, substring_from, substring_for, .. } => {
                let value = self.expression(expr, scope);
                let bounds = [substring_from, substring_for].into_iter().flatten().map(AsRef::as_ref);
                self.computed(operators::infer_text_or_binary_type([&value]), bounds, scope).depending_on(value)
            }
            _ => self.resolve_predicate(expr, scope).unwrap_or_else(|| self.resolve_special_form(expr, scope)),
        }
    }

    fn resolve_predicate(&mut self, expr: &Expr, scope: &Scope<'_>) -> Option<Value> {
        let mut test = |operands: &[&Expr]| self.computed(DataType::Boolean, operands.iter().copied(), scope);
        Some(match expr {
            Expr::UnaryOp { op: UnaryOperator::Not, expr }
            | Expr::IsNull(expr)
            | Expr::IsNotNull(expr)
            | Expr::IsTrue(expr)
            | Expr::IsNotTrue(expr)
            | Expr::IsFalse(expr)
            | Expr::IsNotFalse(expr) => test(&[expr]),
            Expr::IsDistinctFrom(left, right)
            | Expr::IsNotDistinctFrom(left, right)
            | Expr::AnyOp { left, right, .. }
            | Expr::AllOp { left, right, .. }
            | Expr::Like { expr: left, pattern: right, .. }
            | Expr::ILike { expr: left, pattern: right, .. }
            | Expr::RLike { expr: left, pattern: right, .. } => test(&[left, right]),
            Expr::Between { expr, low, high, .. } => test(&[expr, low, high]),
            Expr::In { expr, target, .. } => test(&[expr]).depending_on(match target {
                InTarget::List(items) => self.computed(DataType::Unknown, items, scope),
                InTarget::Subquery(query) => self.resolve_scalar_subquery(query, scope),
                _ => Value::default(),
            }),
            Expr::Exists { subquery, .. } => {
                self.query(subquery, Some(scope), Role::Subquery);
                Value::of_type(DataType::Boolean)
            }
            _ => return None,
        })
    }

    /// Resolves the forms whose type is independent of their operands. Forms of other dialects are not traversed.
    fn resolve_special_form(&mut self, expr: &Expr, scope: &Scope<'_>) -> Value {
        match expr {
            Expr::Extract { expr, .. } => self.computed(DataType::INTEGER, [&**expr], scope),
            Expr::Position { expr, r#in } => self.computed(DataType::INTEGER, [&**expr, r#in], scope),
            Expr::Trim { expr, trim_what, trim_characters, .. } => {
                let value = self.expression(expr, scope);
                let characters = trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
                self.computed(operators::text([&value]), characters, scope).depending_on(value)
            }
            Expr::Collate { expr, .. } => self.computed(DataType::Unknown, [&**expr], scope),
            Expr::Array(array) => self.computed(DataType::Array, &array.elem, scope),
            Expr::Dictionary(fields) => {
                self.computed(DataType::Object, fields.iter().map(|field| &*field.value), scope)
            }
            Expr::Tuple(items) => self.computed(DataType::Unknown, items, scope),
            Expr::GroupingSets(sets) | Expr::Cube(sets) | Expr::Rollup(sets) => {
                self.computed(DataType::Unknown, sets.iter().flatten(), scope)
            }
            _ => Value::default(),
        }
    }

    fn computed<'e>(&mut self, result: DataType, from: impl IntoIterator<Item = &'e Expr>, scope: &Scope<'_>) -> Value {
        Value::computed(result, from.into_iter().map(|expr| self.expression(expr, scope)))
    }

    pub(super) fn column(&mut self, parts: &[Name], line: u32, scope: &Scope<'_>) -> Value {
        scope.column(parts).unwrap_or_else(|problem| {
            let pseudo = parts.last().and_then(get_pseudocolumn_type);
            self.depends_on_column_order |= parts.last().is_some_and(|name| is_column_position(name.as_str()));
            if pseudo.is_none() {
                self.report(line, problem, parts.first().filter(|_| parts.len() == 1).cloned());
            }
            Value::of_type(pseudo.unwrap_or_default())
        })
    }

    fn resolve_compound_name<'e>(
        &mut self,
        idents: impl Iterator<Item = &'e Ident> + Clone,
        scope: &Scope<'_>,
    ) -> Value {
        let line = idents.clone().next().map(line_of).unwrap_or_default();
        self.column(&idents.map(name_of).collect::<Vec<_>>(), line, scope)
    }

    /// Resolves an access such as `T.V[0].A`: the names before the first `[` are a column, and the rest is a path.
    fn resolve_access(&mut self, root: &Expr, chain: &[AccessExpr], scope: &Scope<'_>) -> Value {
        let names = chain.iter().map_while(|step| match step {
            AccessExpr::Dot(Expr::Identifier(ident)) => Some(ident),
            _ => None,
        });
        let container = match (root, chain.get(names.clone().count())) {
            (Expr::Identifier(first), Some(AccessExpr::Subscript(_))) => {
                self.resolve_compound_name([first].into_iter().chain(names), scope)
            }
            (Expr::Identifier(_) | Expr::CompoundIdentifier(_), _) => return Value::default(),
            _ => self.expression(root, scope),
        };
        let keys = chain.iter().filter_map(|step| match step {
            AccessExpr::Subscript(Subscript::Index { index }) => Some(index),
            _ => None,
        });
        self.computed(operators::element(&container.data_type), keys, scope).depending_on(container)
    }

    fn case(&mut self, operand: Option<&Expr>, arms: &[CaseWhen], other: Option<&Expr>, scope: &Scope<'_>) -> Value {
        let tests = operand.into_iter().chain(arms.iter().map(|arm| &arm.condition));
        let tests = self.computed(DataType::Unknown, tests, scope);
        let results = arms.iter().map(|arm| &arm.result).chain(other).map(|result| self.expression(result, scope));
        results.fold(Value::null(), Value::or).depending_on(tests)
    }

    fn resolve_scalar_subquery(&mut self, query: &Query, scope: &Scope<'_>) -> Value {
        let relation = self.query(query, Some(scope), Role::Subquery);
        self.depends_on_column_order |= relation.layout != Layout::Declared;
        let is_single = !relation.is_open && relation.len() == 1;
        let mut values = relation.into_values().into_iter();
        match is_single {
            true => values.next().unwrap_or_default().changed(),
            false => Value::computed(DataType::Unknown, values),
        }
    }

    fn lambda(&mut self, lambda: &LambdaFunction, scope: &Scope<'_>) -> Value {
        let parameters: Relation<'_> =
            lambda.params.iter().map(|parameter| Value::default().named(Some(name_of(&parameter.name)))).collect();
        let scope = Scope { aliases: Some(&parameters), outer: Some(scope), ..Scope::default() };
        self.computed(DataType::Unknown, [&*lambda.body], &scope)
    }

    fn function(&mut self, function: &Function, scope: &Scope<'_>) -> Value {
        let name = functions::get_builtin_name(&function.name);
        let name = name.as_ref().map(Name::as_str).unwrap_or_default();
        let (args, clauses) = match &function.args {
            FunctionArguments::List(list) => (list.args.as_slice(), list.clauses.as_slice()),
            FunctionArguments::None => Default::default(),
            FunctionArguments::Subquery(query) => {
                let values = [self.resolve_scalar_subquery(query, scope)];
                return Value::computed(Call { name, args: &[], values: &values }.result(), values);
            }
        };
        let keyword = functions::find_keyword_position(name);
        let value = |(position, arg): (usize, &FunctionArg)| match arg {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::Identifier(_))) if Some(position) == keyword => {
                Value::default()
            }
            FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if name == "COUNT" => Value::default(),
            _ => self.argument(arg, scope),
        };
        let values: Vec<Value> = args.iter().enumerate().map(value).collect();

        let window = match &function.over {
            Some(WindowType::WindowSpec(window)) => Some(window),
            _ => None,
        };
        let inner_order = clauses.iter().flat_map(|clause| match clause {
            FunctionArgumentClause::OrderBy(keys) => keys.as_slice(),
            _ => &[],
        });
        let order = window.iter().flat_map(|window| &window.order_by).chain(&function.within_group).chain(inner_order);
        let partition = window.iter().flat_map(|window| &window.partition_by);
        let context = order.map(|key| &key.expr).chain(partition).chain(function.filter.as_deref());
        let call = Call { name, args, values: &values };
        let result = self.computed(call.result(), context, scope);
        let is_returned: Vec<bool> = (0..values.len()).map(|index| call.may_return_argument(index)).collect();
        values.into_iter().zip(is_returned).fold(result, |result, (value, is_returned)| match is_returned {
            true => result.returning(value),
            false => result.depending_on(value),
        })
    }

    pub(super) fn argument(&mut self, arg: &FunctionArg, scope: &Scope<'_>) -> Value {
        let (FunctionArg::Unnamed(arg) | FunctionArg::Named { arg, .. } | FunctionArg::ExprNamed { arg, .. }) = arg;
        let columns = match arg {
            FunctionArgExpr::Expr(expr) => return self.expression(expr, scope),
            FunctionArgExpr::Wildcard => star::expand_wildcard(scope),
            FunctionArgExpr::WildcardWithOptions(options) => self.star(None, options, scope),
            FunctionArgExpr::QualifiedWildcard(table) => self.expand_qualified_wildcard(table, scope),
        };
        self.depends_on_column_order |= columns.layout != Layout::Declared;
        Value::computed(DataType::Unknown, columns.into_values())
    }
}

/// Returns whether `name` is a positional column reference such as `$1`.
fn is_column_position(name: &str) -> bool {
    name.strip_prefix('$').is_some_and(|digits| digits.parse::<usize>().is_ok())
}

fn data_type(written: &ast::DataType) -> DataType {
    written.to_string().parse().unwrap_or_default()
}

/// Returns the type of a `name` that needs no table: a position, variable, stage, sequence value or function.
fn get_pseudocolumn_type(name: &Name) -> Option<DataType> {
    match name.as_str() {
        "NEXTVAL" => Some(DataType::INTEGER),
        "CURRENT_USER" | "CURRENT_ROLE" | "CURRENT_SCHEMA" | "CURRENT_DATABASE" => Some(DataType::TEXT),
        "SYSTIMESTAMP" => Some(operators::timestamp(Zone::Local)),
        "SYSDATE" => Some(DataType::TIMESTAMP),
        other => (other.starts_with(['$', '@']) || other.starts_with("METADATA$")).then_some(DataType::Unknown),
    }
}
