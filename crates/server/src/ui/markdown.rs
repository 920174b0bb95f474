//! Markdown as a tree of a few harmless elements. The page builds them one by one, and never parses HTML.

use std::ops::Range;

use claude_mem_core::capture::exchange::{self, Side};
use claude_mem_core::memory::{Kind, Memory};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

/// Deeper quotes and lists are flattened.
const MAX_DEPTH: usize = 24;

/// Only a model's answer is Markdown. All else is shown as it is stored.
pub fn passages(memory: &Memory) -> Value {
    let (content, sides) = (&memory.content, exchange::sides(&memory.content));
    let passage = |(side, range): (Side, Range<usize>)| match side {
        Side::User => json!({"text": content[range].trim_end()}),
        Side::Claude => json!({"agent": exchange::answerer(memory), "tree": tree(&content[range])}),
    };
    sides.into_iter().filter(|_| memory.kind == Kind::Exchange).map(passage).collect()
}

/// Answers are full of code outside backticks, so no character is dropped on a guess, as from `__init__.py` or `src/**/*.ts`.
pub fn tree(text: &str) -> Vec<Value> {
    let events = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
    // Such a line would vanish.
    if events.reference_definitions().iter().next().is_some() {
        return vec![json!({"tag": "pre", "children": [text]})];
    }
    let (mut open, mut flattened, mut read) = (vec![(Value::Null, Vec::new(), "")], 0, 0);
    for (event, at) in events {
        let node = match event {
            Event::Start(_) if open.len() > MAX_DEPTH => {
                flattened += 1;
                continue;
            }
            Event::End(_) if flattened > 0 => {
                flattened -= 1;
                continue;
            }
            Event::Start(tag @ (Tag::Emphasis | Tag::Strong)) if !is_emphasis(text, &at) => {
                let mark = &text[at.start..][..if tag == Tag::Strong { 2 } else { 1 }];
                open.push((json!({"tag": "span"}), vec![json!(mark)], mark));
                continue;
            }
            Event::Start(tag) => {
                let (element, children) = opened(&tag, &text[at]);
                open.push((element, children, ""));
                continue;
            }
            Event::End(_) => {
                let (mut element, mut children, closing) = open.pop().unwrap_or_default();
                children.push(closing.into());
                element["children"] = children.into();
                element
            }
            Event::Text(_) => {
                let is_escaped = at.start > read && text[..at.start].ends_with('\\');
                read = at.end;
                json!(text[at.start - usize::from(is_escaped)..at.end])
            }
            Event::Html(text) | Event::InlineHtml(text) => json!(*text),
            Event::Code(code) => json!({"tag": "code", "children": [*code]}),
            Event::HardBreak if text[at].starts_with('\\') => {
                json!({"tag": "span", "children": ["\\", {"tag": "br", "children": []}]})
            }
            Event::SoftBreak | Event::HardBreak => json!({"tag": "br", "children": []}),
            Event::Rule => json!({"tag": "hr", "children": []}),
            _ => continue,
        };
        if let Some((_, children, _)) = open.last_mut() {
            children.push(node);
        }
    }
    open.pop().unwrap_or_default().1
}

/// Stars around whole words.
fn is_emphasis(text: &str, at: &Range<usize>) -> bool {
    let is_of_code = |letter: char| letter.is_ascii_alphanumeric() || "/\\_".contains(letter);
    let (before, inside, after) = (&text[..at.start], text[at.clone()].trim_matches('*'), &text[at.end..]);
    text[at.start..].starts_with('*')
        && !(before.ends_with(is_of_code)
            || after.starts_with(is_of_code)
            || inside.starts_with(['/', '.'])
            || inside.ends_with('/'))
}

/// The element, and its first children.
fn opened(tag: &Tag, source: &str) -> (Value, Vec<Value>) {
    let name = match tag {
        Tag::Link { dest_url, .. } if ["https://", "http://"].iter().any(|scheme| dest_url.starts_with(scheme)) => {
            return (json!({"tag": "a", "href": **dest_url}), Vec::new());
        }
        // A picture would be fetched, and tell its host that this was read.
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
            return (json!({"tag": "span"}), vec![json!(format!("({dest_url}) "))]);
        }
        Tag::Item if let Some(Ok(number)) = source.trim_start().split(['.', ')']).next().map(str::parse::<u64>) => {
            return (json!({"tag": "li", "value": number}), Vec::new());
        }
        Tag::Paragraph => "p",
        Tag::Heading { .. } => "h3",
        Tag::BlockQuote(_) => "blockquote",
        Tag::CodeBlock(_) | Tag::HtmlBlock => "pre",
        Tag::List(Some(_)) => "ol",
        Tag::List(None) => "ul",
        Tag::Item => "li",
        Tag::Table(_) => "table",
        Tag::TableHead | Tag::TableRow => "tr",
        Tag::TableCell => "td",
        Tag::Emphasis => "em",
        Tag::Strong => "strong",
        _ => "span",
    };
    (json!({"tag": name}), Vec::new())
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    fn shown(node: &Value) -> String {
        node.as_str().map_or_else(|| node["children"].as_array().unwrap().iter().map(shown).collect(), str::to_owned)
    }

    #[test]
    fn code_outside_backticks_keeps_each_character() {
        for text in [
            "Edit __init__.py and _private_ now",
            "Match src/**/*.ts and lib/**/*.js, or **/a/** or *.md and x/*",
            "2**10 and 3**4 and 2*3*4",
            r"In C:\work\.cache and \\host\_a",
            "[runbook]: https://example.com/run",
            "a &amp; b, ~~/x~~",
        ] {
            assert_eq!(super::tree(text).iter().map(shown).collect::<String>(), text);
        }
        let list = Value::from(super::tree("4. **Build** it\n9. Ship"));
        let items = &list[0]["children"];
        assert_eq!(
            (&items[0]["value"], &items[1]["value"], shown(&items[0])),
            (&4.into(), &9.into(), "Build it".into())
        );
    }

    #[test]
    fn deep_nesting_keeps_its_text_and_a_bounded_depth() {
        let tree = serde_json::json!(super::tree(&format!("{} deep", ">".repeat(50_000)))).to_string();
        assert!(tree.contains("deep") && tree.matches("blockquote").count() == super::MAX_DEPTH);
    }
}
