//! The forms of a request to remember, and the notes that one asks for.

use std::sync::LazyLock;

use regex::Regex;

use super::{at_a_clause, led, whole, without_stop};
use crate::text::claim::Claim;
use crate::text::cues::{has_any, is_question, starts_with_any};
use crate::text::words::content_words;

/// In each form, the group is the thing to remember. If it is empty, that is the sentences which follow.
const REMEMBER: [&str; 11] = [
    "(?:always )?(?:remember(?:ed)?|memori[sz]e|(?:keep|bear) (?:this )?in mind|make a note|note (?:this )?down|\
     note for (?:later|the future)|(?:one |one more |another |some)?things? to remember)\
     (?: it| this| these| the following| one thing| of this)?(?: rules?| facts?| things| (?:for|about) [a-z ]{3,25}| this time|\
     | from now on| going forward| permanently| please)*(?:,? that |[ ]*[:：,—][ ]*| - )(.*)",
    r"(?:remember|memori[sz]e) (?:the following|these)[a-z ]{0,12}\.?()",
    "(?:remember|(?:keep|bear) in mind) ((?:we|i|our|my|this (?:repo|project)|never|always)(?:'[a-z]+)? .+)",
    "(?:remember|(?:keep|bear) in mind) (the (?:[^ ]+ ){1,4}(?:is|are|was|uses|runs|lives|must|needs) .+)",
    "(?:remember to|memori[sz]e) ((?:always|never|our|my) .+)",
    "(?:save|add|commit|store|put|keep) (?:this |that )?(?:to|in) (?:your )?(?:long-term )?memory[ ]*(?:[:：,]|that )[ ]*(.+)",
    "(?:save|store) this (?:for (?:later|next time|future)|so (?:that )?you)[^:]{0,30}: (.+)",
    "(?:把?这[个条点]|这一点|[下以][面下].{0,3}|有.{0,4})?{LEAD}(?:记住|记一下|记下来?|记着|记牢|牢记|记好|记一笔)(?:了|啊|哈|一下)*\
     (?:这个|这一?[点条]|一点|一?件事|这件事|这几[点条])?(?:规则|约定)?(?:[ ]*[:：,，][ ]*| )(.*)",
    "先?(?:记住|记一下|牢记)((?:我们|咱们|以后|今后|[这本]个?(?:项目|仓库)|.{1,20}(?:是|必须|不要|不能|不许|一律|都用|只能|只用|统一|喜欢|习惯)).+)",
    "(?:把?这[个条点])?[存加写记][到进入]你?的?(?:长期)?记忆[里中]?[ ]*[:：,，][ ]*(.+)",
    "(?:记录并记住|以后[^,，]{0,6}记得)[:：,，](.+)",
];
/// After the thing to remember, in the same sentence or the next.
const REMEMBER_THAT: &str = "(?:(.+?)[ ]*[,，;；—-][ ]*)??(?:把?这[个条点]|把?这一点)?{LEAD}\
    (?:remember (?:that|this)(?: for [a-z ]{3,25}| going forward| from now on)?|keep (?:that|this) in mind|\
    记住[啊哈了]?|记一下|记下来|[存加写记][到进]你?的?(?:长期)?记忆[里中]?)";
/// "Remember that bug we had", "记住密码是个复选框": a reminiscence or a feature.
const NOT_A_FACT: &str = "(?:time |when |how |one |(?:[^ ]+ ){1,3}(?:we|you|i) (?:had|saw|fixed|wrote|found|made|did|hit|talked) |\
    (?:[^ ]+ ){1,2}from (?:yesterday|last |earlier|before|this morning)|密码|我[的]?(?:功能|按钮|选项|复选框)|用户|登录状态|上次).*";

/// These also open a piece of advice or of comfort, as in "And remember, I'm always here".
const IN_PASSING: &str = "remember,|in mind,|just remember|always remember|and remember|but remember|, remember";
const PERSONAL: &str = "you|your|you're|yourself|i'm|me|us|hesitate";
const ORDERS: &str = "never|always|don't|do not|use|only|no|we use|we never|we always|we don't|we only";

pub fn to_remember(sentences: &[String], at: usize) -> Vec<String> {
    static FORMS: LazyLock<Vec<Regex>> = LazyLock::new(|| REMEMBER.into_iter().map(led).collect());
    static AFTERWARDS: LazyLock<Regex> = LazyLock::new(|| whole(REMEMBER_THAT));
    static OTHER_SENSE: LazyLock<Regex> = LazyLock::new(|| whole(NOT_A_FACT));
    let sentence = sentences[at].as_str();
    let sentence = if is_question(sentence) { without_stop(sentence) } else { sentence };
    let texts: Vec<&str> = if let Some(found) = AFTERWARDS.captures(without_stop(sentence)) {
        let before = at.checked_sub(1).map(|before| sentences[before].as_str());
        let after = sentences.get(at + 1).map(String::as_str);
        Vec::from_iter(found.get(1).map(|text| text.as_str()).or(before).or(after))
    } else {
        let found = at_a_clause(&FORMS, sentence).and_then(|(_, found)| Some(found.get(1)?.as_str()));
        match found.map(|text| (text, sentence[..sentence.len() - text.len()].trim_end().ends_with([':', '：', '，'])))
        {
            Some(("", _)) => sentences[at + 1..].iter().map(String::as_str).collect(),
            Some((text, true)) => vec![text],
            Some((text, _)) if !OTHER_SENSE.is_match(text) && !is_conversation(sentence, text) => vec![text],
            _ => Vec::new(),
        }
    };
    texts.into_iter().filter(|text| !is_question(text) && content_words(text) >= 2).map(as_sentence).collect()
}

/// What is left alone here is still weighed like any other sentence of the prompt.
fn is_conversation(sentence: &str, text: &str) -> bool {
    let frame = sentence[..sentence.len() - text.len()].to_lowercase();
    let is_concrete =
        !Claim::of(text).specifics.is_empty() || text.contains(['`', '/']) || starts_with_any(text, ORDERS);
    IN_PASSING.split('|').any(|words| frame.contains(words)) && (!is_concrete || has_any(text, PERSONAL))
}

/// Only a small word that needed the frame gets a capital: `pnpm` must stay as it is.
fn as_sentence(text: &str) -> String {
    let opening = text.split([' ', '\'']).next().unwrap_or_default();
    match opening.bytes().all(|letter| letter.is_ascii_alphabetic())
        && has_any(opening, "the|a|an|we|i|our|my|this|all|every|never|always|no")
    {
        true => text[..1].to_uppercase() + &text[1..],
        false => text.to_owned(),
    }
}
