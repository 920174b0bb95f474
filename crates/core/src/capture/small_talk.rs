//! Greetings, thanks and nudges, which say nothing of their own.

use crate::text::measure::is_cjk;

const GREETINGS: &str = "hi hello hey thanks thank thx ty cheers bye goodbye morning good great nice cool perfect awesome \
    got lol much lot very there welcome you're noted understood problem \
    你好 您好 嗨 哈喽 谢谢 多谢 感谢 辛苦 再见 拜拜 早上好 晚安 收到 明白 知道 不错 很好 太棒 完美 哈 在吗 不客气";
const NUDGES: &str = "go on ahead continue proceed keep going carry next more else tell yes yeah yep y no nope ok okay sure \
    do try again retry why how really elaborate explain details detail finish resume right alright fine sounds \
    继续 接着 然后 还有 下一步 往下 再来 再试 重试 为什么 为啥 展开 详细 具体 可以 没问题 开始 后来 好 行 对 是 嗯 说 讲 做 干";
const FILLERS: &str = "a and so then it that this me you please pls now what what's with just the claude \
    的 了 吧 呢 啊 呀 啦 哦 吗 请 你 那 就 再 点 一下 一点 下去 下来";
/// Anything longer says something of its own.
const MAX_SHORT_BYTES: usize = 60;

/// A greeting, thanks or a bare acknowledgement.
pub fn is_small_talk(text: &str) -> bool {
    consists_of(text, &[GREETINGS, NUDGES, FILLERS])
}

/// A nudge such as "go on" or 继续, which means nothing without the question before it.
pub fn is_follow_up(text: &str) -> bool {
    is_small_talk(text) && !consists_of(text, &[GREETINGS, FILLERS])
}

fn consists_of(text: &str, lists: &[&str]) -> bool {
    if text.trim().len() > MAX_SHORT_BYTES {
        return false;
    }
    let known = || lists.iter().flat_map(|list| list.split_whitespace());
    let text = text.to_lowercase().replace('’', "'");
    let mut words = text.split(|letter: char| is_cjk(letter) || !(letter.is_alphanumeric() || letter == '\''));
    let is_made_of_known = |mut run: &str| {
        while let Some(word) = known().filter(|word| run.starts_with(word)).max_by_key(|word| word.len()) {
            run = &run[word.len()..];
        }
        run.is_empty()
    };
    words.all(|word| word.is_empty() || known().any(|other| other == word))
        && text.split(|letter| !is_cjk(letter)).all(is_made_of_known)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nudges_are_follow_ups_and_thanks_are_not() {
        for text in ["go on", "Go on, please.", "继续", "然后呢？", "好的，继续吧", "ok", "tell me more", "why?"]
        {
            assert!(is_follow_up(text), "{text}");
        }
        for text in ["thanks!", "你好", "继续写下载器", "go on with the uploader", "why Redis?", "9090"] {
            assert!(!is_follow_up(text), "{text}");
        }
        assert!(is_small_talk("Thank you very much!") && is_small_talk("谢谢，辛苦了"));
    }
}
