//! Markdown as a tree of a few harmless elements. The page builds them one by one, and never parses HTML.

use claude_mem_core::capture::exchange::{self, Side};
use claude_mem_core::memory::Memory;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

/// Deeper quotes and lists are flattened.
const MAX_DEPTH: usize = 24;

pub fn rendered(memory: &Memory) -> Value {
    let (content, sides) = (&memory.content, exchange::sides(&memory.content));
    let spoken = sides
        .iter()
        .map(|(side, range)| (Some(if *side == Side::User { "user" } else { "claude" }), &content[range.clone()]));
    let passages = spoken.chain(sides.is_empty().then_some((None, content.as_str())));
    json!({"memory": memory, "passages": passages.map(|(side, text)| json!({"side": side, "tree": tree(text)})).collect::<Value>()})
}

fn tree(text: &str) -> Vec<Value> {
    let (mut open, mut flattened) = (vec![(Value::Null, Vec::new())], 0);
    for event in Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        let node = match event {
            Event::Start(_) if open.len() > MAX_DEPTH => {
                flattened += 1;
                continue;
            }
            Event::End(_) if flattened > 0 => {
                flattened -= 1;
                continue;
            }
            Event::Start(tag) => {
                open.push(opened(&tag));
                continue;
            }
            Event::End(_) => {
                let (mut element, children) = open.pop().unwrap_or_default();
                element["children"] = children.into();
                element
            }
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => json!(*text),
            Event::Code(code) => json!({"tag": "code", "children": [*code]}),
            Event::SoftBreak | Event::HardBreak => json!({"tag": "br", "children": []}),
            Event::Rule => json!({"tag": "hr", "children": []}),
            _ => continue,
        };
        if let Some((_, children)) = open.last_mut() {
            children.push(node);
        }
    }
    open.pop().unwrap_or_default().1
}

/// The element, and its first children.
fn opened(tag: &Tag) -> (Value, Vec<Value>) {
    let name = match tag {
        Tag::Link { dest_url, .. } if ["https://", "http://"].iter().any(|scheme| dest_url.starts_with(scheme)) => {
            return (json!({"tag": "a", "href": **dest_url}), Vec::new());
        }
        // A picture would be fetched, and tell its host that this was read.
        Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
            return (json!({"tag": "span"}), vec![json!(format!("({dest_url}) "))]);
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
        Tag::Strikethrough => "del",
        _ => "span",
    };
    (json!({"tag": name}), Vec::new())
}

#[cfg(test)]
mod tests {
    #[test]
    fn deep_nesting_keeps_its_text_and_a_bounded_depth() {
        let tree = serde_json::json!(super::tree(&format!("{} deep", ">".repeat(50_000)))).to_string();
        assert!(tree.contains("deep") && tree.matches("blockquote").count() == super::MAX_DEPTH);
    }
}
