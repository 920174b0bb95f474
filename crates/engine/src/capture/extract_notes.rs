//! Keeps the rules and decisions that the user states in passing, in running conversations. An import keeps none:
//! `rules/most_repeated.rs` offers the best of a history instead.

use claude_mem_agents::markup;
use claude_mem_core::capture::clauses::stands_alone;
use claude_mem_core::capture::redact::HIDDEN;
use claude_mem_core::capture::{command, exchange, own_words, question};
use claude_mem_core::conversation::Position;
use claude_mem_core::id::Digest;
use claude_mem_core::memory::{Confidence, Key, Kind, Metadata, Provenance, Status};
use claude_mem_core::notes::extract::{self, Statement, Strength};
use claude_mem_core::notes::profile;
use claude_mem_core::notes::recurrence::{self, SaidClause};
use claude_mem_core::notes::relation::Pair;
use claude_mem_core::notes::standing::{is_guess, is_own_words};
use claude_mem_core::text::words::wording;
use claude_mem_core::vector::dot;
use claude_mem_store as store;
use jiff::Timestamp;

use super::Capture;
use crate::notes::{self, Note, Outcome};
use crate::sessions::Session;

/// These keep a Stop hook inside its deadline, however much it has to catch up on.
const MAX_TURNS: usize = 5;
const MAX_STATEMENTS: usize = 6;
const MAX_CLAUSES_COMPARED: u32 = 3000;
/// An earlier wording that is much less like a rule does not stand in for a new one.
const MAX_CHANCE_LOST: f32 = 0.2;
const QUESTIONS_COMPARED: usize = 8;
const SAME_QUESTION_COSINE: f32 = 0.65;

#[derive(Debug)]
pub(crate) struct UserMessage {
    pub turn: Digest,
    pub text: String,
    /// The question with which Claude had ended the turn before.
    pub asked: Option<String>,
    pub position: Position,
    pub at: Timestamp,
    pub metadata: Metadata,
    /// Those that hold its turn.
    pub exchanges: Vec<Key>,
}

/// A note to keep.
struct Found {
    text: String,
    kind: Kind,
    source: Provenance<'static>,
    /// The other conversations in which it came up.
    also_in: Vec<String>,
}

impl Capture<'_> {
    pub fn extract_notes(&self, session: &Session, messages: &[UserMessage]) -> notes::Result<()> {
        for message in &messages[messages.len().saturating_sub(MAX_TURNS)..] {
            let Some(text) = self.redactor.message(&message.text) else { continue };
            let mut sentences = own_words::sentences_and_arguments(&text, markup());
            sentences.retain(|sentence| !sentence.contains(HIDDEN));
            let mut found = Vec::new();
            if session.scope.user.is_some() {
                // The user may have been erased since the turn was stored.
                if self.store.scope_filter(&session.scope)?.size() == 0 {
                    continue;
                }
                found.extend(self.take_profile(&mut sentences));
                // The models know coding prompts, and take much of other talk for rules.
                sentences.retain(|sentence| extract::is_worth_a_reminder(std::slice::from_ref(sentence)));
            }
            for statement in self.new_statements(session, &sentences)? {
                found.extend(self.weigh(session, message, statement)?);
            }
            if let Some(asked) = message.asked.as_ref().filter(|_| found.is_empty())
                && let Some(text) = question::with_reply(asked, &sentences)
            {
                let also_in = self.conversations_that_asked(session, asked)?;
                found.extend((!also_in.is_empty()).then_some(Found {
                    text,
                    kind: Kind::Fact,
                    source: Provenance::EXTRACTED,
                    also_in,
                }));
            }
            found.into_iter().try_for_each(|found| self.keep(session, message, found))?;
        }
        Ok(())
    }

    /// Takes out the sentences in which a program's user speaks of themselves.
    fn take_profile(&self, sentences: &mut Vec<String>) -> Vec<Found> {
        let source = if self.settings.notes.strict { Provenance::EXTRACTED } else { Provenance::SAID_IN_CHAT };
        let mut found = Vec::new();
        sentences.retain(|sentence| {
            let statement = profile::statement_in(sentence).filter(|_| found.len() < MAX_STATEMENTS);
            // "Remember that …" has stored it already.
            let new = statement.filter(|_| command::notes_in(sentence, markup()).is_empty());
            found.extend(new.map(|(text, kind)| Found { text: text.to_owned(), kind, source, also_in: Vec::new() }));
            statement.is_none()
        });
        found
    }

    /// Without those that "remember that …" or the model has stored already.
    fn new_statements(&self, session: &Session, sentences: &[String]) -> store::Result<Vec<Statement>> {
        let mut statements = extract::statements(sentences, &self.embedder.clause_adapter());
        if statements.is_empty() {
            return Ok(statements);
        }
        let stored = self.store.notes().said_in(&self.store.scope_filter(&session.scope)?, &session.id)?;
        for note in stored.iter().map(|stored| &stored.memory).filter(|note| note.status == Status::Active) {
            let known = wording(note.quote.as_ref().unwrap_or(&note.content));
            statements.retain(|statement| {
                !(known.contains(&wording(&statement.text)) || wording(&statement.text).contains(&known))
            });
        }
        while statements.len() > MAX_STATEMENTS {
            let weakest = (0..statements.len())
                .min_by(|one, other| statements[*one].chance.total_cmp(&statements[*other].chance));
            statements.remove(weakest.unwrap_or(0));
        }
        Ok(statements)
    }

    /// What becomes of a statement, given what was said before.
    fn weigh(&self, session: &Session, message: &UserMessage, statement: Statement) -> store::Result<Option<Found>> {
        let Statement { text, kind, strength, chance } = statement;
        let (visible, conversation) = (self.store.scope_filter(&session.scope)?, session.id.clone());
        let clause = SaidClause {
            vector: self.embedder.passage(&text).unwrap_or_default(),
            text,
            chance,
            conversation,
            at: message.at,
        };
        let earlier = self.store.clauses().latest(&visible, MAX_CLAUSES_COMPARED)?;
        self.store.write(|| message.exchanges.iter().try_for_each(|key| self.store.clauses().add(*key, &clause)))?;
        let repeats = recurrence::repeats(&clause, &Vec::from_iter(&earlier), &self.embedder.pair_adapter());
        let (said, mut text) = ([&[&clause], &repeats[..]].concat(), &clause.text);
        let is_firm = extract::is_firm(text);

        let source = if strength == Strength::Plain || is_firm && self.notes.is_reversed_by(&visible, text)? {
            Provenance::STATED
        } else if is_firm && stands_alone(text) && recurrence::is_a_rule(&said) {
            Provenance::REPEATED
        } else if strength == Strength::Likely {
            Provenance::EXTRACTED
        } else {
            return Ok(None);
        };
        // One note for all the wordings, and none if the user has rejected one of them.
        let notes = if repeats.is_empty() { Vec::new() } else { self.store.notes().list(&visible, &[])? };
        // What the user stated plainly keeps its own words, unless they add nothing.
        let is_stand_in = |noted: &&&SaidClause| {
            noted.chance >= chance - MAX_CHANCE_LOST
                && (source != Provenance::STATED
                    || Pair::new(&noted.text, &clause.text).may_say_the_same(&self.embedder.pair_adapter()))
        };
        let is_noted = |clause: &&&SaidClause| {
            notes.iter().any(|note| {
                note.memory.replaced_by.is_none()
                    && (!is_guess(&note.memory) || source == Provenance::EXTRACTED)
                    && [Some(&note.memory.content), note.memory.quote.as_ref()].contains(&Some(&clause.text))
            })
        };
        if let Some(noted) = repeats.iter().filter(is_noted).find(is_stand_in) {
            text = notes
                .iter()
                .find(|note| note.memory.quote.as_ref() == Some(&noted.text))
                .map_or(&noted.text, |note| &note.memory.content);
        }
        let source = if self.settings.notes.strict { Provenance::EXTRACTED } else { source };
        let also_in = repeats.iter().map(|repeat| repeat.conversation.clone()).collect();
        Ok(Some(Found { text: text.clone(), kind, source, also_in }))
    }

    fn keep(
        &self,
        session: &Session,
        message: &UserMessage,
        Found { text, kind, source, also_in }: Found,
    ) -> notes::Result<()> {
        let is_profile = source == Provenance::SAID_IN_CHAT && kind == Kind::Fact;
        let note = Note {
            topic: profile::topic_of(&text).filter(|_| is_profile).map(str::to_owned),
            is_unsure: extract::confidence(&text) == Confidence::Low,
            text,
            kind: Some(kind),
            conversation: Some(session.id.clone()),
            metadata: message.metadata.clone(),
            ..Note::default()
        };
        // An allergy must not lapse, and a program's user has no review in which to confirm it.
        let status = if source == Provenance::SAID_IN_CHAT { Status::Active } else { Status::Proposed };
        let mut memory = self.notes.draft(&session.scope, &note, source, status)?;
        (memory.created_at, memory.updated_at) = (message.at, message.at);
        let Some(kept) = self.notes.keep_unless_rejected(&session.scope, &note, memory)? else { return Ok(()) };
        let is_news = kept.outcome == Outcome::Replaced && source == Provenance::STATED
            || is_own_words(&kept.memory) && !kept.was_in_force;
        Ok(self.store.write(|| {
            let Some(key) = self.store.memories().key_of(&kept.memory.id)? else { return Ok(()) };
            also_in.iter().try_for_each(|conversation| self.store.notes().add_mention(key, conversation))?;
            if is_news {
                self.store.notes().announce_later(key, &session.id)?;
            }
            self.store.sessions().mark_seen(&session.id, key, message.position)
        })?)
    }

    /// The other conversations in which Claude ended a turn with this question.
    fn conversations_that_asked(&self, session: &Session, asked: &str) -> store::Result<Vec<String>> {
        let vector = |text: &str| self.embedder.query(text).wait();
        let (own, mut conversations) = (vector(asked), Vec::new());
        for found in self.recall.search_locally(&session.scope, asked, QUESTIONS_COMPARED)? {
            let content = &found.memory.content;
            let is_same = |other: &str| {
                wording(other) == wording(asked)
                    || own
                        .as_ref()
                        .zip(vector(other))
                        .is_some_and(|(own, other)| dot(own, &other) >= SAME_QUESTION_COSINE)
            };
            let answers = exchange::sides(content).into_iter().filter(|(side, _)| *side == exchange::Side::Claude);
            let mut questions = answers.filter_map(|(_, range)| question::closing(&content[range]));
            conversations
                .extend(found.memory.conversation.filter(|other| *other != session.id && questions.any(is_same)));
        }
        Ok(conversations)
    }
}
