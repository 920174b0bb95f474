//! The calls that a program makes for its users. The Rust library runs them as types, and the Python package and the
//! HTTP API by name, with JSON.

mod add;
mod calls;
mod error;
mod files;

use claude_mem_core::capture::redact::Redactor;
use claude_mem_core::memory::{Scope, is_valid_name};
use claude_mem_store::Store;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::capture::Capture;
use crate::changes::Changes;
use crate::clock::Clock;
use crate::commands::Commands;
use crate::embedding::Embedding;
use crate::forget::Forget;
use crate::lookup::Lookup;
use crate::notes::Notes;
use crate::recall::Recall;
use crate::sessions::Sessions;
pub use add::{Add, Added};
pub use calls::*;
pub use error::{Error, Result};
pub use files::MemoryTool;

#[derive(Clone, Copy)]
pub struct Programs<'a> {
    pub(crate) store: &'a Store,
    pub(crate) redactor: &'a Redactor,
    pub(crate) clock: &'a dyn Clock,
    pub(crate) lookup: Lookup<'a>,
    pub(crate) changes: Changes<'a>,
    pub(crate) embedding: Embedding<'a>,
    pub(crate) sessions: Sessions<'a>,
    pub(crate) recall: Recall<'a>,
    pub(crate) forget: Forget<'a>,
    pub(crate) notes: Notes<'a>,
    pub(crate) capture: Capture<'a>,
    pub(crate) commands: Commands<'a>,
}

pub trait Call: DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    type Answer: Serialize + JsonSchema;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer>;
}

pub trait Visitor {
    fn visit<C: Call>(&mut self);
}

/// The one list of calls, from which both their dispatch and their description are made.
pub fn visit_all(visitor: &mut impl Visitor) {
    visitor.visit::<Remember>();
    visitor.visit::<Add>();
    visitor.visit::<Search>();
    visitor.visit::<RecallFor>();
    visitor.visit::<Brief>();
    visitor.visit::<Get>();
    visitor.visit::<List>();
    visitor.visit::<Update>();
    visitor.visit::<ForgetOne>();
    visitor.visit::<ForgetAll>();
    visitor.visit::<Users>();
    visitor.visit::<Export>();
    visitor.visit::<MemoryTool>();
}

pub fn check_names(scope: &Scope) -> Result<()> {
    let names = [("project", Some(&scope.project)), ("user", scope.user.as_ref()), ("role", scope.role.as_ref())];
    let bad = names.into_iter().find(|(_, name)| name.is_some_and(|name| !is_valid_name(name)));
    bad.map_or(Ok(()), |(field, _)| Err(Error::BadName(field)))
}

impl Programs<'_> {
    pub fn run<C: Call>(&self, scope: &Scope, call: C) -> Result<C::Answer> {
        call.run(self, &Scope { project: self.store.projects().present_name(&scope.project)?, ..scope.clone() })
    }

    pub fn run_by_name(&self, scope: &Scope, name: &str, arguments: Value) -> Result<Value> {
        struct Dispatch<'a> {
            programs: &'a Programs<'a>,
            scope: &'a Scope,
            name: &'a str,
            arguments: Value,
            answer: Result<Value>,
        }
        impl Visitor for Dispatch<'_> {
            fn visit<C: Call>(&mut self) {
                if C::NAME == self.name {
                    let describe = |error| {
                        let text = format!("`{}` cannot take these arguments: {error}", C::NAME);
                        Error::BadArguments(self.programs.redactor.hide(&text).clipped(400).into_inner())
                    };
                    let call = serde_json::from_value::<C>(self.arguments.take()).map_err(describe);
                    let answer = call.and_then(|call| self.programs.run(self.scope, call));
                    self.answer = answer.map(|answer| serde_json::json!(answer));
                }
            }
        }
        check_names(scope)?;
        let mut dispatch = Dispatch { programs: self, scope, name, arguments, answer: Err(Error::NoSuchCall) };
        visit_all(&mut dispatch);
        dispatch.answer
    }
}
