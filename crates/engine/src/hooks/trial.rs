//! What the prompt hook would do with a prompt, without any of it being kept.

use std::collections::HashSet;

use claude_mem_agents::hook::Start;
use claude_mem_agents::markup;
use claude_mem_core::capture::command::{self, Command};
use claude_mem_core::memory::Scope;
use serde::Serialize;

use super::Hooks;
use crate::lookup;
use crate::recall::{Explanation, Known};
use crate::sessions::Session;
use crate::switches::Switches;

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NotSearched {
    Off,
    AsksToForget,
    OwnCommand,
    MachineMade,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Trial {
    NotSearched { not_searched: NotSearched },
    Searched(Explanation),
}

pub(super) fn why_not_searched(prompt: &str) -> Option<NotSearched> {
    if command::switch(prompt).is_some() || matches!(command::slash_command(prompt), Some(("review", _))) {
        Some(NotSearched::OwnCommand)
    } else if markup().is_machine_made(prompt) {
        Some(NotSearched::MachineMade)
    } else {
        matches!(command::in_prompt(prompt, markup()), Some(Command::Forget(_))).then_some(NotSearched::AsksToForget)
    }
}

impl Hooks<'_> {
    /// As the next prompt of `conversation`, or else as the first of a new one, which has had its brief. With `id`, that
    /// memory alone is explained.
    pub fn trial(
        &self,
        scope: &Scope,
        prompt: &str,
        id: Option<&str>,
        conversation: Option<&str>,
    ) -> lookup::Result<Trial> {
        let (recall, switches) = (self.recall, Switches { store: self.store });
        let off = switches.off_in(&scope.project, recall.repository, conversation)?.map(|_| NotSearched::Off);
        if let Some(not_searched) = off.or_else(|| why_not_searched(prompt)) {
            return Ok(Trial::NotSearched { not_searched });
        } else if conversation.is_some() {
            return recall.explain(scope, prompt, id, conversation).map(Trial::Searched);
        }
        self.embedder.expect(prompt);
        let session = Session { id: "trial".into(), scope: scope.clone(), transcript: None, branch: None };
        let instructed = recall.repository.map(|folder| recall.instructed(scope, claude_mem_agents::DEFAULT, folder));
        let known = Known { seen: HashSet::new(), instructed: instructed.transpose()?.unwrap_or_default() };
        let brief = recall.brief_for(scope, recall.branch, None, &known)?;
        self.store.dry_run(|| {
            self.sessions.record_start(&session, Start::EmptyContext, &brief, &known.instructed)?;
            recall.explain(scope, prompt, id, Some(&session.id)).map(Trial::Searched)
        })
    }
}
