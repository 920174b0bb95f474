//! The package's own exceptions.

use claude_mem_engine::AnyError;
use pyo3::PyErr;

pyo3::import_exception!(claude_mem._errors, InvalidError);
pyo3::import_exception!(claude_mem._errors, NotFoundError);
pyo3::import_exception!(claude_mem._errors, BusyError);
pyo3::import_exception!(claude_mem._errors, ModelError);
pyo3::import_exception!(claude_mem._errors, StoreError);

pub fn raised(error: impl Into<AnyError>) -> PyErr {
    let error = error.into();
    match (error.root_cause().code(), error.to_string()) {
        ("invalid", message) => InvalidError::new_err(message),
        ("not_found", message) => NotFoundError::new_err(message),
        ("busy", message) => BusyError::new_err(message),
        ("model", message) => ModelError::new_err(message),
        (_, message) => StoreError::new_err(message),
    }
}
