//! How each kind of value is written into SQL.

use std::fmt::Write;

use super::Sql;
use crate::data_type::DataType;
use crate::name::{Name, ObjectName, SchemaName};

/// A value that a placeholder of [`sql!`](macro@crate::sql) can refer to.
///
/// A name is quoted, a string becomes an escaped literal, a list is joined by commas, and `None` is `NULL`.
///
/// ```
/// use nodetype::{Sql, ToSql, sql};
///
/// struct Days(u32);
///
/// impl ToSql for Days {
///     fn write_sql(&self, out: &mut Sql) {
///         out.push(&sql!("INTERVAL {text}", text = format!("{} days", self.0)));
///     }
/// }
///
/// assert_eq!(sql!("AT + {span}", span = Days(3)).as_str(), "AT + INTERVAL '3 days'");
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` cannot be written into SQL", note = "implement `ToSql` for it")]
pub trait ToSql {
    /// Appends the value.
    fn write_sql(&self, out: &mut Sql);
}

impl ToSql for Sql {
    fn write_sql(&self, out: &mut Sql) {
        out.0.push_str(&self.0);
    }
}

impl ToSql for Name {
    fn write_sql(&self, out: &mut Sql) {
        out.0.push('"');
        match self.as_str() {
            text if text.contains('"') => out.0.push_str(&text.replace('"', "\"\"")),
            text => out.0.push_str(text),
        }
        out.0.push('"');
    }
}

impl ToSql for SchemaName {
    fn write_sql(&self, out: &mut Sql) {
        if let Some(database) = &self.database {
            out.push(database);
            out.0.push('.');
        }
        out.push(&self.name);
    }
}

impl ToSql for ObjectName {
    fn write_sql(&self, out: &mut Sql) {
        if let Some(schema) = &self.schema {
            out.push(schema);
            out.0.push('.');
        }
        out.push(&self.name);
    }
}

impl ToSql for str {
    fn write_sql(&self, out: &mut Sql) {
        out.0.push('\'');
        for character in self.chars() {
            match character {
                '\'' => out.0.push_str("''"),
                '\\' => out.0.push_str("\\\\"),
                '\n' => out.0.push_str("\\n"),
                '\r' => out.0.push_str("\\r"),
                '\0' => out.0.push_str("\\x00"),
                other => out.0.push(other),
            }
        }
        out.0.push('\'');
    }
}

impl ToSql for String {
    fn write_sql(&self, out: &mut Sql) {
        out.push(self.as_str());
    }
}

impl ToSql for bool {
    fn write_sql(&self, out: &mut Sql) {
        out.push_static(if *self { "TRUE" } else { "FALSE" });
    }
}

impl ToSql for DataType {
    fn write_sql(&self, out: &mut Sql) {
        _ = write!(out.0, "{self}");
    }
}

impl ToSql for jiff::civil::DateTime {
    fn write_sql(&self, out: &mut Sql) {
        _ = write!(out.0, "CAST('{} {}' AS TIMESTAMP_NTZ)", self.date(), self.time());
    }
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl ToSql for $integer {
            fn write_sql(&self, out: &mut Sql) {
                // After a minus sign, a bare negative number would start a comment.
                _ = if (*self as i128) < 0 { write!(out.0, "({self})") } else { write!(out.0, "{self}") };
            }
        }
    )*};
}
integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, i128);

impl<T: ToSql + ?Sized> ToSql for &T {
    fn write_sql(&self, out: &mut Sql) {
        (**self).write_sql(out);
    }
}

impl<T: ToSql> ToSql for Option<T> {
    fn write_sql(&self, out: &mut Sql) {
        match self {
            Some(value) => out.push(value),
            None => out.push_static("NULL"),
        }
    }
}

impl<T: ToSql> ToSql for [T] {
    fn write_sql(&self, out: &mut Sql) {
        out.push(&super::list(self));
    }
}

impl<T: ToSql> ToSql for Vec<T> {
    fn write_sql(&self, out: &mut Sql) {
        out.push(self.as_slice());
    }
}
