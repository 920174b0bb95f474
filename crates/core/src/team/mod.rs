//! The team server's API, as both sides know it. Each call is a POST of one JSON object. The doc comments go into
//! `/openapi.json`.

pub mod documents;
pub mod notes;
pub mod people;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The project that the whole team can read.
pub const WHOLE_TEAM: &str = "*";
/// Each user's own project, which only their tokens can read.
pub const PRIVATE: &str = "~";

pub trait Call: Serialize + DeserializeOwned + JsonSchema {
    const PATH: &str;
    type Answer: Serialize + DeserializeOwned + JsonSchema;
}

macro_rules! calls {
    ($($call:ty: $path:literal -> $answer:ty;)*) => {
        $(impl $crate::team::Call for $call {
            const PATH: &str = concat!("/v1/", $path);
            type Answer = $answer;
        })*
    };
}
use calls;

/// The body of every refusal.
#[derive(Debug, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Problem {
    /// One of invalid, unauthorised, forbidden, not_found, conflict, too_large, too_fast and unavailable.
    pub code: String,
    /// The cause, and a next step.
    pub message: String,
}

/// It was done.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Done {}
