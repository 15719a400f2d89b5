//! Function table entries, and the binding of a call's arguments to their parameters.

use crate::translate::convert::{self, convert};
use crate::translate::types::Type;
use crate::translate::value::{Value, build, list};
use crate::translate::zone;
use crate::{Error, Result};

/// The type to which an argument is coerced before the call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Param {
    Any,
    /// The common type of all such arguments.
    Same,
    Bool,
    /// NUMBER or FLOAT.
    Number,
    Float,
    /// A count or a position.
    Int,
    Text,
    /// Text, unless it is binary.
    Bytes,
    Date,
    /// A date, time or timestamp.
    DateTimeLiteral,
    /// A date, time or timestamp, converted to local time.
    Clock,
    /// A date part, with or without quotes.
    Part,
    Variant,
    Shape,
}

/// A template's result type; `None` is that of the first argument.
pub type Returns = Option<Type>;
pub const FIRST: Returns = None;
pub const BOOLEAN: Returns = Some(Type::Boolean);
pub const INTEGER: Returns = Some(Type::BIGINT);
pub const FLOAT: Returns = Some(Type::Float);
pub const TEXT: Returns = Some(Type::TEXT);
pub const BINARY: Returns = Some(Type::Binary);
pub const DATE: Returns = Some(Type::Date);
pub const VARIANT: Returns = Some(Type::Variant);

enum Body {
    /// DuckDB text with `$1`, `$2`... for the arguments; for an aggregate, just the DuckDB function's name.
    Template(Returns, &'static str),
    Custom(fn(Call<'_>) -> Result<Value>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Scalar,
    /// An aggregate, which is also valid as a window function.
    Aggregate,
    /// An aggregate that takes WITHIN GROUP.
    Ordered,
    Window,
}

pub struct Function {
    /// The space-separated name and synonyms.
    names: &'static str,
    params: &'static [Param],
    /// Literals for the trailing parameters that a call omits.
    defaults: &'static [&'static str],
    /// Whether the last parameter is given any number of times.
    variadic: bool,
    class: Class,
    body: Body,
}

pub const fn template(names: &'static str, params: &'static [Param], returns: Returns, sql: &'static str) -> Function {
    Function { names, params, defaults: &[], variadic: false, class: Class::Scalar, body: Body::Template(returns, sql) }
}

pub const fn custom(names: &'static str, params: &'static [Param], body: fn(Call<'_>) -> Result<Value>) -> Function {
    Function { names, params, defaults: &[], variadic: false, class: Class::Scalar, body: Body::Custom(body) }
}

impl Function {
    pub const fn or(mut self, defaults: &'static [&'static str]) -> Self {
        self.defaults = defaults;
        self
    }

    pub const fn variadic(mut self) -> Self {
        self.variadic = true;
        self
    }

    pub fn is_scalar(&self) -> bool {
        self.class == Class::Scalar
    }

    pub const fn aggregate(mut self) -> Self {
        self.class = Class::Aggregate;
        self
    }

    pub const fn ordered(mut self) -> Self {
        self.class = Class::Ordered;
        self
    }

    pub const fn window(mut self) -> Self {
        self.class = Class::Window;
        self
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.split(' ')
    }

    pub fn takes_word(&self, position: usize) -> bool {
        self.params.get(position) == Some(&Param::Part)
    }

    pub fn accepts(&self, count: usize) -> bool {
        let least = self.params.len() - self.defaults.len() - usize::from(self.variadic);
        count >= least && (self.variadic || count <= self.params.len())
    }

    pub fn call(&self, name: &str, mut args: Vec<Value>, modifiers: Modifiers) -> Result<Value> {
        self.check(&modifiers)?;
        let missing = self.params.len().saturating_sub(args.len());
        args.extend(self.defaults.iter().skip(self.defaults.len().saturating_sub(missing)).map(|sql| default(sql)));
        let call = Call { name, args: self.converted(args)?, modifiers };
        let value = match &self.body {
            Body::Custom(body) => body(call)?,
            Body::Template(returns, sql) => {
                let ty = returns.as_ref().or(call.args.first().map(|first| &first.ty)).cloned().unwrap_or(Type::Null);
                if self.class == Class::Scalar { call.fill(ty, sql) } else { call.aggregate(ty, sql, &call.args) }
            }
        };
        Ok(if self.class == Class::Scalar { value } else { Value::new(value.ty.detached(), value.sql) })
    }

    fn check(&self, modifiers: &Modifiers) -> Result<()> {
        let misplaced = [
            (modifiers.window.is_some() && self.class == Class::Scalar, "the function takes no OVER"),
            (modifiers.window.is_none() && self.class == Class::Window, "the function needs OVER"),
            (
                modifiers.distinct && matches!(self.class, Class::Scalar | Class::Window),
                "the function takes no DISTINCT",
            ),
            (modifiers.ignore_nulls && self.class != Class::Window, "the function takes no IGNORE NULLS"),
            (!modifiers.within_group.is_empty() && self.class != Class::Ordered, "the function takes no WITHIN GROUP"),
        ];
        misplaced.iter().find(|(wrong, _)| *wrong).map_or(Ok(()), |(_, why)| Err(Error::invalid(*why)))
    }

    fn converted(&self, args: Vec<Value>) -> Result<Vec<Value>> {
        let params = || self.params.iter().chain(self.params.last().into_iter().cycle());
        let alike = args.iter().zip(params()).filter(|(_, param)| **param == Param::Same);
        let (alike, common) = convert::unify(alike.map(|(arg, _)| arg.clone()).collect())?;
        let mut alike = alike.into_iter();
        let convert = |(arg, param): (Value, &Param)| match param {
            Param::Any | Param::Part => Ok(arg),
            Param::Same => Ok(alike.next().unwrap_or(arg).with_type(common.clone())),
            Param::Bool => convert::boolean(arg),
            Param::Number => convert::numeric(arg),
            Param::Float => convert(arg, &Type::Float),
            Param::Int => convert::integer(arg),
            Param::Bytes if arg.ty == Type::Binary => Ok(arg),
            Param::Text | Param::Bytes => convert::text(arg),
            Param::Date => convert(arg, &Type::Date),
            Param::DateTimeLiteral => convert::date_time(arg),
            Param::Clock => zone::to_local_time(convert::date_time(arg)?),
            Param::Variant => convert(arg, &Type::Variant),
            Param::Shape => convert(arg, &Type::Geospatial),
        };
        args.into_iter().zip(params()).map(convert).collect()
    }
}

fn default(sql: &str) -> Value {
    let text = sql.strip_circumfix('\'', '\'');
    text.map(Value::text).or_else(|| Value::number(sql)).unwrap_or_else(Value::null)
}

/// The clauses of a call other than its arguments.
#[derive(Default)]
pub struct Modifiers {
    pub distinct: bool,
    pub ignore_nulls: bool,
    /// Each sort key with the SQL for its direction.
    pub within_group: Vec<(Value, &'static str)>,
    pub filter: Option<Value>,
    pub window: Option<Window>,
}

/// The translated parts of an OVER clause, each empty if it is absent.
#[derive(Default)]
pub struct Window {
    pub partition: String,
    /// Each sort key with the SQL for its direction.
    pub order: Vec<(Value, &'static str)>,
    pub frame: String,
}

/// A call whose arguments are coerced to the function's parameter types.
pub struct Call<'a> {
    pub name: &'a str,
    pub args: Vec<Value>,
    pub modifiers: Modifiers,
}

impl Call<'_> {
    pub fn take<const N: usize>(&mut self) -> Result<[Value; N]> {
        std::mem::take(&mut self.args)
            .try_into()
            .map_err(|_| Error::invalid(format!("the function takes {N} arguments")))
    }

    /// Substitutes the arguments for `$1`, `$2`... in `template`.
    pub fn fill(&self, ty: Type, template: &str) -> Value {
        build(ty, template, &self.args.iter().collect::<Vec<_>>())
    }

    /// Returns the text of `arg`, which must be a string literal.
    pub fn constant<'v>(&self, arg: &'v Value, role: &str) -> Result<&'v str> {
        arg.as_text().ok_or_else(|| self.unsupported(&format!("{role} that is not a string literal")))
    }

    pub fn constant_integer(&self, arg: &Value, role: &str) -> Result<i64> {
        arg.as_integer().ok_or_else(|| self.unsupported(&format!("{role} that is not an integer literal")))
    }

    pub fn unsupported(&self, what: &str) -> Error {
        Error::unsupported(format!("{} with {what}", self.name))
    }

    /// Builds a call of the DuckDB aggregate or window `function` with this call's DISTINCT, order, filter and window.
    pub fn aggregate(&self, ty: Type, function: &str, args: &[Value]) -> Value {
        let Modifiers { distinct, ignore_nulls, within_group, filter, window } = &self.modifiers;
        let part = |keyword: &str, sql: &str| if sql.is_empty() { String::new() } else { format!("{keyword}{sql}") };
        let order_by = |keys: &[(Value, &str)]| {
            let keys = keys.iter().map(|(key, direction)| format!("{}{direction}", convert::sort_key(key.clone())));
            part(" ORDER BY ", &list(keys))
        };
        let sql = format!(
            "{function}({distinct}{args}{order}{nulls}){filter}{over}",
            distinct = if *distinct { "DISTINCT " } else { "" },
            args = list(args),
            order = order_by(within_group),
            nulls = if *ignore_nulls { " IGNORE NULLS" } else { "" },
            filter = list(filter.iter().map(|condition| format!(" FILTER (WHERE {condition})"))),
            over = list(window.iter().map(|Window { partition, order, frame }| {
                format!(" OVER ({}{}{})", part("PARTITION BY ", partition), order_by(order), part(" ", frame))
            })),
        );
        Value::new(ty, sql)
    }
}
