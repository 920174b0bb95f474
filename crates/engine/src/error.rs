//! What the errors of all features have in common. Each feature has an enum of its own, whose messages name the cause and
//! a next step.

use claude_mem_core::team::Problem;
use claude_mem_platform::files::FileError;
use claude_mem_store as store;
use strum::IntoStaticStr;

/// What sort of thing went wrong, for a caller that must decide what to do.
#[derive(Debug, Clone, Copy, IntoStaticStr)]
pub enum Cause<'a> {
    Store(&'a store::Error),
    File,
    Model,
    /// The caller's input cannot be used as it is.
    Invalid,
    NotFound,
    /// A language model could not be reached, or refused.
    Llm,
    TeamServer,
}

impl Cause<'_> {
    /// The name by which a program knows it.
    pub fn code(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::NotFound => "not_found",
            Self::Store(store::Error::Busy | store::Error::InUse | store::Error::NotYetErased) => "busy",
            Self::Model => "model",
            Self::Store(_) | Self::File | Self::Llm | Self::TeamServer => "store",
        }
    }
}

pub trait Failure: std::error::Error + Send + Sync + 'static {
    fn root_cause(&self) -> Cause<'_>;
}

impl Failure for store::Error {
    fn root_cause(&self) -> Cause<'_> {
        Cause::Store(self)
    }
}

impl Failure for FileError {
    fn root_cause(&self) -> Cause<'_> {
        Cause::File
    }
}

impl Failure for claude_mem_embed::Error {
    fn root_cause(&self) -> Cause<'_> {
        Cause::Model
    }
}

impl Failure for Problem {
    fn root_cause(&self) -> Cause<'_> {
        Cause::TeamServer
    }
}

impl Failure for claude_mem_agents::transcript::Error {
    fn root_cause(&self) -> Cause<'_> {
        match self {
            Self::File(_) => Cause::File,
            Self::Unreadable { .. } => Cause::Invalid,
        }
    }
}

/// The error of any feature, for callers that use several.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct AnyError(Box<dyn Failure>);

impl AnyError {
    pub fn root_cause(&self) -> Cause<'_> {
        self.0.root_cause()
    }
}

impl<E: Failure> From<E> for AnyError {
    fn from(error: E) -> Self {
        Self(Box::new(error))
    }
}

pub trait LogFailure<T> {
    /// For a step that may fail without stopping the work. Only the sort of failure is logged, since a message can
    /// quote the user's text.
    fn or_log(self, step: &'static str) -> Option<T>;
}

impl<T, E: Into<AnyError>> LogFailure<T> for Result<T, E> {
    fn or_log(self, step: &'static str) -> Option<T> {
        let log = |error: AnyError| {
            let cause = match error.root_cause() {
                Cause::Store(error) => error.name(),
                other => other.into(),
            };
            tracing::warn!(cause, "could not {step}");
        };
        self.map_err(|error| log(error.into())).ok()
    }
}
