//! A translated expression, and the templates that build larger ones from it.

use std::fmt::{self, Write};

use super::types::Type;
use crate::Result;

/// The maximum length of an expression that is inlined where a template repeats it. A longer one is bound once.
const MAX_REPEATED_BYTES: usize = 120;
/// The same limit where binding needs a lambda that captures other expressions.
const MAX_SHARED_BYTES: usize = 2_000;
/// DuckDB itself copies an operand of these: the first two are macros, and `IN` becomes a series of comparisons.
const COPYING_CONSTRUCTS: [&str; 3] = ["split_part(", "array_to_string(", " IN ("];

/// A DuckDB expression with the type that Snowflake gives it. Its SQL is safe as the operand of any operator.
#[derive(Clone, Debug)]
pub struct Value {
    pub sql: String,
    pub ty: Type,
    literal: Option<Box<str>>,
}

impl Value {
    pub fn new(ty: Type, sql: impl Into<String>) -> Self {
        Self { sql: sql.into(), ty, literal: None }
    }

    pub fn null() -> Self {
        Self::new(Type::Null, "NULL")
    }

    pub fn text(text: &str) -> Self {
        let quoted = format!("'{}'", text.replace('\'', "''"));
        let sql = if text.contains('\0') { format!("({})", quoted.replace('\0', "' || chr(0) || '")) } else { quoted };
        Self { sql, ty: Type::Text(u32::try_from(text.chars().count()).ok()), literal: Some(text.into()) }
    }

    pub fn integer(number: i64) -> Self {
        Self::number(&number.to_string()).unwrap_or_else(Self::null)
    }

    /// Parses `written` as a numeric literal.
    pub fn number(written: &str) -> Option<Self> {
        let (sign, unsigned) = written.strip_prefix('-').map_or(("", written), |rest| ("-", rest));
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        written.parse::<f64>().ok().filter(|_| written.contains(|c: char| c.is_ascii_digit()))?;
        let whole = Some(whole.trim_start_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
        let exact = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
        let precision = u8::try_from(whole.len() + fraction.len()).ok().filter(|digits| exact && *digits <= 38);
        let Some((precision, scale)) = precision.zip(u8::try_from(fraction.len()).ok()) else {
            return Some(Self::new(Type::Float, format!("CAST('{written}' AS DOUBLE)")));
        };
        let digits = if scale == 0 { format!("{sign}{whole}") } else { format!("{sign}{whole}.{fraction}") };
        let sql = if sign.is_empty() { digits.clone() } else { format!("({digits})") };
        Some(Self { sql, ty: Type::Number { precision, scale }, literal: Some(digits.into()) })
    }

    /// Returns the text of a string literal.
    pub fn as_text(&self) -> Option<&str> {
        self.literal.as_deref().filter(|_| matches!(self.ty, Type::Text(_)))
    }

    /// Returns the value of an integer literal.
    pub fn as_integer(&self) -> Option<i64> {
        self.literal.as_deref().filter(|_| matches!(self.ty, Type::Number { .. }))?.parse().ok()
    }

    pub fn is_literal(&self) -> bool {
        self.literal.is_some()
    }

    pub fn with_type(self, ty: Type) -> Self {
        Self::new(ty, self.sql)
    }

    /// Returns the template placeholder `$number` with this value's type.
    pub fn slot(&self, number: usize) -> Self {
        Self::new(self.ty.clone(), format!("${number}"))
    }

    /// Substitutes this value for `$1` in `template`.
    pub fn apply(&self, ty: Type, template: &str) -> Self {
        build(ty, template, &[self])
    }

    pub fn is_random(&self) -> bool {
        !self.is_literal() && (self.sql.contains("random()") || self.sql.contains("uuid()"))
    }

    fn has_subquery(&self) -> bool {
        !self.is_literal() && self.sql.contains("SELECT ")
    }

    /// Returns whether DuckDB copies or rebinds part of the expression, so that its length understates its cost.
    fn is_expanded_by_duckdb(&self) -> bool {
        let has_case_operand = self.sql.split("CASE ").skip(1).any(|rest| !rest.starts_with("WHEN "));
        !self.is_literal() && (has_case_operand || has_copying_construct(&self.sql) || self.sql.contains("lambda "))
    }

    pub fn is_repeatable(&self) -> bool {
        self.is_literal() || (self.sql.len() <= MAX_REPEATED_BYTES && !self.is_random())
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.sql)
    }
}

/// Substitutes `args` for `$1`, `$2` and so on. User text belongs in `args`, never in `template`.
///
/// If that would repeat a long or random argument, the template becomes a lambda that is invoked on the arguments. So
/// each is evaluated once, and nested calls do not grow exponentially. The same applies where DuckDB would do the
/// repeating: it expands some constructs, and binds a lambda's body twice. A subquery is bound too if the template has
/// a lambda of its own, inside which DuckDB allows none.
pub fn build(ty: Type, template: &str, args: &[&Value]) -> Value {
    let mut uses = vec![0_usize; args.len()];
    split_template(template)
        .for_each(|(_, slot)| slot.and_then(|index| uses.get_mut(index)).into_iter().for_each(|count| *count += 1));
    let has_lambda = template.contains("lambda ");
    let is_copying = has_lambda || has_copying_construct(template);
    let must_bind = |(arg, uses): (&&Value, &usize)| match uses {
        0 => false,
        2.. if !arg.is_repeatable() => true,
        _ if is_copying && !arg.is_repeatable() && arg.is_expanded_by_duckdb() => true,
        _ => has_lambda && arg.has_subquery(),
    };
    let bind = args.iter().zip(&uses).any(must_bind);
    let mut sql = String::with_capacity(template.len() + args.iter().map(|arg| arg.sql.len()).sum::<usize>());
    for (text, slot) in split_template(template) {
        sql.push_str(text);
        match slot.and_then(|index| Some((index, args.get(index)?))) {
            Some((index, arg)) if bind && !arg.is_literal() => _ = write!(sql, "_{index}"),
            Some((_, arg)) => sql.push_str(&arg.sql),
            None => {}
        }
    }
    if bind {
        let bound = || args.iter().enumerate().filter(|(index, arg)| !arg.is_literal() && uses[*index] > 0);
        let names = list(bound().map(|(index, _)| format!("_{index}")));
        sql = format!("invoke(lambda {names}: {sql}, {})", list(bound().map(|(_, arg)| arg)));
    }
    Value::new(ty, sql)
}

fn has_copying_construct(sql: &str) -> bool {
    COPYING_CONSTRUCTS.iter().any(|construct| sql.contains(construct))
}

/// Builds an expression with `repeat`, which uses `value` several times, and binds `value` once if it is costly.
///
/// Unlike [`build`], this leaves the other operands where they are, so a branch that is not taken is not evaluated.
pub fn share(value: &Value, repeat: impl Fn(&Value) -> Result<Value>) -> Result<Value> {
    let is_costly = !value.is_repeatable() && (value.sql.len() > MAX_SHARED_BYTES || value.is_expanded_by_duckdb());
    if is_costly {
        let body = repeat(&Value::new(value.ty.clone(), "_shared"))?;
        if !body.has_subquery() {
            return Ok(Value::new(body.ty.clone(), format!("invoke(lambda _shared: {body}, {value})")));
        }
    }
    repeat(value)
}

/// Splits `template` into literal segments, each with the index of the argument that follows it.
fn split_template(mut template: &str) -> impl Iterator<Item = (&str, Option<usize>)> {
    std::iter::from_fn(move || {
        let slot = template.match_indices('$').find_map(|(at, _)| {
            let after = &template[at + 1..];
            let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
            let index = after[..after.len() - rest.len()].parse::<usize>().ok()?.checked_sub(1)?;
            Some((&template[..at], Some(index), rest))
        });
        let (text, index, rest) = slot.unwrap_or((template, None, ""));
        (!std::mem::replace(&mut template, rest).is_empty()).then_some((text, index))
    })
}

/// Joins with commas.
pub fn list(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    join(items, ", ")
}

pub fn join(items: impl IntoIterator<Item = impl fmt::Display>, separator: &str) -> String {
    let mut joined = String::new();
    for (index, item) in items.into_iter().enumerate() {
        _ = write!(joined, "{}{item}", if index == 0 { "" } else { separator });
    }
    joined
}

/// Joins with an associative operator, in groups, because DuckDB limits how deep an expression is.
pub fn chain(ty: Type, operator: &str, operands: &[Value]) -> Value {
    const GROUP: usize = 64;
    match operands {
        [only] => only.clone(),
        _ if operands.len() <= GROUP => Value::new(ty, format!("({})", join(operands, &format!(" {operator} ")))),
        _ => {
            let groups: Vec<_> = operands.chunks(GROUP).map(|group| chain(ty.clone(), operator, group)).collect();
            chain(ty, operator, &groups)
        }
    }
}

/// Quotes `name` as a DuckDB identifier.
pub fn quoted(name: impl AsRef<str>) -> String {
    format!("\"{}\"", name.as_ref().replace('"', "\"\""))
}
