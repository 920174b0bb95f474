//! Downloads the model.

use std::path::PathBuf;

use claude_mem_embed::{Progress, Source};
use claude_mem_engine::models_folder;
use pyo3::prelude::*;

use crate::error::raised;

/// For the store in `folder`. Once `progress` has raised, as it does on Ctrl-C, the download is given up.
#[pyfunction]
pub fn fetch_model(py: Python, folder: PathBuf, source: Option<PathBuf>, progress: Py<PyAny>) -> PyResult<()> {
    let mut report = |step| {
        if let Progress::Fetching { bytes, total } = step
            && let Err(error) =
                Python::attach(|py| py.check_signals().and_then(|()| progress.call1(py, (bytes, total)).map(drop)))
        {
            // `install` may be stopped at any point, and goes on from there the next time.
            std::panic::resume_unwind(Box::new(error));
        }
    };
    let install = || {
        claude_mem_embed::install(
            &models_folder(&folder),
            &source.map_or_else(Source::hub, Source::Folder),
            &mut report,
        )
    };
    match py.detach(|| std::panic::catch_unwind(std::panic::AssertUnwindSafe(install))) {
        Ok(installed) => installed.map(drop).map_err(raised),
        Err(payload) => Err(*payload.downcast::<PyErr>().unwrap_or_else(|other| std::panic::resume_unwind(other))),
    }
}
