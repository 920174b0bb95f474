//! The forms of a request to forget, and whether one is meant.

use std::sync::LazyLock;

use regex::Regex;

use super::{at_a_clause, led, whole, without_stop};
use crate::capture::small_talk::is_small_talk;
use crate::text::cues::{has_any, starts_with_any};
use crate::text::measure::is_chinese;
use crate::text::words::{content_words, holds_all, terms};

/// These name our memory. In each form, the first group is the subject and the second is what follows it.
const ERASE: [&str; 15] = [
    "(?:i )?(?:don't|do not|dont) (?:want you (?:to )?)?(?:remember|keep|store|retain)(?:ing)? anything (?:about|on|regarding) {SUBJECT}",
    "{删}你?的?记忆[里中]的?{SUBJECT}",
    "(?:把|将)?([^,，]+?)(?:的|那部分|这部分|那些|那条|那段)(?:所有|全部)?记忆{LEAD}{都}{删}[吧了]?([,，].*)?",
    "{DELETE} (?:what|whatever|anything|everything|all) you(?:'ve| have)? (?:got |have |had )?(?:in (?:your )?memory|noted|memori[sz]ed|kept|recorded|stored|saved) (?:about|on|regarding) {SUBJECT}",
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
const UNSAY: [&str; 10] = [
    "forget (?:all |any )?(?:the |your |our |my )?(?:earlier |previous |past )?(?:notes?|conversations?|discussions?|chats?|talks?) (?:re:?|about|on|concerning|regarding) {SUBJECT}",
    "forget (?:that )?i (?:ever |just )?(?:said|told you|mentioned) (?:that |about |anything about )?{SUBJECT}",
    "(?:忘掉|忘记)(?:所有|全部)?(?:此前|之前)?(?:和|跟|与|涉及)?([^,，]+?(?:(?:相关|有关)的|的全部|的所有)[^,，]{2,4})([,，].*)?",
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
const FORGET: [&str; 10] = [
    "忘了([^,，]{4,}?)吧([,，].*)?",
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
const DROP: [&str; 2] = ["forget ((?:the|our|that) [^,;]+)([,;].*)?", "忘记([^,，]{4,})([,，].*)"];
/// The request ends a clause, and what it is about has been named before. The groups are those two parts.
const AFTERWARDS: [&str; 2] = [
    "(.*?(?:^|[,;—.-] ?)){LEAD}({DELETE}(?: about)?(?: (?:all (?:of )?)?(?:it|that|this|them|those)(?: rule| note| one| memory| all| out)?)?\
     (?: from (?:your )?memory| entirely| completely| please| for good)*(?:[,;—].*)?)",
    "(.*?){LEAD}(?:把?(?:它|这[个条些事]|那[个条些]))?{都}{LEAD}((?:从你?的?记忆[里中])?(?:忘掉|忘干净|忘了吧|忘记吧|删[掉了除]|清[掉除]|抹掉)\
     (?:它|这[个条些])?[吧了]?(?:[,，].*)?)",
];
/// In what comes before such a request, the group is its subject.
const TOPICS: [&str; 5] = [
    "(?:note|notes|rule|memory|memories|stuff|everything|anything|what)(?: (?:i|we|you)(?:'ve)? [a-z]+(?: you)?)? (?:about|on|regarding) ([^,;.]+?)(?: (?:is|was|are|were) |[,;.]|$)",
    "(?:the|that|my|those) ([^,;.]+?) (?:that )?i (?:just )?(?:mentioned|pasted|shared|gave you|told you)",
    "i(?:'ve)? (?:told you|mentioned|pasted|shared)(?: about| that)? ([^,;.]+?){EARLIER}*(?:[,;.]|$)",
    "[“「]([^”」]+)[”」]",
    "^(?:[^,，]{2,6}了[ ,，])?([^,，]+?)(?:是错|是不对|不对|不该|不要|已经|终止|取消|作废|过时|[,，]|$)",
];
/// These say that it is our memory that is meant.
const OUR_MEMORY: &str = "from memory|your memory|stored rule|stored note|you saved|you stored|you remember|note about|\
    你记|你存|记忆里|记忆中|的记忆|保存的";
/// With these, the user is the one who forgets.
const SLIPS: &str =
    "我忘|我都|我全|我总|我老|差点|别忘|别把|不要忘|不会忘|不能忘|会忘|就忘掉了|我把|给忘|用户|怎么|怎样|如何";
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
    ("{都}", "(?:都|全部?|统统|彻底|给我|给)*"),
    (
        "{说的}",
        "(?:关于|有关|我?{先前}+(?:说|提|讲|聊|讨论|贴|发|告诉|保存|存|让你记|吐槽)(?:过|到|起|给|你)*的?|你(?:记住?|存)的)",
    ),
    ("{先前}", "(?:刚才|刚刚|刚|之前|此前|前面|昨天|上次|上周|我们?|[跟和对]你)"),
];
/// What stands around the subject, and is no part of it.
const FRAME: &str = "(?:所有|全部|[和跟与]|{说的}|一下|你对|刚刚|刚才|[这那][个些条份家次]|涉及|using | )*(.+?)\
    (?:(?:(?:相关|有关)的?|的)(?:所有|全部|那些)?(?:内容|事情?|信息|记录|一切|东西|对话|讨论|话|规则|细节)| and (?:then )?{DELETE} .*|[这那]件事|那些东西|细节|吧|\
    {EARLIER}| please| entirely| completely| permanently| for good| thing| stuff| from memory| )*";

const SET_ASIDE: &str = "for now|for the moment|for a moment|for a sec|for a second|for a minute|for a bit|for a while|\
    for today|for tonight|for the time being|for this|right now|at the moment|at this point|at this stage|this time|\
    today|until|till|later|temporarily|here|if|when|while|unless|suppose|\
    先|暂时|暂且|姑且|目前|眼下|现在|今天|这次|回头|以后再|再说|一会|等下|如果|要是|假如|的话";
const FOR_NOW: &str = "for now|for the moment|for a minute|for a sec|temporarily|暂时|暂且|先忘|先别管";
const MOVES_ON: &str = "just|let's|lets|instead|focus|and|then|but|use|fix|try|go|do|make|start|ship|\
    直接|专心|专注|重新|从头|改用|换|然后|继续|咱们|我们来|怎么|如何|为什么|之后|功能|按钮|页面";
const REASONS: &str = "outdated|out of date|obsolete|i was wrong|that was wrong|got it wrong|incorrect|no longer|anymore|not true|mistake|confidential|\
    private|personal|sensitive|secret|nda|shouldn't have|should not have|cancelled|canceled|fell through|stored|no longer exist|meant to|wrong project|\
    remembered|saved|future session|future sessions|\
    过时|过期|作废|说得不对|是不对的|说错|记错|弄错|搞错|是错的|保密|机密|隐私|私事|敏感|不该|不应该|取消|黄了|不再|终止|别留|不要留|发错|别记|不要记|不用记|别存|不要保留|别再提|以后别提";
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

/// The rest of the prompt, but for what it asks to remember.
pub struct Setting<'a> {
    pub before: &'a str,
    pub after: &'a str,
    pub has_paste: bool,
    /// The user is talking to the memory anyway.
    pub has_note: bool,
}

pub fn to_forget(setting: &Setting, sentence: &str) -> Option<String> {
    static FRAMED: LazyLock<Regex> = LazyLock::new(|| whole(&with_parts(FRAME)));
    let sentence = without_stop(sentence);
    let named = |(subject, is_chore): (String, bool)| {
        let subject = FRAMED.captures(&subject)?.get(1)?.as_str();
        is_a_subject(subject, is_chore).then(|| subject.to_owned())
    };
    if has_any(&sentence.replace("现在就", ""), SET_ASIDE) {
        return None;
    }
    named_after(setting, sentence).and_then(named).or_else(|| named((named_before(setting, sentence)?, false)))
}

/// `text` is all that the user typed, but for what they ask to remember.
pub fn in_other_words(text: &str) -> Option<String> {
    let subject = super::forget_by_model::subject(text).filter(|_| !has_any(text, FOR_NOW))?;
    is_a_subject(subject, true).then(|| subject.to_owned())
}

fn is_a_subject(text: &str, may_be_a_chore: bool) -> bool {
    let is_named = text.chars().count() > 1 && content_words(text) > 0 && !has_any(text, VAGUE);
    is_named && !(may_be_a_chore && holds_all(&terms(CHORES), text))
}

/// The subject in its frame, and whether it may be a chore that is only set aside.
fn named_after(setting: &Setting, sentence: &str) -> Option<(String, bool)> {
    static FORMS: LazyLock<[Vec<Regex>; 4]> =
        LazyLock::new(|| [compiled(&ERASE), compiled(&UNSAY), compiled(&FORGET), compiled(&DROP)]);
    let [erase, unsay, forget, drop] = FORMS.each_ref().map(|forms| at_a_clause(forms, sentence));
    let (names_memory, points_back) = (erase.is_some(), unsay.is_some() && has_any(sentence, SPEECH));
    let (names_knowledge, may_stand_alone) = (unsay.is_some(), unsay.is_some() || forget.is_some() || setting.has_note);
    let (before, found) = erase.or(unsay).or(forget).or(drop)?;
    let subject = found.get(1)?.as_str();
    let rest = [setting.before, before, found.get(2).map_or("", |rest| rest.as_str()), setting.after].join(" ");
    let is_meant = if names_memory {
        (is_small_talk(before) || has_any(before, REASONS)) && !has_any(sentence, OCCASIONS)
    } else {
        let is_explained = points_back || has_any(&rest, REASONS) || may_stand_alone && is_small_talk(&rest);
        is_explained && !moves_on(&rest) && !has_any(subject, MOVES_ON) && !setting.has_paste
    };
    is_meant.then(|| (subject.to_owned(), !names_memory && !names_knowledge))
}

/// As in "What I said about Orion was private. Forget it."
fn named_before(setting: &Setting, sentence: &str) -> Option<String> {
    static REQUESTS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| AFTERWARDS.iter().map(|form| whole(&with_parts(form))).collect());
    static SUBJECTS: LazyLock<Vec<Regex>> =
        LazyLock::new(|| TOPICS.iter().map(|form| whole(&format!(".*?{}.*", with_parts(form)))).collect());
    let chinese = is_chinese(sentence) || sentence.contains('忘');
    let found = REQUESTS[usize::from(chinese)].captures(sentence)?;
    let (topic, request) = (format!("{} {}", setting.before, &found[1]), &found[2]);
    let (topic, all) = (topic.trim(), [setting.before, sentence, setting.after].join(" "));
    let says_forget = has_any(request, "forget|忘");
    let is_said_before = has_any(topic, SPEECH)
        || has_any(&all, REASONS)
        || starts_with_any(topic, "关于|有关")
        || has_any(sentence, "给我忘");
    let is_meant = (has_any(&all, OUR_MEMORY) || says_forget && is_said_before)
        && !(setting.has_paste
            || has_any(&all, SLIPS)
            || has_any(&all, OCCASIONS)
            || request.starts_with("忘掉了") && !all.contains("可以"))
        && !moves_on(&format!("{request} {}", setting.after));
    let forms = if chinese { &SUBJECTS[3..] } else { &SUBJECTS[..3] };
    forms.iter().find_map(|form| Some(form.captures(topic)?[1].to_owned())).filter(|_| is_meant)
}

/// A reason may go on with "and", as a new task does.
fn moves_on(rest: &str) -> bool {
    let rest = rest.replace("and you keep", "").replace("现在就", "");
    has_any(&rest, MOVES_ON) || has_any(&rest, SET_ASIDE)
}
