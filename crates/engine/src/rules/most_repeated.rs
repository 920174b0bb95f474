//! The rules that the user repeated most in the conversations that are stored, which `setup` offers after an import.

use std::collections::{BTreeSet, HashSet};

use claude_mem_agents::markup;
use claude_mem_core::capture::exchange::{self, Side};
use claude_mem_core::capture::own_words;
use claude_mem_core::capture::redact::HIDDEN;
use claude_mem_core::memory::{Key, Kind, Memory, Provenance, Scope, Status};
use claude_mem_core::notes::extract::{self, Strength};
use claude_mem_core::notes::recurrence::{self, SaidClause};
use claude_mem_core::notes::relation::Relation;
use claude_mem_store as store;
use jiff::Timestamp;
use serde::Serialize;

use super::Rules;
use crate::notes::{self, Note};

/// The encoder reads so many of the likeliest sentences, which keeps this to seconds for a history of any size.
const MAX_SENTENCES: usize = 700;
const MAX_COMPARED: usize = 120;

#[derive(Debug, Serialize)]
pub struct Suggestion {
    pub text: String,
    pub kind: Kind,
    /// `None` if it was said in several.
    pub project: Option<String>,
    pub conversations: usize,
    pub last_said_at: Timestamp,
}

struct Said {
    clause: SaidClause,
    kind: Kind,
    is_plain: bool,
    project: Option<String>,
}

impl Rules<'_> {
    /// From all of the user's projects, the most repeated first. Rules that were stated plainly but once fill it up.
    pub fn most_repeated(&self, scope: &Scope, limit: usize) -> store::Result<Vec<Suggestion>> {
        let mut said = self.said_so_far(scope)?;
        said.sort_by(|one, other| other.clause.chance.total_cmp(&one.clause.chance));
        let (mut groups, adapter) = (Vec::new(), self.embedder.pair_adapter());
        for _ in 0..MAX_COMPARED.min(said.len()) {
            let Some((first, others)) = said.split_first() else { break };
            let clauses: Vec<&SaidClause> = others.iter().map(|other| &other.clause).collect();
            let mut repeats = recurrence::repeats(&first.clause, &clauses, &adapter);
            repeats.push(&first.clause);
            let is_a_rule = first.is_plain || recurrence::is_a_rule(&repeats);
            let texts: HashSet<String> = repeats.iter().map(|clause| clause.text.clone()).collect();
            let group: Vec<Said> = said.extract_if(.., |one| texts.contains(&one.clause.text)).collect();
            groups.extend(is_a_rule.then_some(group));
        }
        let evidence = |group: &[Said]| group.iter().map(|one| one.clause.chance).sum::<f32>();
        groups.sort_by(|one, other| evidence(other).total_cmp(&evidence(one)));

        let mut chosen: Vec<Suggestion> = Vec::new();
        for suggestion in groups.iter().map(|group| suggestion(group)) {
            let relation = |other: &Suggestion| self.notes.relation_of_texts(&other.text, &suggestion.text);
            if chosen.len() == limit {
                break;
            } else if let Some(older) = chosen
                .iter_mut()
                .find(|other| other.project == suggestion.project && relation(other) == Some(Relation::Reversal))
            {
                if older.last_said_at < suggestion.last_said_at {
                    *older = suggestion;
                }
            } else if !chosen.iter().any(|other| relation(other) == Some(Relation::Alike))
                && !self.is_decided(scope, &suggestion)?
            {
                chosen.push(suggestion);
            }
        }
        chosen.sort_by_key(|suggestion| std::cmp::Reverse(suggestion.conversations));
        Ok(chosen)
    }

    pub fn accept(&self, scope: &Scope, suggestion: &Suggestion) -> notes::Result<Memory> {
        let note = Note {
            text: suggestion.text.clone(),
            kind: Some(suggestion.kind),
            is_global: suggestion.project.is_none(),
            ..Note::default()
        };
        Ok(self.notes.remember(&scope_of(scope, suggestion), note)?.memory)
    }

    /// It also keeps the clauses, so that saying one of them once more makes it a rule.
    fn said_so_far(&self, scope: &Scope) -> store::Result<Vec<Said>> {
        let (mut sentences, mut seen): (Vec<(f32, String, Key, Memory)>, _) = (Vec::new(), HashSet::new());
        let by_chance = |sentences: &mut Vec<(f32, String, Key, Memory)>| {
            sentences.sort_by(|one, other| other.0.total_cmp(&one.0));
            sentences.truncate(MAX_SENTENCES);
        };
        self.store.memories().for_each(&self.lookup.scope_filter(scope, true)?, |stored| -> store::Result<()> {
            let memory = &stored.memory;
            let is_own = memory.user == scope.user
                && memory.status == Status::Active
                && matches!(Provenance::of(memory), Provenance::Conversation(_));
            for (_, range) in
                exchange::sides(&memory.content).into_iter().filter(|(side, _)| is_own && *side == Side::User)
            {
                for sentence in own_words::sentences_and_arguments(&memory.content[range], markup()) {
                    // Each part of a long turn repeats its question, and may cut it short.
                    if !sentence.contains(HIDDEN)
                        && !sentence.ends_with('…')
                        && seen.insert(claude_mem_core::id::digest(&[
                            memory.conversation.as_deref().unwrap_or_default(),
                            &sentence,
                        ]))
                    {
                        sentences.push((
                            extract::chance_by_words(std::slice::from_ref(&sentence)),
                            sentence,
                            stored.key,
                            memory.clone(),
                        ));
                    }
                }
            }
            if sentences.len() > 2 * MAX_SENTENCES {
                by_chance(&mut sentences);
            }
            Ok(())
        })?;
        by_chance(&mut sentences);

        let (mut said, mut keys) = (Vec::new(), Vec::new());
        for (_, sentence, key, memory) in sentences {
            for statement in extract::statements(&[sentence], &self.embedder.clause_adapter()) {
                let vector = self.embedder.passage(&statement.text).unwrap_or_default();
                let conversation = memory.conversation.clone().unwrap_or_default();
                let clause = SaidClause {
                    text: statement.text,
                    chance: statement.chance,
                    vector,
                    conversation,
                    at: memory.created_at,
                };
                said.push(Said {
                    clause,
                    kind: statement.kind,
                    is_plain: statement.strength == Strength::Plain,
                    project: memory.project.clone(),
                });
                keys.push(key);
            }
        }
        self.store
            .write(|| keys.iter().zip(&said).try_for_each(|(key, one)| self.store.clauses().add(*key, &one.clause)))?;
        Ok(said)
    }

    /// Whether the user has it as a note already, or has rejected it.
    fn is_decided(&self, scope: &Scope, suggestion: &Suggestion) -> store::Result<bool> {
        let notes = self
            .store
            .notes()
            .list(&self.store.scope_filter(&scope_of(scope, suggestion))?, &[Status::Active, Status::Archived])?;
        Ok(notes.iter().any(|note| note.memory.content == suggestion.text))
    }
}

fn suggestion(group: &[Said]) -> Suggestion {
    let projects: BTreeSet<&Option<String>> = group.iter().map(|one| &one.project).collect();
    Suggestion {
        text: group[0].clause.text.clone(),
        kind: group[0].kind,
        project: group[0].project.clone().filter(|_| projects.len() == 1),
        conversations: group.iter().map(|one| &one.clause.conversation).collect::<HashSet<_>>().len(),
        last_said_at: group.iter().map(|one| one.clause.at).max().unwrap_or_default(),
    }
}

fn scope_of(scope: &Scope, suggestion: &Suggestion) -> Scope {
    Scope { project: suggestion.project.clone().unwrap_or_else(|| scope.project.clone()), ..scope.clone() }
}
