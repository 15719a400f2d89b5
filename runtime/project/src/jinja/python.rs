//! Compatibility with Python's Jinja: mutable lists and maps, and Python's methods.

use std::sync::Arc;

use indexmap::IndexMap;
use minijinja::value::{Enumerator, Kwargs, Object, ObjectRepr, Rest, ValueKind, from_args};
use minijinja::{Environment, Error, ErrorKind, State, Value};
use parking_lot::Mutex;

use super::{parameters, text};

/// The maximum number of items in a list or map.
const MAX_ITEMS: usize = 1 << 20;

/// The methods that change a list or a map.
pub(super) const MUTATORS: [&str; 10] =
    ["append", "extend", "insert", "pop", "remove", "update", "setdefault", "sort", "reverse", "clear"];

pub(super) fn add_to(engine: &mut Environment<'_>) {
    engine.add_function("_list", list);
    engine.add_filter("list", list);
    engine.add_function("_map", map);
    engine.add_function("joiner", minijinja_contrib::globals::joiner);
    engine.add_function("cycler", |items: Rest<Value>| minijinja_contrib::globals::cycler(items.0));
    text::add_filters(engine);
    // Escaped text is used in SQL string literals, which need doubled apostrophes and no HTML escaping.
    for name in ["escape", "e"] {
        engine.add_filter(name, |text: &Value| text.to_string().replace('\\', "\\\\").replace('\'', "''"));
    }
    engine.add_filter("int", int);
    engine.set_unknown_method_callback(call_method);
}

/// Implements the `int` filter. As in Python's Jinja, a non-numeric value such as an empty string defaults to 0.
fn int(
    state: &State<'_, '_>,
    value: &Value,
    default: Option<Value>,
    base: Option<u32>,
    named: Kwargs,
) -> Result<Value, Error> {
    parameters::require(state, value)?;
    let default = default.or_else(|| (!named.has("default")).then(|| 0.into()));
    let trimmed = value.as_str().map_or_else(|| value.clone(), |text| text.trim().into());
    minijinja::filters::int(state, &trimmed, default, base, named)
}

fn call_method(state: &mut State<'_, '_>, value: &Value, method: &str, args: &[Value]) -> Result<Value, Error> {
    match (value.as_str(), method) {
        (Some(_), "split") => list(&minijinja_contrib::pycompat::unknown_method_callback(state, value, method, args)?),
        (None, "index") => {
            let (requested,): (&Value,) = from_args(args)?;
            value
                .try_iter()?
                .position(|item| item == *requested)
                .map(Value::from)
                .ok_or_else(|| invalid("no such item"))
        }
        (None, "copy") if value.kind() == ValueKind::Map => map(value),
        (None, "copy") if value.kind() == ValueKind::Seq => list(value),
        (own, _) => match own.map(|own| text::call_method(state, own, method, args)) {
            Some(Err(error)) if error.kind() != ErrorKind::UnknownMethod => Err(error),
            Some(Ok(result)) => Ok(result),
            _ => minijinja_contrib::pycompat::unknown_method_callback(state, value, method, args),
        },
    }
}

pub(super) fn invalid(why: &'static str) -> Error {
    Error::new(ErrorKind::InvalidOperation, why)
}

fn items(iterable: &Value) -> Result<Vec<Value>, Error> {
    let items: Vec<Value> = iterable.try_iter()?.take(MAX_ITEMS + 1).collect();
    if items.len() > MAX_ITEMS { Err(invalid("the list is too long")) } else { Ok(items) }
}

pub(super) fn list(iterable: &Value) -> Result<Value, Error> {
    items(iterable).map(|items| Value::from_object(List(Mutex::new(items))))
}

fn map(map: &Value) -> Result<Value, Error> {
    entries(map).map(|entries| Value::from_object(Map(Mutex::new(entries))))
}

fn entries(map: &Value) -> Result<IndexMap<Value, Value>, Error> {
    items(map)?.into_iter().map(|key| map.get_item(&key).map(|value| (key, value))).collect()
}

/// Rejects a `value` that contains `container`, or that nests so deeply that printing it would overflow the stack.
fn validate_item(value: &Value, container: &Value) -> Result<Value, Error> {
    fn is_valid(value: &Value, container: &Value, depth: usize, budget: &mut usize) -> bool {
        let children: Vec<Value> = match (value.downcast_object_ref::<List>(), value.downcast_object_ref::<Map>()) {
            (Some(list), _) => list.0.lock().clone(),
            (_, Some(map)) => map.0.lock().values().cloned().collect(),
            _ => return true,
        };
        *budget = budget.saturating_sub(children.len());
        let is_container = minijinja::tests::is_sameas(value, container);
        !is_container
            && depth < 32
            && *budget > 0
            && children.iter().all(|child| is_valid(child, container, depth + 1, budget))
    }
    let mut budget = MAX_ITEMS;
    is_valid(value, container, 0, &mut budget).then(|| value.clone()).ok_or_else(|| invalid("the value nests too deep"))
}

#[derive(Debug)]
struct List(Mutex<Vec<Value>>);

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.0.lock().get(key.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Seq(self.0.lock().len())
    }

    fn call_method(self: &Arc<Self>, state: &mut State<'_, '_>, method: &str, args: &[Value]) -> Result<Value, Error> {
        let (this, length) = (Value::from_dyn_object(self.clone()), self.0.lock().len());
        let position = |index: &Value| match index.as_i64().ok_or_else(|| invalid("an index must be a number"))? {
            negative @ ..0 => Ok::<_, Error>(length.saturating_sub(negative.unsigned_abs() as usize)),
            index => Ok(length.min(index as usize)),
        };
        let take = |index: Option<usize>| {
            index
                .filter(|index| *index < length)
                .map(|index| self.0.lock().remove(index))
                .ok_or_else(|| invalid("no such item"))
        };
        let reorder = |arrange: &dyn Fn(&mut Vec<Value>)| {
            state.consume_fuel(length as u64)?;
            // Comparing an item may read this list, so it is not locked meanwhile.
            let mut items = self.0.lock().clone();
            arrange(&mut items);
            *self.0.lock() = items;
            Ok(().into())
        };
        let (at, added) = match (method, args) {
            ("append", [item]) => (length, vec![item.clone()]),
            ("extend", [more]) => (length, items(more)?),
            ("insert", [index, item]) => (position(index)?, vec![item.clone()]),
            ("reverse", []) => return reorder(&|items| items.reverse()),
            ("clear", []) => return reorder(&Vec::clear),
            ("sort", _) => {
                let (named,): (Kwargs,) = from_args(args)?;
                let is_reversed = named.get::<Option<bool>>("reverse")?.unwrap_or_default();
                named.assert_all_used()?;
                return reorder(&|items| items.sort_by(|a, b| if is_reversed { b.cmp(a) } else { a.cmp(b) }));
            }
            ("pop", []) => return take(length.checked_sub(1)),
            ("pop", [index]) => return take(Some(position(index)?)),
            ("remove", [item]) => return take(this.try_iter()?.position(|own| own == *item)).map(|_| ().into()),
            _ => return Err(ErrorKind::UnknownMethod.into()),
        };
        if length + added.len() > MAX_ITEMS {
            return Err(invalid("the list is too long"));
        }
        let added = added.iter().map(|item| validate_item(item, &this)).collect::<Result<Vec<_>, _>>()?;
        self.0.lock().splice(at..at, added);
        Ok(().into())
    }
}

#[derive(Debug)]
struct Map(Mutex<IndexMap<Value, Value>>);

impl Object for Map {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.0.lock().get(key).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.lock().keys().cloned().collect())
    }

    fn call_method(self: &Arc<Self>, _: &mut State<'_, '_>, method: &str, args: &[Value]) -> Result<Value, Error> {
        let this = Value::from_dyn_object(self.clone());
        match (method, args) {
            ("update", [more]) => {
                for (key, value) in entries(more)? {
                    let (key, value) = (scalar(&key)?, validate_item(&value, &this)?);
                    self.0.lock().insert(key, value);
                }
                Ok(().into())
            }
            ("setdefault", [key, value]) => {
                let (key, value) = (scalar(key)?, validate_item(value, &this)?);
                Ok(self.0.lock().entry(key).or_insert(value).clone())
            }
            ("pop", [key, fallback @ ..]) => {
                let key = scalar(key)?;
                self.0
                    .lock()
                    .shift_remove(&key)
                    .or_else(|| fallback.first().cloned())
                    .ok_or_else(|| invalid("no such key"))
            }
            _ => Err(ErrorKind::UnknownMethod.into()),
        }
    }
}

fn scalar(key: &Value) -> Result<Value, Error> {
    if key.as_object().is_none() { Ok(key.clone()) } else { Err(invalid("a key must be text or a number")) }
}
