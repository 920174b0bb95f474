//! Cuts a document into the texts of its memories.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::text::measure::{clip, width};
use crate::text::split::{Code, split};

/// Two excerpts.
const PART_WIDTH: usize = 800;
const HEADING_WIDTH: usize = 80;
const BELOW: &str = " › ";

/// Each starts with a line that names the document and the headings above it, since a part alone often does not say
/// what it is about. `text` must have been redacted: a secret that is cut is not recognised.
pub fn chunks(title: &str, text: &str) -> Vec<String> {
    let headings = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter().filter_map(
        |(event, range)| {
            let opens_line = range.start == 0 || text[..range.start].ends_with('\n');
            if let (Event::Start(Tag::Heading { level, .. }), true) = (event, opens_line) {
                Some((level as usize, range))
            } else {
                None
            }
        },
    );
    let (mut above, mut start, mut chunks) = (vec![(0, clip(title, HEADING_WIDTH))], 0, Vec::new());
    for (level, heading) in headings.chain([(1, text.len()..text.len())]) {
        let names: Vec<&str> = above.iter().map(|(_, name)| name.as_str()).filter(|name| !name.is_empty()).collect();
        let section = &text[start..heading.start];
        for part in split(section, PART_WIDTH, width, Code::KeepWhole) {
            chunks.push(format!("{}\n{}", names.join(BELOW), &section[part]).trim_start().to_owned());
        }
        let name = text[heading.clone()].trim().trim_start_matches('#').trim_end_matches(['=', '-', '#']).trim();
        // A long heading is text too.
        start = if width(name) > HEADING_WIDTH { heading.start } else { heading.end };
        above.retain(|(higher, _)| *higher < level);
        above.push((level, clip(name, HEADING_WIDTH)));
    }
    chunks
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_part_names_its_headings() {
        let text = "Intro.\n# Deploy\n## 回滚\n先停流量。\n```sh\n# no heading\n```\n# Tests\nRun them.";
        let expected = [
            "ops.md\nIntro.",
            "ops.md › Deploy › 回滚\n先停流量。\n```sh\n# no heading\n```",
            "ops.md › Tests\nRun them.",
        ];
        assert_eq!(chunks("ops.md", text), expected);
    }

    #[test]
    fn no_text_is_lost_and_no_code_block_is_cut() {
        let section = ("[a-z]{1,8}", "[a-z好。][a-z好。 \n]{0,900}", "[a-z# \n]{0,1200}");
        proptest!(crate::seeded(), |(sections in prop::collection::vec(section, 1..4))| {
            let fenced = |code| format!("```\n{code}\n```");
            let text: String = sections.iter().map(|(name, prose, code)| format!("## {name}\n{prose}\n\n{}\n", fenced(code))).collect();
            let chunks = chunks("", &text);
            let bodies: String = chunks.iter().map(|chunk| chunk.split_once('\n').unwrap().1).collect();
            let whole: String = sections.iter().map(|(_, prose, code)| prose.clone() + &fenced(code)).collect();
            prop_assert_eq!(bodies.split_whitespace().collect::<String>(), whole.split_whitespace().collect::<String>());
            prop_assert!(sections.iter().all(|(_, _, code)| chunks.iter().any(|chunk| chunk.contains(&fenced(code)))));
        });
    }
}
