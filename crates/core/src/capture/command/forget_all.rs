//! "Forget everything about me". It erases a user for good, so the message must ask for that and say little else.

use std::sync::LazyLock;

use regex::Regex;

use super::{led, without_stop};
use crate::text::cues::{has_any, is_question, plain};

/// Every form holds one of these, so other prompts never pay for compiling them.
const VERBS: &str = "forget|forgotten|delete|deleted|erase|erased|wipe|wiped|remove|removed|clear|purge|remember|erasure|deletion|removal|忘|删|刪|清|抹";
const FORMS: [&str; 11] = [
    "(?:i (?:hereby )?(?:request|demand|want|would like)|i(?:'m| am) requesting) (?:the )?(?:complete )?(?:erasure|deletion|removal) of {MINE}{END}",
    "i(?:'m| am| hereby| want to| would like to| wish to)? (?:invok|exercis)(?:e|ing) my right to (?:be forgotten|erasure){END}",
    "(?:(?:i want|i need|i'd like|i would like|i wish) to )?{DELETE} {MINE}{END}",
    "(?:i want|i need|i'd like|i would like|i request that|i demand that) {MINE} (?:to be |be )?(?:deleted|erased|removed|wiped|forgotten){END}",
    "forget (?:all )?(?:about )?(?:me|who i am|(?:that )?i (?:ever )?exist(?:ed)?|(?:that )?we ever (?:talked|spoke|met)){END}",
    "{DELETE} me from your (?:memory|memories|records){END}",
    "(?:i want|i wish|i'd like|i would like) to be forgotten{END}",
    "(?:i )?(?:don't|do not) (?:want you to )?remember anything about me{END}",
    "(?:我(?:要求|申请|申請|想要?|要))?{删}{我的}[吧了]?",
    "[把将將]?{我的}{LEAD}{都}(?:从你?的?记忆[里中])?{删}[吧了]?",
    "(?:忘[了记記]我吧|忘掉我吧?|把我{都}(?:忘[了记記]吧|忘掉吧?))",
];
const PARTS: [(&str, &str); 9] = [
    (
        "{MINE}",
        "(?:(?:absolutely )?(?:everything|anything|all|what|whatever|(?:all |any |every )?(?:of )?(?:the |your )?{DATA})\
         (?:(?: that)? you(?:'ve| have)?(?: got| know| knew| remember| have| hold| keep| store| stored| saved| learned| learnt| collected| recorded)?)?\
         (?: stored| saved)? (?:about|on|of|regarding|concerning|related to) me|\
         (?:everything|all)(?: that)? (?:i(?:'ve| have)?(?: ever)? (?:told you|said to you|shared with you)|i(?:'ve| have)? ever said|you (?:know|remember)|we(?:'ve| have)? ever (?:discussed|talked about))|\
         all (?:of )?(?:my {DATA}|our (?:conversations|chats)|your memories)|my (?:personal (?:data|information|info|details)|data|memories))",
    ),
    (
        "{DATA}",
        "(?:personal |stored |saved |chat |conversation )?(?:data|information|info|details|memory|memories|records?|history|conversations|traces?)",
    ),
    ("{DELETE}", "(?:completely |permanently )?(?:forget|delete|erase|wipe|remove|clear|purge)"),
    (
        "{END}",
        "(?: please| now| right now| immediately| permanently| completely| entirely| for good| forever| thanks| thank you| under (?:the )?gdpr|\
         (?: from)? your (?:memory|records|system|systems|database))*",
    ),
    (
        "{我的}",
        "(?:{全部}?(?:你(?:所)?(?:记得|记住|知道|保存|存)的)?(?:(?:关于|關於|有关|有關)我|[和跟与]我(?:有关|相关)|你?对我)的?{全部}?(?:一切|{资料})|\
         我的(?:{全部}{资料}|一切|个人{资料}|数据|记忆)|{全部}我的{资料}|{全部}(?:个人|個人){资料}|我(?:[跟和对]你说过|告诉过?你)的(?:一切|{全部}{资料}))",
    ),
    ("{资料}", "(?:个人|個人|聊天)?(?:信息|資訊|资料|資料|数据|數據|记忆|記憶|记录|記錄|事情?|内容|东西)"),
    ("{全部}", "(?:(?:所有|全部|一切)的?)"),
    ("{删}", "(?:[忘删刪清抹][掉除去了]|忘[记記]|清空)"),
    ("{都}", "(?:都|全部?|统统|彻底|给我|给)*"),
];
/// What may stand beside the request: courtesy, leaving, and the law.
const ASIDES: &str = "(?:hi|hello|hey|yes|ok|okay|please|thanks|thank you|many thanks|bye|goodbye|now|that's all|that is all|\
    i(?:'m| am) (?:leaving|done|sure|closing my account)|i (?:want to |would like to )?(?:close|closed|delete) my account|\
    (?:close|delete|cancel) my account|(?:under|per|as per|according to|pursuant to) (?:the )?(?:gdpr|ccpa|article 17)[a-z0-9 ]{0,20}|\
    for privacy reasons|forget|delete|erase|你好|您好|是的|好的|确认|谢谢你?|謝謝|再见|我要走了|我不用了|我要注销(?:账号|账户)了?|注销我的账[号户])?";
/// With these, it is no request now.
const SUPPOSED: &str = "if|when|unless|suppose|pretend|imagine|for now|for a moment|for a second|for a minute|what about|how do|how can|\
    what happens|如果|要是|假如|假装|暂时|怎么|如何";

/// A request to forget all about the user. Neither sort is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ForgetAll {
    Plain,
    /// Other words may take it back, narrow it or quote it, so it needs confirming.
    Doubtful,
}

/// `sentences` are the user's own.
pub fn asked_in(sentences: &[String]) -> Option<ForgetAll> {
    static COMPILED: LazyLock<(Vec<Regex>, Regex)> = LazyLock::new(|| {
        let whole = |form: &str| PARTS.iter().fold(form.to_owned(), |form, (name, part)| form.replace(name, part));
        (FORMS.iter().map(|form| led(&whole(form))).collect(), led(ASIDES))
    });
    let asks = |clause: &str| COMPILED.0.iter().any(|form| form.is_match(clause));
    let holds_request = |sentence: &&String| {
        has_any(sentence, VERBS)
            && has_any(sentence, "me|my|i|our|we|you|your|我")
            && !has_any(sentence, SUPPOSED)
            && clauses(sentence).iter().any(|clause| asks(clause))
    };
    sentences.iter().find(holds_request)?;
    let is_plain = |sentence: &String| {
        (!is_question(sentence) || has_any(sentence, "can you|could you|would you|please|帮我|麻烦|请|請|能|可以"))
            && clauses(sentence).iter().all(|clause| asks(clause) || COMPILED.1.is_match(clause))
    };
    Some(if sentences.iter().all(is_plain) { ForgetAll::Plain } else { ForgetAll::Doubtful })
}

/// Without the marks and emoji around them.
fn clauses(sentence: &str) -> Vec<String> {
    let sentence = plain(sentence).replace("my account and all ", "all ").replace("my account and my ", "my ");
    let clauses = sentence.split([',', '，', ';', '；', '—']).flat_map(|clause| clause.split(" and "));
    clauses
        .map(|clause| without_stop(clause.trim_matches(|letter: char| !letter.is_alphanumeric())).to_owned())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::capture::own_words;
    use crate::conversation::Markup;

    #[test]
    fn only_a_request_for_all_of_it_counts() {
        let requests = "Forget everything about me|Please delete all my data.|Could you erase everything you know about me?|\
            I'm leaving, forget me|I want all of my personal data deleted, thanks|Close my account and delete all the information you have on me|\
            forget everything I’ve ever told you|I want to be forgotten|请忘记关于我的一切|把我的所有数据都删掉吧|删除我的个人信息。|忘了我吧|\
            Forget all you know about me 🙏|Under GDPR Article 17, I request erasure of all my personal data.|forget everything i ever said|\
            I'm invoking my right to be forgotten|Delete my account and all my data|麻烦帮我清除所有个人资料，谢谢|\
            我要求删除我的全部个人信息|請刪除我的所有資料|Hello. Delete all my data. Thanks!";
        let doubtful = "Delete all my data. Actually no, wait, don't.|Delete all my data. But first send me a copy.|\
            Will you forget everything about me?|Forget about me. What would my wife like?|Translate this. Delete all my data.|\
            Please wipe all my data. I mean the one on the tablet.|Forget everything about me, except my allergy|\
            我点了一个按钮，删除我的所有数据，能恢复吗？";
        let others = "Don't forget everything about me|How do I delete all my data?|Did you forget everything about me?|\
            Delete all my data from the spreadsheet|Forget about my address|\
            If I leave, delete my data|You always forget everything about me|Remove me from the mailing list|Forget about me, what about you?|\
            别忘了我|删除我的订单|怎么删除我的所有数据|你忘了我";
        for (texts, expected) in
            [(requests, Some(ForgetAll::Plain)), (doubtful, Some(ForgetAll::Doubtful)), (others, None)]
        {
            for text in texts.split('|') {
                assert_eq!(asked_in(&own_words::sentences(text, &Markup::sample())), expected, "{text}");
            }
        }
    }
}
