//! Private files, atomic writes, and what differs between file systems.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::time::UNIX_EPOCH;

use etcetera::BaseStrategy;

#[derive(Debug, thiserror::Error)]
#[error("cannot use {path}: {cause}; check the path and its permissions")]
pub struct FileError {
    pub path: PathBuf,
    pub cause: io::Error,
}

impl FileError {
    pub fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self { path: path.to_owned(), cause }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ReplaceError {
    #[error("{0} is a link to a file that does not exist; mend or remove it")]
    BrokenLink(PathBuf),
    #[error("cannot write {0}, which is unchanged; check its folder's permissions: {1}")]
    Unwritable(PathBuf, io::Error),
}

/// The absolute path in an environment variable. An empty variable counts as unset.
pub fn path_in(variable: &str) -> Option<PathBuf> {
    path::absolute(std::env::var_os(variable)?).ok()
}

/// Where this user's programs keep their settings. On macOS the folder of that name is for property lists only.
pub fn config_folder() -> Option<PathBuf> {
    let base = etcetera::base_strategy::choose_native_strategy().ok()?;
    Some(if cfg!(target_os = "macos") { base.data_dir() } else { base.config_dir() })
}

pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(path::MAIN_SEPARATOR, "/")
}

/// Creates the folder and its parents, for the owner alone.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Opens the file for writing without emptying it. If it is new, it is for the owner alone.
pub fn open_private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

/// An empty file for the owner alone, in place of any that is there.
pub fn fresh_private_file(path: &Path) -> io::Result<File> {
    remove_if_there(path)?;
    open_private_file(path)
}

/// What the folder holds, as far as it can be read.
pub fn paths_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn remove_if_there(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|cause| if cause.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(cause) })
}

/// Renames a finished file, so that even after a power cut `path` holds the old content or all of the new.
pub fn put_in_place(draft: &Path, path: &Path) -> io::Result<()> {
    OpenOptions::new().write(true).open(draft)?.sync_all()?;
    fs::rename(draft, path)?;
    if let Some(Err(cause)) = path.parent().map(|folder| File::open(folder)?.sync_all()) {
        tracing::debug!(cause = %cause.kind(), "this system cannot sync a folder");
    }
    Ok(())
}

/// Stays the same when a folder is renamed, and differs for a new folder at the same path.
pub fn file_mark(path: &Path) -> Option<String> {
    let metadata = fs::metadata(path).ok()?;
    let born = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos();
    #[cfg(unix)]
    let number = std::os::unix::fs::MetadataExt::ino(&metadata);
    #[cfg(not(unix))]
    let number = 0;
    Some(format!("{number}@{born}"))
}

/// SQLite's write-ahead log needs memory that is shared between processes, which these cannot give.
pub fn is_on_network(path: &Path) -> bool {
    #[cfg(target_os = "linux")]
    {
        // NFS, SMB, CIFS, SMB2, 9P, Ceph, AFS and FUSE.
        const REMOTE: [u32; 8] =
            [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x0102_1997, 0x00c3_6400, 0x5346_414f, 0x6573_5546];
        rustix::fs::statfs(path).is_ok_and(|found| REMOTE.contains(&(found.f_type as u32)))
    }
    #[cfg(target_os = "macos")]
    {
        const MNT_LOCAL: u32 = 0x1000;
        rustix::fs::statfs(path).is_ok_and(|found| found.f_flags & MNT_LOCAL == 0)
    }
    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    fs::canonicalize(path).is_ok_and(|path| path.to_string_lossy().starts_with(r"\\?\UNC\"))
}

/// For a file that the user owns. It has its old content or its new, never a part. A symbolic link stays one, and
/// permissions are kept.
pub fn replace(path: &Path, content: &str) -> Result<(), ReplaceError> {
    let target = match fs::canonicalize(path) {
        Ok(target) => target,
        Err(_) if path.is_symlink() => return Err(ReplaceError::BrokenLink(path.to_owned())),
        Err(_) => path.to_owned(),
    };
    let write = || -> io::Result<()> {
        let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        create_private_folder(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(content.as_bytes())?;
        if let Ok(metadata) = target.metadata() {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        file.as_file().sync_all()?;
        Ok(file.persist(&target).map(drop)?)
    };
    write().map_err(|cause| ReplaceError::Unwritable(target, cause))
}

/// `None` if another process holds the lock. The system releases it however this one ends.
pub fn try_lock(path: &Path) -> Result<Option<File>, FileError> {
    let file = open_private_file(path).map_err(FileError::at(path))?;
    Ok(file.try_lock().is_ok().then_some(file))
}
