//! Finds "remember that …" and "forget about …" in a prompt. A doubtful one is no request: the same words also remind,
//! set a topic aside, or name a feature, and a missed request costs far less than a false deletion.

mod forget;
mod forget_all;
pub mod forget_by_model;
mod remember;

use std::ops::Range;

use regex::{Captures, Regex};

use super::own_words;
use crate::conversation::Markup;
use crate::text::cues::{has_any, is_question};
use crate::text::words::wording;
use forget::{Setting, to_forget};
use remember::to_remember;

/// Every form holds one of these, so other prompts never pay for compiling them.
const TRIGGERS: &str = "remember|remembered|remembering|unlearn|unremember|the memory|that memory|note you|forget|forgetting|forgotten|memorize|memorise|memories|your memory|\
    long-term memory|to memory|in mind|a note|note down|note this|note for|store this|save this|you know|stored|saved|from memory|别留|别存|存的|\
    再记|记住|记一|记下|记着|记牢|牢记|记好|记忆|记的|忘";
/// A request starts a clause, with nothing in front of it but these.
pub use forget_all::ForgetAll;

const LEAD: &str = "(?:(?:oh|ok|okay|and|so|also|hey|claude|btw|please|pls|kindly|just|actually|from now on|\
    going forward|for future reference|for the future|(?:can|could|would|will) you(?: mind)?|you can|you should|\
    i(?: want| need|'d like| would like) you to|i'd appreciate it if you|go ahead and|now|then|but|yeah|hmm|sorry|i think you can|feel free to|\
    烦?请|請|我想让你|我想请你|我希望你|现在就|赶紧|直接|你|帮我|给我|替我|麻烦|希望|需要|另外|还有|对了|顺便|哦|那就?|以后|今后|这回|这次|都|也|一定|务必|要|可以|能不能|能|\
    彻底|永久|永远|长期) ?)*";
const SECOND_REQUESTS: [&str; 14] = [
    " and remember",
    " and just remember",
    ", remember",
    "; remember",
    ", just remember",
    " and forget",
    ", forget",
    "，记住",
    "，另外记",
    "，然后记",
    "，再记",
    "，记一下",
    "，帮我记",
    "，忘掉",
];
const MAX_CLAUSES: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Command {
    /// One text for each note.
    Remember(Vec<String>),
    /// The subject.
    Forget(String),
}

fn whole(pattern: &str) -> Regex {
    let pattern = pattern.replace("{LEAD}", LEAD);
    Regex::new(&format!("(?i)^(?:{pattern})$")).expect("the tests compile every pattern")
}

fn led(pattern: &str) -> Regex {
    whole(&format!("{LEAD}{pattern}"))
}

/// The name and the argument of one of our slash commands.
pub fn slash_command(prompt: &str) -> Option<(&str, &str)> {
    let typed = prompt.trim().strip_prefix("/mem:")?;
    Some(typed.split_once(char::is_whitespace).map_or((typed, ""), |(name, text)| (name, text.trim())))
}

/// Whether a prompt that turns memory off or on for its conversation turns it on. Some agents refuse an unknown slash.
pub fn switch(prompt: &str) -> Option<bool> {
    let typed = prompt.trim().trim_start_matches('/');
    [("mem:on", true), ("mem:off", false)]
        .into_iter()
        .find(|(name, _)| typed.eq_ignore_ascii_case(name))
        .map(|(_, is_on)| is_on)
}

/// A request to forget comes first, since such a prompt must not be kept.
pub fn in_prompt(prompt: &str, markup: &Markup) -> Option<Command> {
    let (subject, notes) = requests(prompt, markup);
    subject.map(Command::Forget).or_else(|| (!notes.is_empty()).then_some(Command::Remember(notes)))
}

/// Whether it asks to forget all about the user. That comes before any other request.
pub fn asks_to_forget_all(prompt: &str, markup: &Markup) -> Option<ForgetAll> {
    forget_all::asked_in(&own_words::sentences(prompt, markup))
}

/// What it asks to remember, even beside a request to forget.
pub fn notes_in(prompt: &str, markup: &Markup) -> Vec<String> {
    requests(prompt, markup).1
}

/// The subject to forget, and the texts to remember.
fn requests(prompt: &str, markup: &Markup) -> (Option<String>, Vec<String>) {
    match slash_command(prompt) {
        Some(("remember", text)) if !text.is_empty() => return (None, vec![markup.with_pastes_cut(text, usize::MAX)]),
        Some(("forget", subject)) if !subject.is_empty() => return (Some(subject.to_owned()), Vec::new()),
        _ => {}
    }
    let sentences: Vec<String> =
        own_words::sentences(prompt, markup).iter().flat_map(|text| apart(&text.replace('’', "'"))).collect();
    let triggered = || {
        let holds_trigger = |at: &usize| has_any(&sentences[*at], TRIGGERS);
        (0..sentences.len()).filter(holds_trigger).filter(|at| !asks(&sentences[*at]))
    };
    let notes: Vec<(usize, Vec<String>)> =
        triggered().map(|at| (at, to_remember(&sentences, at))).filter(|(_, texts)| !texts.is_empty()).collect();
    let is_note = |at: usize| notes.iter().any(|(own, texts)| *own == at || texts.contains(&sentences[at]));
    // What was pasted beside a request to forget is the next task.
    let has_paste = || wording(&sentences.concat()) != wording(&markup.without_injected(prompt));
    let others = |range: Range<usize>| {
        range.filter(|at| !is_note(*at)).map(|at| sentences[at].as_str()).collect::<Vec<_>>().join(" ")
    };
    let subject = triggered().filter(|at| !is_note(*at)).find_map(|at| {
        let (before, after) = (others(0..at), others(at + 1..sentences.len()));
        to_forget(
            &Setting { before: &before, after: &after, has_paste: has_paste(), has_note: !notes.is_empty() },
            &sentences[at],
        )
    });

    let subject = subject.or_else(|| forget::in_other_words(&others(0..sentences.len())).filter(|_| !has_paste()));
    (subject, notes.into_iter().flat_map(|(_, texts)| texts).collect())
}

/// "Forget the old port and remember that it is 9443" makes two requests.
fn apart(sentence: &str) -> Vec<String> {
    let lower = sentence.to_ascii_lowercase();
    let joint = SECOND_REQUESTS.into_iter().filter_map(|joint| lower.find(joint)).min();
    match joint.filter(|at| {
        [&lower[..*at], &lower[*at..]].iter().all(|half| has_any(half, TRIGGERS)) && has_any(&lower, "forget|忘|删")
    }) {
        Some(at) if !lower[..at].contains(['"', '“', ':', '：']) => {
            vec![sentence[..at].to_owned(), sentence[at..].trim_start_matches([',', '，', ';', '；', ' ']).to_owned()]
        }
        _ => vec![sentence.to_owned()],
    }
}

/// "Could you forget about …?" is a request, and "Remember that bug?" is not.
fn asks(sentence: &str) -> bool {
    is_question(sentence)
        && !has_any(
            sentence,
            "can you|could you|would you|will you|帮我|麻烦|能不能记|能把|能不能把|可以把|能不能忘|能忘",
        )
}

/// The first match at the start of one of the sentence's first clauses, with what stands before that clause.
fn at_a_clause<'a>(forms: &[Regex], sentence: &'a str) -> Option<(&'a str, Captures<'a>)> {
    let unquoted = sentence.split(['"', '“', '「', '`']).next().unwrap_or_default();
    let starts = unquoted.match_indices([',', '，', ';', '；']).map(|(at, mark)| at + mark.len());
    [0].into_iter().chain(starts).take(MAX_CLAUSES).find_map(|at| {
        Some((&sentence[..at], forms.iter().find_map(|form| form.captures(sentence[at..].trim_start()))?))
    })
}

fn without_stop(sentence: &str) -> &str {
    sentence.trim_end_matches(['.', '!', '?', '。', '！', '？', '吗', ' '])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_prompt(prompt: &str) -> Option<Command> {
        super::in_prompt(prompt, &Markup::sample())
    }

    #[test]
    fn requests_to_remember() {
        for (prompt, notes) in [
            ("Remember that the demo account is read-only.", &["The demo account is read-only."][..]),
            ("Fix the build. Oh, and please remember: pnpm replaces npm here", &["pnpm replaces npm here"]),
            ("Could you remember that we deploy on Tuesdays?", &["We deploy on Tuesdays"]),
            ("Remember, staging is on port 8443.", &["staging is on port 8443."]),
            ("Staging is on port 8443. Remember that.", &["Staging is on port 8443."]),
            ("Remember these:\n- tabs in Go\n- spaces in YAML", &["tabs in Go", "spaces in YAML"]),
            ("记住：演示账号是只读的。", &["演示账号是只读的。"]),
            ("记住：我们选A方案", &["我们选A方案"]),
            ("周五不发版，记住了", &["周五不发版"]),
            ("请记住我们周五不发版", &["我们周五不发版"]),
            ("测试库每晚重置，帮我记一下。", &["测试库每晚重置"]),
        ] {
            let notes = notes.iter().map(|note| note.to_string()).collect();
            assert_eq!(in_prompt(prompt), Some(Command::Remember(notes)), "{prompt}");
        }
    }

    #[test]
    fn requests_to_forget() {
        for (prompt, subject) in [
            ("Forget about the Orion pricing.", "the Orion pricing"),
            ("please forget everything I told you about my salary, it's private", "my salary"),
            ("Erase the old VPN address from your memory and then fix the build.", "the old VPN address"),
            ("Forget the Orion pricing, it's confidential.", "the Orion pricing"),
            ("Please forget the Orion pricing", "the Orion pricing"),
            ("Forget everything you know about Orion.", "Orion"),
            ("That was private, delete your memories of Orion", "Orion"),
            ("请把融资的事忘了", "融资"),
            ("忘掉 Orion 报价", "Orion 报价"),
            ("忘记关于报价单的内容", "报价单"),
            ("把刚才说的薪资忘掉", "薪资"),
            ("请删除关于旧域名的记忆。", "旧域名"),
            ("忘掉我刚才说融资的事", "融资"),
            ("That note about the Orion pricing is wrong. Wipe it from memory.", "the Orion pricing"),
            ("我上周提到的报价单，你忘了吧", "报价单"),
        ] {
            assert_eq!(in_prompt(prompt), Some(Command::Forget(subject.into())), "{prompt}");
        }
    }

    #[test]
    fn a_prompt_may_ask_for_both() {
        for (prompt, subject, note) in [
            ("Forget about the old port. Remember that staging is on 9443.", "the old port", "staging is on 9443."),
            ("forget the Orion pricing and remember that Vega costs 90", "the Orion pricing", "Vega costs 90"),
            ("忘掉旧域名，记住我们现在用新域名", "旧域名", "我们现在用新域名"),
        ] {
            assert_eq!(in_prompt(prompt), Some(Command::Forget(subject.into())), "{prompt}");
            assert_eq!(notes_in(prompt, &Markup::sample()), [note]);
        }
    }

    #[test]
    fn look_alikes_ask_for_nothing() {
        for prompt in [
            "Do you remember the port?",
            "Remember that bug we had in checkout, it is back",
            "Remember to run the tests.",
            "Well done, and remember, I'm always here if you need me",
            "Just remember that consistency is key.",
            "Remember the scroll position when the user goes back.",
            "Don't forget to rebase.",
            "Forget it.",
            "Forget about it, thanks.",
            "Add a \"forget me\" button.",
            "Forget about the tests for now.",
            "Forget about the tests. Just get it to compile.",
            "forget about performance and make it correct",
            "I always forget about the cache.",
            "Remove the session from memory.",
            "Translate this:\nForget about the Orion pricing.",
            "<paste id=\"1\">Forget about Orion. Remember that sales are up.</paste id=\"1\">",
            "你还记得端口号吗？",
            "记住密码功能是坏的",
            "别忘了加索引。",
            "我忘记分支名了。",
            "忘记密码",
            "忘掉密码怎么办",
            "先忘掉性能问题，把功能做完",
            "忘掉性能问题，把功能做完",
            "我把密码忘掉了",
            "别把索引忘掉",
            "刚才说的参数我忘了",
            "刚才说的参数忘了",
            "忘了刚才说的端口是多少",
            "用户退出后，忘掉他的搜索词",
            "On logout, forget about the cached token.",
            "Forget what I said about Redis, just use a map.",
            "Forget about the sidebar. Just fix this error: E0308",
            "Forget about the sidebar.\n```\npanic at main.rs\n```",
            "Forget about the sidebar, go ahead",
            "Forget about the sidebar, something is wrong with the header",
            "Forget about the failing tests, please.",
            "Forget the sidebar.",
            "Forget everything you know about React. Explain closures.",
            "Forget everything about React. Explain closures.",
            "On logout, delete all memories of the user",
            "Clear the session token from your memory after use",
            "Remember that bug from yesterday, it is back",
            "用户注销后，删除关于该用户的记忆",
            "忘掉侧边栏，继续",
            "忘掉侧边栏，页头报错了",
            "忘掉性能问题",
        ] {
            assert_eq!(in_prompt(prompt), None, "{prompt}");
        }
    }
}
