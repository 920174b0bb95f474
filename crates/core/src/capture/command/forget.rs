//! The forms of a request to forget, and whether one is meant.

use std::sync::LazyLock;

use regex::Regex;

use super::{at_a_clause, led, whole, without_stop};
use crate::capture::small_talk::is_small_talk;
use crate::text::cues::has_any;
use crate::text::words::{content_words, holds_all, terms, wording};

/// These name our memory. In each form, the first group is the subject and the second is what follows it.
const ERASE: [&str; 11] = [
    "{DELETE} (?:the|that|your) (?:memory|note you (?:have|made|saved|stored|kept)) (?:about|on|regarding) {SUBJECT}",
    "(?:stop remembering|no longer remember|unlearn|unremember) (?:that |anything about |about )?{SUBJECT}",
    "(?:把|将)?你?的?记忆[里中]的?(?:关于|有关)?(.+?){都}{删}吧?([,，].*)?",
    "从你?的?记忆[里中]{删}{SUBJECT}",
    "{DELETE} (?:all |any )?(?:of )?(?:the |your |my )?(?:(?:stored |saved )?memories|(?:stored|saved) notes?|your memory|\
     (?:everything|anything|all|what|whatever) you(?:'ve| have)? (?:remember|stored|saved)(?:ed)?) \
     (?:you have )?(?:about|of|on|regarding|related to) {SUBJECT}",
    "{DELETE} {ALL_ABOUT}?(.+?) from your (?:long-term )?memor(?:y|ies)(.*)",
    "(?:anything|everything|whatever) you(?:'ve| have)? (?:stored|saved|remember) about (.+?) (?:needs to|should|must) be forgotten(.*)",
    "{删}(?:所有|全部)?(?:关于|有关|和|跟|与)?(.+?)(?:相关|有关)?的(?:所有|全部)?记忆([,，].*)?",
    "{删}你(?:记|记住|记下|存)的{SUBJECT}",
    "(?:把|关于|有关)(.+?)(?:相关|有关)?的(?:所有|全部)?记忆{都}{删}吧?([,，].*)?",
    "把(.+?)从你?的?记忆[里中]{删}吧?([,，].*)?",
];
/// These name knowledge, or something that was said.
const UNSAY: [&str; 7] = [
    "{DELETE} (?:everything|anything|all|what|whatever) you(?:'ve| have)? (?:know|learned|learnt) (?:about|of|on|regarding) {SUBJECT}",
    "forget(?:ting)? (?:{ALL_ABOUT}|(?:the|all|our) (?:details|stuff|information|info|conversation|discussion) \
     (?:about|of|on|concerning|regarding) |that i (?:ever )?(?:mentioned|said|told you(?: about)?) |i (?:ever )?mentioned ){SUBJECT}",
    "forget (?:the |my |our )(.+?) (?:that )?i (?:just )?(?:told you|gave you|mentioned|shared|pasted)(?: about)?{EARLIER}*([,;].*)?",
    "(?:忘掉|忘记)(?:所有|全部)?({说的}[^,，]+)([,，].*)?",
    "把?({说的}[^,，]+?)[,，]?{LEAD}{都}(?:忘掉吧?|忘[了记]吧|遗忘)([,，].*)?",
    "凡是(?:涉及|关于|提到)(.+?)的[,，]?{LEAD}{都}(?:忘掉|忘记)([,，].*)?",
    "把你记住?的(.+?){都}(?:忘掉|忘了|忘记|遗忘)吧?([,，].*)?",
];
/// These as often only set a topic aside, so they count when they stand alone or come with a reason.
const FORGET: [&str; 9] = [
    "forget that ((?:we|i|our|my) [^,;]+)([,;].*)?",
    "(?:关于|有关)([^,，]+?)[,，]?{LEAD}{都}(?:忘掉吧?|忘[了记]吧)([,，].*)?",
    "(?:不用|不要|别|不必)再记[着住得]?(?:关于)?([^,，]+?)了([,，].*)?",
    "forget (?:all )?about {SUBJECT}",
    "forget (my [^,;]+)([,;].*)?",
    "(?:please|kindly) forget (the [^,;]+)([,;].*)?",
    "(?:请|帮我|麻烦)你?把([^,，]+?){都}忘[了记]([,，].*)?",
    "忘(?:掉|记掉)(?:所有|全部)?{SUBJECT}",
    "把([^,，]+?){都}忘(?:掉吧?|[记了]吧|记掉)([,，].*)?",
];
/// This one counts only with a reason.
const DROP: [&str; 1] = ["forget (the [^,;]+)([,;].*)?"];
/// The parts that the forms share.
const PARTS: [(&str, &str); 8] = [
    ("{SUBJECT}", "([^,，;；—]+)(.*)"),
    ("{DELETE}", "(?:forget|delete|erase|remove|wipe|clear|drop|purge)"),
    (
        "{ALL_ABOUT}",
        "(?:(?:everything|anything|all|what|whatever)(?: that)?\
         (?: (?:i|we)(?:'ve| have)?(?: just| ever)? (?:said|told you|mentioned|discussed|shared))?{EARLIER}? \
         (?:about|regarding|concerning|related to) )",
    ),
    ("{EARLIER}", "(?: earlier| before| yesterday| just now| last week)"),
    ("{删}", "(?:[忘删清抹去移][掉除去]|忘记|[删忘]了|清空)"),
    ("{都}", "(?:都|全部?|统统|彻底|给)*"),
    ("{说的}", "(?:关于|有关|我?{先前}+(?:说|提|讲|聊|讨论|贴|发|告诉)(?:过|到|起|给|你)*的?)"),
    ("{先前}", "(?:刚才|刚刚|之前|此前|前面|昨天|上次|上周|我们?|[跟和对]你)"),
];
/// What stands around the subject, and is no part of it.
const FRAME: &str = "(?:所有|全部|[和跟与]|{说的}|一下|你对|刚刚|刚才|[这那][个些条份家次]| )*(.+?)\
    (?:(?:(?:相关|有关)的?|的)(?:所有|全部|那些)?(?:内容|事情?|信息|记录|一切|东西|对话|讨论)|[这那]件事|那些东西|细节|吧|\
    {EARLIER}| please| entirely| completely| permanently| for good| thing| stuff| from memory| )*";

const SET_ASIDE: &str = "for now|for the moment|for a moment|for a sec|for a second|for a minute|for a bit|for a while|\
    for today|for tonight|for the time being|for this|right now|at the moment|at this point|at this stage|this time|\
    today|until|till|later|temporarily|here|if|when|while|unless|suppose|\
    先|暂时|暂且|姑且|目前|眼下|现在|今天|这次|回头|以后再|再说|一会|等下|如果|要是|假如|的话";
const MOVES_ON: &str = "just|let's|lets|instead|focus|and|then|but|use|fix|try|go|do|make|start|ship|\
    直接|专心|专注|重新|从头|改用|换|然后|继续|咱们|我们来|怎么|如何|为什么|之后|功能|按钮|页面";
const REASONS: &str = "outdated|out of date|obsolete|i was wrong|that was wrong|got it wrong|incorrect|no longer|anymore|not true|mistake|confidential|\
    private|personal|sensitive|secret|nda|shouldn't have|should not have|cancelled|canceled|fell through|stored|\
    remembered|saved|future session|future sessions|\
    过时|过期|作废|说得不对|是不对的|说错|记错|弄错|搞错|是错的|保密|机密|隐私|私事|敏感|不该|不应该|取消|黄了|不再|别记|不要记|不用记|别存|不要保留|别再提|以后别提";
const SPEECH: &str =
    "said|told|mentioned|discussed|shared|pasted|gave|conversation|discussion|说|提|讲|聊|讨论|贴|告诉|你记";
/// These make it a task for a program.
const OCCASIONS: &str =
    "after|once|whenever|each|every|on logout|on exit|this file|this function|this module|之后|每次";
/// To forget about these is to stop working on them.
const CHORES: &str = "unit integration failing flaky other remaining rest tests lint linter warnings errors build ci \
    performance style styling formatting types docs documentation comments coverage edge cases cleanup bug issue problem \
    单元 测试 性能 问题 报错 错误 警告 样式 格式 类型 文档 注释 覆盖率 构建 其他 剩下";
/// Subjects that point at the conversation, and name nothing in it.
const VAGUE: &str =
    "everything|anything|their|its|above|instructions|last message|一切|所有|上面|以上|指令|烦恼|它|多少|什么|哪|啥|了";

fn with_parts(pattern: &str) -> String {
    PARTS.iter().fold(pattern.to_owned(), |pattern, (name, part)| pattern.replace(name, part))
}

fn compiled(patterns: &[&str]) -> Vec<Regex> {
    patterns.iter().map(|pattern| led(&with_parts(pattern))).collect()
}

pub fn to_forget(prompt: &str, sentences: &[String], at: usize) -> Option<String> {
    static FORMS: LazyLock<[Vec<Regex>; 4]> =
        LazyLock::new(|| [compiled(&ERASE), compiled(&UNSAY), compiled(&FORGET), compiled(&DROP)]);
    static FRAMED: LazyLock<Regex> = LazyLock::new(|| whole(&with_parts(FRAME)));
    let sentence = without_stop(&sentences[at]);
    let [erase, unsay, forget, drop] = FORMS.each_ref().map(|forms| at_a_clause(forms, sentence));
    let (names_memory, points_back) = (erase.is_some(), unsay.is_some() && has_any(sentence, SPEECH));
    let (names_knowledge, may_stand_alone) = (unsay.is_some(), unsay.is_some() || forget.is_some());
    let (before, found) = erase.or(unsay).or(forget).or(drop)?;
    let subject = FRAMED.captures(found.get(1)?.as_str())?.get(1)?.as_str();

    let others = sentences.iter().enumerate().filter(|(other, _)| *other != at).map(|(_, text)| text.as_str());
    let rest = others.chain([before]).chain(found.get(2).map(|rest| rest.as_str())).collect::<Vec<_>>().join(" ");
    let is_meant = if names_memory {
        (is_small_talk(before) || has_any(before, REASONS)) && !has_any(sentence, OCCASIONS)
    } else {
        let moves_on = has_any(&rest, MOVES_ON) || has_any(&rest, SET_ASIDE) || has_any(subject, MOVES_ON);
        let is_explained = points_back || has_any(&rest, REASONS) || may_stand_alone && is_small_talk(&rest);
        let is_chore = !names_knowledge && holds_all(&terms(CHORES), subject);
        // What was pasted beside it is the next task.
        is_explained && !moves_on && !is_chore && wording(&sentences.concat()) == wording(prompt)
    };
    let is_named = subject.chars().count() > 1 && content_words(subject) > 0 && !has_any(subject, VAGUE);
    (is_meant && is_named && !has_any(sentence, SET_ASIDE)).then(|| subject.to_owned())
}
