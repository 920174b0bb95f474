use anyhow::{Result, anyhow};
use claude_mem_core::capture::exchange::{answerer, credited};
use claude_mem_core::memory::{Kind, Memory, Provenance};
use claude_mem_core::recall::period;
use claude_mem_core::text::measure::{clip, one_line};
use claude_mem_core::work::overview::Overview;
use claude_mem_core::work::turns;
use claude_mem_engine::git;
use claude_mem_engine::import::time;
use claude_mem_store::ConversationFilter;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use serde_json::json;

use crate::args::Common;
use crate::context::{Context, current_folder};
use crate::output::{self, FAINT, STRONG, counted, local_time};

const MAX_FILES_SHOWN: usize = 6;
const SHORT_ID_CHARACTERS: usize = 8;

#[derive(clap::Args)]
pub struct Args {
    /// Read this conversation; the start of its id is enough
    #[arg(conflicts_with_all = ["since", "file"])]
    id: Option<String>,
    /// Only from this time on, such as 2026-05-04, 7d, yesterday or "last week"
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only those that edited this file, or something in this folder
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// How many to list at most
    #[arg(long, default_value_t = 30, value_name = "N")]
    limit: usize,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let Context { engine, scope, .. } = Context::for_reading(common)?;
    if let Some(id) = args.id {
        let (overview, memories) = engine.history().read(&scope, &id)?;
        return common
            .print(json!({"conversation": overview, "memories": memories}), || entry(&overview) + &in_full(&memories));
    }
    let root = git::locate(&current_folder()?).root.map_or_else(current_folder, Ok)?;
    let filter = ConversationFilter {
        words: Vec::new(),
        since: args.since.as_deref().map(start_of).transpose()?,
        until: None,
        path: args.file.map(|path| git::within(&root, &path)),
    };
    let mut overviews = engine.history().list(&scope, &filter, args.limit.saturating_add(1))?;
    if overviews.len() > args.limit {
        overviews.truncate(args.limit);
        output::note(format!("These are the latest {}; --limit shows more.", args.limit));
    }
    common.print(json!({"conversations": overviews}), || match overviews.is_empty() {
        true => format!("No such conversation is recorded in {}.", scope.project),
        false => by_day(&overviews),
    })
}

fn start_of(text: &str) -> Result<Timestamp> {
    let now = ZonedDateTime::now();
    let span = || Some(now.checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp());
    let named = || Some(period::named_in(text, &now)?.readings.first()?.from);
    time::parse(text, now.time_zone())
        .or_else(|problem| span().or_else(named).ok_or_else(|| anyhow!("--since {problem}; 7d and yesterday work too")))
}

fn by_day(overviews: &[Overview]) -> String {
    let day = |overview: &Overview| TimeZone::system().to_datetime(overview.ended_at).date();
    let section = |same_day: &[Overview]| {
        format!(
            "{STRONG}{}{STRONG:#}\n{}",
            day(&same_day[0]).strftime("%Y-%m-%d %A"),
            String::from_iter(same_day.iter().map(entry))
        )
    };
    overviews.chunk_by(|one, next| day(one) == day(next)).map(section).collect()
}

fn entry(overview: &Overview) -> String {
    let Overview { id, title, branch, outcome, files, commits, turns, .. } = overview;
    // Only a UUID is sure to differ from the next at its start.
    let id = one_line(if id.len() == 36 { id.get(..SHORT_ID_CHARACTERS).unwrap_or(id) } else { id });
    let branch = branch.as_deref().map(|branch| format!("{}, ", one_line(branch))).unwrap_or_default();
    let more =
        files.len().checked_sub(MAX_FILES_SHOWN + 1).map(|more| format!(" and {} more", more + 1)).unwrap_or_default();
    let files = files[..files.len().min(MAX_FILES_SHOWN)].join(", ") + &more;
    let lines =
        [("    outcome", clip(outcome, 160)), ("    files", files)].into_iter().filter(|(_, text)| !text.is_empty());
    let lines = lines.chain(commits.iter().map(|commit| ("    commit", commit.clone())));
    format!(
        "  {id}  {title}  {FAINT}({branch}{}){FAINT:#}\n{}\n",
        counted(*turns, "turn", "turns"),
        output::table(lines)
    )
}

fn in_full(memories: &[Memory]) -> String {
    let mut parts: Vec<(Timestamp, String)> = Vec::new();
    for turn in turns::of(memories) {
        let said = [("You", &turn.question), (answerer(turn.first()), &turn.answer)]
            .into_iter()
            .filter(|(_, text)| !text.is_empty());
        let said: String =
            said.map(|(who, text)| format!("{STRONG}{who}:{STRONG:#} {}\n", output::printable(text))).collect();
        parts.push((turn.at(), format!("{FAINT}{}  {}{FAINT:#}\n{said}", local_time(turn.at()), turn.first().id)));
    }
    for memory in memories {
        let label = match Provenance::of(memory) {
            Provenance::TITLE => continue,
            Provenance::DECIDED => "decision".to_owned(),
            Provenance::Model(way) => format!("{way}, written by a model"),
            _ if memory.kind == Kind::Exchange => continue,
            _ => memory.kind.to_string(),
        };
        parts.push((
            memory.created_at,
            format!(
                "{FAINT}{label}  {}{FAINT:#}\n{}\n",
                memory.id,
                output::printable(&credited(memory, &memory.content))
            ),
        ));
    }
    parts.sort_by_key(|(at, _)| *at);
    parts.into_iter().map(|(_, text)| text + "\n").collect()
}
