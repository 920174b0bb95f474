//! Careful writing of files that users own.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use claude_mem_engine::platform;

/// The file has its old content or its new, never a part. A symbolic link stays one, and permissions are kept.
pub fn replace(path: &Path, content: &str) -> Result<()> {
    let target = match fs::canonicalize(path) {
        Ok(target) => target,
        Err(_) if path.is_symlink() => {
            bail!("{} is a link to a file that does not exist; mend or remove it", path.display())
        }
        Err(_) => path.to_owned(),
    };
    let write = || -> io::Result<()> {
        let folder = target.parent().ok_or(io::ErrorKind::IsADirectory)?;
        platform::create_private_folder(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(content.as_bytes())?;
        if let Ok(metadata) = target.metadata() {
            file.as_file().set_permissions(metadata.permissions())?;
        }
        file.as_file().sync_all()?;
        Ok(file.persist(&target).map(drop)?)
    };
    write().with_context(|| {
        format!("cannot write {}, which is unchanged; check its folder's permissions", target.display())
    })
}
