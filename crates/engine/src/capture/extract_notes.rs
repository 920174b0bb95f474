//! Proposes notes from what the user says in passing, in running conversations. An import proposes none: years of
//! history would bury the review queue.

use claude_mem_agents::markup;
use claude_mem_core::capture::redact::HIDDEN;
use claude_mem_core::capture::{exchange, own_words, question};
use claude_mem_core::conversation::Position;
use claude_mem_core::memory::{Confidence, Kind, Provenance, Status};
use claude_mem_core::notes::extract;
use claude_mem_core::notes::fitted::NoteModels;
use claude_mem_core::text::words::wording;
use claude_mem_core::vector::dot;
use claude_mem_store as store;

use super::Capture;
use crate::notes::{self, Note};
use crate::sessions::Session;

/// These keep a Stop hook inside its deadline, however much it has to catch up on.
const MAX_TURNS: usize = 5;
const MAX_SENTENCES: usize = 12;
const QUESTIONS_COMPARED: usize = 8;
const SAME_QUESTION_COSINE: f32 = 0.65;

#[derive(Debug)]
pub(crate) struct UserMessage {
    pub text: String,
    /// The question with which Claude had ended the turn before.
    pub asked: Option<String>,
    pub position: Position,
}

impl Capture<'_> {
    pub fn extract_notes(&self, session: &Session, messages: &[UserMessage]) -> notes::Result<()> {
        for message in &messages[messages.len().saturating_sub(MAX_TURNS)..] {
            let Some(text) = self.redactor.message(&message.text) else { continue };
            let mut sentences = own_words::sentences(&text, markup());
            sentences.retain(|sentence| !sentence.contains(HIDDEN));
            let candidates = sentences.iter().filter(|sentence| extract::is_candidate(sentence)).take(MAX_SENTENCES);
            let kind = |sentence: &String| {
                extract::kind(NoteModels::shipped(), sentence, self.embedder.raw(sentence).as_deref())
            };
            let mut extracted: Vec<_> =
                candidates.filter_map(|sentence| Some((sentence.clone(), kind(sentence)?))).collect();

            let mut asked_in = Vec::new();
            if let Some(asked) = &message.asked
                && let Some(fact) = question::with_reply(asked, &sentences)
            {
                asked_in = self.conversations_that_asked(session, asked)?;
                extracted.extend((extracted.is_empty() && !asked_in.is_empty()).then_some((fact, Kind::Fact)));
            }
            for (text, kind) in extracted {
                let Some(id) = self.propose(session, text, kind)? else { continue };
                self.store.write(|| {
                    let Some(key) = self.store.memories().key_of(&id)? else { return Ok(()) };
                    asked_in
                        .drain(..)
                        .try_for_each(|conversation| self.store.notes().add_mention(key, &conversation))?;
                    self.store.sessions().mark_seen(&session.id, key, message.position)
                })?;
            }
        }
        Ok(())
    }

    /// The id of the note that now says it, unless the user has rejected it.
    fn propose(&self, session: &Session, text: String, kind: Kind) -> notes::Result<Option<String>> {
        let note = Note {
            is_unsure: extract::confidence(&text) == Confidence::Low,
            text,
            kind: Some(kind),
            branch: session.branch.clone(),
            conversation: Some(session.id.clone()),
            ..Note::default()
        };
        let kept = self.notes.keep_unless_rejected(
            &session.scope,
            &note,
            self.notes.draft(&session.scope, &note, Provenance::EXTRACTED, Status::Proposed)?,
        )?;
        Ok(kept.map(|kept| kept.memory.id))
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
