//! Cuts text into parts at the strongest breaks that keep each part within a size.

use std::ops::Range;

/// How good a place is to cut, the best last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Break {
    Anywhere,
    Word,
    Clause,
    Sentence,
    Line,
    Paragraph,
    Heading,
}

/// What becomes of a fenced code block that is larger than a part.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Code {
    KeepWhole,
    Cut,
}

/// Trimmed ranges that hold all of `text` but white space. `size` must add up over pieces, give or take rounding.
pub fn split(text: &str, limit: usize, size: fn(&str) -> usize, code: Code) -> Vec<Range<usize>> {
    let mut splitter = Splitter { text, limit, size, breaks: breaks(text, code), parts: Vec::new() };
    splitter.cut(0..text.len(), Break::Heading);
    let trimmed = splitter.parts.into_iter().map(|part| {
        let start = part.end - text[part.clone()].trim_start().len();
        start..start + text[part].trim().len()
    });
    trimmed.filter(|part| !part.is_empty()).collect()
}

struct Splitter<'a> {
    text: &'a str,
    limit: usize,
    size: fn(&str) -> usize,
    breaks: Vec<(usize, Break)>,
    parts: Vec<Range<usize>>,
}

impl Splitter<'_> {
    fn size_of(&self, range: Range<usize>) -> usize {
        (self.size)(&self.text[range])
    }

    /// Packs the pieces between breaks of at least `strength`; a piece that is too large is cut at weaker ones.
    fn cut(&mut self, whole: Range<usize>, strength: Break) {
        let first = self.breaks.partition_point(|(at, _)| *at <= whole.start);
        let inside = self.breaks[first..].iter().take_while(|(at, _)| *at < whole.end);
        let ends: Vec<usize> = inside.filter(|(_, found)| *found >= strength).map(|(at, _)| *at).collect();
        let (mut open, mut open_size) = (whole.start..whole.start, 0);
        for end in ends.into_iter().chain([whole.end]) {
            let piece_size = self.size_of(open.end..end);
            // A heading or a lead-in stays with the text that it introduces.
            let is_lead_in = open_size <= self.limit / 5 && strength > Break::Word;
            if open_size + piece_size > self.limit && !is_lead_in {
                self.parts.push(open.clone());
                (open, open_size) = (open.end..open.end, 0);
            }
            (open.end, open_size) = (end, open_size + piece_size);
            if open_size > self.limit {
                match weaker(strength) {
                    Some(weaker) => self.cut(open.clone(), weaker),
                    None => self.parts.push(open.clone()),
                }
                (open, open_size) = (end..end, 0);
            }
        }
        self.parts.push(open);
    }
}

fn weaker(strength: Break) -> Option<Break> {
    use Break::*;
    [Paragraph, Line, Sentence, Clause, Word, Anywhere].into_iter().find(|other| *other < strength)
}

/// Every place where a part may begin, in order.
fn breaks(text: &str, code: Code) -> Vec<(usize, Break)> {
    let (mut found, mut at) = (Vec::new(), 0);
    let (mut fence, mut after_gap): (Option<&str>, bool) = (None, false);
    for line in text.split_inclusive('\n') {
        let (bare, was_in_code) = (line.trim(), fence.is_some());
        fence = match (fence, fence_of(bare)) {
            (Some(open), Some(close)) if close.starts_with(open) && close == bare => None,
            (None, opening) => opening,
            (open, _) => open,
        };
        let strength = match () {
            () if was_in_code => Break::Line,
            () if bare.starts_with('#') && bare.trim_start_matches('#').starts_with(' ') => Break::Heading,
            () if after_gap || fence.is_some() => Break::Paragraph,
            () => Break::Line,
        };
        if !was_in_code || code == Code::Cut {
            found.push((at, strength));
        }
        if !(was_in_code || fence.is_some()) || code == Code::Cut {
            found.extend(breaks_in_line(line).map(|(offset, strength)| (at + offset, strength)));
        }
        after_gap = bare.is_empty() || was_in_code;
        at += line.len();
    }
    found
}

fn fence_of(line: &str) -> Option<&str> {
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !rest.contains('`')).then_some(fence)
}

fn breaks_in_line(line: &str) -> impl Iterator<Item = (usize, Break)> {
    let mut before = [' ', ' '];
    line.char_indices().filter_map(move |(at, letter)| {
        let strength = match (before, letter) {
            (_, '”' | '’' | '）' | '」' | '。' | '！' | '？') => Break::Anywhere,
            ([_, '。' | '！' | '？'] | ['。' | '！' | '？', '”' | '）' | '」'] | ['.' | '!' | '?', ' '], _) => {
                Break::Sentence
            }
            ([_, '，' | '；' | '：' | '、'] | [',' | ';' | ':', ' '], _) => Break::Clause,
            ([_, ' ' | '\t'], _) => Break::Word,
            _ => Break::Anywhere,
        };
        before = [before[1], letter];
        (at > 0).then_some((at, strength))
    })
}

/// The text of a line of a list.
pub fn list_item(line: &str) -> Option<&str> {
    let line = line.trim();
    let unnumbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let marks: &[&str] =
        if unnumbered.len() < line.len() { &[". ", ") ", "、", "）"] } else { &["- ", "* ", "• "] };
    marks
        .iter()
        .find_map(|mark| unnumbered.strip_prefix(mark))
        .or(line.starts_with(['☐', '☑']).then_some(line))
        .map(str::trim)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn parts(text: &str, limit: usize) -> Vec<&str> {
        split(text, limit, |text| text.chars().count(), Code::KeepWhole).into_iter().map(|part| &text[part]).collect()
    }

    #[test]
    fn headings_come_before_paragraphs_and_sentences() {
        assert_eq!(parts("# A\none\n\ntwo\n# B\nthree\n\nfour", 20), ["# A\none\n\ntwo", "# B\nthree\n\nfour"]);
        assert_eq!(parts("Use v1.2 here. Then stop now.", 20), ["Use v1.2 here.", "Then stop now."]);
        assert_eq!(parts("先建索引，再导入。然后呢？跑测试！", 10), ["先建索引，再导入。", "然后呢？跑测试！"]);
    }

    #[test]
    fn no_text_is_lost_and_no_code_block_is_cut() {
        let prose = "[a-z 中文。.,\n#]{0,200}";
        proptest!(crate::seeded(), |(before in prose, code in prose, after in prose, limit in 10..120usize)| {
            let block = format!("```rust\n{code}\n```");
            let text = format!("{before}\n{block}\n{after}");
            let parts = parts(&text, limit);
            let visible = |text: &str| text.split_whitespace().collect::<String>();
            prop_assert_eq!(visible(&parts.concat()), visible(&text));
            prop_assert!(parts.iter().any(|part| part.contains(&block)));
            prop_assert!(parts.iter().all(|part| part.contains(&block) || part.chars().count() <= limit));
        });
    }
}
