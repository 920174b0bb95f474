//! Finds "remember that …" and "forget about …" in a prompt. A doubtful one is no request: the same words also remind,
//! set a topic aside, or name a feature, and a missed request costs far less than a false deletion.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::own_words;
use super::prompt::{is_small_talk, with_pastes_cut, without_injected};
use crate::text::cues::{has_any, is_question};
use crate::text::words::{content_words, holds_all, terms, wording};

/// Every form below holds one of these, so other prompts never pay for compiling them.
const TRIGGERS: &str = "remember|remembered|forget|forgetting|forgotten|memorize|memorise|memories|your memory|\
    long-term memory|to memory|in mind|a note|note down|note this|note for|store this|save this|you know|stored|saved|\
    记住|记一|记下|记着|记牢|牢记|记好|记忆|记的|忘";
/// A request starts a clause, with nothing in front of it but these.
const LEAD: &str = "(?:(?:oh|ok|okay|and|so|also|hey|claude|btw|please|pls|kindly|just|actually|from now on|\
    going forward|for future reference|for the future|(?:can|could|would|will) you(?: mind)?|you can|you should|\
    i(?: want| need|'d like| would like) you to|i'd appreciate it if you|go ahead and|\
    烦?请|你|帮我|给我|替我|麻烦|希望|需要|另外|还有|对了|顺便|哦|那就?|以后|今后|这回|这次|都|也|一定|务必|要|可以|能不能|能|\
    彻底|永久|永远|长期) ?)*";
const MAX_CLAUSES: usize = 4;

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

/// These name our memory. In each form, the first group is the subject and the second is what follows it.
const ERASE: [&str; 7] = [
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
const FORGET: [&str; 6] = [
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
const PARTS: [(&str, &str); 9] = [
    ("{LEAD}", LEAD),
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

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Request {
    /// One text for each note.
    Remember(Vec<String>),
    /// The subject.
    Forget(String),
}

fn whole(pattern: &str) -> Regex {
    let pattern = PARTS.iter().fold(pattern.to_owned(), |pattern, (name, part)| pattern.replace(name, part));
    Regex::new(&format!("(?i)^(?:{pattern})$")).expect("the tests compile every pattern")
}

fn led(patterns: &[&str]) -> Vec<Regex> {
    patterns.iter().map(|pattern| whole(&format!("{LEAD}{pattern}"))).collect()
}

/// The name and the argument of one of our slash commands.
pub fn own_command(prompt: &str) -> Option<(&str, &str)> {
    let typed = prompt.trim().strip_prefix("/mem:")?;
    Some(typed.split_once(char::is_whitespace).map_or((typed, ""), |(name, text)| (name, text.trim())))
}

pub fn in_prompt(prompt: &str) -> Option<Request> {
    match own_command(prompt) {
        Some(("remember", text)) if !text.is_empty() => {
            return Some(Request::Remember(vec![with_pastes_cut(text, usize::MAX)]));
        }
        Some(("forget", subject)) if !subject.is_empty() => return Some(Request::Forget(subject.to_owned())),
        _ => {}
    }
    let sentences: Vec<String> = own_words::sentences(prompt).iter().map(|text| text.replace('’', "'")).collect();
    let triggered = || {
        let holds_trigger = |at: &usize| has_any(&sentences[*at], TRIGGERS);
        (0..sentences.len()).filter(holds_trigger).filter(|at| !asks(&sentences[*at]))
    };
    let notes: Vec<String> = triggered().flat_map(|at| to_remember(&sentences, at)).collect();
    match notes.is_empty() {
        true => triggered().find_map(|at| to_forget(prompt, &sentences, at)).map(Request::Forget),
        false => Some(Request::Remember(notes)),
    }
}

/// "Could you forget about …?" is a request, and "Remember that bug?" is not.
fn asks(sentence: &str) -> bool {
    is_question(sentence) && !has_any(sentence, "can you|could you|would you|will you|帮我|麻烦|能不能记|能把")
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

fn to_remember(sentences: &[String], at: usize) -> Vec<String> {
    static FORMS: LazyLock<Vec<Regex>> = LazyLock::new(|| led(&REMEMBER));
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
            Some((text, is_set_off)) if is_set_off || !OTHER_SENSE.is_match(text) => vec![text],
            _ => Vec::new(),
        }
    };
    texts.into_iter().filter(|text| !is_question(text) && content_words(text) >= 2).map(as_sentence).collect()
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

fn to_forget(prompt: &str, sentences: &[String], at: usize) -> Option<String> {
    static FORMS: LazyLock<[Vec<Regex>; 4]> = LazyLock::new(|| [led(&ERASE), led(&UNSAY), led(&FORGET), led(&DROP)]);
    static FRAMED: LazyLock<Regex> = LazyLock::new(|| whole(FRAME));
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
        is_explained && !moves_on && !is_chore && wording(&sentences.concat()) == wording(&without_injected(prompt))
    };
    let is_named = subject.chars().count() > 1 && content_words(subject) > 0 && !has_any(subject, VAGUE);
    (is_meant && is_named && !has_any(sentence, SET_ASIDE)).then(|| subject.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_to_remember() {
        for (prompt, notes) in [
            ("Remember that the demo account is read-only.", &["The demo account is read-only."][..]),
            ("Fix the build. Oh, and please remember: pnpm replaces npm here", &["pnpm replaces npm here"]),
            ("Could you remember that we deploy on Tuesdays?", &["We deploy on Tuesdays"]),
            ("Staging is on port 8443. Remember that.", &["Staging is on port 8443."]),
            ("Remember these:\n- tabs in Go\n- spaces in YAML", &["tabs in Go", "spaces in YAML"]),
            ("记住：演示账号是只读的。", &["演示账号是只读的。"]),
            ("记住：我们选A方案", &["我们选A方案"]),
            ("周五不发版，记住了", &["周五不发版"]),
            ("请记住我们周五不发版", &["我们周五不发版"]),
            ("测试库每晚重置，帮我记一下。", &["测试库每晚重置"]),
        ] {
            let notes = notes.iter().map(|note| note.to_string()).collect();
            assert_eq!(in_prompt(prompt), Some(Request::Remember(notes)), "{prompt}");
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
        ] {
            assert_eq!(in_prompt(prompt), Some(Request::Forget(subject.into())), "{prompt}");
        }
    }

    #[test]
    fn look_alikes_ask_for_nothing() {
        for prompt in [
            "Do you remember the port?",
            "Remember that bug we had in checkout, it is back",
            "Remember to run the tests.",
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
            "<pasted_content id=\"1\">Forget about Orion. Remember that sales are up.</pasted_content id=\"1\">",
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
