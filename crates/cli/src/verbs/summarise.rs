use anyhow::{Result, ensure};
use claude_mem_engine::summaries::{Estimate, Summarised};

use crate::args::Common;
use crate::context::Context;
use crate::output::{self, counted};

#[derive(clap::Args)]
pub struct Args {
    /// Estimate the cost, and send nothing
    #[arg(long)]
    dry_run: bool,
    /// In every project
    #[arg(long)]
    all: bool,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let Context { engine, scope, .. } = Context::here(common)?;
    if args.dry_run {
        let estimate = engine.summaries().estimate(&scope, args.all)?;
        return common.print(&estimate, || describe_estimate(&estimate));
    }
    let report = engine.summaries().summarise(&scope, args.all)?;
    report.failures.iter().for_each(|failure| output::warning(output::printable(failure)));
    common.print(&report, || describe(&report))?;
    let failed = counted(report.failures.len(), "request", "requests");
    ensure!(report.failures.is_empty(), "{failed} failed. Nothing was lost, and the next run tries again");
    Ok(())
}

fn describe_estimate(Estimate { requests, input_tokens, output_tokens, cost, tokens_left_today }: &Estimate) -> String {
    let cost = cost.map(|cost| format!(", costing about {cost:.4}")).unwrap_or_default();
    format!(
        "This would make {}: about {input_tokens} tokens in and {output_tokens} out{cost}, and a little more for digests.\n\
         Today's cap leaves {tokens_left_today} tokens.",
        counted(*requests, "request", "requests")
    )
}

fn describe(report: &Summarised) -> String {
    let mut lines = vec![format!(
        "Wrote {} and {}, for {} tokens.",
        counted(report.summaries, "summary", "summaries"),
        counted(report.digests, "digest", "digests"),
        report.tokens
    )];
    lines.extend(
        (report.proposals > 0)
            .then(|| format!("{} for `claude-mem review`.", counted(report.proposals, "note waits", "notes wait"))),
    );
    lines.extend(
        (report.erased > 0)
            .then(|| format!("Erased {} past the short term.", counted(report.erased, "exchange", "exchanges"))),
    );
    lines.extend(
        report
            .reached_cap
            .then(|| "Today's cap, summary.daily_tokens, stopped it. The rest follows another day.".to_owned()),
    );
    lines.join("\n")
}
