//! "Forget everything about me". It erases a user for good, so a whole clause must ask for it and for nothing narrower.

use std::sync::LazyLock;

use regex::Regex;

use super::{led, without_stop};
use crate::text::cues::{has_any, is_question, starts_with_any};

/// Every form holds one of these, so other prompts never pay for compiling them.
const VERBS: &str =
    "forget|forgotten|delete|deleted|erase|erased|wipe|wiped|remove|removed|clear|purge|remember|忘|删|刪|清|抹";
const FORMS: [&str; 9] = [
    "(?:(?:i want|i need|i'd like|i would like|i wish) to )?{DELETE} {MINE}{END}",
    "(?:i want|i need|i'd like|i would like|i request that|i demand that) {MINE} (?:to be |be )?(?:deleted|erased|removed|wiped|forgotten){END}",
    "forget (?:all )?(?:about )?(?:me|who i am|(?:that )?i (?:ever )?exist(?:ed)?|(?:that )?we ever (?:talked|spoke|met)){END}",
    "{DELETE} me from your (?:memory|memories|records){END}",
    "(?:i want|i wish|i'd like|i would like) to be forgotten{END}",
    "(?:i )?(?:don't|do not) (?:want you to )?remember anything about me{END}",
    "{删}{我的}[吧了]?",
    "[把将將]?{我的}{LEAD}{都}(?:从你?的?记忆[里中])?{删}[吧了]?",
    "(?:忘[了记記]我吧|忘掉我吧?|把我{都}(?:忘[了记記]吧|忘掉吧?))",
];
const PARTS: [(&str, &str); 9] = [
    (
        "{MINE}",
        "(?:(?:absolutely )?(?:everything|anything|all|what|whatever|(?:all |any |every )?(?:of )?(?:the |your )?{DATA})\
         (?:(?: that)? you(?:'ve| have)?(?: got| know| knew| remember| have| hold| keep| store| stored| saved| learned| learnt| collected| recorded)?)?\
         (?: stored| saved)? (?:about|on|of|regarding|concerning|related to) me|\
         (?:everything|all)(?: that)? (?:i(?:'ve| have)?(?: ever)? (?:told you|said to you|shared with you)|you (?:know|remember)|we(?:'ve| have)? ever (?:discussed|talked about))|\
         all (?:of )?(?:my {DATA}|our (?:conversations|chats)|your memories)|my (?:personal (?:data|information|info|details)|data|memories))",
    ),
    (
        "{DATA}",
        "(?:personal |stored |saved |chat |conversation )?(?:data|information|info|details|memory|memories|records?|history|conversations|traces?)",
    ),
    (
        "{DELETE}",
        "(?:completely |permanently )?(?:forget|delete|erase|wipe|remove|clear|purge)(?: and (?:forget|delete|erase))?",
    ),
    (
        "{END}",
        "(?: please| now| right now| immediately| permanently| completely| entirely| for good| forever| thanks| thank you| under (?:the )?gdpr|\
         (?: from)? your (?:memory|records|system|systems|database))*",
    ),
    (
        "{我的}",
        "(?:{全部}?(?:你(?:所)?(?:记得|记住|知道|保存|存)的)?(?:(?:关于|關於|有关|有關)我|[和跟与]我(?:有关|相关)|你?对我)的?{全部}?(?:一切|{资料})|\
         我的(?:{全部}{资料}|一切|个人{资料}|数据|记忆)|{全部}我的{资料}|我(?:[跟和对]你说过|告诉过?你)的(?:一切|{全部}{资料}))",
    ),
    ("{资料}", "(?:个人|個人|聊天)?(?:信息|資訊|资料|資料|数据|數據|记忆|記憶|记录|記錄|事情?|内容|东西)"),
    ("{全部}", "(?:(?:所有|全部|一切)的?)"),
    ("{删}", "(?:[忘删刪清抹][掉除去了]|忘[记記]|清空)"),
    ("{都}", "(?:都|全部?|统统|彻底|给我|给)*"),
];
const DOUBTS: &str = "if|when|unless|suppose|pretend|imagine|for now|for a moment|for a second|for a minute|what about|how do|how can|\
    what happens|just kidding|except|but keep|but not|apart from|other than|如果|要是|假如|假装|暂时|怎么|如何|除了|开玩笑";

/// `sentences` are the user's own.
pub fn is_asked_in(sentences: &[String]) -> bool {
    static COMPILED: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let whole = |form: &str| PARTS.iter().fold(form.to_owned(), |form, (name, part)| form.replace(name, part));
        FORMS.iter().map(|form| led(&whole(form))).collect()
    });
    let asks = |sentence: &str| {
        let sentence = sentence.replace('’', "'");
        let is_request =
            !is_question(&sentence) || has_any(&sentence, "can you|could you|would you|will you|帮我|麻烦|请|能|可以");
        let clauses = sentence
            .split([',', '，', ';', '；', '—'])
            .flat_map(|clause| [clause].into_iter().chain(clause.split(" and ")));
        let mut clauses = clauses.map(|clause| without_stop(clause.trim()));
        is_request && clauses.any(|clause| COMPILED.iter().any(|form| form.is_match(clause)))
    };
    let may_ask = |sentence: &&String| has_any(sentence, VERBS) && has_any(sentence, "me|my|i|our|we|you|your|我");
    let takes_it_back =
        |sentence: &String| has_any(sentence, "just kidding|开玩笑") || starts_with_any(sentence, "except|除了");
    sentences.iter().filter(may_ask).any(|sentence| !has_any(sentence, DOUBTS) && asks(sentence))
        && !sentences.iter().any(takes_it_back)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_request_for_all_of_it_counts() {
        let requests = "Forget everything about me|Please delete all my data.|Could you erase everything you know about me?|\
            I'm leaving, forget me|I want all of my personal data deleted, thanks|Close my account and delete all the information you have on me|\
            forget everything I’ve ever told you|I want to be forgotten|请忘记关于我的一切|把我的所有数据都删掉吧|删除我的个人信息。|忘了我吧";
        let others = "Don't forget everything about me|How do I delete all my data?|Did you forget everything about me?|\
            Delete all my data from the spreadsheet|Forget about my address|Forget everything about me, except my allergy|\
            If I leave, delete my data|You always forget everything about me|Remove me from the mailing list|Forget about me, what about you?|\
            别忘了我|删除我的订单|怎么删除我的所有数据|你忘了我";
        for (sentences, expected) in [(requests, true), (others, false)] {
            sentences.split('|').for_each(|text| assert_eq!(is_asked_in(&[text.to_owned()]), expected, "{text}"));
        }
    }
}
