//! Stores what a turn holds beside its prompt and answers: the user's decisions, the work, and a model's reports.

use claude_mem_agents::markup;
use claude_mem_core::capture::chunk::{Chunk, THEN};
use claude_mem_core::capture::classify::importance_of_kind;
use claude_mem_core::capture::redact::HIDDEN;
use claude_mem_core::capture::{decision, exchange};
use claude_mem_core::conversation::{Report, Step, Turn};
use claude_mem_core::id::{self, Digest, spelling};
use claude_mem_core::memory::{Key, Kind, Memory, ORDINARY_IMPORTANCE, Provenance, Status, StoredMemory};
use claude_mem_core::text::measure::clip;
use claude_mem_core::text::words::content_words;
use claude_mem_core::work::record::Work;
use claude_mem_core::work::{choice, turns};
use claude_mem_store::{Result, ScopeFilter, TurnRecord};

use super::Capture;
use crate::changes::{Actor, Change};

const TITLE_WIDTH: usize = 200;
const COMPACTION_WIDTH: usize = 1600;
const REPORT_WIDTH: usize = 800;
const REQUEST_WIDTH: usize = 150;
const MAX_DECISIONS: usize = 40;
/// Of one turn. The answer retells them anyway, and they must not outweigh it.
const MAX_SUBAGENT_REPORTS: usize = 2;
/// The to-do list is looked for in so many of a conversation's records.
const RECORDS_BACK: u32 = 40;
/// More than the parts of any answer that sets out options.
const PARTS_BACK: i64 = 24;

/// The turn that is being stored.
pub(super) struct Recording<'a> {
    pub turn: &'a Turn,
    pub visible: &'a ScopeFilter,
    /// It has the scope, the conversation, the branch and the time of all the turn's memories.
    pub blank: Memory,
}

impl Recording<'_> {
    fn memory(&self, name: &str, kind: Kind, content: String, source: Provenance) -> Memory {
        let mut memory = self.blank.clone();
        memory.id = id::derive(&[&spelling::digest(&self.turn.key), name]);
        (memory.kind, memory.content, memory.source) = (kind, content, source.to_string());
        memory
    }
}

impl Capture<'_> {
    /// It changes whenever there is more to store here. `None` if there is nothing.
    pub(super) fn mark_of_work(&self, turn: &Turn) -> Option<Digest> {
        let is_kept = |report: &&Report| self.settings.capture.work || matches!(report, Report::Title(_));
        let steps =
            turn.steps.iter().filter(|step| self.settings.capture.work && !matches!(step, Step::Said(_))).count();
        let counts = [steps, turn.decisions.len(), turn.reports.iter().filter(is_kept).count()];
        (counts != [0; 3]).then(|| id::digest(&["work", &counts.map(|count| count.to_string()).join(" ")]))
    }

    /// Returns the keys of the new memories, each with the words that the user typed for it.
    pub(super) fn store_decisions<'t>(&self, recording: &Recording<'t>) -> Result<Vec<(Key, &'t str)>> {
        let (turn, mut added) = (recording.turn, Vec::new());
        let request = markup().with_pastes_cut(&markup().without_injected(&turn.question), 0);
        for (at, decided) in turn.decisions.iter().enumerate().take(MAX_DECISIONS) {
            let known = format!("{}\n{}", turn.question, decided.typed());
            let contents = decision::contents(decided, &request, |text| self.redacted(text, &known));
            for (part, content) in contents.into_iter().flatten().enumerate() {
                added.extend(
                    self.add_decision(recording, &format!("decision {at} {part}"), content)?
                        .map(|key| (key, decided.typed())),
                );
            }
        }
        Ok(added)
    }

    /// For a prompt such as "ok, do that" after the exchange `previous`.
    pub(super) fn store_choice(&self, recording: &Recording, previous: &StoredMemory) -> Result<Option<Key>> {
        let Some(prompt) = self.redacted(&recording.turn.question, "").filter(|prompt| choice::may_be_made(prompt))
        else {
            return Ok(None);
        };
        let near = self.store.conversations().around(recording.visible, previous, -PARTS_BACK..=0)?;
        let Some(before) = turns::of(near.iter().map(|stored| &stored.memory)).pop() else { return Ok(None) };
        let Some(chosen) = choice::made(&prompt, &before.answer) else { return Ok(None) };
        let question = format!("{}{THEN}{}", clip(&before.question, REQUEST_WIDTH), prompt.trim());
        self.add_decision(recording, "choice", exchange::write(&question, &chosen))
    }

    fn add_decision(&self, recording: &Recording, name: &str, content: String) -> Result<Option<Key>> {
        let mut memory = recording.memory(name, Kind::Exchange, content, Provenance::DECIDED);
        memory.importance = importance_of_kind(Kind::Decision);
        self.changes.add(&self.redactor.stored_memory(memory))
    }

    /// The turn's record is written anew when the turn has grown. `has_exchange` says that its files are stored already.
    pub(super) fn store_work(&self, recording: &Recording, has_exchange: bool) -> Result<Vec<Key>> {
        let Recording { turn, visible, blank } = recording;
        if !self.settings.capture.work || turn.steps.iter().all(|step| matches!(step, Step::Said(_))) {
            return Ok(Vec::new());
        }
        let mut record = recording.memory("work", Kind::Work, String::new(), turn.source);
        let conversation = blank.conversation.as_deref().unwrap_or_default();
        let mut earlier =
            self.store.conversations().work_until(visible, conversation, blank.created_at, RECORDS_BACK)?;
        let own = earlier.extract_if(.., |stored| stored.memory.id == record.id).next();
        let mut states = earlier.iter().map(|stored| Work::read(&stored.memory.content));
        let mut before = states.next().unwrap_or_default();
        before.todos = before.todos.or_else(|| states.find_map(|state| state.todos));

        let clean = |text: &str, width| clip(self.redacted(text, &turn.question).as_deref().unwrap_or(HIDDEN), width);
        let (work, fixes) = Work::after(&before, &turn.steps, &turn.answers, &clean);
        let mut added = Vec::new();
        for (at, fix) in fixes.into_iter().enumerate() {
            let fix = recording.memory(&format!("fix {at}"), Kind::Fix, fix, turn.source);
            added.extend(self.changes.add(&self.redactor.stored_memory(fix))?);
        }
        (record.content, record.paths) = (work.write(&clean), turn.edited_paths.clone());
        if record.content.is_empty() {
            // Otherwise the next turn would take the failures for open, or the files would be lost.
            if before.failures.is_empty() && own.is_none() && (has_exchange || record.paths.is_empty()) {
                return Ok(added);
            }
            record.content = "No command is failing.".into();
        }
        match own {
            Some(own) => {
                let chunk = Chunk { content: record.content, importance: ORDINARY_IMPORTANCE };
                let extend = Change::Extend { chunk, paths: &record.paths, at: blank.created_at };
                self.changes.apply(visible, own.key, Actor::Capture, extend)?;
            }
            None => added.extend(self.changes.add(&self.redactor.stored_memory(record))?),
        }
        Ok(added)
    }

    /// Returns how many are new, and the keys of those that belong to this turn alone.
    pub(super) fn store_reports(&self, recording: &Recording) -> Result<(usize, Vec<Key>)> {
        let (turn, conversation) = (recording.turn, recording.blank.conversation.as_deref().unwrap_or_default());
        let (mut added, mut own) = (0, Vec::new());
        let (of_subagents, others): (Vec<_>, Vec<_>) =
            turn.reports.iter().partition(|report| matches!(report, Report::Subagent(_)));
        for report in others.into_iter().chain(of_subagents.into_iter().take(MAX_SUBAGENT_REPORTS)) {
            let (text, source, width) = match report {
                Report::Title(text) => (text, Provenance::TITLE, TITLE_WIDTH),
                Report::Compaction(text) => (text, Provenance::COMPACTION, COMPACTION_WIDTH),
                Report::Subagent(text) => (text, Provenance::SUBAGENT, REPORT_WIDTH),
            };
            let is_title = source == Provenance::TITLE;
            // A fork copies a summary, but has a title of its own.
            let mark = id::digest(&["report", if is_title { conversation } else { "" }, text]);
            if !(is_title || self.settings.capture.work)
                || !matches!(self.store.turns().get(&mark)?, TurnRecord::New)
                || source != Provenance::SUBAGENT && self.store.turns().has_gaps(conversation)?
            {
                continue;
            }
            let Some(text) = self.redacted(text, &turn.question) else { continue };
            let prose = text.split("```").step_by(2).collect::<String>();
            let content = clip(&prose, width);
            if is_title && !content.is_empty() || content_words(&content) >= 2 {
                let memory = recording.memory(&spelling::digest(&mark), Kind::Summary, content, source);
                let key = self.changes.add(&self.redactor.stored_memory(memory))?;
                self.store.turns().record(&mark, &[], key.as_slice())?;
                added += usize::from(key.is_some());
                own.extend(key.filter(|_| source == Provenance::SUBAGENT));
            }
        }
        Ok((added, own))
    }

    /// Takes the turns that `turn` undoes out of recall. Their exchanges are archived, so nothing that was said is lost.
    pub(super) fn undo_earlier(&self, turn: &Turn, visible: &ScopeFilter) -> Result<()> {
        for undone in turn.undoes.iter().rev() {
            if matches!(self.store.turns().get(&undone.key)?, TurnRecord::Closed) {
                continue;
            }
            let mut keys = self.store.turns().memories_of(&undone.key)?;
            keys.sort_unstable();
            for StoredMemory { key, memory, .. } in self.store.memories().get_each(visible, &keys)? {
                // A short turn may have joined the one before it, which stands.
                let change = match memory.content.rfind(&format!("\nUser: {}", undone.opening)) {
                    Some(end) if memory.source != Provenance::DECIDED.to_string() => {
                        let chunk = Chunk { content: memory.content[..end].to_owned(), importance: memory.importance };
                        Change::Extend { chunk, paths: &[], at: memory.created_at }
                    }
                    _ => Change::Archive { successor: None },
                };
                self.changes.apply(visible, key, Actor::Import, change)?;
                if let Some(conversation) = &memory.conversation {
                    let is_taken = |note: &StoredMemory| {
                        note.memory.status == Status::Proposed
                            && Some(note.memory.created_at.as_microsecond()) == undone.at.map(|at| at.as_microsecond())
                    };
                    let notes = self.store.notes().said_in(visible, conversation)?;
                    notes.iter().filter(|note| is_taken(note)).try_for_each(|note| self.take_back(visible, note))?;
                }
            }
            self.store.turns().close(&undone.key)?;
        }
        Ok(())
    }

    /// It is deleted, since an archived note counts as rejected, and the user may well say it again.
    fn take_back(&self, visible: &ScopeFilter, note: &StoredMemory) -> Result<()> {
        for old in self.store.notes().replaced_by(visible, &note.memory.id)? {
            let status = self.store.notes().status_before_replacement(old.key)?.unwrap_or(Status::Active);
            self.changes.apply(visible, old.key, Actor::Import, Change::Restore(status))?;
        }
        self.changes.end_disputes(visible, Actor::Import, |id| *id == note.memory.id)?;
        self.changes.delete(note)
    }

    fn redacted(&self, text: &str, question: &str) -> Option<String> {
        self.redactor.answer(&markup().without_injected(text), question).map(|text| text.into_inner())
    }
}
