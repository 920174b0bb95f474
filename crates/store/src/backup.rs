//! A copy of the store, made while it is in use.

use std::path::Path;

use claude_mem_platform::files;

use crate::{Error, Result, Store, file};

impl Store {
    pub fn is_encrypted(&self) -> bool {
        self.key().is_some()
    }

    /// It has the store's key, if there is one. Only an earlier backup is overwritten, and a much larger one only if it
    /// `may_shrink`. Returns how many memories it has.
    pub fn backup(&self, path: &Path, may_shrink: bool) -> Result<usize> {
        let refuse = |fault| Err(Error::BadBackupPath(path.to_owned(), fault));
        let real = |path: &Path| dunce::canonicalize(path).ok();
        match real(path).as_deref().unwrap_or(path).parent().and_then(real) {
            None => return refuse("is in no folder that exists"),
            folder if folder == self.path.parent().and_then(real) => return refuse("is among the store's own files"),
            _ => {}
        }
        if path.metadata().is_ok_and(|file| file.len() > 0) {
            let open = |key: Option<&_>| file::with_key(file::open_read_only(path)?, key);
            let earlier = file::unlock(open, || Ok(self.key().cloned()), false);
            match earlier.and_then(|(earlier, _)| file::count_memories(&earlier)) {
                Err(_) => return refuse("exists, and is no earlier backup of this store"),
                Ok(1..) if self.memories().is_empty()? => return refuse("holds memories, and the store has none"),
                Ok(earlier) => {
                    let now = file::count_memories(&self.connection)?;
                    if 2 * now < earlier && !may_shrink {
                        return Err(Error::SmallerBackup { path: path.to_owned(), earlier, now });
                    }
                }
            }
        }
        let draft = path.with_added_extension("partial");
        let memories = self.copy_to(&draft, self.key())?;
        files::put_in_place(&draft, path).map_err(Error::at(path)).map(|()| memories)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use claude_mem_core::capture::redact::Redactor;
    use claude_mem_core::memory::{Kind, Provenance, Scope};
    use jiff::Timestamp;

    use super::*;
    use crate::Timeouts;
    use crate::replace::LockedStore;

    /// The copy is made in another way when there is no `encryption` feature, so CI runs this in both builds.
    #[test]
    #[expect(clippy::disallowed_methods, reason = "the engine is above this crate")]
    fn a_backup_restores_whole() {
        let (root, now) = (tempfile::tempdir().unwrap(), Timestamp::UNIX_EPOCH);
        let open = |name| {
            Store::open(&root.path().join(name), Timeouts { lock: Duration::ZERO, allows_slow_upgrade: true }).unwrap()
        };
        let (store, scope) = (open("old"), Scope { project: "demo".into(), user: None, role: None });
        let memory = scope.memory("id".into(), Kind::Fact, "The wombat host.".into(), Provenance::REMEMBERED, now);
        let memory = Redactor::new(&Default::default()).unwrap().stored_memory(memory);
        store.write(|| store.memories().insert(&memory, now)).unwrap();
        assert_eq!(store.backup(&root.path().join("copy.db"), false).unwrap(), 1);

        LockedStore::lock(&root.path().join("new")).unwrap().restore(&root.path().join("copy.db")).unwrap();
        let restored = open("new");
        let found = restored.memories().find(&restored.scope_filter(&scope).unwrap(), "id").unwrap();
        assert_eq!((found.unwrap().memory, restored.integrity_errors().unwrap()), (memory.into_inner(), Vec::new()));
    }
}
