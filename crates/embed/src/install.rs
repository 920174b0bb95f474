//! Fetches the published files and derives the quick-loading ones. It may be killed at any point and run again.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use claude_mem_platform::files::remove_if_there;
use serde::{Deserialize, Serialize};

use crate::fetch::{self, Source};
use crate::model::{self, FIRST_LAYER_FILE, FIRST_MANIFEST_FILE, Files, TENSORS, TOKENIZER};
use crate::{Error, tokenizer, weights};

/// What [`install`] is doing.
#[derive(Debug, Clone, Copy)]
pub enum Progress {
    Fetching { bytes: u64, total: u64 },
    Preparing,
}

#[derive(Serialize, Deserialize)]
struct ManifestEntry {
    name: String,
    bytes: u64,
    sha256: String,
}

/// Makes the model usable in the folder `models`, mending whatever is missing or damaged, and deletes what is no longer
/// read. Returns whether anything was damaged, in which case the vectors that were made with it may be wrong.
pub fn install(models: &Path, source: &Source, progress: &mut dyn FnMut(Progress)) -> Result<bool, Error> {
    let (files, fault) = (Files::under(models), verify(models).err());
    let mut leftovers = vec![FIRST_MANIFEST_FILE, FIRST_LAYER_FILE];
    if !matches!(source, Source::Folder(folder) if folder.canonicalize().ok() == files.folder.canonicalize().ok()) {
        leftovers.extend([TOKENIZER.name, TENSORS.name]);
    }
    if fault.is_none() && !leftovers.iter().any(|name| files.path(name).exists()) {
        return Ok(false);
    }
    let _lock = lock(&files)?;
    // Another process may have done it while we waited for the lock.
    if fault.is_some() && verify(models).is_err() {
        match source {
            Source::Folder(folder) if folder.join(model::MANIFEST_FILE).exists() => {
                copy(&Files { folder: folder.clone() }, &files)?
            }
            _ => {
                download(&files.folder, source, progress)?;
                progress(Progress::Preparing);
                write(&files, tokenizer::prepare(&files)?.into_iter().chain(weights::prepare(&files)?))?;
            }
        }
    }
    for path in leftovers.iter().map(|name| files.path(name)) {
        remove_if_there(&path).map_err(Error::at(&path))?;
    }
    Ok(matches!(fault, Some(Error::Damaged(_))))
}

/// Puts the published files in `folder`, unless they are there.
pub fn download(folder: &Path, source: &Source, progress: &mut dyn FnMut(Progress)) -> Result<(), Error> {
    let (total, mut earlier) = (TOKENIZER.bytes + TENSORS.bytes, 0);
    fs::create_dir_all(folder).map_err(Error::at(folder))?;
    for published in [TOKENIZER, TENSORS] {
        let target = folder.join(published.name);
        if !fetch::sha256(&target).is_ok_and(|found| found == published.sha256) {
            let mut report = |bytes| progress(Progress::Fetching { bytes: earlier + bytes, total });
            fetch::fetch(&published, source, &target, &mut report)?;
        }
        earlier += published.bytes;
    }
    Ok(())
}

/// Derives this layout from a folder of the first, which takes a second and no download. That layout's files stay, since
/// an older version may still be running.
pub fn upgrade_if_needed(files: &Files) -> Result<(), Error> {
    let is_needed = || !files.path(model::MANIFEST_FILE).exists() && files.path(FIRST_MANIFEST_FILE).exists();
    if !is_needed() {
        return Ok(());
    }
    let _lock = lock(files)?;
    if !is_needed() {
        return Ok(());
    }
    let (checked, derived) = std::thread::scope(|scope| {
        let checked = scope.spawn(|| check_each(files, FIRST_MANIFEST_FILE, has_its_checksum));
        let derived = weights::prepare(files);
        (checked.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), derived)
    });
    checked.and_then(|()| write(files, derived?))
}

fn lock(files: &Files) -> Result<File, Error> {
    let lock = fs::create_dir_all(&files.folder).and_then(|()| File::create(files.path("install.lock")));
    lock.and_then(|file| file.lock().map(|()| file)).map_err(Error::at(&files.folder))
}

/// From a model folder that is ready, as on another machine.
fn copy(from: &Files, to: &Files) -> Result<(), Error> {
    check_each(from, model::MANIFEST_FILE, has_its_checksum)?;
    let read = |name| fs::read(from.path(name)).map(|content| (name, content)).map_err(Error::at(&from.path(name)));
    write(to, model::PREPARED.into_iter().map(read).collect::<Result<Vec<_>, _>>()?)
}

fn write(files: &Files, contents: impl IntoIterator<Item = (&'static str, Vec<u8>)>) -> Result<(), Error> {
    contents.into_iter().try_for_each(|(name, content)| replace(&files.path(name), &content))?;
    let manifest = model::PREPARED.into_iter().map(|name| describe(files, name)).collect::<Result<Vec<_>, _>>()?;
    replace(&files.path(model::MANIFEST_FILE), serde_json::json!(manifest).to_string().as_bytes())
}

fn has_its_checksum(path: &Path, entry: &ManifestEntry) -> bool {
    fetch::sha256(path).is_ok_and(|found| found == entry.sha256)
}

/// Reads every file of the model and checks it against its checksum.
pub fn verify(models: &Path) -> Result<(), Error> {
    check_each(&Files::under(models), model::MANIFEST_FILE, has_its_checksum)
}

/// The check that is cheap enough for every start. It reads only a file that was changed after the manifest.
pub fn check_quickly(files: &Files) -> Result<(), Error> {
    let (manifest, changed) =
        (files.path(model::MANIFEST_FILE), |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok());
    let (checked, latest) = (changed(&manifest), Cell::new(None));
    // Where the check cannot be noted, it would be made at every start.
    let writable = || File::options().append(true).open(&manifest);
    check_each(files, model::MANIFEST_FILE, |path, entry| {
        let Ok(found) = fs::metadata(path) else { return false };
        let is_suspect = found.modified().ok() > checked && writable().is_ok();
        latest.set(latest.get().max(found.modified().ok().filter(|_| is_suspect)));
        found.len() == entry.bytes && (!is_suspect || has_its_checksum(path, entry))
    })?;
    latest.get().map_or(Ok(()), |time| writable()?.set_modified(time)).or(Ok(()))
}

fn check_each(files: &Files, manifest: &str, is_sound: impl Fn(&Path, &ManifestEntry) -> bool) -> Result<(), Error> {
    let path = files.path(manifest);
    let manifest = fs::read(&path).map_err(|cause| match cause.kind() {
        io::ErrorKind::NotFound => Error::Missing(files.folder.clone()),
        _ => Error::at(&path)(cause),
    })?;
    let manifest: Vec<ManifestEntry> = serde_json::from_slice(&manifest).map_err(Error::damaged(&path))?;
    match manifest.iter().find(|entry| !is_sound(&files.path(&entry.name), entry)) {
        Some(entry) => Err(Error::Damaged(files.path(&entry.name))),
        None => Ok(()),
    }
}

fn describe(files: &Files, name: &str) -> Result<ManifestEntry, Error> {
    let path = files.path(name);
    let bytes = fs::metadata(&path).map_err(Error::at(&path))?.len();
    Ok(ManifestEntry { name: name.to_owned(), bytes, sha256: fetch::sha256(&path).map_err(Error::at(&path))? })
}

/// One large write, so that the page cache can hold the file in huge pages, which map faster.
fn replace(path: &Path, content: &[u8]) -> Result<(), Error> {
    let partial = path.with_added_extension("part");
    let written = File::create(&partial).and_then(|mut file| file.write_all(content).and_then(|()| file.sync_all()));
    written.and_then(|()| fs::rename(&partial, path)).map_err(Error::at(path))
}
