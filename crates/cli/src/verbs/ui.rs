use std::net::SocketAddr;

use anyhow::{Context as _, Result, ensure};
use claude_mem_engine::git;
use claude_mem_server::ui::{self, Config};
use claude_mem_server::{Guard, token_in};
use serde_json::json;

use crate::args::Common;
use crate::context::{Context, current_folder};
use crate::home::Home;
use crate::{output, serving, worker};

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen, on loopback; port 0 takes any free one. By default 127.0.0.1:7742, or any port if that is taken
    #[arg(long, value_name = "ADDRESS", value_parser = serving::address)]
    listen: Option<SocketAddr>,
    /// Only print the link
    #[arg(long)]
    no_open: bool,
}

/// The browser keeps the page's language and theme for each port.
const USUAL_PORT: u16 = 7742;
const TOKEN_FILE: &str = "ui.token";

pub fn run(args: Args, common: &Common) -> Result<()> {
    ensure!(
        args.listen.is_none_or(|address| address.ip().is_loopback()),
        "the page listens on loopback only; from another machine, forward its port with `ssh -L`"
    );
    let Context { scope, .. } = Context::here(common).and_then(|context| context.mind_vectors().map(|()| context))?;
    let on_port = |port| serving::bind(([127, 0, 0, 1], port).into());
    let (listener, origin) = args.listen.map_or_else(|| on_port(USUAL_PORT).or_else(|_| on_port(0)), serving::bind)?;
    let home = Home::locate()?;
    // It stays the same, so that an open page goes on when the server is started again.
    let path = home.data.join(TOKEN_FILE);
    let token = token_in(&path).with_context(|| {
        format!("cannot use {}; check its permissions, or delete it for a new link", path.display())
    })?;
    let url = format!("{origin}/{token}/");
    output::note("Your memories are at this link, until you press Ctrl-C:");
    common.print(json!({"url": url}), || url.clone())?;
    if !args.no_open && open::that_detached(&url).is_err() {
        output::note("No browser could be started, so open the link yourself.");
    }

    worker::keep_up(home.clone());
    let (guard, repository) =
        (Guard { token, is_on_loopback: true, hosts: Vec::new() }, git::locate(&current_folder()?).root);
    Ok(ui::serve(listener, Config { guard, scope, repository }, serving::Terminal::new(home))?)
}
