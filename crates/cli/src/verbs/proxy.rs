use std::net::SocketAddr;

use anyhow::{Context as _, Result, anyhow};
use claude_mem_engine::llm::ANTHROPIC_URL;
use claude_mem_server::proxy::{self, Config, Upstream};
use claude_mem_server::{Guard, token_in};
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::home::Home;
use crate::{output, serving, worker};

const TOKEN_FILE: &str = "proxy.token";

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 takes any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7741", value_parser = serving::address)]
    listen: SocketAddr,
    /// Where requests go on to
    #[arg(long, value_name = "URL", default_value = ANTHROPIC_URL)]
    upstream: String,
    /// Take each request's user from its metadata.user_id; a request that names no user has no memory
    #[arg(long, conflicts_with = "user")]
    user_from_metadata: bool,
    /// Also answer to this name in the Host header, such as a container's; may be repeated
    #[arg(long = "allow-host", value_name = "NAME")]
    hosts: Vec<String>,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let (home, upstream) = (Home::locate()?, Upstream::new(&args.upstream).map_err(|problem| anyhow!(problem))?);
    let scope = match Context::here(common) {
        Ok(context) => context.mind_vectors().map(|()| context.scope),
        Err(error) => Err(error),
    };
    // Programs depend on the proxy, so it starts even if memory is broken.
    let scope = scope.or_else(|error| {
        output::warning(format!("requests go without new memories for now, because {error:#}"));
        Context::scope_without_store(common)
    })?;
    let path = home.data.join(TOKEN_FILE);
    let token = token_in(&path)
        .with_context(|| format!("cannot use {}; check its permissions, or delete it for a new URL", path.display()))?;
    let (listener, origin) = serving::bind(args.listen)?;
    let (url, is_on_loopback) = (format!("{origin}/{token}"), args.listen.ip().is_loopback());
    if !is_on_loopback {
        output::warning("other machines can reach this address, and keys and conversations travel to it unencrypted");
    }
    output::note(format!("Memory for {}. Give your program this base URL, and keep it secret:", scope.project));
    common.print(json!({"url": url}), || url.clone())?;

    worker::keep_up(home.clone());
    let guard = Guard { token, is_on_loopback, hosts: args.hosts };
    let host = serving::Terminal::new(home);
    Ok(proxy::serve(
        listener,
        Config { guard, upstream, scope, takes_user_from_metadata: args.user_from_metadata },
        host,
    )?)
}
