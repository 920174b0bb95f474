use anyhow::Result;
use claude_mem_core::recall::gate::{self, Judgement, Reason};
use claude_mem_core::recall::pack::Verdict;
use claude_mem_core::recall::rank::{Score, Via};
use claude_mem_core::text::measure::{clip, tokens};
use claude_mem_engine::recall::{Explained, Explanation, Standing};

use crate::args::Common;
use crate::context::Context;
use crate::output::{self, local_time};

#[derive(clap::Args)]
pub struct Args {
    /// The prompt
    query: String,
    /// The memory that you expected; without it, the best candidates are explained
    id: Option<String>,
    /// As the next prompt of this conversation, whose id `log --json` shows
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
}

pub fn run(args: Args, common: &Common) -> Result<()> {
    let context = Context::for_reading(common)?;
    let explanation = context.engine.recall().explain(
        &context.scope,
        &args.query,
        args.id.as_deref(),
        args.conversation.as_deref(),
    )?;
    context.mind_vectors()?;
    common.print(&explanation, || {
        let candidates = explanation
            .candidates
            .iter()
            .map(|candidate| format!("\n{}{}", output::rows([&candidate.memory]), account(candidate)));
        overview(&explanation, &context.scope.project) + &candidates.collect::<String>()
    })
}

fn overview(explanation: &Explanation, project: &str) -> String {
    let searched = match explanation.query.as_str() {
        "" => "nothing: small talk or a bare follow-up is not searched".to_owned(),
        query => clip(query, 200),
    };
    let means = if explanation.used_vectors { "by meaning and words" } else { "by words alone" };
    let result = match tokens(&explanation.text) {
        0 => "nothing would be injected".to_owned(),
        cost => format!("about {cost} tokens would be injected"),
    };
    let lines = [
        ("searched for", searched),
        ("among", format!("{} of {project}, {means}", output::memories(explanation.memories_in_scope))),
        ("words", explanation.terms.join(" ")),
        (
            "time named",
            explanation
                .period
                .map(|[from, until]| format!("{} to {}", local_time(from), local_time(until)))
                .unwrap_or_default(),
        ),
        ("result", result),
    ];
    output::table(lines.into_iter().filter(|(_, value)| !value.is_empty()))
}

fn account(Explained { memory, standing }: &Explained) -> String {
    let name = |label: &Option<String>| label.clone().unwrap_or_default();
    let no_vector = |has_vector: &bool| {
        (!has_vector).then(|| ("  vector", "no vector yet, so only its words could match".to_owned()))
    };
    let only = |verdict: String| vec![("  verdict", format!("not recalled: {verdict}"))];
    output::table(match standing {
        Standing::OtherProject => only(format!(
            "it belongs to another project, {}; `claude-mem project link` joins two",
            name(&memory.project)
        )),
        Standing::OtherRole => only(format!("it belongs to the role {0}; use --role {0}", name(&memory.role))),
        Standing::Archived => only(format!("it is archived; `claude-mem restore {}` brings it back", memory.id)),
        Standing::Withheld => only(format!(
            "it is a proposal, and has lapsed or notes.strict is on; `claude-mem review --accept {}` accepts it",
            memory.id
        )),
        Standing::NotACandidate { has_vector } => {
            only("neither its words nor its meaning put it among the candidates".into())
                .into_iter()
                .chain(no_vector(has_vector))
                .collect()
        }
        Standing::Ranked { rank, has_vector, matched, score, gate, verdict, is_in_latest_conversation } => {
            let seen = "already in context in the latest conversation, so not given there again";
            let lines = [
                ("  verdict", in_words(verdict)),
                ("  words", matched_words(matched)),
                ("  score", format!("{} (rank {rank})", sum(score))),
                ("  gate", gate_words(gate)),
            ];
            lines
                .into_iter()
                .chain(no_vector(has_vector))
                .chain(is_in_latest_conversation.then(|| ("  note", seen.to_owned())))
                .collect()
        }
    })
}

fn in_words(verdict: &Verdict) -> String {
    match verdict {
        Verdict::Shown => "recalled".to_owned(),
        Verdict::NotRelevant => "not recalled: the gate stopped it".to_owned(),
        Verdict::AlreadyInContext => "not recalled: it is already in context".to_owned(),
        Verdict::Duplicate(id) => format!("not recalled: it is a near-duplicate of {id}"),
        Verdict::Continued(id) => format!("not recalled: {id} says how it ended, and comes instead"),
        Verdict::Unanswered => "not recalled: it is only a question, with no answer".to_owned(),
        Verdict::Retracted => "not recalled: it only repeats a note that was taken back".to_owned(),
        Verdict::TooMany => "not recalled: better ones took every slot of the budget".to_owned(),
        Verdict::OverBudget => "not recalled: it did not fit the budget, which recall.tokens sets".to_owned(),
    }
}

fn matched_words(matched: &[(String, Via)]) -> String {
    let word = |(term, via): &(String, Via)| match via {
        Via::Text => term.clone(),
        Via::Synonym => format!("{term} (by a synonym)"),
        Via::Tag => format!("{term} (a tag)"),
    };
    if matched.is_empty() { "none matched".to_owned() } else { matched.iter().map(word).collect::<Vec<_>>().join(", ") }
}

fn sum(score: &Score) -> String {
    let time = if score.time > 0.0 { format!(" + time {:.1}", score.time) } else { String::new() };
    let factors = [
        ("age", score.age),
        ("importance", score.importance),
        ("speaker", score.speaker),
        ("substance", score.substance),
        ("nearness", score.nearness),
        ("feedback", score.feedback),
        ("duplicate", score.duplicate),
    ];
    let shown = factors.iter().enumerate().filter(|(at, (_, factor))| *at < 2 || *factor != 1.0);
    let factors: String = shown.map(|(_, (name, factor))| format!(" × {name} {factor:.2}")).collect();
    format!(
        "{:.1} = (meaning {:.1} + words {:.1} + context {:.1}{time}){factors}",
        score.total, score.meaning, score.words, score.context
    )
}

fn gate_words(judgement: &Judgement) -> String {
    let percent = |share: f32| format!("{:.0}%", 100.0 * share);
    let against = |chance, needed| {
        format!(
            "the chance that it bears on the prompt is put at {}, and {} is needed",
            percent(chance),
            percent(needed)
        )
    };
    let reason = match judgement.reason {
        Reason::Chance(chance) => against(chance, gate::THRESHOLD),
        Reason::ChanceAgainst(chance, needed) => against(chance, needed),
        Reason::BesideLeader(share) => {
            format!("it has {} of the best match's score, and only that one's closest rivals pass", percent(share))
        }
        Reason::NoLeader => "even the best match was not convincing".to_owned(),
        Reason::Words(share) => format!("with no vector to judge by, {} of the prompt's words matched", percent(share)),
        Reason::AnsweredOtherwise => "a fix or a list of conversations answers the prompt".to_owned(),
        Reason::Identifier => "it holds an exact identifier from the prompt".to_owned(),
        Reason::Time => "the prompt asks only about a time, so what was said then passes".to_owned(),
    };
    format!(
        "{}: {reason}",
        match judgement {
            Judgement { passes: false, .. } => "stopped",
            Judgement { is_pointer: true, .. } => "passed, as a pointer",
            _ => "passed",
        }
    )
}
