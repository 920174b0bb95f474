//! One driver for every format: it detects, redacts, stores in batches, and reports each line that it cannot use.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use claude_mem_core::id;
use claude_mem_core::memory::{Kind, Scope};
use jiff::ZonedDateTime;

use super::capture::Skip;
use super::{Engine, now};
use crate::import::own::{self, Imported};
use crate::import::{self, Format};
use crate::lines::Line;
use crate::transcript::{Event, Reader};
use crate::{Error, Result, project};

/// One transaction takes this many lines, or this many bytes if that is fewer. Hooks can write in between.
const BATCH_LINES: usize = 1000;
const BATCH_BYTES: usize = 4 << 20;
/// A file in which none of this many lines tells the format is refused.
const LINES_TO_TELL_FORMAT: usize = 100;
/// After a larger import the word index is rewritten in one piece.
const MEMORIES_WORTH_COMPACTING: usize = 1000;

/// Where imported memories go, unless they say so themselves.
pub struct Target {
    pub scope: Scope,
    /// The user named the project, so a transcript goes there instead of to the project that it ran in.
    pub is_chosen: bool,
}

pub enum ImportEvent<'a> {
    FileDone,
    Problem { file: &'a Path, line: Option<usize>, problem: String },
}

#[derive(Debug, Default)]
pub struct ImportReport {
    pub added: usize,
    pub known: usize,
    pub paused: usize,
    pub held_secrets: usize,
    pub bad_lines: usize,
    pub bad_files: usize,
    /// How many memories each project gained. Global ones are under the empty name.
    pub projects: std::collections::BTreeMap<String, usize>,
}

impl ImportReport {
    pub fn skipped(&self) -> usize {
        self.known + self.paused + self.held_secrets + self.bad_lines
    }

    fn add(&mut self, project: Option<&str>, count: usize) {
        if count > 0 {
            self.added += count;
            *self.projects.entry(project.unwrap_or_default().to_owned()).or_default() += count;
        }
    }
}

struct Run<'a> {
    engine: &'a Engine,
    target: &'a Target,
    report: ImportReport,
    listener: &'a mut dyn FnMut(ImportEvent),
    now: ZonedDateTime,
}

impl Engine {
    /// The new memories are queued for [`Engine::embed_waiting`].
    pub fn import(
        &self,
        files: &[PathBuf],
        target: &Target,
        listener: &mut dyn FnMut(ImportEvent),
    ) -> Result<ImportReport> {
        let now = now().to_zoned_datetime(jiff::tz::TimeZone::system());
        let mut run = Run { engine: self, target, report: ImportReport::default(), listener, now };
        for file in files {
            match run.file(file) {
                Err(error @ (Error::Io { .. } | Error::Invalid(_))) => {
                    run.report.bad_files += 1;
                    (run.listener)(ImportEvent::Problem { file, line: None, problem: error.to_string() });
                }
                result => result?,
            }
            (run.listener)(ImportEvent::FileDone);
        }
        if run.report.added >= MEMORIES_WORTH_COMPACTING {
            self.store.write(|| self.store.compact_words())?;
        }
        Ok(run.report)
    }
}

impl Run<'_> {
    fn file(&mut self, file: &Path) -> Result<()> {
        let mut lines = import::open(file)?.peekable();
        let (mut opening, mut format) = (Vec::new(), None);
        while let Some(line) = lines.next_if(|_| format.is_none() && opening.len() < LINES_TO_TELL_FORMAT) {
            format = line.as_ref().ok().and_then(Format::of);
            opening.push(line.map_err(Error::at(file))?);
        }
        let Some(format) = format else {
            let Some(first) = opening.first() else { return Ok(()) };
            let problem = own::parse(first, &self.target.scope, &self.now).err().unwrap_or_default();
            return Err(Error::Invalid(format!(
                "neither a Claude Code transcript nor JSON Lines such as {{\"content\": \"…\"}} (line {}: {problem})",
                first.number
            )));
        };
        let mut lines = opening.into_iter().map(Ok).chain(lines);
        let (mut reader, mut scope, mut occurrences) = (Reader::default(), None, HashMap::new());
        while let Some(batch) = next_batch(&mut lines).map_err(Error::at(file))? {
            match format {
                Format::Own => self
                    .engine
                    .store
                    .write(|| batch.iter().try_for_each(|line| self.memory(file, line, &mut occurrences)))?,
                Format::Transcript => {
                    let read =
                        |line| reader.read(line).map_err(|problem| self.bad_line(file, line, problem)).ok().flatten();
                    let events = batch.iter().filter_map(read).collect();
                    self.turns(events, &mut scope)?;
                }
            }
        }
        self.turns(Vec::from_iter(reader.finish(None)), &mut scope)
    }

    fn bad_line(&mut self, file: &Path, line: &Line, problem: String) {
        self.report.bad_lines += 1;
        (self.listener)(ImportEvent::Problem { file, line: Some(line.number), problem });
    }

    /// `occurrences` counts the equal lines of this file, each of which is a memory of its own.
    fn memory(&mut self, file: &Path, line: &Line, occurrences: &mut HashMap<[u8; 16], u32>) -> Result<()> {
        let Imported { memory, is_dated } = match own::parse(line, &self.target.scope, &self.now) {
            Ok(imported) => imported,
            Err(problem) => {
                self.bad_line(file, line, problem);
                return Ok(());
            }
        };
        let Engine { store, redactor, .. } = self.engine;
        if is_dated
            && memory.kind == Kind::Exchange
            && store.was_paused(memory.project.as_deref(), memory.created_at, memory.created_at)?
        {
            self.report.paused += 1;
            return Ok(());
        }
        let has_own_id = !memory.id.is_empty();
        let Some(mut memory) = redactor.memory(memory) else {
            self.report.held_secrets += 1;
            return Ok(());
        };
        if !has_own_id {
            let time = is_dated.then(|| memory.created_at.to_string());
            let labels = [
                &memory.project,
                &memory.user,
                &memory.role,
                &memory.reference,
                &memory.conversation,
                &memory.speaker,
                &time,
            ];
            let mut identity: Vec<&str> = labels.iter().map(|label| label.as_deref().unwrap_or_default()).collect();
            identity.extend([memory.kind.into(), memory.content.as_str()]);
            let earlier =
                occurrences.entry(id::digest(&identity)).and_modify(|count| *count += 1).or_default().to_string();
            identity.push(&earlier);
            let id = id::derive(&identity);
            memory.identify(id);
        }
        if store.insert(&memory, self.now.timestamp())?.is_some() {
            self.report.add(memory.project.as_deref(), 1);
        } else if has_own_id
            && store
                .find(&store.view_of_all(None, None)?, &memory.id)?
                .is_some_and(|old| old.memory.content != memory.content)
        {
            self.bad_line(
                file,
                line,
                "a memory with this id and another text is stored, and was kept; leave out `id` to add this one".into(),
            );
        } else {
            self.report.known += 1;
        }
        Ok(())
    }

    /// `scope` is settled by the first turn, since later records follow the model's `cd`.
    fn turns(&mut self, events: Vec<Event>, scope: &mut Option<Scope>) -> Result<()> {
        let turns: Vec<_> = events
            .into_iter()
            .filter_map(|event| if let Event::Turn(turn) = event { Some(turn) } else { None })
            .collect();
        let Some(first) = turns.first() else { return Ok(()) };
        let scope = match (scope.as_ref(), &first.context.folder) {
            (Some(scope), _) => scope,
            (None, Some(folder)) if !self.target.is_chosen => {
                let project = self.engine.project_at(&project::locate(Path::new(folder)).place)?;
                scope.insert(Scope { project, ..self.target.scope.clone() })
            }
            (None, _) => &self.target.scope,
        };
        self.engine.store.write(|| {
            for turn in &turns {
                let recorded = self.engine.record(scope, turn, None)?;
                self.report.add(Some(&scope.project), recorded.added);
                self.report.known += usize::from(recorded.skipped == Some(Skip::Known));
                self.report.paused += usize::from(recorded.skipped == Some(Skip::Paused));
            }
            Ok(())
        })
    }
}

fn next_batch(lines: &mut impl Iterator<Item = io::Result<Line>>) -> io::Result<Option<Vec<Line>>> {
    let (mut batch, mut bytes) = (Vec::new(), 0);
    while batch.len() < BATCH_LINES && bytes < BATCH_BYTES {
        let Some(line) = lines.next().transpose()? else { break };
        bytes += line.bytes.as_ref().map_or(0, Vec::len);
        batch.push(line);
    }
    Ok(Some(batch).filter(|batch| !batch.is_empty()))
}
