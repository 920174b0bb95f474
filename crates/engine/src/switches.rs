//! The off switch. Where memory is off, nothing is recorded or injected.

use std::path::Path;

use claude_mem_core::notes::guard::covers_path;
use claude_mem_platform::files;
use claude_mem_store::{Reach, Result, Store, Switch};

use crate::git;

/// Set to anything but nothing, 0 or false, it turns memory off for one run of an agent.
pub const OFF_VARIABLE: &str = "CLAUDE_MEM_OFF";

#[derive(Clone, Copy)]
pub struct Switches<'a> {
    pub(crate) store: &'a Store,
}

pub fn is_off_for_this_run() -> bool {
    std::env::var(OFF_VARIABLE).is_ok_and(|value| !matches!(&*value.trim().to_lowercase(), "" | "0" | "false" | "no"))
}

impl Switches<'_> {
    pub fn set(&self, switch: &Switch) -> Result<()> {
        self.store.write(|| self.store.switches().set(switch))
    }

    /// All but those for conversations, the latest first.
    pub fn list(&self) -> Result<Vec<Switch>> {
        self.store.switches().all(None)
    }

    /// The switch that turns memory off there, if one does.
    pub fn off_in(&self, project: &str, folder: Option<&Path>, conversation: Option<&str>) -> Result<Option<Switch>> {
        let mut switches = self.store.switches().all(conversation)?;
        switches.sort_by_key(|switch| switch.reach);
        for switch in switches {
            let applies = match switch.reach {
                Reach::Conversation | Reach::All => true,
                Reach::Project => self.store.projects().present_name(&switch.name)? == project,
                // A folder above those of the glob is not one of them.
                Reach::Folders => folder.is_some_and(|folder| {
                    covers_path(&switch.name, &files::with_slashes(&git::real(folder).join("\0")))
                }),
            };
            if applies {
                return Ok(Some(switch).filter(|switch| !switch.is_on));
            }
        }
        Ok(None)
    }
}
