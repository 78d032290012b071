//! Reads Python values as JSON, and refuses any that would have to be guessed at.

use policy_guard::policy_eval::{MAX_REQUEST_BYTES, MAX_REQUEST_DEPTH, printable};
use pyo3::{
    exceptions::PyException,
    prelude::*,
    types::{PyBool, PyDict, PyFloat, PyInt, PyIterator, PyList, PyString, PyTuple},
};
use serde_json::{Map, Number, Value};

use crate::errors::{RequestError, raise};

const MAX_NAME_CHARS: usize = 60;

enum Fault {
    /// What was found. It quotes no value.
    Holds(String),
    /// Such as `KeyboardInterrupt`, which is no fault of the value.
    Interrupted(PyErr),
}

fn holds<T>(what: impl Into<String>) -> Result<T, Fault> {
    Err(Fault::Holds(what.into()))
}

struct Reader<'a, 'py> {
    encode: Option<&'a Bound<'py, PyAny>>,
    /// A small value can name one list many times, so size is counted while reading.
    bytes_left: usize,
}

impl<'py> Reader<'_, 'py> {
    fn spend(&mut self, bytes: usize) -> Result<(), Fault> {
        let Some(left) = self.bytes_left.checked_sub(bytes) else {
            return holds(format!("more than the {} MiB of a request", MAX_REQUEST_BYTES >> 20));
        };
        self.bytes_left = left;
        Ok(())
    }

    /// Only the exact types count: a subclass can compare, print or iterate as something else.
    fn value(&mut self, value: &Bound<'py, PyAny>, depth: usize) -> Result<Value, Fault> {
        self.spend(2)?;
        if let Ok(text) = value.cast_exact::<PyString>() {
            self.text(text).map(Value::String)
        } else if value.is_exact_instance_of::<PyInt>() {
            let whole = value.extract::<i64>().map(Value::from);
            let whole = whole.or_else(|_| value.extract::<u64>().map(Value::from));
            whole.or_else(|_| holds("an integer of more than 64 bits"))
        } else if let Ok(flag) = value.cast_exact::<PyBool>() {
            Ok(flag.is_true().into())
        } else if value.is_none() {
            Ok(Value::Null)
        } else if let Ok(number) = value.cast_exact::<PyFloat>() {
            Number::from_f64(number.value())
                .map_or_else(|| holds("NaN or an infinity"), |it| Ok(it.into()))
        } else if depth >= MAX_REQUEST_DEPTH {
            holds(format!("itself, or is nested more than {MAX_REQUEST_DEPTH} levels deep"))
        } else if let Ok(fields) = value.cast_exact::<PyDict>() {
            let mut object = Map::new();
            // An encoder could change the dict, and iterating one that changes panics.
            for (key, value) in copy(fields)? {
                object.insert(self.key(&key)?, self.value(&value, depth + 1)?);
            }
            Ok(object.into())
        } else if let Ok(items) = value.cast_exact::<PyList>() {
            items.iter().map(|item| self.value(&item, depth + 1)).collect()
        } else if let Ok(items) = value.cast_exact::<PyTuple>() {
            items.iter().map(|item| self.value(&item, depth + 1)).collect()
        } else {
            let encoded = self.encoded(value)?;
            self.value(&encoded, depth + 1)
        }
    }

    fn encoded(&self, value: &Bound<'py, PyAny>) -> Result<Bound<'py, PyAny>, Fault> {
        let py = value.py();
        let name = |of: &Bound<'_, PyAny>| {
            of.get_type().name().map(|it| excerpt(&it.to_string())).unwrap_or_default()
        };
        let found = format!("a value of type {}, which is not JSON", name(value));
        // Encoding an iterator or a file would use it up.
        let encode = self.encode.filter(|_| !value.is_instance_of::<PyIterator>());
        match encode.map(|encode| encode.call1((value,))) {
            Some(Ok(encoded)) if !encoded.is(value) => Ok(encoded),
            Some(Err(error)) if !error.is_instance_of::<PyException>(py) => {
                Err(Fault::Interrupted(error))
            }
            Some(Err(error)) => {
                holds(format!("{found} (`encode` raised {})", name(error.value(py))))
            }
            _ => holds(found),
        }
    }

    fn key(&mut self, key: &Bound<'py, PyAny>) -> Result<String, Fault> {
        key.cast_exact().map_or_else(|_| holds("a key that is not a str"), |key| self.text(key))
    }

    fn text(&mut self, text: &Bound<'py, PyString>) -> Result<String, Fault> {
        let text = text.to_str().or_else(|_| holds("a str with a lone surrogate"))?;
        self.spend(text.len())?;
        Ok(text.to_owned())
    }
}

fn copy<'py>(fields: &Bound<'py, PyDict>) -> Result<Bound<'py, PyDict>, Fault> {
    fields.copy().map_err(Fault::Interrupted)
}

fn excerpt(name: &str) -> String {
    format!("`{}`", printable(&String::from_iter(name.chars().take(MAX_NAME_CHARS))))
}

/// `name` says in an error what `value` is.
pub(crate) fn read(value: &Bound<'_, PyAny>, name: &str) -> PyResult<Value> {
    let mut reader = Reader { encode: None, bytes_left: MAX_REQUEST_BYTES };
    reader.value(value, 0).map_err(|fault| match fault {
        Fault::Holds(what) => raise::<RequestError>(format!("{name} holds {what}")),
        Fault::Interrupted(error) => error,
    })
}

/// The JSON text of the arguments that can be read, and what is wrong with the first that cannot.
#[pyfunction]
pub(crate) fn write_arguments<'py>(
    arguments: Vec<(Bound<'py, PyAny>, Bound<'py, PyAny>)>,
    encode: Option<&Bound<'py, PyAny>>,
) -> PyResult<(String, Option<String>)> {
    let mut reader = Reader { encode, bytes_left: MAX_REQUEST_BYTES };
    let (mut object, mut first_fault) = (Map::new(), None);
    for (name, value) in arguments {
        let read = reader.key(&name).and_then(|key| Ok((key, reader.value(&value, 2)?)));
        let fault = match read {
            Ok((key, _)) if object.contains_key(&key) => "is given twice".to_owned(),
            Ok((key, value)) => {
                object.insert(key, value);
                continue;
            }
            Err(Fault::Holds(what)) => format!("holds {what}"),
            Err(Fault::Interrupted(error)) => return Err(error),
        };
        first_fault.get_or_insert(format!("the argument {} {fault}", excerpt(&name.to_string())));
    }
    Ok((Value::from(object).to_string(), first_fault))
}

pub(crate) fn to_python<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (value.to_string(),))
}
