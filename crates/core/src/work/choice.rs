//! Works out which option "ok, do that" chooses. Neither the prompt nor the advice before it need name it.

use crate::capture::own_words::in_line;
use crate::capture::small_talk::is_small_talk;
use crate::text::cues::{has_any, is_question, starts_with_any};
use crate::text::measure::{clip, width};
use crate::text::split::list_item;
use crate::text::words::{content_words, single_terms};

const ASSENTS: &str = "ok|okay|yes|yeah|yep|sure|do that|do it|do this|go ahead|go for it|sounds good|agreed|let's|go with|\
    use|take|pick|that one|fine|option|the first|the second|the third|the last|\
    好|行|可以|就|按|照|同意|用|选|方案|第|听你的";
const DISSENTS: &str = "no|not|don't|neither|but|wait|why|what|how|不|别|但|等等|为什么";
const ADVICE: &str = "i'd go with|i would go with|go with|recommend|recommended|recommendation|i'd pick|i'd choose|i'd use|\
    i would use|i would pick|i suggest|i'd suggest|my pick|best fit|best choice|i'd lean|i lean|推荐|建议|推薦|建議|我会选|倾向";
const ORDINALS: [&str; 5] = [
    "first|former|1|option a|approach a|第一|方案一|方案a|方案 a|前者",
    "second|latter|2|option b|approach b|第二|方案二|方案b|方案 b|后者",
    "third|3|option c|approach c|第三|方案三|方案c|方案 c",
    "fourth|4|option d|第四|方案四",
    "fifth|5|option e|第五|方案五",
];
const LABELS: &str = "option|approach|alternative|方案|选项|選項";
const COMPARING: &str = "option|options|approaches|alternatives|choices|ways|candidates|which|方案|选项|选择|种|種|哪";
const MAX_PROMPT_WIDTH: usize = 100;
const MAX_PROMPT_WORDS: usize = 6;
const NAME_WIDTH: usize = 60;
const REASON_WIDTH: usize = 260;

struct Choice<'a> {
    name: String,
    description: &'a str,
}

/// How the sentence that [`made`] writes begins.
pub const CHOSEN: &str = "Chosen: ";

pub fn may_be_made(prompt: &str) -> bool {
    let is_assent = || starts_with_any(prompt.trim(), ASSENTS) || prompt.trim().len() == 1;
    let names_several =
        || ORDINALS.iter().filter(|ordinal| has_any(prompt, ordinal)).count() > 1 || has_any(prompt, "all|both|都");
    width(prompt) <= MAX_PROMPT_WIDTH
        && is_assent()
        && content_words(prompt) <= MAX_PROMPT_WORDS
        && !names_several()
        && !is_question(prompt)
        && !has_any(prompt, DISSENTS)
}

/// A sentence that names the option which `prompt` takes from `answer`, with its reason.
pub fn made(prompt: &str, answer: &str) -> Option<String> {
    if !may_be_made(prompt) {
        return None;
    }
    let mut is_in_code = false;
    let is_prose = |line: &&str| {
        is_in_code ^= line.trim_start().starts_with("```");
        !is_in_code && !line.contains("```") && !line.trim().is_empty()
    };
    let lines: Vec<&str> = answer.lines().filter(is_prose).collect();
    let (options, is_counted) = options(&lines)?;
    let advice = lines.iter().rev().find_map(|line| {
        let sentences = in_line(line);
        let start =
            sentences.iter().position(|sentence| has_any(sentence, ADVICE) && named(sentence, &options).is_some())?;
        Some((named(sentences[start], &options)?, sentences[start..].join(" ")))
    });
    let is_bare = is_small_talk(prompt) || single_terms(prompt).len() <= 4 && has_any(prompt, "that|it|your|你|这|那");
    let by_letter = "abcde"
        .find(&prompt.trim().to_lowercase())
        .filter(|at| is_counted && prompt.trim().len() == 1 && *at < options.len());
    let at = by_letter
        .or(named(prompt, &options).filter(|_| is_counted || advice.is_some()))
        .or(advice.as_ref().filter(|_| is_bare).map(|(at, _)| *at))?;
    let advice = advice.filter(|(advised, text)| *advised == at && !text.contains(options[at].description));
    let reason =
        format!("{} {}", options[at].description, advice.map(|(_, text)| text).unwrap_or_default()).replace("**", "");
    Some(format!("{CHOSEN}{}. {}", options[at].name, clip(&reason, REASON_WIDTH)).trim().to_owned())
}

/// By its name or else by its place.
fn named(text: &str, options: &[Choice]) -> Option<usize> {
    let words = single_terms(text);
    let place = |option: &Choice| {
        let name = single_terms(option.name.split(['(', '（']).next().unwrap_or_default());
        let is_own =
            |term: &&String| options.iter().filter(|other| single_terms(&other.name).contains(term)).count() == 1;
        let own: Vec<&String> = name.iter().filter(is_own).collect();
        let held: Vec<usize> = own.iter().filter_map(|term| words.iter().position(|word| word == *term)).collect();
        held.iter().copied().min().filter(|_| 2 * held.len() >= own.len())
    };
    let by_name = options.iter().enumerate().filter_map(|(at, option)| Some((place(option)?, at))).min();
    let by_place = || ORDINALS.iter().take(options.len()).position(|ordinal| has_any(text, ordinal));
    let last = || has_any(text, "the last|最后一").then_some(options.len() - 1);
    by_name.map(|(_, at)| at).or_else(by_place).or_else(last)
}

/// From the first way of setting them out that gives several, and whether that way counts them.
fn options<'a>(lines: &[&'a str]) -> Option<(Vec<Choice<'a>>, bool)> {
    let bare = |line: &'a str| line.trim_start_matches(['#', '*', ' ']);
    let labelled = |line: &'a str| {
        let text = bare(list_item(line).unwrap_or(line));
        let (label, rest) = text.split_once([':', '：', '—', '–', '.', ')'])?;
        let is_letter = label.len() == 1 && ("A"..="E").contains(&label);
        ((is_letter || starts_with_any(label, LABELS)) && width(label) <= 24 && !rest.trim().is_empty()).then_some(rest)
    };
    let numbered = |line: &'a str| {
        list_item(bare(line)).filter(|_| !line.starts_with(' ') && bare(line).starts_with(char::is_numeric))
    };
    let headed =
        |line: &'a str| (line.starts_with("##") || line.starts_with("**")).then(|| line.trim_start_matches('#'));
    let bulleted = |line: &'a str| list_item(line).filter(|_| !line.starts_with(' '));
    let ways: [&dyn Fn(&'a str) -> Option<&'a str>; 4] = [&labelled, &numbered, &headed, &bulleted];
    let compares = lines
        .iter()
        .any(|line| has_any(line, COMPARING) || has_any(line, "i'd go with|i would go with|i'd pick|我会选"));
    ways.iter().enumerate().filter(|_| compares).find_map(|(place, way)| {
        let found = lines.iter().enumerate().filter_map(|(at, line)| {
            let next =
                lines.get(at + 1).filter(|next| way(next).is_none()).map_or("", |next| list_item(next).unwrap_or(next));
            Some(option(way(line)?, next))
        });
        let found: Vec<Choice> = found
            .filter(|option| !option.name.is_empty() && !starts_with_any(option.name.trim_start_matches("My "), ADVICE))
            .collect();
        (2..=ORDINALS.len()).contains(&found.len()).then_some((found, place < 2))
    })
}

fn option<'a>(line: &'a str, next: &'a str) -> Choice<'a> {
    let line = line.trim_start_matches(['*', ' ']);
    let first_of = |ends: &[&str]| ends.iter().filter_map(|end| line.find(end)).min();
    let end = first_of(&["**", ": ", "：", " - ", " — ", " – ", ". ", "。"]).or(first_of(&[", ", "，"]));
    let (name, rest) = line.split_at(end.unwrap_or(line.len()));
    let rest = rest.trim_start_matches(|letter: char| !letter.is_alphanumeric() && !"`(（".contains(letter));
    Choice {
        name: clip(name.trim_end_matches([':', '：', '.']), NAME_WIDTH),
        description: if rest.is_empty() { next } else { rest },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const QUEUES: &str = "Two options:\n1. **BullMQ** - needs Redis.\n```js\nnew Queue()\n```\n2. **pg-boss** - runs on Postgres.\n\n\
        I'd go with the second one. It adds no service.";

    #[test]
    fn a_bare_assent_takes_the_advice_and_a_name_or_a_place_overrules_it() {
        assert_eq!(
            made("ok do that", QUEUES).unwrap(),
            "Chosen: pg-boss. runs on Postgres. I'd go with the second one. It adds no service."
        );
        for prompt in ["let's go with BullMQ", "option 1", "用第一个"] {
            assert_eq!(made(prompt, QUEUES).unwrap(), "Chosen: BullMQ. needs Redis.", "{prompt}");
        }
        let chinese = "### 方案一：轮询\n实现简单。\n### 方案二：长连接\n延迟低。\n\n我建议方案二。";
        assert!(made("好，就按你说的做", chinese).unwrap().starts_with("Chosen: 长连接. 延迟低。"));
    }

    #[test]
    fn doubts_and_lists_of_steps_choose_nothing() {
        for prompt in ["ok but why the second?", "no, neither", "ok now make the logo teal and bigger", "yeah 1 and 2"]
        {
            assert_eq!(made(prompt, QUEUES), None, "{prompt}");
        }
        assert_eq!(made("ok", "I changed:\n1. the model\n2. the route"), None);
    }
}
