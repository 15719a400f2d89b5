//! The inferred type and lineage of one expression.

use nodetype::{DataType, Name, Origin};

use super::Resolved;

/// The type and lineage of an expression, or of a column of a table or subquery.
#[derive(Clone, Debug, Default)]
pub(super) struct Value {
    /// The implicit name in a select list without `AS`.
    pub name: Option<Name>,
    pub data_type: DataType,
    pub form: Form,
    pub copy_of: Option<Origin>,
    /// The columns other than `copy_of` whose values the expression may return.
    pub value_origins: Vec<Origin>,
    pub inputs: Vec<Origin>,
}

/// The syntactic form of a value. A literal is coerced to the type of the other operand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Form {
    Null,
    Literal,
    #[default]
    Computed,
}

impl Value {
    pub fn null() -> Self {
        Self { form: Form::Null, ..Self::default() }
    }

    pub fn literal(data_type: DataType) -> Self {
        Self { data_type, form: Form::Literal, ..Self::default() }
    }

    pub fn of_type(data_type: DataType) -> Self {
        Self { data_type, ..Self::default() }
    }

    /// Returns a value of `data_type` that is computed from the values in `from`.
    pub fn computed(data_type: DataType, from: impl IntoIterator<Item = Value>) -> Self {
        from.into_iter().fold(Self::of_type(data_type), Self::depending_on)
    }

    /// Adds the inputs of `other` to this value's inputs.
    pub fn depending_on(mut self, mut other: Value) -> Self {
        if self.inputs.len() < other.inputs.len() {
            std::mem::swap(&mut self.inputs, &mut other.inputs);
        }
        self.inputs.append(&mut other.inputs);
        self
    }

    /// Returns a value that is `self` in some rows and `other` in the rest.
    pub fn or(mut self, other: Value) -> Self {
        self.data_type = self.common_type(&other);
        self.form = self.form.max(other.form);
        if self.copy_of.is_none() || self.copy_of != other.copy_of {
            self.value_origins.extend(self.copy_of.take());
            return self.returning(other);
        }
        self.depending_on(other)
    }

    /// Like [`depending_on`](Self::depending_on), where the result may be the value of `other`.
    pub fn returning(mut self, mut other: Value) -> Self {
        self.value_origins.append(&mut other.value_origins);
        self.value_origins.extend(other.copy_of);
        self.depending_on(other)
    }

    fn common_type(&self, other: &Value) -> DataType {
        let adapts = |value: &Value, to: &Value| match (value.form, &value.data_type) {
            (Form::Null, _) => true,
            (Form::Literal, DataType::Text { .. }) => to.data_type.is_time(),
            (_, DataType::Number { .. }) => to.data_type == DataType::Float,
            _ => false,
        };
        match (adapts(self, other), adapts(other, self)) {
            (true, _) => other.data_type.clone(),
            (_, true) => self.data_type.clone(),
            _ => self.data_type.find_common_type(&other.data_type),
        }
    }

    /// Keeps the type and inputs, but marks the value as no longer an unchanged copy of a column.
    pub fn changed(mut self) -> Self {
        self.value_origins.extend(self.copy_of.take());
        Self { name: None, ..self }
    }

    /// Converts to the select-list column `name`. Deduplicates the inputs, so chained subqueries do not multiply them.
    pub fn named(mut self, name: Option<Name>) -> Self {
        for origins in [&mut self.inputs, &mut self.value_origins] {
            origins.sort_unstable();
            origins.dedup();
        }
        Self { name, ..self }
    }

    pub fn resolved(self, name: Option<Name>) -> Resolved {
        let data_type = match (self.form, self.data_type) {
            // A column's type should not change when its constant gains a digit.
            (Form::Literal, DataType::Number { scale, .. }) => number(scale),
            (_, data_type) => data_type,
        };
        Resolved { name, data_type, copy_of: self.copy_of, value_origins: self.value_origins, inputs: self.inputs }
    }
}

/// Returns the maximum-precision number type with `scale`.
pub(super) fn number(scale: u8) -> DataType {
    if scale <= 37 { DataType::Number { precision: 38, scale } } else { DataType::Unknown }
}
