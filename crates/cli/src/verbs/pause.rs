use anyhow::{Result, ensure};
use serde_json::json;

use crate::args::Common;
use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    /// In every project, not only this one
    #[arg(long)]
    all: bool,
}

pub fn pause(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let project = (!args.all).then_some(context.scope.project.as_str());
    context.engine.projects().pause(project)?;
    common.print(json!({"paused": true, "project": project}), || {
        let (place, flag) = project.map_or(("every project", " --all"), |project| (project, ""));
        format!("Recording is paused in {place}. Nothing said until `claude-mem resume{flag}` is ever recorded. Recall goes on.")
    })
}

pub fn resume(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let project = (!args.all).then_some(context.scope.project.as_str());
    context.engine.projects().resume(project)?;
    ensure!(
        !context.engine.projects().is_paused(&context.scope.project)?,
        "recording is paused in every project; run `claude-mem resume --all`"
    );
    common.print(json!({"paused": false, "project": project}), || {
        format!("Recording is on in {}.", project.unwrap_or("every project"))
    })
}
