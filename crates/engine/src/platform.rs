//! Everything that differs between operating systems, and the few steps on files that many modules share.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::UNIX_EPOCH;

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
pub(crate) fn fresh_private_file(path: &Path) -> io::Result<File> {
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
    // Not every system can sync a folder.
    let _best_effort = path.parent().map(|folder| File::open(folder)?.sync_all());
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

/// Starts a process that outlives this one and opens no window. On Unix, it holds none of this one's pipes.
pub fn spawn_detached(command: &mut Command) -> io::Result<()> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const NO_WINDOW_OWN_GROUP_IDLE: u32 = 0x0800_0000 | 0x0200 | 0x0040;
        std::os::windows::process::CommandExt::creation_flags(command, NO_WINDOW_OWN_GROUP_IDLE);
    }
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().map(drop)
}

/// Lets every other program go first. On Windows, [`spawn_detached`] has seen to that.
pub fn lower_priority() {
    #[cfg(unix)]
    let _best_effort = rustix::process::nice(19);
}

/// An entry of the system's keyring.
pub fn secret(service: &str, name: &str) -> keyring::Result<String> {
    // The usual way agrees on a cipher first, which takes 10 ms and hides nothing on a bus that only this user can read.
    #[cfg(target_os = "linux")]
    if let Ok(bus) = secret_service::blocking::SecretService::connect(secret_service::EncryptionType::Plain)
        && let Ok(found) = bus.search_items([("service", service), ("username", name)].into())
        && let Some(Ok(secret)) = found.unlocked.first().map(|item| item.get_secret())
    {
        return Ok(String::from_utf8_lossy(&secret).into_owned());
    }
    keyring::Entry::new(service, name)?.get_password()
}
