//! The calls that only pass a request on to another feature. Their comments become the OpenAPI description.

use claude_mem_core::memory::{Kind, Memory, Metadata, Scope, Status};
use claude_mem_core::recall::block::Block;
use claude_mem_store::{ListFilter, SearchFilter};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Error, Programs, Result};
use crate::changes::Edit;
use crate::error::LogFailure;
use crate::forget::Target;
use crate::notes::Note;
use crate::recall::{Found, Reach, Reader};

const DEFAULT_RESULTS: usize = 10;
const MAX_RESULTS: usize = 10_000;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}List")]
pub struct Listed<T> {
    pub memories: Vec<T>,
}

#[derive(Serialize, JsonSchema)]
pub struct Erased {
    /// The ids of all that was erased.
    pub forgotten: Vec<String>,
}

impl Erased {
    fn of(memories: Vec<Memory>) -> Self {
        Self { forgotten: memories.into_iter().map(|memory| memory.id).collect() }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct UserNames {
    pub users: Vec<String>,
}

/// Stores a note, with its secrets hidden. A restatement returns the note that exists.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    pub text: String,
    /// A kind of note. It is inferred if it is not given.
    pub kind: Option<Kind>,
    #[serde(default)]
    pub metadata: Metadata,
}

impl Call for Remember {
    const NAME: &'static str = "remember";
    type Answer = Memory;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer> {
        check_kind(self.kind)?;
        let note = Note { text: self.text, kind: self.kind, metadata: self.metadata, ..Note::default() };
        Ok(programs.notes.remember(scope, note)?.memory)
    }
}

/// The best matches, however weak they are.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Search {
    pub query: String,
    /// 10 if it is not given, and at most 10,000.
    pub limit: Option<usize>,
    pub kind: Option<Kind>,
    /// Each of these keys must have this value in the metadata, or one of this list.
    #[serde(default)]
    pub r#where: Metadata,
}

impl Call for Search {
    const NAME: &'static str = "search";
    type Answer = Listed<Found>;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer> {
        programs.embedding.embed_own(scope).or_log("embed the latest memories");
        let filter = SearchFilter { kind: self.kind, metadata: self.r#where, ..SearchFilter::default() };
        let limit = self.limit.unwrap_or(DEFAULT_RESULTS).min(MAX_RESULTS);
        Ok(Listed {
            memories: programs.recall.search_within(
                scope,
                &self.query,
                limit,
                &filter,
                Reach::Team,
                Reader::Program,
            )?,
        })
    }
}

/// The few memories that bear on a prompt, if any do, as a text to put in front of it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RecallFor {
    pub prompt: String,
}

impl Call for RecallFor {
    const NAME: &'static str = "recall";
    type Answer = Block;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer> {
        programs.embedding.embed_own(scope).or_log("embed the latest memories");
        Ok(programs.recall.for_prompt(scope, &self.prompt)?)
    }
}

/// What every conversation should start with.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Brief {}

impl Call for Brief {
    const NAME: &'static str = "brief";
    type Answer = Block;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer> {
        Ok(programs.recall.brief(scope, None)?)
    }
}

/// One memory.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Get {
    pub id: String,
}

impl Call for Get {
    const NAME: &'static str = "get";
    type Answer = Memory;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer> {
        Ok(programs.lookup.get(scope, &self.id)?)
    }
}

/// The memories that are not archived, the newest first.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// All of them if it is not given.
    pub limit: Option<usize>,
    #[serde(default)]
    pub offset: usize,
    pub kind: Option<Kind>,
    /// Each of these keys must have this value in the metadata, or one of this list.
    #[serde(default)]
    pub r#where: Metadata,
}

impl Call for List {
    const NAME: &'static str = "list";
    type Answer = Listed<Memory>;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer> {
        let filter = SearchFilter { kind: self.kind, metadata: self.r#where, ..SearchFilter::default() };
        let rows = ListFilter {
            kinds: Vec::from_iter(self.kind),
            statuses: vec![Status::Active, Status::Proposed],
            limit: self.limit.filter(|_| filter.metadata.is_empty()).map(|limit| limit.saturating_add(self.offset)),
        };
        let allowed = programs.lookup.list(scope, &rows)?.into_iter().filter(|memory| filter.allows(memory));
        Ok(Listed { memories: allowed.skip(self.offset).take(self.limit.unwrap_or(usize::MAX)).collect() })
    }
}

/// Changes a memory. What is not given stays, and the old text is erased wherever it stands.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Update {
    pub id: String,
    pub text: Option<String>,
    /// It replaces all of the metadata.
    pub metadata: Option<Metadata>,
}

impl Call for Update {
    const NAME: &'static str = "update";
    type Answer = Memory;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer> {
        let edit = Edit { content: self.text, metadata: self.metadata, ..Edit::default() };
        Ok(programs.notes.edit(scope, &self.id, edit)?.0)
    }
}

/// Erases a memory for good, and its words where other memories repeat them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgetOne {
    pub id: String,
}

impl Call for ForgetOne {
    const NAME: &'static str = "forget";
    type Answer = Erased;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer> {
        Ok(Erased::of(programs.forget.erase_target(scope, Target::Ids(&[self.id]))?.erased))
    }
}

/// Erases the user from the project for good, in every role.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ForgetAll {}

impl Call for ForgetAll {
    const NAME: &'static str = "forget_all";
    type Answer = Erased;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer> {
        let user = scope.user.as_ref().ok_or(Error::NoUser)?;
        Ok(Erased::of(programs.forget.erase_user(user, Some(&scope.project))?))
    }
}

/// The users that have memories in the project.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Users {}

impl Call for Users {
    const NAME: &'static str = "users";
    type Answer = UserNames;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer> {
        Ok(UserNames { users: programs.store.users().names(&scope.project)? })
    }
}

/// All of the user's memories in the project, archived ones and files too. `claude-mem import` reads them.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Export {}

impl Call for Export {
    const NAME: &'static str = "export";
    type Answer = Listed<Memory>;

    fn run(self, programs: &Programs, scope: &Scope) -> Result<Self::Answer> {
        let mut memories = Vec::new();
        match &scope.user {
            Some(user) => memories = programs.forget.memories_of_user(user, Some(&scope.project))?,
            None => programs.lookup.export(scope, false, |memory| -> Result<()> {
                memories.push(memory.clone());
                Ok(())
            })?,
        }
        Ok(Listed { memories })
    }
}

fn check_kind(kind: Option<Kind>) -> Result<()> {
    let advice = "a note is a constraint, preference, decision, fact or progress; give one of those as `kind`";
    kind.is_none_or(Kind::is_note).then_some(()).ok_or_else(|| Error::BadArguments(advice.into()))
}
