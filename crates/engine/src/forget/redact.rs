//! Applies today's rules of redaction to what is stored already.

use claude_mem_core::memory::{Key, Memory, StoredMemory};
use claude_mem_store::{Notice, Result};

use super::Forget;
use crate::changes::{Actor, Change};

#[derive(Default)]
pub struct Redaction {
    /// As they are afterwards.
    pub memories: Vec<Memory>,
    /// How many prompts go from the log.
    pub prompts: usize,
}

impl Forget<'_> {
    /// In the whole store.
    pub fn preview_redaction(&self) -> Result<Redaction> {
        let memories = self.store.read(|| self.with_secrets(false))?.into_iter().map(|(_, memory)| memory).collect();
        let prompts = self.store.log().prompts()?.iter().filter(|prompt| self.holds_a_secret(prompt)).count();
        Ok(Redaction { memories, prompts })
    }

    /// Afterwards the secrets are in no byte of the store's files.
    pub fn redact(&self) -> Result<Redaction> {
        self.store.write(|| {
            let mut done = Redaction::default();
            for (key, memory) in self.with_secrets(true)? {
                let own = self.store.partition_filter(key)?;
                done.memories.push(self.changes.apply(&own, key, Actor::Job, Change::Redact(Box::new(memory)))?);
            }
            for prompt in self.store.log().prompts()?.iter().filter(|prompt| self.holds_a_secret(prompt)) {
                done.prompts += 1;
                self.store.log().remove_prompt(prompt)?;
                self.store.leave_no_trace();
            }
            self.store.notices().take(Notice::NewRedaction).map(|_| done)
        })
    }

    fn holds_a_secret(&self, text: &str) -> bool {
        *self.changes.redactor.hide(text) != text
    }

    /// A secret that one memory labels may stand bare in any other, so all are read twice.
    fn with_secrets(&self, keeps_fingerprints: bool) -> Result<Vec<(Key, Memory)>> {
        let (redactor, all, mut secrets) = (self.changes.redactor, self.store.all_projects(None, None)?, Vec::new());
        self.store.memories().for_each(&all, |stored| -> Result<()> {
            secrets.extend(redactor.secrets_in(&stored.memory.content).into_iter().filter(|secret| !secret.is_word));
            Ok(())
        })?;
        secrets.iter().filter(|_| keeps_fingerprints).try_for_each(|secret| self.store.secrets().add(*secret, None))?;
        redactor.know(secrets.iter().map(|secret| secret.fingerprint).chain(self.store.secrets().known_in(None)?));
        let mut changed = Vec::new();
        self.store.memories().for_each(&all, |StoredMemory { key, memory, .. }| -> Result<()> {
            let redacted = redactor.stored_memory(memory.clone()).into_inner();
            changed.extend((redacted != memory).then_some((key, redacted)));
            Ok(())
        })?;
        Ok(changed)
    }
}
