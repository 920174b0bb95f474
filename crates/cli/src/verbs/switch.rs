use std::path::{self, Path};

use anyhow::Result;
use claude_mem_engine::git;
use claude_mem_platform::files;
use claude_mem_store::{Reach, Switch};

use crate::args::Common;
use crate::context::{Context, current_folder};
use crate::output;

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Args {
    /// Everywhere, except where a project or folder has a switch of its own
    #[arg(long)]
    all: bool,
    /// In these folders and all below them, such as '~/clients/*'
    #[arg(long, value_name = "GLOB")]
    folders: Option<String>,
    /// In this conversation, as `log` and `history` show its id
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
}

pub fn run(args: Args, common: &Common, is_on: bool) -> Result<()> {
    let Context { engine, scope, .. } = Context::here(common)?;
    let (reach, name) = match (args.folders, args.conversation) {
        (Some(glob), _) => (Reach::Folders, absolute(&glob)?),
        (_, Some(id)) => (Reach::Conversation, id),
        _ if args.all => (Reach::All, String::new()),
        _ => (Reach::Project, scope.project.clone()),
    };
    let switch = Switch { reach, name, is_on };
    engine.switches().set(&switch)?;
    let here = engine.switches().off_in(&scope.project, Some(&current_folder()?), None)?;
    let outranks = |other: &&Switch| other.is_on && other.reach < reach;
    let staying_on: Vec<String> = engine.switches().list()?.iter().filter(outranks).map(place).collect();
    common.print(&switch, || {
        let state = if is_on { "on" } else { "off" };
        let remark = match (is_on, reach, here) {
            (false, ..) if !staying_on.is_empty() => {
                format!(" It stays on {}, by a switch that comes first.", staying_on.join(" and "))
            }
            (false, Reach::All, _) => " `claude-mem on` turns it on for one project.".to_owned(),
            (false, ..) => " Nothing is recorded or injected there.".to_owned(),
            (true, _, Some(other)) => format!(" It stays off {}.", place(&other)),
            (true, _, None) => String::new(),
        };
        output::printable(&format!("Memory is {state} {}.{remark}", place(&switch)))
    })
}

pub fn place(Switch { reach, name, .. }: &Switch) -> String {
    match reach {
        Reach::All => "by default".to_owned(),
        Reach::Conversation => format!("in the conversation {name}"),
        Reach::Project | Reach::Folders => format!("in {name}"),
    }
}

/// A glob comes in quotes, so the shell has not expanded its tilde.
fn absolute(glob: &str) -> Result<String> {
    let path = match glob.strip_prefix("~/") {
        Some(rest) => etcetera::home_dir()?.join(rest),
        None => path::absolute(Path::new(glob))?,
    };
    Ok(files::with_slashes(&git::real(&path)))
}
