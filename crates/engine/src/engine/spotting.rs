//! Proposes notes from what the user says in passing, in running conversations. An import proposes none: years of
//! history would bury the review queue.

use claude_mem_core::capture::redact::HIDDEN;
use claude_mem_core::capture::{exchange, own_words, question, spot};
use claude_mem_core::memory::{Confidence, Kind, Memory, Scope, Status};
use claude_mem_core::recall::pool::Candidate;
use claude_mem_core::text::words::{single_terms, wording};
use claude_mem_core::upkeep::fitted::NoteModels;
use claude_mem_core::upkeep::relation::{self, Relation};
use claude_mem_core::vector::dot;

use super::notes::drafted;
use super::{Engine, Note, Remembered, Session};
use crate::Result;

/// These keep a Stop hook inside its deadline, however much it has to catch up on.
const MAX_TURNS: usize = 5;
const MAX_SENTENCES: usize = 12;
const MAX_REJECTED_COMPARED: usize = 3;
const QUESTIONS_COMPARED: usize = 8;
const SAME_QUESTION_COSINE: f32 = 0.65;

#[derive(Debug)]
pub(super) struct Utterance {
    pub text: String,
    /// The question with which Claude had ended the turn before.
    pub asked: Option<String>,
    pub offset: u64,
}

impl Engine {
    pub(super) fn spot(&self, session: &Session, utterances: &[Utterance]) -> Result<()> {
        for utterance in &utterances[utterances.len().saturating_sub(MAX_TURNS)..] {
            let Some(text) = self.redactor.message(&utterance.text) else { continue };
            let mut sentences = own_words::sentences(&text);
            sentences.retain(|sentence| !sentence.contains(HIDDEN));
            let candidates = sentences.iter().filter(|sentence| spot::is_candidate(sentence)).take(MAX_SENTENCES);
            let kind =
                |sentence: &String| spot::kind(NoteModels::shipped(), sentence, self.embedder.raw(sentence).as_deref());
            let mut spotted: Vec<_> =
                candidates.filter_map(|sentence| Some((sentence.clone(), kind(sentence)?))).collect();

            let mut asked_in = Vec::new();
            if let Some(asked) = &utterance.asked
                && let Some(fact) = question::with_reply(asked, &sentences)
            {
                asked_in = self.conversations_that_asked(session, asked)?;
                spotted.extend((spotted.is_empty() && !asked_in.is_empty()).then_some((fact, Kind::Fact)));
            }
            for (text, kind) in spotted {
                let Some(id) = self.propose(session, text, kind)? else { continue };
                self.store.write(|| {
                    let Some(key) = self.store.key_of(&id)? else { return Ok(()) };
                    asked_in.drain(..).try_for_each(|conversation| self.store.add_mention(key, &conversation))?;
                    self.store.mark_seen(&session.id, key, utterance.offset)
                })?;
            }
        }
        Ok(())
    }

    /// The id of the note that now says it, unless the user has rejected it.
    fn propose(&self, session: &Session, text: String, kind: Kind) -> Result<Option<String>> {
        let note = Note {
            is_unsure: spot::confidence(&text) == Confidence::Low,
            text,
            kind: Some(kind),
            branch: session.branch.clone(),
            conversation: Some(session.id.clone()),
            ..Note::default()
        };
        let kept = self.keep_unless_rejected(
            &session.scope,
            &note,
            drafted(&session.scope, &note, "inferred:spotting", Status::Proposed)?,
        )?;
        Ok(kept.map(|kept| kept.memory.id))
    }

    pub(super) fn keep_unless_rejected(
        &self,
        scope: &Scope,
        note: &Note,
        memory: Memory,
    ) -> Result<Option<Remembered>> {
        let memory = self.redacted(memory)?;
        let embedded = self.with_vector(&memory)?;
        if self.was_rejected(scope, &embedded)? {
            Ok(None)
        } else {
            self.keep(scope, note, &embedded, &memory).map(Some)
        }
    }

    /// A note that was replaced may well come back: teams change their minds twice.
    fn was_rejected(&self, scope: &Scope, note: &Candidate) -> Result<bool> {
        let mut rejected = self.store.notes(&self.store.view(scope)?, &[Status::Archived])?;
        rejected.retain(|old| old.memory.replaced_by.is_none());
        let (words, said) = (single_terms(&note.memory.content), wording(&note.memory.content));
        if rejected.iter().any(|old| wording(&old.memory.content) == said) {
            return Ok(true);
        }
        // Archived notes have no vectors, so only the likeliest get one.
        let shared =
            |old: &Candidate| single_terms(&old.memory.content).iter().filter(|word| words.contains(word)).count();
        rejected.sort_by_cached_key(|old| std::cmp::Reverse(shared(old)));
        for old in rejected.iter().take(MAX_REJECTED_COMPARED).filter(|old| shared(old) > 0) {
            if matches!(
                relation::between(&self.with_vector(&old.memory)?, note),
                Some(Relation::Same | Relation::Alike)
            ) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The other conversations in which Claude ended a turn with this question.
    fn conversations_that_asked(&self, session: &Session, asked: &str) -> Result<Vec<String>> {
        let vector = |text: &str| self.embedder.query(text).wait();
        let (own, mut conversations) = (vector(asked), Vec::new());
        for found in self.search_here(&session.scope, asked, QUESTIONS_COMPARED)? {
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
