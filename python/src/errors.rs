//! The exceptions, which `gavel/_errors.py` defines.

use std::fmt::Display;

use pyo3::{PyErr, PyTypeInfo, import_exception};

import_exception!(gavel._errors, AnswerError);
import_exception!(gavel._errors, ConfigError);
import_exception!(gavel._errors, PolicyError);
import_exception!(gavel._errors, RequestError);
import_exception!(gavel._errors, StoreError);

pub(crate) fn raise<E: PyTypeInfo>(cause: impl Display) -> PyErr {
    PyErr::new::<E, _>(cause.to_string())
}
