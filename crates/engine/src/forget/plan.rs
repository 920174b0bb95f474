//! Works out all that an erasure takes, so that it can be shown before it is done.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use claude_mem_core::capture::exchange::quotes;
use claude_mem_core::memory::{Key, Kind, Memory, Scope, Status, StoredMemory};
use claude_mem_core::notes::echo::{self, Echoes};
use claude_mem_store::{self as store, ScopeFilter};
use serde::Serialize;

use super::{Forget, Result};
use crate::lookup;

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Ids(&'a [String]),
    /// The memories that hold every content word of it.
    Subject(&'a str),
    /// What a memory no longer says once it has the new text.
    OldText {
        id: &'a str,
        new_text: &'a str,
    },
}

/// What an erasure takes, as it was before.
#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Erasure {
    pub erased: Vec<Memory>,
    pub shortened: Vec<Shortened>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Shortened {
    pub memory: Memory,
    /// Those that it loses.
    pub sentences: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Plan {
    pub whole: Vec<StoredMemory>,
    pub cuts: BTreeMap<Key, (StoredMemory, Vec<Range<usize>>)>,
    /// Memories whose text has been replaced, as they were.
    pub rewritten: Vec<Memory>,
    /// The summaries that go only because a source of theirs does.
    pub derived: Vec<StoredMemory>,
}

impl From<Vec<StoredMemory>> for Plan {
    fn from(whole: Vec<StoredMemory>) -> Self {
        Self { whole, ..Self::default() }
    }
}

impl Plan {
    /// A memory of which nothing would be left goes whole, and none comes twice.
    pub(super) fn settle(&mut self) {
        let emptied =
            self.cuts.extract_if(.., |_, (stored, ranges)| echo::without(&stored.memory.content, ranges).is_none());
        let mut keys = HashSet::new();
        self.whole.extend(emptied.map(|(_, (stored, _))| stored));
        self.whole.retain(|stored| keys.insert(stored.key));
        self.cuts.retain(|key, _| !keys.contains(key));
    }

    pub(super) fn erasure(&self) -> Erasure {
        let shortened = |(StoredMemory { memory, .. }, ranges): &(StoredMemory, Vec<Range<usize>>)| {
            let mut sentences: Vec<String> =
                ranges.iter().map(|range| memory.content[range.clone()].to_owned()).collect();
            sentences.dedup();
            Shortened { memory: memory.clone(), sentences }
        };
        Erasure {
            erased: self.whole.iter().map(|stored| stored.memory.clone()).collect(),
            shortened: self.cuts.values().map(shortened).collect(),
        }
    }
}

impl Forget<'_> {
    pub fn preview(&self, scope: &Scope, target: Target) -> Result<Erasure> {
        self.store.read(|| Ok(self.plan(scope, target)?.erasure()))
    }

    pub(super) fn plan(&self, scope: &Scope, target: Target) -> Result<Plan> {
        let visible = self.store.scope_filter(scope)?;
        let plan = match target {
            Target::Ids(ids) => {
                let named: Vec<_> = ids.iter().map(|id| self.lookup.find(scope, id)).collect::<lookup::Result<_>>()?;
                self.with_echoes(self.with_notes_taken(&visible, named)?)?
            }
            Target::Subject(subject) => self.about(subject, self.holding(&visible, subject)?)?,
            Target::OldText { id, new_text } => {
                return Ok(self.plan_edit(scope, self.lookup.find(scope, id)?, new_text)?);
            }
        };
        Ok(self.with_summaries(&visible, plan, Vec::new())?)
    }

    pub(crate) fn plan_edit(&self, scope: &Scope, old: StoredMemory, new_text: &str) -> store::Result<Plan> {
        let mut plan = Plan { rewritten: vec![old.memory.clone()], ..Plan::default() };
        self.add_echoes(&mut plan, &[(&old, Echoes::of(&old.memory).apart_from(new_text))])?;
        self.with_summaries(&self.store.scope_filter(scope)?, plan, vec![old])
    }

    /// A model may have put anything of its sources in other words, so what it wrote from one goes with it.
    fn with_summaries(
        &self,
        visible: &ScopeFilter,
        mut plan: Plan,
        mut sources: Vec<StoredMemory>,
    ) -> store::Result<Plan> {
        plan.settle();
        sources.extend(plan.whole.clone());
        sources.extend(
            plan.cuts.values().map(|(stored, _)| stored.clone()).filter(|stored| stored.memory.kind == Kind::Summary),
        );
        let count = sources.len();
        plan.derived = self.with_derived(visible, sources)?.split_off(count);
        plan.whole.extend(plan.derived.clone());
        plan.settle();
        Ok(plan)
    }

    /// A turn that is on the subject goes whole, since its answer need not name it. One that only echoes a note on it
    /// loses those sentences.
    pub(super) fn about(&self, subject: &str, matches: Vec<StoredMemory>) -> Result<Plan> {
        let mut plan = self.with_echoes(matches)?;
        plan.whole.retain(|stored| stored.memory.kind != Kind::Exchange || !plan.cuts.contains_key(&stored.key));
        for (stored, ranges) in plan.cuts.values_mut() {
            let named = echo::naming(&stored.memory, subject);
            ranges.extend(named.into_iter().filter(|range| !ranges.contains(range)).collect::<Vec<_>>());
        }
        plan.settle();
        Ok(plan)
    }

    pub(super) fn with_echoes(&self, whole: Vec<StoredMemory>) -> store::Result<Plan> {
        let mut plan = Plan::default();
        let notes = whole.iter().filter(|stored| stored.memory.kind.is_note());
        self.add_echoes(&mut plan, &Vec::from_iter(notes.map(|stored| (stored, Echoes::of(&stored.memory)))))?;
        Ok(Plan { whole, ..plan })
    }

    /// Only a note has echoes.
    pub(crate) fn add_echoes(&self, plan: &mut Plan, claims: &[(&StoredMemory, Echoes)]) -> store::Result<()> {
        let mut notes = claims.iter().filter(|(stored, _)| stored.memory.kind.is_note()).peekable();
        if notes.peek().is_none() {
            return Ok(());
        }
        let archived = self.store.memories().archived(&self.store.all_projects(None, None)?)?;
        let folded: Vec<String> = archived.iter().map(|stored| echo::folded(&stored.memory.content)).collect();
        for (note, echoes) in notes {
            let likely = archived.iter().zip(&folded).filter(|(_, text)| echo::may_echo(&note.memory, text));
            for (stored, ranges) in self.lookup.echoes(note, echoes, likely.map(|(stored, _)| stored.clone()))? {
                plan.cuts.entry(stored.key).or_insert((stored, Vec::new())).1.extend(ranges);
            }
        }
        Ok(())
    }

    /// `named`, then the notes that were taken from the exchanges among them, unless the user has made them their own.
    pub(crate) fn with_notes_taken(
        &self,
        visible: &ScopeFilter,
        named: Vec<StoredMemory>,
    ) -> store::Result<Vec<StoredMemory>> {
        let mut taken = Vec::new();
        for StoredMemory { memory, .. } in &named {
            let Some(conversation) = &memory.conversation else { continue };
            let is_taken = |note: &StoredMemory| note.memory.status != Status::Active && quotes(memory, &note.memory);
            taken.extend(self.store.notes().said_in(visible, conversation)?.into_iter().filter(is_taken));
        }
        Ok([named, taken].concat())
    }
}
