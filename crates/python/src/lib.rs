//! `claude_mem._native`: the engine's calls for programs, with JSON in and out. Each releases the interpreter's lock.

mod error;
mod model;

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use claude_mem_core::memory::Scope;
use claude_mem_engine::api::{Caller, Pending, Prepared};
use claude_mem_engine::commands::CommandResult;
use claude_mem_engine::embedding::Embedder;
use claude_mem_engine::messages::{self, ReplyReader, Request};
use claude_mem_engine::{AnyError, Engine, Options, Pool, models_folder, programs, settings_file};
use claude_mem_store::STORE_FILE;
use pyo3::prelude::*;

use error::{InvalidError, raised};
use model::fetch_model;

/// How long a request to the API waits for another process's write, and how long any other call does.
const SHORT_TIMEOUT: Duration = Duration::from_secs(1);
const LONG_TIMEOUT: Duration = Duration::from_secs(30);

/// A project, a user and a role.
type Names = (String, Option<String>, Option<String>);

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn scope((project, user, role): Names) -> Scope {
    Scope { project, user, role }
}

#[pyclass(frozen)]
struct Store {
    folder: PathBuf,
    keeps_phone_numbers: bool,
    embedder: Mutex<Embedder>,
    pool: Pool,
}

impl Store {
    /// The settings are read each time, so that a change applies at once.
    fn lend<T>(&self, timeout: Duration, step: impl FnOnce(&Engine) -> Result<T, AnyError>) -> PyResult<T> {
        let mut settings = settings_file::read(&self.folder.join(settings_file::NAME)).map_err(raised)?;
        settings.redaction.keep_phone_numbers |= self.keeps_phone_numbers;
        let options =
            Options { embedder: locked(&self.embedder).clone(), ..Options::new(self.folder.clone(), settings) };
        self.pool.lend(options.with_lock_timeout(timeout), step).map_err(raised)
    }
}

#[pymethods]
impl Store {
    #[new]
    fn new(folder: PathBuf, keeps_phone_numbers: bool) -> Self {
        let embedder = Mutex::new(Embedder::with_model_in(models_folder(&folder)));
        Self { folder, keeps_phone_numbers, embedder, pool: Pool::default() }
    }

    fn open(&self, py: Python) -> PyResult<()> {
        py.detach(|| self.lend(LONG_TIMEOUT, |_| Ok(())))
    }

    fn has_model(&self, py: Python) -> bool {
        py.detach(|| locked(&self.embedder).clone().check().is_ok())
    }

    fn call(&self, py: Python, names: Names, name: &str, arguments: &[u8]) -> PyResult<String> {
        py.detach(|| {
            let arguments = serde_json::from_slice(arguments)
                .map_err(|error| InvalidError::new_err(format!("the arguments cannot be read as JSON: {error}")))?;
            self.lend(LONG_TIMEOUT, |engine| {
                Ok(engine.programs().run_by_name(&scope(names), name, arguments)?.to_string())
            })
        })
    }

    fn prepare(&self, py: Python, names: Names, body: &[u8], is_dry_run: bool, is_off: bool) -> PyResult<Turn> {
        py.detach(|| {
            let caller = Caller { is_dry_run, is_off, ..Caller::new(scope(names), None) };
            let prepare =
                |request| self.lend(SHORT_TIMEOUT, |engine| Ok(engine.api().prepare_for(&request, caller)?));
            let Prepared { body, pending, trouble, has_gap } =
                Request::parse(body).map(prepare).transpose()?.unwrap_or_default();
            let trouble = trouble.map(|error| error.to_string());
            Ok(Turn { body, trouble, has_gap, pending: Mutex::new(pending), reader: Mutex::default() })
        })
    }

    /// Records the turn, if what it has read is a whole answer.
    fn complete(&self, py: Python, turn: &Turn) -> PyResult<()> {
        let reply = locked(&turn.reader).take().and_then(|reader| reader.finish().ok());
        let whole = locked(&turn.pending).take().zip(reply).filter(|(pending, reply)| pending.needs(reply));
        let Some((pending, reply)) = whole else { return Ok(()) };
        py.detach(|| {
            self.lend(LONG_TIMEOUT, |engine| {
                let completed = engine.api().complete(pending, &reply)?;
                engine.api().extract_notes(&completed)?;
                completed.command.and_then(CommandResult::into_error).map_or(Ok(()), |error| Err(error.into()))
            })
        })
    }

    fn discard(&self, py: Python, turn: &Turn) -> PyResult<()> {
        let Some(pending) = locked(&turn.pending).take() else { return Ok(()) };
        py.detach(|| self.lend(SHORT_TIMEOUT, |engine| Ok(engine.api().discard(pending)?)))
    }

    /// Returns whether more is left to do. A store that has been deleted is not made again.
    fn keep_up(&self, py: Python) -> PyResult<bool> {
        py.detach(|| match self.folder.join(STORE_FILE).exists() {
            true => self.lend(SHORT_TIMEOUT, |engine| Ok(engine.jobs().keep_up_in_background())),
            false => Ok(false),
        })
    }

    fn close_if_wanted(&self, py: Python) {
        py.detach(|| self.pool.close_if_wanted());
    }

    fn close(&self, py: Python) {
        py.detach(|| self.pool.close());
    }
}

/// A request to the Messages API, from when it is prepared until it is answered.
#[pyclass(frozen)]
struct Turn {
    /// `None` if the request goes as it came.
    #[pyo3(get)]
    body: Option<Vec<u8>>,
    #[pyo3(get)]
    trouble: Option<String>,
    #[pyo3(get)]
    has_gap: bool,
    pending: Mutex<Option<Pending>>,
    reader: Mutex<Option<ReplyReader>>,
}

#[pymethods]
impl Turn {
    /// Returns whether a stream has said that it is whole.
    fn read(&self, content_type: &str, bytes: &[u8]) -> bool {
        let mut reader = locked(&self.reader);
        let reader = reader.get_or_insert_with(|| ReplyReader::new(content_type));
        reader.read(bytes, &mut |_| ());
        reader.has_stopped()
    }
}

#[pyfunction]
fn check_names(names: Names) -> PyResult<()> {
    programs::check_names(&scope(names)).map_err(raised)
}

#[pyfunction]
fn retry_without_thinking(request: &[u8], refusal: &[u8]) -> Option<Vec<u8>> {
    messages::retry_without_thinking(request, refusal)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Store, Turn, check_names, fetch_model, retry_without_thinking};
}
