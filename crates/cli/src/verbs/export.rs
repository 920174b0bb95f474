use anyhow::Result;
use std::io::{self, BufWriter, Write};

use crate::args::Common;
use crate::context::Context;

#[derive(clap::Args)]
pub struct Args {
    /// Every project's, and every user's and role's unless one is named
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::here(common)?;
    let [opening, separator, ending, closing] =
        if common.json { ["{\"memories\":[", ",", "", "]}\n"] } else { ["", "", "\n", ""] };
    let (mut out, mut before) = (BufWriter::new(io::stdout().lock()), "");
    write!(out, "{opening}")?;
    context.engine.export(&context.scope, args.all, |memory| -> Result<()> {
        Ok(write!(out, "{}{}{ending}", std::mem::replace(&mut before, separator), serde_json::to_string(memory)?)?)
    })?;
    write!(out, "{closing}")?;
    Ok(out.flush()?)
}
