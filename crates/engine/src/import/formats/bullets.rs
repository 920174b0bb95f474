//! Takes the bullets out of a Markdown text, each with as much of what stands above it as it needs to be true alone.

use std::ops::Range;

use claude_mem_core::memory::Kind;
use claude_mem_core::memory::MAX_NOTE_CHARACTERS;
use claude_mem_core::notes::named_files;
use claude_mem_core::recall::markdown::TITLES;
use claude_mem_core::text::cues::{has_any, starts_with_any};
use claude_mem_core::text::measure::{is_chinese, is_cjk, one_line};
use claude_mem_core::text::words::content_words;
use pulldown_cmark::{Event, Options, Parser, Tag};

const LABELS: [(Kind, &str); 5] = [
    (Kind::Preference, "preference|preferences|habits|style|convention|conventions|偏好|习惯|风格|喜好"),
    (Kind::Constraint, "constraint|constraints|rule|rules|restrictions|must|约束|规则|规矩"),
    (Kind::Decision, "decision|decisions|decided|决策|决定|选型"),
    (Kind::Progress, "progress|current status|project status|todo|to do|next steps|进度|进展|待办|下一步"),
    (Kind::Fact, "fact|facts|background|事实|背景"),
];
const FORBIDDING: &str = "not|never|no|don't|dont|don'ts|donts|avoid|avoided|forbidden|prohibited|banned|disallowed|cannot|can't|\
    mustn't|shouldn't|won't|anti-pattern|anti-patterns|antipatterns|off-limits|off limits|prohibitions|\
    不要|不许|不准|不得|不能|不可|不做|不用|不允许|不应|不该|不建议|不推荐|禁止|严禁|嚴禁|禁用|禁忌|避免|别|別|勿|红线|反模式|❌|🚫|⛔";
/// How a bullet starts that says by itself whether to do the thing.
const SELF_CONTAINED: &str = "never|do not|don't|dont|avoid|no|must not|you must not|you must never|不要|不许|不准|不得|不能|不允许|\
    禁止|严禁|避免|别|勿|请勿|切勿|❌|🚫|⛔|✅";
/// What stands under these is not to be done now.
const DISCARDED: &str = "rejected|deprecated|abandoned|superseded|obsolete|alternatives|mistakes|pitfalls|bad|wrong|incorrect|\
    out of scope|non-goals|roadmap|milestones|future|planned|backlog|ideas|否决|废弃|放弃|弃用|备选|错误示例|常见错误|错误做法|反例|路线图|里程碑|规划|未来";
const REFERENCE: &str =
    "further reading|references|see also|links|structure|layout|key files|目录结构|项目结构|参考|相关文档";
/// A heading with these says when its bullets hold.
const CONDITIONS: &str = "when|whenever|before|after|if|unless|only|ask first|approval|checklist|definition of done|之前|之后|提交前|发布前|时|如果|清单";
/// A heading with these says where its bullets hold, and another section may say the opposite.
const SCOPES: &str = "production|prod|staging|local|locally|legacy|frontend|backend|client|server|mobile|ios|android|windows|macos|linux|\
    python|go|rust|java|kotlin|swift|ruby|php|typescript|javascript|sql|css|shell|生产|线上|测试环境|本地|前端|后端|旧";
const POINTING: &str = "following|below|these|以下|下列|如下|下面";
const OBLIGING: &str = "must|always|never|should|do not|don't|必须|不要|禁止|不得|务必";
const PROCEDURE: &str = "steps|how to|process|procedure|workflow|release|releasing|步骤|流程";
/// A longer heading is a sentence, in which such a word is there by chance.
const MAX_LABEL_CHARACTERS: usize = 40;
const MAX_LEAD_CHARACTERS: usize = 200;

/// A bullet of fewer words does not say what it is about.
const SENTENCE_WORDS: usize = 3;

pub struct Bullet {
    pub text: String,
    /// If a label or a heading tells it.
    pub kind: Option<Kind>,
    pub is_labelled: bool,
}

/// A heading, or a line that leads into a list.
struct Lead {
    text: String,
    level: usize,
    end: usize,
}

/// Below every heading.
const LINE_LEVEL: usize = 7;

pub fn kind_called(label: &str) -> Option<Kind> {
    let named = || LABELS.into_iter().find(|(_, words)| has_any(label, words)).map(|(kind, _)| kind);
    match () {
        () if label.chars().nth(MAX_LABEL_CHARACTERS).is_some() => None,
        () if has_any(label, DISCARDED) => Some(Kind::Fact),
        () if forbids(label) => Some(Kind::Constraint),
        () => named().or(has_any(label, REFERENCE).then_some(Kind::Fact)),
    }
}

fn forbids(text: &str) -> bool {
    // 别 also ends 级别, 区别 and 识别.
    has_any(
        &["级别", "区别", "识别", "类别", "特别", "分别", "别名"]
            .iter()
            .fold(text.to_owned(), |text, word| text.replace(word, "")),
        FORBIDDING,
    )
}

/// The bullets, and the text without them.
pub fn parse(text: &str) -> (Vec<Bullet>, String) {
    let text = &*with_proper_markers(text);
    let (mut bullets, mut rest, mut taken, mut leads) = (Vec::new(), String::new(), 0, Vec::<Lead>::new());
    let mut take = |range: Range<usize>, taken: &mut usize| {
        rest += &text[std::mem::replace(taken, range.end)..range.start];
    };
    let mut paragraph: Option<Range<usize>> = None;
    for (event, range) in Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS).into_offset_iter() {
        leads.retain(|lead| range.start < lead.end);
        match event {
            _ if range.start < taken => {}
            Event::Start(Tag::Heading { level, .. }) => {
                leads.retain(|lead| lead.level < level as usize);
                let is_own_title = TITLES.iter().any(|title| text[range.clone()].starts_with(title));
                leads.extend((!is_own_title).then(|| Lead {
                    text: bare(&text[range]),
                    level: level as usize,
                    end: text.len(),
                }));
            }
            Event::Start(Tag::Paragraph) => paragraph = Some(range),
            Event::Start(Tag::List(first_number)) => {
                let before = paragraph.take().filter(|before| {
                    text.get(before.end..range.start)
                        .is_some_and(|gap| gap.trim_matches([' ', '\t', '\n', '>']).is_empty())
                });
                if let Some(before) = before.filter(|before| before.start >= taken) {
                    let line = text[before.clone()].trim_end().rsplit('\n').next().unwrap_or_default();
                    let whole = &text[before.clone()];
                    let announces = |sentence: &&str| forbids(sentence) && has_any(sentence, POINTING);
                    if let Some(sentence) =
                        whole.split(['.', '。', '!', '！']).find(announces).filter(|_| !is_lead_in(line))
                    {
                        leads.push(Lead { text: bare(&one_line(sentence)), level: LINE_LEVEL, end: range.end });
                    } else if is_lead_in(line) {
                        leads.push(Lead { text: bare(line), level: LINE_LEVEL, end: range.end });
                        take(before.start + text[before.clone()].trim_end().len() - line.len()..before.end, &mut taken);
                    }
                }
                // Steps hold only in their order.
                let is_procedure = leads
                    .last()
                    .is_some_and(|lead| has_any(&lead.text, PROCEDURE) && kind_called(&lead.text).is_none());
                if let (Some(_), Some(lead), true) =
                    (first_number, leads.last(), is_procedure && fits(&text[range.clone()]))
                {
                    let text = format!("{}\n{}", lead.text, text[range.clone()].trim());
                    bullets.push(Bullet { text, kind: Some(Kind::Fact), is_labelled: false });
                    take(range, &mut taken);
                }
            }
            Event::Start(Tag::Item) => {
                let own = item_text(text, range.clone());
                let (first_line, more) = own.split_once('\n').unwrap_or((&own, ""));
                if is_kinds_name(&bare(first_line)) && more.trim_start().starts_with(['-', '*', '+', '1']) {
                    leads.push(Lead { text: bare(first_line), level: LINE_LEVEL, end: range.end });
                    take(range.start..range.start + text[range].find('\n').unwrap_or_default(), &mut taken);
                } else if fits(&own) {
                    bullets.extend(own.contains(char::is_alphanumeric).then(|| bullet(&own, &leads)));
                    take(range, &mut taken);
                }
            }
            _ => {}
        }
    }
    take(text.len()..text.len(), &mut taken);
    (bullets, rest)
}

fn bullet(own: &str, leads: &[Lead]) -> Bullet {
    let (labelled, said) = labelled(own);
    let is_title = |at: usize| at == 0 && leads[0].level == 1;
    // A title such as "Project rules" says little of each section.
    let telling =
        leads.iter().enumerate().rev().filter(|(at, lead)| !is_title(*at) || leads.len() == 1 || forbids(&lead.text));
    let headed = telling.into_iter().find_map(|(_, lead)| kind_called(&lead.text));
    let is_checklist =
        leads.last().is_some_and(|lead| has_any(&lead.text, CONDITIONS)) && headed != Some(Kind::Progress);
    let (labelled, said, kind) = match said.strip_prefix("[ ]").filter(|_| is_checklist) {
        Some(check) => (None, check.trim_start(), Some(Kind::Constraint)),
        None if labelled.is_none() && describes_a_file(said) && !leads.iter().any(|lead| forbids(&lead.text)) => {
            (None, said, Some(Kind::Fact))
        }
        None => (labelled, said, labelled.or(headed)),
    };
    // "Commit to main" under "Never" must not become a rule to do so, whatever negation stands further on in it.
    let stands_alone = starts_with_any(said.trim_start_matches(['*', '_', ' ']), SELF_CONTAINED);
    let negates = |lead: &Lead| forbids(&lead.text) && !stands_alone || has_any(&lead.text, DISCARDED);
    let is_needed = |(at, lead): &(usize, &Lead)| match () {
        // A heading below such a one may turn it round, as "Instead" does.
        () if leads[..=*at].iter().any(negates) => true,
        () if is_title(*at) && kind_called(&lead.text).is_none()
            || forbids(&lead.text)
            || is_kinds_name(&lead.text) =>
        {
            false
        }
        () => {
            lead.level == LINE_LEVEL
                || has_any(&lead.text, CONDITIONS)
                || has_any(&lead.text, SCOPES)
                || lead.text.contains(['`', '/'])
                || at + 1 == leads.len() && kind.is_none() && content_words(said) < SENTENCE_WORDS
        }
    };
    let needed = leads.iter().enumerate().filter(is_needed);
    let before: String =
        needed.map(|(_, lead)| format!("{}{}", lead.text, if is_chinese(&lead.text) { "：" } else { ": " })).collect();
    Bullet { text: before + said, kind, is_labelled: labelled.is_some() }
}

/// "`docs/layout.md` - how the folders are arranged"
fn describes_a_file(bullet: &str) -> bool {
    let subject = [" - ", " – ", " — ", ": ", "：", " # "]
        .iter()
        .filter_map(|sign| bullet.split(sign).next())
        .min_by_key(|part| part.len());
    let name = subject.unwrap_or(bullet).trim_matches(['`', '*', ' ', '@']);
    !name.contains(' ')
        && (name.ends_with('/') || named_files::is_file(name.trim_end_matches(')')))
        && !has_any(bullet, OBLIGING)
}

fn fits(text: &str) -> bool {
    text.chars().nth(MAX_NOTE_CHARACTERS).is_none()
}

fn bare(line: &str) -> String {
    line.trim_matches(|letter: char| letter.is_whitespace() || "#=-*_:：【】>".contains(letter)).to_owned()
}

fn is_lead_in(line: &str) -> bool {
    let is_set_off =
        line.trim_end_matches('*').ends_with([':', '：', '】']) || line.starts_with("**") && line.ends_with("**");
    (is_set_off || is_kinds_name(line)) && line.chars().nth(MAX_LEAD_CHARACTERS).is_none()
}

/// With at most one word before it, such as 硬约束 or "Current progress".
fn is_kinds_name(text: &str) -> bool {
    let name = text.to_lowercase();
    let is_short = |word: &str, before: &str| match word.is_ascii() {
        true => before.is_empty() || before.ends_with(' ') && !before.trim().contains(' '),
        false => before.chars().count() <= 2,
    };
    LABELS
        .iter()
        .flat_map(|(_, words)| words.split('|'))
        .any(|word| name.strip_suffix(word).is_some_and(|before| is_short(word, before)))
}

/// The kind that a bullet such as `[约束] …` or `[Decision] …` names, and its text.
fn labelled(bullet: &str) -> (Option<Kind>, &str) {
    let bracketed = bullet
        .trim_start_matches('*')
        .strip_prefix(['[', '【', '［'])
        .and_then(|rest| rest.split_once([']', '】', '］']));
    match bracketed {
        Some((" " | "x" | "X", _)) => (Some(Kind::Progress), bullet),
        Some((label, said))
            if is_kinds_name(label) && !said.starts_with('(') && said.contains(char::is_alphanumeric) =>
        {
            let said = if bullet.starts_with('*') { said.trim_start_matches('*') } else { said };
            (kind_called(label), said.trim_start_matches([':', '：']).trim())
        }
        _ => (None, bullet),
    }
}

/// Without its marker and its indentation.
fn item_text(text: &str, range: Range<usize>) -> String {
    let line_start = text[..range.start].rfind('\n').map_or(0, |at| at + 1);
    let item = text[range.clone()].trim();
    let own = item
        .trim_start_matches(|letter: char| letter.is_ascii_digit())
        .get(1..)
        .unwrap_or_default()
        .trim_start_matches([' ', '\t']);
    let indent = range.start - line_start + item.len() - own.len();
    let dedented =
        |line: &str| line[(line.len() - line.trim_start_matches([' ', '\t']).len()).min(indent)..].to_owned();
    own.split('\n').map(dedented).collect::<Vec<_>>().join("\n").trim().to_owned()
}

/// People type bullets that Markdown does not know: `• a`, `-不改`, `1、用`, or a bare `[约束] …`.
fn with_proper_markers(text: &str) -> String {
    let mut is_in_code = false;
    let mend = |line: &str| {
        is_in_code ^= line.starts_with("```") || line.starts_with("~~~");
        let is_unspaced =
            |rest: &&str| rest.starts_with(|letter: char| is_cjk(letter) || "[【\u{a0}\u{3000}".contains(letter));
        let numbered = line
            .strip_prefix(|letter: char| letter.is_ascii_digit())
            .map(|rest| rest.trim_start_matches(|letter: char| letter.is_ascii_digit()));
        let said = (line.strip_prefix(['•', '·', '－', '●']))
            .or(line.strip_prefix('-').filter(is_unspaced))
            .or(numbered
                .and_then(|rest| rest.strip_prefix(['、', '）']).or(rest.strip_prefix('.').filter(is_unspaced))))
            .or(labelled(line).0.map(|_| line));
        said.filter(|_| !is_in_code).map_or_else(|| line.to_owned(), |said| format!("- {}\n", said.trim()))
    };
    text.split_inclusive('\n').map(mend).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<String> {
        parse(text).0.iter().map(|bullet| format!("{} {}", bullet.kind.map_or("?", Into::into), bullet.text)).collect()
    }

    #[test]
    fn labels_headings_and_nesting_tell_the_kind() {
        let text = "# Shop\nIt sells lamps.\n## 硬约束\n- 不改 legacy\n  - 包括测试\n* [决策] 用 Redis\n### 细则\n1、先跑测试\n-别删库\n\n\
            ## Notes\n```\n- no bullet\n```\n- [Rules](rules.md) live in another file\n- Preferences:\n    - Tabs\n- [ ] Ship\n\n**Decisions:**\n• Axum\n[事实] 周五发布";
        let expected = [
            "constraint 不改 legacy\n- 包括测试",
            "decision 用 Redis",
            "constraint 先跑测试",
            "constraint 别删库",
            "? [Rules](rules.md) live in another file",
            "preference Tabs",
            "progress [ ] Ship",
            "decision Axum",
            "fact 周五发布",
        ];
        assert_eq!(found(text), expected);
        let rest = parse(text).1;
        assert!(
            rest.contains("It sells lamps.") && rest.contains("- no bullet") && !rest.contains("Decisions"),
            "{rest}"
        );
    }

    #[test]
    fn a_bullet_keeps_what_negates_it_or_gives_it_a_subject() {
        for (text, expected) in [
            (
                "## Do NOT\n- Commit to main\n- Never rebase",
                &["constraint Do NOT: Commit to main", "constraint Never rebase"][..],
            ),
            (
                "## Do NOT\n- Merge what has no review\n### Instead\n- Ask",
                &["constraint Do NOT: Merge what has no review", "constraint Do NOT: Instead: Ask"],
            ),
            (
                "Avoid the following. They break it.\n\n- Rename assets",
                &["constraint Avoid the following: Rename assets"],
            ),
            ("> **Never:**\n> - Push to main", &["constraint Never: Push to main"]),
            ("## Local\n- Always run the seed script", &["? Local: Always run the seed script"]),
            ("## 禁止\n- 直接改生产库，出了问题不能回滚", &["constraint 禁止：直接改生产库，出了问题不能回滚"]),
            (
                "# Rules\n## Files\n- `docs/a.md` - the layout\n## Before each commit\n- [ ] Lint",
                &["fact `docs/a.md` - the layout", "constraint Before each commit: Lint"],
            ),
            ("## 路线图（不要一口气做完）\n- 报表导出", &["fact 路线图（不要一口气做完）：报表导出"]),
            ("不要做：\n- 删除迁移文件", &["constraint 不要做：删除迁移文件"]),
            ("## Code style\nNever use:\n- default exports", &["constraint Never use: default exports"]),
            ("## Rejected decisions\n- Use MongoDB", &["fact Rejected decisions: Use MongoDB"]),
            (
                "## Ledger\n- Port: 8080\n## HTTP status codes\n- 409 means a stale cart",
                &["? Ledger: Port: 8080", "? 409 means a stale cart"],
            ),
            ("## Release steps\n1. Tag it\n2. Then push", &["fact Release steps\n1. Tag it\n2. Then push"]),
        ] {
            assert_eq!(found(text), expected);
        }
    }
}
