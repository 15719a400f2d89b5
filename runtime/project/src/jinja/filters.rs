//! Jinja2's signatures for the filters whose arguments the engine accepts only by position or only by name.

use minijinja::value::{Kwargs, Rest, ValueOrKwargs, from_args};
use minijinja::{Environment, Error, ErrorKind, State, Value, filters};

/// How the engine's filter expects its arguments.
#[derive(Clone, Copy)]
enum Convention {
    Keyword,
    Positional,
}

pub(super) fn add_filters(engine: &mut Environment<'_>) {
    use Convention::{Keyword, Positional};
    let default = Value::from_function(super::parameters::apply_default);
    let truncate = Value::from_function(minijinja_contrib::filters::truncate);
    let signatures: [(&str, Value, &[&str], Convention); _] = [
        ("dictsort", Value::from_function(filters::dictsort), &["case_sensitive", "by", "reverse"], Keyword),
        ("sort", Value::from_function(filters::sort), &["reverse", "case_sensitive", "attribute"], Keyword),
        ("min", Value::from_function(filters::min), &["case_sensitive", "attribute"], Keyword),
        ("max", Value::from_function(filters::max), &["case_sensitive", "attribute"], Keyword),
        ("unique", Value::from_function(filters::unique), &["case_sensitive", "attribute"], Keyword),
        ("groupby", Value::from_function(filters::groupby), &["attribute", "default", "case_sensitive"], Keyword),
        ("truncate", truncate, &["length", "killwords", "end", "leeway"], Keyword),
        ("batch", Value::from_function(filters::batch), &["linecount", "fill_with"], Positional),
        ("slice", Value::from_function(filters::slice), &["slices", "fill_with"], Positional),
        ("trim", Value::from_function(filters::trim), &["chars"], Positional),
        ("default", default.clone(), &["default_value", "boolean"], Positional),
        ("d", default, &["default_value", "boolean"], Positional),
    ];
    for (name, filter, parameter_names, convention) in signatures {
        engine.add_filter(name, move |state: &mut State<'_, '_>, value: Value, arguments: Rest<ValueOrKwargs>| {
            if matches!(convention, Keyword) {
                state.consume_fuel(value.len().unwrap_or(0) as u64)?;
            }
            let arguments = bind_arguments(&arguments.into_values(), parameter_names)?;
            filter.call(state, &[vec![value], convention.pass_arguments(arguments, parameter_names)].concat())
        });
    }
}

/// Returns the argument for each of `parameter_names`, whether it was passed by position or by name.
fn bind_arguments(arguments: &[Value], parameter_names: &[&str]) -> Result<Vec<Option<Value>>, Error> {
    let (positional, keywords): (&[Value], Kwargs) = from_args(arguments)?;
    if positional.len() > parameter_names.len() {
        return Err(ErrorKind::TooManyArguments.into());
    }
    let bind = |(index, name): (usize, &&str)| {
        positional.get(index).cloned().or_else(|| keywords.has(name).then(|| keywords.get(name).unwrap_or_default()))
    };
    let bound = parameter_names.iter().enumerate().map(bind).collect();
    keywords.assert_all_used().map(|()| bound)
}

impl Convention {
    fn pass_arguments(self, mut arguments: Vec<Option<Value>>, parameter_names: &[&str]) -> Vec<Value> {
        match self {
            Self::Keyword => {
                let given = parameter_names.iter().zip(arguments).filter_map(|(name, value)| Some((*name, value?)));
                vec![given.collect::<Kwargs>().into()]
            }
            Self::Positional => {
                while arguments.pop_if(|last| last.is_none()).is_some() {}
                // Only `default_value` is optional and precedes another parameter. Its default is the empty string.
                arguments.into_iter().map(|value| value.unwrap_or_else(|| "".into())).collect()
            }
        }
    }
}
