//! Sends diagnostics to stderr, at the level that `CLAUDE_MEM_LOG` names. They never hold users' text.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::output;

const VARIABLE: &str = "CLAUDE_MEM_LOG";

pub fn start(is_on_by_default: bool) {
    let usual = if is_on_by_default { LevelFilter::INFO } else { LevelFilter::OFF };
    let level = match std::env::var(VARIABLE).unwrap_or_default().trim() {
        "" => usual,
        name => name.parse().unwrap_or_else(|_| {
            output::warning(format!("{VARIABLE} is not understood; give off, error, warn, info or debug"));
            usual
        }),
    };
    if level != LevelFilter::OFF {
        // Only our own crates, since others log whole messages and queries.
        let ours = Targets::new().with_target("claude_mem", level);
        tracing_subscriber::registry()
            .with(tracing_subscriber::fmt::layer().with_writer(std::io::stderr))
            .with(ours)
            .init();
    }
}
