//! Whether a rule that the brief had no room for applies to a prompt, a file or a command. The user wants such a rule
//! followed, so this asks less than the gate does.

use std::collections::HashMap;

use super::pool::Candidate;
use crate::notes::named_files;
use crate::text::measure::is_cjk;
use crate::text::words::terms;
use crate::vector::dot;

pub const MAX_RULES: usize = 4;
/// A cosine and shared words add up to the score.
const MIN_SCORE: f32 = 0.4;
/// For a word that no other rule has. One that many have counts less.
const WORD_SCORE: f32 = 0.4;
const LANGUAGES: &str = "py python|rs rust|ts tsx typescript|js jsx mjs javascript|go golang|rb ruby|kt kotlin|cs c#|\
    md markdown docs 文档|sh shell bash|yml yaml|css scss 样式|sql|java|swift|php|test tests spec 测试";
/// In a rule, the later words stand for what the first runs.
const COMMANDS: &str = "commit 提交|push 推送|test pytest jest vitest 测试|merge 合并|deploy 部署|install 依赖 dependency|\
    branch 分支|migrate migration 迁移|publish release 发布|rm delete 删除";

/// The best first.
pub fn to_prompt<'a>(rules: &'a [Candidate], words: &[String], vector: Option<&[f32]>) -> Vec<&'a Candidate> {
    let is_telling = |term: &String| words.contains(term) && !(term.starts_with(is_cjk) && term.chars().count() == 1);
    let shared: Vec<Vec<String>> =
        rules.iter().map(|rule| terms(&rule.memory.content).into_iter().filter(is_telling).collect()).collect();
    let mut uses: HashMap<&String, f32> = HashMap::new();
    shared.iter().flatten().for_each(|term| *uses.entry(term).or_default() += 1.0);
    let score = |rule: &Candidate, shared: &[String]| {
        let cosine = vector.zip(rule.vectors.first()).map_or(0.0, |(prompt, rule)| dot(prompt, rule));
        cosine.max(0.0) + shared.iter().map(|term| WORD_SCORE / uses[term].sqrt()).sum::<f32>()
    };
    let mut scored: Vec<(f32, &Candidate)> =
        rules.iter().zip(&shared).map(|(rule, shared)| (score(rule, shared), rule)).collect();
    scored.retain(|(score, _)| *score >= MIN_SCORE);
    scored.sort_by(|one, other| other.0.total_cmp(&one.0));
    scored.into_iter().take(MAX_RULES).map(|(_, rule)| rule).collect()
}

/// `path` is relative to the project, so that the folders above that match nothing.
pub fn to_file(rule: &str, path: &str) -> bool {
    let is_inside = |folder: &&str| format!("/{path}").contains(&format!("/{}/", folder.trim_matches(['/', '*'])));
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let mut words = terms(&name.split('.').skip(1).collect::<Vec<_>>().join(" "));
    words.extend(folders.split('/').filter(|folder| !["src", "lib", "app"].contains(folder)).flat_map(terms));
    named_files::paths(rule).iter().any(is_inside) || mentions(rule, words, LANGUAGES)
}

/// By each program and its first argument, as in `git push`.
pub fn to_command(rule: &str, command: &str) -> bool {
    let openings = command.split(['&', '|', ';', '\n']).flat_map(|part| {
        match part.split_whitespace().take(3).collect::<Vec<_>>()[..] {
            // Nearly every rule about git would come with `git status`.
            ["git", verb, ..] => vec![verb],
            [program, "run", script] => vec![program, script],
            [program, argument, ..] => vec![program, argument],
            ref other => other.to_vec(),
        }
    });
    mentions(rule, openings.filter(|word| !word.starts_with('-')).flat_map(terms).collect(), COMMANDS)
}

/// `groups` are words that stand for each other.
fn mentions(rule: &str, mut words: Vec<String>, groups: &str) -> bool {
    let others: Vec<String> =
        groups.split('|').map(terms).filter(|group| group.iter().any(|word| words.contains(word))).flatten().collect();
    words.extend(others);
    terms(rule).iter().any(|term| term.chars().count() > 1 && words.contains(term))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_applies_to_the_files_and_commands_that_it_speaks_of() {
        for (rule, path) in [
            ("Don't touch src/legacy.", "src/legacy/a/b.c"),
            ("Type every Python function.", "src/a.py"),
            ("测试不要连网", "tests/a.rs"),
        ] {
            assert!(to_file(rule, path) && !to_file(rule, "src/main.c"), "{rule}");
        }
        for (rule, command) in [
            ("Never force-push.", "cd a && git push -f"),
            ("提交信息用英文", "git commit -m x"),
            ("Use pnpm, not npm.", "npm i"),
        ] {
            assert!(to_command(rule, command) && !to_command(rule, "git status | head"), "{rule}");
        }
    }
}
