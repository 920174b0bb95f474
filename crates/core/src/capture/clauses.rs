//! Cuts a typed sentence into clauses, since people tack a rule on to a task.

use std::ops::Range;

use super::own_words::unquoted;
use crate::text::cues::{ends_with_any, has_any, starts_with_any};
use crate::text::measure::{is_cjk, width};
use crate::text::words::content_words;

/// A clause begins here even without a comma.
const JOINTS: [&str; 13] = [
    " and ensure ",
    " and make sure ",
    " and don't ",
    " and dont ",
    " and do not ",
    " and never ",
    " and always ",
    " and from now ",
    " and remember ",
    " and stop ",
    " and please ",
    " and also ",
    " but ",
];
/// They open a clause and add nothing to it.
const FILLERS: &str = "ok|okay|oh|ah|and|also|so|now|then|but|well|btw|by the way|additionally|plus|yes|yeah|good|great|\
    cool|thanks|right|alright|lastly|finally|first|firstly|second|secondly|next|however|hey|one more thing|oh and|\
    另外|还有|還有|对了|對了|然后|然後|顺便说下|顺便|順便|好的|嗯|同时|同時|并且|並且|而且|但是|不过|不過|最后|最後|其次|首先";
/// What follows holds only under these.
const CONDITIONS: &str = "if|when|whenever|unless|before|after|once|while|until|for|in|on|during|every time|each time|\
    any time|anytime|as long as|given|with|from now on|going forward|moving forward|suppose|\
    如果|如若|若|要是|假如|除非|只要|只有|每当|每當|每次|凡是|对于|對於|关于|關於|一旦|以后|以後|今后|今後|从现在|從現在";
const CONDITION_ENDINGS: &str = "时|時|时候|時候|的话|的話|前|后|後|情况下|情況下";
/// These narrow or turn round what stands before them.
const EXCEPTIONS: &str = "unless|except|but only|but not|only if|only when|only for|only in|just for|for now|\
    this time|just this|just kidding|not|or|nor|除非|除了|仅限|僅限|而不是|而非|不是|或者|或";
const REASONS: &str = "because|since|so|as|which|otherwise|instead|rather|like|such as|e.g.|i.e.|especially|including|\
    it|it's|its|they|they're|that's|ever|please|pls|forget|因为|因為|不然|否则|否則|以免|免得|以便|比如|例如|包括|尤其|这样|這樣";
/// A clause that ends in one of these goes on in the next.
const OPEN_ENDINGS: &str = "not|never|don't|dont|no|this|these|following|that|不要|别|別|禁止|不准";

/// A clause that opens with one of these leans on another.
const DEPENDENT_OPENINGS: &str = "without|with|because|since|so that|or|like|which|where|what|how|why|once|until|can|\
    could|would|并|並|且|或|但|因为|因為|比如|就是";
/// Near the start of a clause, these can only point out of it.
const POINTERS: &str = "it|this|that|these|those|them|both|there|above|such|其他|其它|这个|這個|那个|那個|这些|這些|那些|这样|這樣|上面|它";
const THE_PROJECT: &str = "this project|this repo|this repository|this codebase|这个项目|這個專案|这个仓库";
const OPENING_WIDTH: usize = 20;

/// How a part of a sentence hangs on the one before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Link {
    Free,
    /// A reason or a fragment. The clause means the same without it.
    Loose,
    /// A condition or an exception.
    Tight,
}

/// The sentence's clauses, each with its reasons and conditions.
pub fn clauses(sentence: &str) -> Vec<Range<usize>> {
    joined(sentence, Link::Loose)
}

/// The smallest parts that can be quoted without changing their meaning.
pub fn quotable_parts(sentence: &str) -> Vec<Range<usize>> {
    joined(sentence, Link::Tight)
}

fn joined(sentence: &str, from: Link) -> Vec<Range<usize>> {
    let (mut found, mut before): (Vec<Range<usize>>, Option<&str>) = (Vec::new(), None);
    for part in parts(sentence) {
        let text = &sentence[part.clone()];
        let bare = without_fillers(text);
        if bare.is_empty() {
            continue;
        }
        match found.last_mut().zip(before) {
            Some((last, before)) if link(before, text, &sentence[last.clone()]) >= from => last.end = part.end,
            _ => found.push(part.end - bare.len()..part.end),
        }
        before = Some(bare);
    }
    found
}

/// `so_far` is the clause that ends with the part `before`.
fn link(before: &str, part: &str, so_far: &str) -> Link {
    let is_condition = starts_with_any(before, CONDITIONS) || ends_with_any(before, CONDITION_ENDINGS);
    let is_open = ends_with_any(before, OPEN_ENDINGS) && (content_words(before) == 0 || has_any(before, "do"));
    match () {
        () if is_condition || is_open && before.to_lowercase() != "no" || starts_with_any(part, EXCEPTIONS) => {
            Link::Tight
        }
        () if starts_with_any(part, REASONS) || content_words(part) < 2 || content_words(so_far) < 2 => Link::Loose,
        () => Link::Free,
    }
}

/// Whether it can be understood in another conversation.
pub fn stands_alone(clause: &str) -> bool {
    let after_opening = clause
        .char_indices()
        .find(|(at, letter)| width(&clause[..*at]) >= OPENING_WIDTH && !letter.is_ascii_alphabetic());
    let opening = &clause[..after_opening.map_or(clause.len(), |(at, _)| at)];
    !starts_with_any(clause, DEPENDENT_OPENINGS) && (!has_any(opening, POINTERS) || has_any(clause, THE_PROJECT))
}

/// `text` without the small words that lead into it.
pub fn without_fillers(mut text: &str) -> &str {
    let is_filler = |text: &str, filler: &&str| {
        text.get(..filler.len()).is_some_and(|start| start.eq_ignore_ascii_case(filler))
            && (!filler.is_ascii() || text[filler.len()..].chars().next().is_none_or(|next| " ,!".contains(next)))
            && (starts_with_any(filler, "and|also|so|but|btw|then|oh|ok|okay")
                || !text[filler.len()..].starts_with(' '))
    };
    while let Some(filler) =
        FILLERS.split('|').filter(|filler| is_filler(text, filler)).max_by_key(|filler| filler.len())
    {
        text = text[filler.len()..].trim_start_matches([' ', ',', '，', '!']);
    }
    text
}

/// What lies between the marks, outside quotations and brackets.
fn parts(sentence: &str) -> Vec<Range<usize>> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0u32);
    for (at, letter) in unquoted(sentence) {
        let (before, rest) = sentence.split_at(at);
        depth = match letter {
            '(' | '（' => depth + 1,
            ')' | '）' => depth.saturating_sub(1),
            _ => depth,
        };
        let after = &rest[letter.len_utf8()..];
        let is_cut = match letter {
            '，' | '；' | '—' => true,
            ',' | ';' => !after.starts_with(|next: char| next.is_ascii_graphic()),
            '.' => after.starts_with('.') && !after.starts_with("./") && !before.ends_with(['.', ' ', '/']),
            // Many who type Chinese use a space for a comma.
            ' ' if before.ends_with(is_cjk) && after.starts_with(is_cjk) => true,
            ' ' => {
                after.starts_with("- ")
                    || after.starts_with("-- ")
                    || JOINTS.iter().any(|joint| rest.starts_with(joint))
            }
            _ => false,
        };
        if is_cut && depth == 0 && at >= start {
            found.push(start..at);
            let next = after.trim_start_matches([' ', '—']);
            let next = if letter == '.' { next.trim_start_matches('.') } else { next };
            let next = next.strip_prefix("- ").or(next.strip_prefix("-- ")).unwrap_or(next);
            start = sentence.len() - next.trim_start().len();
        }
    }
    found.push(start..sentence.len());
    found.into_iter().map(|part| part.start..part.start + sentence[part].trim_end().len()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clause_keeps_its_conditions_and_reasons() {
        for (sentence, expected) in [
            ("Fix the login page and never push to main.", &["Fix the login page", "never push to main."][..]),
            (
                "ok, also, if a test fails, stop there, because I must see it",
                &["if a test fails, stop there, because I must see it"],
            ),
            ("use pnpm, not npm; run `a, b` (x, y) daily", &["use pnpm, not npm", "run `a, b` (x, y) daily"]),
            ("no, we use pnpm here", &["no, we use pnpm here"]),
            ("open the PR... keep 1,000 rows in ../data", &["open the PR", "keep 1,000 rows in ../data"]),
            ("修一下登录页 另外提交的时候，信息用英文写", &["修一下登录页", "提交的时候，信息用英文写"]),
        ] {
            assert_eq!(clauses(sentence).into_iter().map(|clause| &sentence[clause]).collect::<Vec<_>>(), expected);
        }
    }

    #[test]
    fn clauses_lie_in_order_within_any_text() {
        proptest::proptest!(crate::seeded(), |(text in "(ok|and never| but |İ|好|另外|[,，;—. (`)-]|x y){0,14}")| {
            let found = quotable_parts(&text);
            assert!(found.iter().all(|clause| text.get(clause.clone()).is_some_and(|clause| !clause.is_empty())));
            assert!(found.is_sorted_by(|one, next| one.end <= next.start));
        });
    }
}
