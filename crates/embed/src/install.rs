//! Fetches the published files and derives the quick-loading ones. It may be killed at any point and run again.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::fetch::{self, Source};
use crate::model::{self, Files, TENSORS, TOKENIZER};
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

/// Makes the model usable in the folder `models`, mending whatever is missing or damaged. Returns whether
/// anything was damaged, in which case the vectors that were made with it may be wrong.
pub fn install(models: &Path, source: &Source, progress: &mut dyn FnMut(Progress)) -> Result<bool, Error> {
    let Err(fault) = verify(models) else { return Ok(false) };
    let files = Files::under(models);
    let lock = fs::create_dir_all(&files.folder).and_then(|()| File::create(files.path("install.lock")));
    let _lock = lock.and_then(|file| file.lock().map(|()| file)).map_err(Error::at(&files.folder))?;
    if verify(models).is_ok() {
        return Ok(false); // Another process did it while we waited for the lock.
    }

    let (total, mut earlier) = (TOKENIZER.bytes + TENSORS.bytes, 0);
    for published in [TOKENIZER, TENSORS] {
        let target = files.path(published.name);
        if !fetch::sha256(&target).is_ok_and(|found| found == published.sha256) {
            let mut report = |bytes| progress(Progress::Fetching { bytes: earlier + bytes, total });
            fetch::fetch(&published, source, &target, &mut report)?;
        }
        earlier += published.bytes;
    }

    progress(Progress::Preparing);
    let mut names = vec![TOKENIZER.name, TENSORS.name];
    for (name, content) in tokenizer::prepare(&files)?.into_iter().chain([weights::prepare(&files)?]) {
        replace(&files.path(name), &content)?;
        names.push(name);
    }
    let manifest = names.into_iter().map(|name| describe(&files, name)).collect::<Result<Vec<_>, _>>()?;
    replace(&files.path(model::MANIFEST_FILE), serde_json::json!(manifest).to_string().as_bytes())?;
    Ok(matches!(fault, Error::Damaged(_)))
}

/// Reads every file of the model and checks it against its checksum.
pub fn verify(models: &Path) -> Result<(), Error> {
    let files = Files::under(models);
    check_each(&files, |path, entry| fetch::sha256(path).is_ok_and(|found| found == entry.sha256))
}

/// The check that is cheap enough for every start. It reads only a file that was changed after the manifest.
pub fn check_quickly(files: &Files) -> Result<(), Error> {
    let (manifest, changed) =
        (files.path(model::MANIFEST_FILE), |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok());
    let (checked, latest) = (changed(&manifest), Cell::new(None));
    // Where the check cannot be noted, it would be made at every start.
    let writable = || File::options().append(true).open(&manifest);
    check_each(files, |path, entry| {
        let Ok(found) = fs::metadata(path) else { return false };
        let is_suspect = found.modified().ok() > checked && writable().is_ok();
        latest.set(latest.get().max(found.modified().ok().filter(|_| is_suspect)));
        found.len() == entry.bytes && (!is_suspect || fetch::sha256(path).is_ok_and(|found| found == entry.sha256))
    })?;
    latest.get().map_or(Ok(()), |time| writable()?.set_modified(time)).or(Ok(()))
}

fn check_each(files: &Files, is_sound: impl Fn(&Path, &ManifestEntry) -> bool) -> Result<(), Error> {
    let path = files.path(model::MANIFEST_FILE);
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
