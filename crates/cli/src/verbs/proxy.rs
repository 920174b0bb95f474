use std::net::SocketAddr;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, anyhow};
use claude_mem_engine::llm::ANTHROPIC_URL;
use claude_mem_engine::{Embedder, Options};
use claude_mem_server::proxy::{self, Config, Upstream};
use claude_mem_server::{Guard, Host, token_in};
use serde_json::json;

use crate::args::Common;
use crate::context::Context;
use crate::home::Home;
use crate::{listen, output, worker};

const TOKEN_FILE: &str = "proxy.token";
/// A broken store fails every request in the same words.
const REPEAT_AFTER: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Args {
    /// Where to listen; port 0 takes any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7741", value_parser = listen::address)]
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
    let (listener, origin) = listen::bind(args.listen)?;
    let (url, is_on_loopback) = (format!("{origin}/{token}"), args.listen.ip().is_loopback());
    if !is_on_loopback {
        output::warning("other machines can reach this address, and keys and conversations travel to it unencrypted");
    }
    output::note(format!("Memory for {}. Give your program this base URL, and keep it secret:", scope.project));
    common.print(json!({"url": url}), || url.clone())?;

    worker::keep_up(home.clone());
    let guard = Guard { token, is_on_loopback, hosts: args.hosts };
    let host = Terminal { embedder: Mutex::new(Embedder::new(home.models())), home, last_problem: Mutex::default() };
    Ok(proxy::serve(
        listener,
        Config { guard, upstream, scope, takes_user_from_metadata: args.user_from_metadata },
        host,
    )?)
}

struct Terminal {
    home: Home,
    embedder: Mutex<Embedder>,
    last_problem: Mutex<Option<(String, Instant)>>,
}

impl Host for Terminal {
    fn options(&self) -> (Options, Option<String>) {
        let (mut options, problem) = match self.home.options() {
            Ok(options) => (options, None),
            Err(error) => (Options::new(self.home.data.clone(), Default::default()), Some(format!("{error:#}"))),
        };
        if let Ok(shared) = self.embedder.lock() {
            options.embedder = shared.clone();
        }
        (options, problem)
    }

    fn report(&self, problem: &str) {
        let Ok(mut last) = self.last_problem.lock() else { return };
        if !last.as_ref().is_some_and(|(said, at)| said == problem && at.elapsed() < REPEAT_AFTER) {
            output::warning(format!("memory failed for a request, which went on: {}", output::printable(problem)));
            *last = Some((problem.to_owned(), Instant::now()));
        }
    }
}
