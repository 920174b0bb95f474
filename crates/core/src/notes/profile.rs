//! What a program's user says about themselves. It bears on requests that share no word with it, as an allergy does on
//! a snack box, so it becomes a note and stands in their brief.

use std::sync::LazyLock;

use regex::Regex;

use super::extract::is_firm;
use crate::capture::own_words::is_mostly_quoted;
use crate::memory::Kind;
use crate::text::cues::{has_any, is_question, plain, starts_with_any};
use crate::text::measure::width;

const MAX_WIDTH: usize = 300;
/// Overlooking one of these can do harm, whoever in the household it is about.
const NEEDS: &str = "allergic|allergy|allergies|intolerant|intolerance|anaphylaxis|anaphylactic|epipen|celiac|coeliac|\
    diabetic|diabetes|pregnant|asthma|asthmatic|epilepsy|wheelchair|deaf|hard of hearing|visually impaired|color blind|\
    colour blind|colorblind|i'm blind|i am blind|can't eat|cannot eat|don't eat|do not eat|doesn't eat|can't drink|\
    don't drink|do not drink|never eat|never drink|过敏|過敏|不耐受|糖尿病|怀孕|懷孕|哮喘|痛风|高血压|轮椅|輪椅|色盲|忌口|\
    不能吃|不能喝|不吃|不喝|吃不了|吃素|素食主义|素食者";
const DIETS: &str =
    "(?:vegan|vegetarian|pescatarian|kosher|halal|keto|plant-based|(?:gluten|dairy|nut|sugar)[- ]free|teetotal)";
/// The subject of the sentence, or an elliptic one.
const SELF: &str = r"\b(?:i|i'm|im|i've|we|we're|my|our|me|customer|user)\b|我|本人|孩子|儿子|女儿|宝宝|家里|用户|客户|^对|^(?:allergic|has|is) ";
/// As the subject of a clause, and not as in "everyone we love".
const SPEAKER: &str =
    r"(?:^|[,;:—-] ?|\b(?:and|but|so|as|since|because|also|btw|that|know|ps|actually|well|oh|ok|now) )(?:i|we)";
const ADVERBS: &str = "(?:(?:[a-z]+ly|always|much|also|just|still|would|now) )*";
const TASTES: &str = "{I}(?:'d)? {ADVERBS}(?:prefer|like|love|hate|dislike|detest|despise|loathe|enjoy|avoid|refuse|prioriti[sz]e|\
    stick to|can't stand|cannot stand) [a-z]|\
    {I} (?:always|never|only|usually|exclusively|(?:don't|do not|dont) {ADVERBS}) ?\
    (?:like|enjoy|care for|buy|order|book|use|wear|eat|drink|pay|fly|travel|shop|read|watch|listen to) [a-z]|\
    {I} have (?:an?|no) (?:[a-z]+ )?(?:preference|aversion|dislike|distaste|interest|fear|phobia)\\b|\\bmy favou?rite\\b|\
    {I}(?:'m| am) {ADVERBS}(?:(?:not )?a (?:big |huge )?fan of|averse to|afraid of|(?:not |un)comfortable with|not into)\\b|\
    我(?:个人|平时|一直|一般|比较|特别|非常|很|最|更|只|也|还|都|还是|不太|不)*(?:喜欢|喜歡|爱吃|爱喝|爱看|讨厌|討厭|偏好|偏爱|习惯|受不了)[^你这這那它了的，。]";
/// "I love it" is about the thing at hand.
const OF_THE_MOMENT: &str = "\\b(?:prefer|love|hate|like|enjoy|dislike|use) \
    (?:(?:it|this|that|these|those|them|you|your|how|what|the (?:first|second|last|idea|sound|look|way|one)|to know|to see)\\b|to[.!]?$)|\
    \\b(?:would|i'd) {ADVERBS}(?:like|love)\\b";
const FACTS: &str = "\\bmy (?:(?:first|last|full|home|delivery|shipping|billing|new|shoe|dress|shirt|phone|mobile|contact|native) )*\
    (?:name|address|size|birthday|number|email|language|pronouns|time ?zone) (?:is|are)\\b|\\bcall me [a-z]+[.!]?$|\
    {I}(?:'ve| have)? {ADVERBS}(?:live (?:in|at)|moved to|work (?:as|at|for)|only speak|wear (?:a )?size)\\b|{I}(?:'m| am) (?:based in|[0-9]+ years old|left-handed|retired)\\b|\
    {I} have (?:a|an|one|two|three|four|[0-9]) (?:[a-z-]+ )?(?:dog|cat|kid|child|children|son|daughter|baby|toddler)s?\\b|\
    我叫[^了你他她的个过车外]|叫我|我姓|收货地址是|我(?:现在|家)?住在|我搬到|我今年[0-9]+岁|我养了|我(?:家)?有[一两三]个(?:孩子|儿子|女儿)|我的(?:名字|生日|鞋码|尺码|电话|手机号?|邮箱|(?:收货)?地址)(?:号码)?(?:是|改成|改为|换成)";
/// "My address is wrong" is a complaint.
const FAULTS: &str =
    "is wrong|is incorrect|is missing|is not|is misspelled|is misspelt|is showing|is still|是错的|是不对的";
/// A person has one of each, so a later statement replaces an earlier one.
const TOPICS: [(&str, &str); 5] = [
    ("billing address", "billing address is"),
    ("address", "address is|i live at|地址是|地址改成|地址改为|地址换成"),
    ("home", "i live in|i now live in|moved to|based in|我住在|我现在住在|我家住在|我搬到"),
    ("shoe size", "shoe size is|鞋码是"),
    ("name", "my name is|my full name is|名字是"),
];
const ASKING: &str = "do|does|did|is|are|can|could|would|will|should|what|which|how|why|where|when|who";
const SUPPOSED: &str = "if|suppose|imagine|pretend|whether|translate|write a|如果|假如|要是|假设|翻译";

/// The kind of note that `sentence` makes, if it says something lasting about the user.
pub fn kind_of(sentence: &str) -> Option<Kind> {
    static FORMS: LazyLock<[Regex; 5]> = LazyLock::new(|| {
        let diet = format!(
            r"{{I}}(?:'m|'re| am| are| went| keep| eat| follow|'ve been| have been) {{ADVERBS}}(?:not |no longer |on )?(?:an? )?(?:[a-z]+ ){{0,2}}{DIETS}"
        );
        [SELF, &diet, TASTES, OF_THE_MOMENT, FACTS].map(|form| {
            let form = form.replace("{I}", SPEAKER).replace("{ADVERBS}", ADVERBS);
            Regex::new(&form.replace(r"\b", r"(?-u:\b)")).expect("the tests compile every pattern")
        })
    });
    if has_any(sentence, "lol|jk|haha|just kidding|哈哈|开玩笑")
        || width(sentence) > MAX_WIDTH
        || is_question(sentence)
        || is_mostly_quoted(sentence)
    {
        return None;
    }
    let (text, [of_self, diet, taste, of_the_moment, fact]) = (plain(sentence), &*FORMS);
    let is_supposed = |clause: &str| has_any(clause, SUPPOSED);
    let mut clauses = text.split([',', '，', ';', '；']).filter(|clause| !is_supposed(clause));
    if clauses.any(|clause| has_any(clause, NEEDS) || diet.is_match(clause)) && of_self.is_match(&text) {
        Some(Kind::Constraint)
    } else if is_supposed(&text) || !is_firm(sentence) {
        None
    } else if taste.is_match(&text) && !of_the_moment.is_match(&text) {
        Some(Kind::Preference)
    } else {
        (fact.is_match(&text) && !has_any(&text, FAULTS)).then_some(Kind::Fact)
    }
}

/// The topic of a fact, if the user has only one such.
pub fn topic_of(fact: &str) -> Option<&'static str> {
    let mut topics = TOPICS.iter().filter(|(_, cues)| has_any(fact, cues)).map(|(topic, _)| *topic);
    // A sentence that says more would take the rest with it when it is replaced.
    topics
        .next()
        .filter(|_| !has_any(fact, "and|but|email address|e-mail address|work address|office address|邮箱|公司"))
}

/// What `sentence` says about the user. In "I'm vegan, what do you have?" that is the part before the question.
pub fn statement_in(sentence: &str) -> Option<(&str, Kind)> {
    let ends = sentence.rmatch_indices([',', '，', ';', '；', '—']).map(|(at, _)| at).filter(|_| is_question(sentence));
    let states = |text: &&str| !starts_with_any(text, ASKING) && !has_any(text, "吗|有没有|能不能|是不是");
    [sentence]
        .into_iter()
        .chain(ends.take(1).map(|end| sentence[..end].trim()).filter(states))
        .find_map(|text| Some((text, kind_of(text)?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needs_tastes_and_facts_are_told_from_talk_about_the_matter_at_hand() {
        for (sentence, expected) in [
            ("I am allergic to nuts.", Some(Kind::Constraint)),
            ("Btw my son has a severe peanut allergy", Some(Kind::Constraint)),
            ("I’m vegan, what do you have?", Some(Kind::Constraint)),
            ("我对花生过敏，有什么推荐吗？", Some(Kind::Constraint)),
            ("I really prefer dark chocolate.", Some(Kind::Preference)),
            ("我不太喜欢辣的", Some(Kind::Preference)),
            ("My delivery address is 12 Rua Nova.", Some(Kind::Fact)),
            ("I have two young kids.", Some(Kind::Fact)),
            ("我住在杭州。", Some(Kind::Fact)),
            ("Is this safe if I am allergic to nuts?", None),
            ("Do you have anything for my allergy, or not?", None),
            ("The allergy label is missing.", None),
            ("I love it, thanks!", None),
            ("I would like a refund.", None),
            ("I am entitled to a 100% refund.", None),
            ("我喜欢这个", None),
            ("I've moved to York.", Some(Kind::Fact)),
            ("My address is wrong on the invoice", None),
            ("我叫了外卖", None),
            ("I'm allergic to waiting on hold, lol", None),
        ] {
            assert_eq!(statement_in(sentence).map(|(_, kind)| kind), expected, "{sentence}");
        }
    }
}
