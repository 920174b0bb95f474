//! Finds out whether the server still has what this machine knows it to have. A database that is restored from a backup
//! gives its version numbers out a second time, and so does a project that is removed and added again. The numbers
//! alone therefore cannot tell.

use std::collections::HashMap;

use claude_mem_core::team::notes::{ListChanges, Version};
use claude_mem_core::team::people::Project;
use claude_mem_store::{Link, SyncState};
use jiff::Timestamp;

use super::push::digest;
use super::{Result, Team};
use crate::team_client::TeamClient;

impl Team<'_> {
    /// Queues the user's notes that the server has lost. Returns whether the project must be read from its start.
    pub(super) fn reconcile(
        &self,
        client: &TeamClient,
        project: &Project,
        synced_at: Option<Timestamp>,
    ) -> Result<bool> {
        let (mut on_server, mut since) = (HashMap::<String, Version>::new(), 0);
        loop {
            let changes = client.call(&ListChanges { project: project.name.clone(), since })?.changes;
            let Some(last) = changes.last().filter(|last| last.version > since) else { break };
            since = last.version;
            on_server.extend(changes.into_iter().map(|version| (version.id.clone(), version)));
        }
        self.store.write(|| {
            let mut differs = false;
            for link in self.store.team().links_in(&project.name)? {
                let theirs = on_server.remove(&link.id);
                let Some(known) = link.version.filter(|_| link.state != SyncState::Hidden) else {
                    differs |= link.version.is_none() && theirs.is_some();
                    continue;
                };
                let is_own = self.linked(&link)?.is_some_and(|note| note.memory.teammate().is_none());
                let is_behind = |theirs: &Version| {
                    let is_other = theirs.note.as_ref().map(digest) != link.digest && theirs.note.is_some();
                    theirs.version < known || theirs.version == known && is_other && synced_at < Some(theirs.updated_at)
                };
                if theirs.as_ref().is_some_and(|theirs| !is_behind(theirs)) {
                    continue;
                }
                differs = true;
                // What somebody has written since the restore must not be written over, so it is not named as the base.
                let version = theirs.filter(|theirs| Some(theirs.updated_at) <= synced_at).map(|theirs| theirs.version);
                self.store.team().save_link(&Link { version, digest: link.digest.filter(|_| !is_own), ..link })?;
            }
            Ok(differs || on_server.values().any(|theirs| theirs.note.is_some() && theirs.version <= project.revision))
        })
    }
}
