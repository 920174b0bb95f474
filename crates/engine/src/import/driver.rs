//! One driver for every format: it maps projects, stores in batches, and reports all that it leaves out.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use claude_mem_core::memory::Scope;
use claude_mem_platform::lines::Lines;
use claude_mem_store as store;

use super::Import;
use super::store_item::{Stored, Storer};
use super::{Encoding, Error, Fields, Files, Format, Found, Input, Item, Owner, Position, Project, Reading, Result};
use crate::git;

/// One transaction takes this many items, or this many bytes if that is fewer. Hooks can write in between.
const BATCH_ITEMS: usize = 500;
const BATCH_BYTES: usize = 1 << 20;
/// After a larger import the word index is rewritten in one piece.
const MEMORIES_WORTH_COMPACTING: usize = 1000;

#[derive(Clone)]
pub struct ImportOptions {
    /// Where memories go, unless they say so themselves.
    pub scope: Scope,
    /// The user named the project, so everything but our own records goes there.
    pub is_project_chosen: bool,
    /// From the name that a source gives a project, or the path of its folder, to ours.
    pub projects: HashMap<String, String>,
    pub format: Option<Format>,
    pub encoding: Option<&'static Encoding>,
    pub is_dry_run: bool,
    pub claude_folder: Option<PathBuf>,
}

impl ImportOptions {
    pub fn new(scope: Scope) -> Self {
        let projects = HashMap::new();
        Self {
            scope,
            is_project_chosen: false,
            projects,
            format: None,
            encoding: None,
            is_dry_run: false,
            claude_folder: None,
        }
    }
}

pub enum ImportEvent<'a> {
    Progress { files: usize, added: usize },
    Problem { file: &'a Path, position: Position, problem: String },
}

#[derive(Debug, Default)]
pub struct ImportReport {
    pub added: usize,
    /// Chunks of documents that have changed or gone.
    pub removed: usize,
    /// By the reason, which completes "Skipped 3 …".
    pub skipped: BTreeMap<&'static str, usize>,
    pub bad_files: usize,
    /// Those in folders that are of no known format.
    pub other_files: usize,
    /// How many memories each project gained. Global ones are under the empty name.
    pub projects: BTreeMap<String, usize>,
    /// Other tools' names that match none of our projects.
    pub unmatched_projects: BTreeSet<String>,
    /// Those other than the caller that gained memories.
    pub other_users: BTreeSet<String>,
}

struct Run<'a> {
    import: Import<'a>,
    options: &'a ImportOptions,
    report: ImportReport,
    listener: &'a mut dyn FnMut(ImportEvent),
    files_done: usize,
    projects: HashMap<Project, String>,
}

/// An item, and where it goes.
type Placed = (Position, Scope, Item);

impl Import<'_> {
    /// The new memories are queued for `embed_pending`.
    pub fn run(
        &self,
        files: &Files,
        options: &ImportOptions,
        listener: &mut dyn FnMut(ImportEvent),
    ) -> Result<ImportReport> {
        let report = ImportReport { other_files: files.others, ..ImportReport::default() };
        let mut run = Run { import: *self, options, report, listener, files_done: 0, projects: HashMap::new() };
        for found in &files.wanted {
            match run.file(found) {
                Err(error @ (Error::File(_) | Error::Unreadable(_))) => {
                    run.report.bad_files += 1;
                    (run.listener)(ImportEvent::Problem {
                        file: &found.path,
                        position: Position::Whole,
                        problem: error.to_string(),
                    });
                }
                result => result?,
            }
            run.files_done += 1;
            run.tell_progress();
        }
        files.folders.iter().try_for_each(|folder| run.remove_deleted_documents(folder))?;
        if !options.is_dry_run && (run.report.added >= MEMORIES_WORTH_COMPACTING || run.report.removed > 0) {
            self.store.write(|| self.store.words().compact())?;
        }
        Ok(run.report)
    }
}

impl Run<'_> {
    fn file(&mut self, Found { path, depth }: &Found) -> Result<()> {
        let ImportOptions { scope, format, encoding, claude_folder, .. } = self.options;
        let mut input = Input::at(path, None)?;
        // A folder can hold UTF-8 beside the files that need the flag.
        if encoding.is_some() && (*depth == 0 || input.misfit()?.is_some()) {
            input.encoding = *encoding;
        }
        let now = self.import.clock.local_now();
        let mut storer = Storer::new(self.import, now.timestamp());
        let reading =
            Reading { format: *format, scope: scope.clone(), now, depth: *depth, claude_folder: claude_folder.clone() };
        let (mut batch, mut bytes, mut has_one_user) = (Vec::new(), 0, None);
        let is_known = super::read(&input, &reading, &mut |position, mut item| {
            if item.owner().is_some_and(|owner| owner.user.is_some()) && has_one_user.is_none() {
                has_one_user = Some(names_one_user(&input, &reading));
            }
            let scope = self.scope_of(&mut item, has_one_user == Some(true))?;
            bytes += item.size();
            batch.push((position, scope, item));
            if batch.len() >= BATCH_ITEMS || bytes >= BATCH_BYTES {
                bytes = 0;
                self.store(path, &mut storer, std::mem::take(&mut batch))?;
            }
            Ok(())
        });
        self.store(path, &mut storer, batch)?;
        match is_known? {
            true => {}
            false if *depth > 0 && (!path.to_string_lossy().ends_with(".jsonl") || is_sound_json(&input)?) => {
                self.report.other_files += 1
            }
            false => {
                return Err(Error::Unreadable(
                    "neither JSON Lines such as {\"content\": \"…\"} nor another format that `claude-mem import --help` \
                     lists. In JSON, look for text before the first record; --format document reads any text"
                        .into(),
                ));
            }
        }
        Ok(())
    }

    fn store(&mut self, file: &Path, storer: &mut Storer, batch: Vec<Placed>) -> Result<()> {
        let store = self.import.store;
        let work = || {
            batch
                .into_iter()
                .map(|(position, scope, item)| Ok((position, storer.store(&scope, item)?)))
                .collect::<Result<_>>()
        };
        let outcomes: Vec<(Position, Stored)> =
            if self.options.is_dry_run { store.dry_run(work) } else { store.write(work) }?;
        for (position, Stored { project, user, added, removed, skipped, problem }) in outcomes {
            self.report.removed += removed;
            skipped.into_iter().for_each(|reason| *self.report.skipped.entry(reason).or_default() += 1);
            problem.into_iter().for_each(|problem| (self.listener)(ImportEvent::Problem { file, position, problem }));
            if added > 0 {
                self.report.added += added;
                *self.report.projects.entry(project.unwrap_or_default()).or_default() += added;
                self.report.other_users.extend(user.filter(|user| Some(user) != self.options.scope.user.as_ref()));
            }
        }
        self.tell_progress();
        Ok(())
    }

    fn remove_deleted_documents(&mut self, folder: &Path) -> store::Result<()> {
        let (import, store) = (self.import, self.import.store);
        let mut gone = store
            .memories()
            .documents_below(&store.across_projects(&self.options.scope)?, &folder.join("").to_string_lossy())?;
        gone.retain(|chunk| {
            chunk.memory.reference.as_ref().is_some_and(|file| matches!(Path::new(file).try_exists(), Ok(false)))
        });
        self.report.removed += gone.len();
        if gone.is_empty() || self.options.is_dry_run {
            Ok(())
        } else {
            store.write(|| gone.iter().try_for_each(|chunk| import.remove_chunk(chunk)))
        }
    }

    fn tell_progress(&mut self) {
        (self.listener)(ImportEvent::Progress { files: self.files_done, added: self.report.added });
    }

    /// A source with one user is the caller's own. Several users stay apart.
    fn scope_of(&mut self, item: &mut Item, has_one_user: bool) -> Result<Scope> {
        let own = &self.options.scope;
        if let Item::Own { memory, .. } = item
            && let Some(project) = &mut memory.project
        {
            self.options.projects.get(project).into_iter().for_each(|ours| project.clone_from(ours));
        }
        let Some(Owner { project, user }) = item.owner() else { return Ok(own.clone()) };
        let user = user.clone().filter(|_| !has_one_user).or(own.user.clone());
        if !self.projects.contains_key(project) {
            let ours = self.project_for(project)?;
            self.projects.insert(project.clone(), ours);
        }
        Ok(Scope { project: self.projects[project].clone(), user, role: own.role.clone() })
    }

    fn project_for(&mut self, project: &Project) -> store::Result<String> {
        let (import, ImportOptions { scope, projects, is_project_chosen, .. }) = (self.import, self.options);
        match project {
            Project::Folder(name) | Project::Named(name) if let Some(ours) = projects.get(name) => {
                import.projects.named(ours)
            }
            Project::Folder(folder) if !is_project_chosen => {
                let found = import.projects.at(&git::locate(Path::new(folder)).folder)?;
                projects.get(&found).map_or(Ok(found), |ours| import.projects.named(ours))
            }
            Project::Named(name) if !is_project_chosen => {
                let alike = import.projects.in_folder_called(name)?;
                if let [only] = &alike[..] {
                    return Ok(only.clone());
                }
                let linked = import.projects.named(name)?;
                if linked == *name && *name != scope.project {
                    self.report.unmatched_projects.insert(name.clone());
                }
                Ok(linked)
            }
            _ => Ok(scope.project.clone()),
        }
    }
}

/// Such as the journals that Claude Code keeps beside its transcripts. A broken file is worth a warning.
fn is_sound_json(input: &Input) -> Result<bool> {
    input.text(|text| Ok(Lines::new(text, 0).flatten().next().is_some_and(|line| Fields::parse(&line).is_ok())))
}

fn names_one_user(input: &Input, reading: &Reading) -> bool {
    let mut first = None;
    let mut compare = |_, item: Item| match item.owner().and_then(|owner| owner.user.as_ref()) {
        Some(user) if first.get_or_insert_with(|| user.clone()) != user => Err(Error::Unreadable(String::new())),
        _ => Ok(()),
    };
    input.can_be_read_twice() && super::read(input, reading, &mut compare).is_ok()
}
