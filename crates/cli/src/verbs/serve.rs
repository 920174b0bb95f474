use std::net::SocketAddr;
use std::num::NonZeroU32;

use anyhow::{Result, anyhow};
use claude_mem_core::capture::redact::Redactor;
use claude_mem_engine::Options;
use claude_mem_server::team::{Config, Server};
use serde_json::json;

use crate::args::Common;
use crate::home::Home;
use crate::{output, serving};

#[derive(clap::Args)]
pub struct Database {
    /// Such as postgres://memory:PASSWORD@localhost/memory; the variable keeps it out of the list of processes
    #[arg(long = "database-url", value_name = "URL", env = "CLAUDE_MEM_DATABASE_URL", hide_env_values = true)]
    pub database_url: String,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    database: Database,
    /// Where to listen; port 0 takes any free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7743", value_parser = serving::address)]
    listen: SocketAddr,
    /// The requests that one user may make in a second, on average
    #[arg(long, value_name = "N", default_value = "100")]
    rate: NonZeroU32,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let Options { settings, embedder, .. } = Home::locate()?.options()?;
    let (listener, url) = serving::bind(args.listen)?;
    let config = Config {
        database_url: args.database.database_url,
        redactor: Redactor::new(&settings.redaction)?,
        model: embedder.fingerprint(),
        requests_per_second: args.rate,
    };
    let server = Server::connect(&listener, config).map_err(|problem| anyhow!(problem))?;
    if server.bypasses_policies {
        output::warning(
            "this database role is not bound by row-level security; use an ordinary one that owns the database",
        );
    }
    output::note("The team server is here. If it has no admin yet, run `claude-mem team init NAME`.");
    common.print(json!({"url": url}), || url.clone())?;
    Ok(server.serve(listener)?)
}
