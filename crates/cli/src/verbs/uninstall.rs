use anyhow::Result;
use serde_json::json;

use crate::args::Common;
use crate::home::Home;
use crate::setup::ClaudeSettings;

pub fn run(common: &Common) -> Result<()> {
    let (home, settings) = (Home::locate()?, ClaudeSettings::load()?);
    let was_wired = settings.unwire()?;
    common.print(json!({"removed_hooks": was_wired}), || {
        let done = if was_wired { "Removed our hooks from" } else { "There were no hooks of ours in" };
        let (data, models) = (home.data.display(), home.models());
        format!(
            "{done} {}.\nYour memories stay in {data}, and the model in {}.",
            settings.path.display(),
            models.display()
        )
    })
}
