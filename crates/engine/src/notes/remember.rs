//! Storing a note, and what that does to the notes that exist.

use std::collections::BTreeSet;

use claude_mem_core::capture::redact::Redacted;
use claude_mem_core::memory::{Key, Memory, Provenance, Scope, Status, StoredMemory, kind_in_place_of, metadata};
use claude_mem_core::notes::instruction::kind_of;
use claude_mem_core::notes::relation::Relation;
use claude_mem_core::notes::standing::{is_guess, is_own_words};
use claude_mem_core::text::claim::is_same;
use claude_mem_core::text::measure::is_chinese;
use claude_mem_store::{self as store, ScopeFilter};
use serde::Serialize;

use super::draft::Note;
use super::{Notes, Result};
use crate::changes::{Actor, Change};
use crate::recall::Outlet;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Added,
    Reinforced,
    Replaced,
}

#[derive(Debug, Clone)]
pub struct Remembered {
    pub memory: Memory,
    pub outcome: Outcome,
    /// The notes that were archived in its favour.
    pub replaced: Vec<Memory>,
    /// The notes that it seems to contradict.
    pub clashes: Vec<Memory>,
    /// It restated a note that Claude was told already.
    pub was_in_force: bool,
}

/// What a new note does to those that exist.
struct Effect {
    restated: Option<StoredMemory>,
    outdated: Vec<StoredMemory>,
    clashing: Vec<StoredMemory>,
}

impl Notes<'_> {
    pub fn remember(&self, scope: &Scope, mut note: Note) -> Result<Remembered> {
        if let (None, Some(old), false) = (note.kind, &note.replaces, note.has_guards()) {
            note.kind = Some(kind_in_place_of(kind_of(&note.text), self.lookup.get(scope, old)?.kind));
        }
        let source = if note.conversation.is_some() { Provenance::SAID_IN_CHAT } else { Provenance::REMEMBERED };
        let memory = self.redacted(self.draft(scope, &note, source, Status::Active)?)?;
        self.keep(scope, &note, &self.embedding.with_vector(&memory)?, &memory)
    }

    /// `embedded` is `memory` with its vector.
    pub(super) fn keep(
        &self,
        scope: &Scope,
        note: &Note,
        embedded: &StoredMemory,
        memory: &Redacted<Memory>,
    ) -> Result<Remembered> {
        // Comparing takes time, so it comes before the lock.
        let (related, actor) = (self.related_to(scope, embedded)?, Actor::of(memory));
        let remembered = self.store.write(|| -> Result<_> {
            let visible = self.store.scope_filter(scope)?;
            let Effect { restated, outdated, mut clashing } =
                self.effect_of(scope, &visible, note, memory, &related)?;
            let was_in_force =
                restated.as_ref().is_some_and(|earlier| self.recall.may_tell(&earlier.memory, Outlet::Brief));
            // A rule takes the standing of the one that it reverses, or neither would be left once it lapsed.
            let inherits = is_own_words(memory) && outdated.iter().any(|old| old.memory.status == Status::Active);
            let (mut memory, outcome) = match restated {
                Some(earlier) => {
                    let restate = Change::Restate { again: memory, kind: note.kind };
                    (self.changes.apply(&visible, earlier.key, actor, restate)?, Outcome::Reinforced)
                }
                None => {
                    self.changes.add_note(memory)?;
                    (self.lookup.find(scope, &memory.id)?.memory, Outcome::Added)
                }
            };
            if inherits {
                memory =
                    self.changes.apply(&visible, self.lookup.find(scope, &memory.id)?.key, actor, Change::Confirm)?;
            }
            let outdated: BTreeSet<Key> =
                outdated.iter().filter(|old| old.memory.id != memory.id).map(|old| old.key).collect();
            clashing.retain(|old| !outdated.contains(&old.key) && old.memory.id != memory.id);
            let archive =
                |key: &Key| self.changes.apply(&visible, *key, actor, Change::Archive { successor: Some(&memory.id) });
            let replaced: Vec<Memory> = outdated.iter().map(archive).collect::<store::Result<_>>()?;
            let outcome = if replaced.is_empty() { outcome } else { Outcome::Replaced };
            Ok(Remembered {
                clashes: self.changes.dispute(&visible, actor, &clashing, &memory.id)?,
                outcome,
                memory,
                replaced,
                was_in_force,
            })
        })?;
        self.embedding.try_to_embed(&remembered.memory.id);
        Ok(remembered)
    }

    fn effect_of(
        &self,
        scope: &Scope,
        visible: &ScopeFilter,
        note: &Note,
        memory: &Memory,
        related: &[(Key, Relation)],
    ) -> Result<Effect> {
        let those = |wanted| {
            self.lookup
                .load(visible, related.iter().filter(|(_, found)| *found == wanted).map(|(key, _)| *key).collect())
        };
        let (mut outdated, mut clashing, alike) =
            (those(Relation::LaterProgress)?, those(Relation::Clash)?, those(Relation::Alike)?);
        // A change of mind in a conversation needs no review. Elsewhere the caller has `replaces` for that.
        let (source, mut reversed) = (Provenance::of(memory), Vec::new());
        let is_said = [Provenance::STATED, Provenance::SAID_IN_CHAT, Provenance::QUOTED].contains(&source);
        for old in those(Relation::Reversal)? {
            if is_said && self.is_replaceable(&old)? { reversed.push(old) } else { clashing.push(old) }
        }
        let mut restated = [Vec::from_iter(self.same_statement(visible, memory)?), those(Relation::Same)?].concat();
        let named = note.replaces.as_ref().map(|id| self.lookup.find(scope, id)).transpose()?;
        let is_named = |old: &StoredMemory| note.replaces.as_ref() == Some(&old.memory.id);
        // A note from a summary of last month must not dispute last week's.
        [&mut outdated, &mut clashing, &mut reversed]
            .into_iter()
            .for_each(|notes| notes.retain(|old| old.memory.created_at <= memory.created_at));

        // Across languages no word can be compared, and a changed detail may be missed.
        let has_same_language = |old: &StoredMemory| is_chinese(&old.memory.content) == is_chinese(&memory.content);
        if memory.status == Status::Proposed {
            // The user's words must not lend their standing to a model's wording, or to a weaker one of their own.
            let is_draft = |old: &StoredMemory| is_own_words(memory) && is_guess(&old.memory);
            let (drafts, alike): (Vec<_>, Vec<_>) = alike.into_iter().partition(is_draft);
            outdated.extend(drafts);
            // Our own guess only counts as a repeat. Its words are still in the exchange.
            let is_guess = Actor::of(memory) == Actor::Capture || source == Provenance::SUMMARY;
            restated.extend(alike.into_iter().filter(|old| is_guess && has_same_language(old)));
            restated.retain(|old| !is_named(old));
            clashing.extend(outdated.extract_if(.., |old| old.memory.status == Status::Active));
            clashing.retain(|old| restated.is_empty() && !is_named(old));
            clashing.splice(..0, named);
        } else {
            let (proposals, alike): (Vec<_>, Vec<_>) =
                alike.into_iter().partition(|old| old.memory.status == Status::Proposed);
            outdated.extend(proposals);
            // The same words of the user are the same rule, however a model puts it.
            let has_same_quote = |old: &StoredMemory| {
                memory
                    .quote
                    .as_ref()
                    .is_some_and(|quote| is_same(quote, old.memory.quote.as_ref().unwrap_or(&old.memory.content)))
            };
            restated.extend(alike.into_iter().filter(has_same_quote));
            outdated.extend(self.notes_of_same_topic(visible, memory)?.into_iter().chain(named));
            restated.retain(|old| !is_named(old) || is_same(&old.memory.content, &memory.content));
            clashing.retain(|_| restated.is_empty());
        }
        // What the user says again in a conversation is one note, whatever the program attaches to the turn.
        restated.retain(|old| {
            memory.conversation.is_some() || !metadata::conflicts(&old.memory.metadata, &memory.metadata)
        });
        outdated.extend(reversed);
        Ok(Effect { restated: restated.into_iter().next(), outdated, clashing })
    }
}

#[cfg(test)]
mod tests {
    use claude_mem_core::memory::Kind;

    use super::*;
    use crate::testing::{TestEngine, note};

    #[test]
    fn what_takes_the_place_of_a_rule_is_a_rule() {
        let engine = TestEngine::new();
        let old = engine.remember(Kind::Constraint, "Field names must be snake_case.");
        let new = Note { text: "Field names are camelCase.".into(), replaces: Some(old.id.clone()), ..Note::default() };
        let Remembered { memory, outcome, .. } = engine.notes().remember(&engine.scope, new).unwrap();
        assert_eq!((memory.kind, outcome), (Kind::Constraint, Outcome::Replaced));
        assert_eq!(engine.reread(&old).replaced_by, Some(memory.id));
    }

    #[test]
    fn a_topic_replaces_only_notes_of_the_same_reach() {
        let engine = TestEngine::new();
        for (text, topic, is_global) in [
            ("Use Redis.", "cache", true),
            ("Memcached is fine.", "Cache", false),
            ("Keep it in process.", " cache", false),
        ] {
            let note = Note { topic: Some(topic.into()), is_global, ..note(Kind::Decision, text) };
            engine.notes().remember(&engine.scope, note).unwrap();
        }
        assert_eq!(engine.texts(Status::Archived), ["Memcached is fine."]);
    }
}
