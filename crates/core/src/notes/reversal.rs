//! Tells from the words alone that a note turns an older one round. It says so only where there is no doubt, since the
//! older is then replaced without a question.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::text::claim::Claim;
use crate::text::cues::plain;
use crate::text::measure::is_cjk;
use crate::text::words::single_terms;

/// What follows one of these has been given up.
const GIVING_UP: &str = "instead of |rather than |no longer use |no longer using |not use |n't use |dont use |never use |\
    not using |stop using |stopped using |drop |dropped |dropping |ditch |ditching |forget about |forget |replace |replaces |\
    replaced |replacing |moved off |away from |switched from |switching from |switch from |moving from |moved from |\
    migrated from |no more |avoid |never |not |\
    不用|不再用|不再使用|不要用|不要再用|别用|別用|别再用|別再用|弃用|棄用|放弃|替代|取代|替换|而不是|不是";
/// These say that something is wanted or has changed, and nothing about what.
const FRAME: &str = "use using used actually really always never ever anymore longer instead rather switch switched move \
    moved moving migrate migrated go going forward forget drop ditch replace stop avoid dont must want like need prefer \
    let ok okay yeah wait change changed mind project repo codebase everywhere everything only more away off stick fine \
    allowed free feel start \
    用 使 改 换 換 成 以后 以後 今 现 現 再 不 别 別 要 必 须 須 一 律 统 統 其 实 實 里 裡 這 們 项 項 目 始 开 開 起 从 從 弃 放 算 可";
/// In each group, a project picks one for a given job.
const RIVALS: &str = "postgres postgresql mysql mariadb sqlite mongodb oracle|npm pnpm yarn bun|pip poetry uv conda pipenv|\
    react vue svelte angular|jest vitest mocha|pytest unittest|webpack vite rollup esbuild|maven gradle|gcc clang|\
    django flask fastapi|kafka rabbitmq nats|redis memcached|aws gcp azure|github gitlab|graphql grpc|tabs spaces|\
    json yaml toml xml|javascript typescript|rebase squash|nginx caddy apache|pytorch tensorflow jax|eslint biome|\
    cypress playwright selenium|redux zustand mobx|moment dayjs luxon|axios fetch|black ruff|docker podman|\
    snake camel kebab pascal";
const VALUE_LEADS: &str = " with | be | is | are | as |prefix |suffix |为|是|以|为 |是 |以 ";
const AROUND_A_VALUE: &str = "make sure ensure prefix suffix please must";
/// They look like a "not", and are none.
const REMINDERS: [&str; 6] =
    ["don't forget", "Don't forget", "dont forget", "do not forget", "Do not forget", "别忘了"];
/// A note with more to say than this would lose something by being replaced.
const MAX_OTHER_WORDS: usize = 3;

type Words = BTreeSet<String>;

/// What a note takes and what it leaves.
struct Stance {
    /// All of its words but the frame and what it gives up.
    kept: Words,
    given_up: Words,
    claim: Claim,
}

impl Stance {
    fn of(text: &str) -> Self {
        static FRAME_TERMS: LazyLock<Vec<String>> = LazyLock::new(|| single_terms(FRAME));
        // "No, …" corrects Claude. It does not negate what follows.
        let text = ["no,", "No,", "nope,", "不对，", "不，", "不是，"]
            .iter()
            .fold(text, |text, no| text.trim_start_matches(no));
        let text = REMINDERS.iter().fold(text.to_owned(), |text, reminder| text.replace(reminder, ""));
        let text = &["_case", "-case", "Case"].iter().fold(text, |text, ending| text.replace(ending, " case"));
        let (lower, mut given_up) = (plain(text), Words::new());
        for (at, cue) in GIVING_UP.split('|').flat_map(|cue| lower.match_indices(cue)) {
            let rest =
                lower[at + cue.len()..].split(|letter: char| ",，;；。".contains(letter) || is_cjk(letter)).next();
            // As in "never npm or pnpm".
            for name in rest.unwrap_or_default().split(" or ").flat_map(|part| part.split(" nor ")) {
                given_up.extend(name.split_whitespace().next().map(single_terms).unwrap_or_default());
            }
        }
        given_up.retain(|word| !FRAME_TERMS.contains(word));
        let claim = Claim::of(text);
        let kept = claim.words.iter().filter(|word| !FRAME_TERMS.contains(word) && !given_up.contains(*word));
        Self { kept: kept.cloned().collect(), given_up, claim }
    }

    /// Whether it is for the words that it keeps. "Use bun, not npm" is, and "Never use mocks in tests" is not.
    fn is_in_favour(&self) -> bool {
        !self.claim.is_negated || !self.given_up.is_empty() && self.kept.iter().any(|word| group_of(word).is_some())
    }

    fn subject(&self) -> Words {
        self.kept.iter().filter(|word| group_of(word).is_none()).cloned().collect()
    }
}

fn group_of(word: &String) -> Option<usize> {
    static GROUPS: LazyLock<Vec<Vec<String>>> = LazyLock::new(|| RIVALS.split('|').map(single_terms).collect());
    GROUPS.iter().position(|group| group.contains(word))
}

/// In words, of which a Chinese character is about half.
fn size<'a>(words: impl IntoIterator<Item = &'a String>) -> usize {
    words.into_iter().map(|word| if word.starts_with(is_cjk) { 1 } else { 2 }).sum::<usize>().div_ceil(2)
}

/// As in "use vitest not jest": it takes one tool and leaves its rival.
pub fn names_a_choice(text: &str) -> bool {
    let Stance { kept, given_up, .. } = Stance::of(text);
    given_up.iter().filter_map(group_of).any(|group| kept.iter().any(|word| group_of(word) == Some(group)))
}

pub fn reverses(older: &str, newer: &str) -> bool {
    let (older, newer) = (Stance::of(older), Stance::of(newer));
    swaps_rivals(&older, &newer) || gives_up_its_name(&older, &newer) || negates(&older, &newer)
}

/// Whether they differ in no more than a value, as "Indent by 2 spaces" and "From now on, indent by 4" do. That alone
/// is no reversal, since the value may be the subject.
pub fn differ_in_one_word(older: &str, newer: &str) -> bool {
    let [older, newer] = [older, newer].map(|text| Stance::of(text).kept);
    size(older.intersection(&newer)) >= 2 && size(older.difference(&newer)) == 1 && size(newer.difference(&older)) == 1
}

/// Whether the newer takes up a tool that the older gave up. It may do so for one job only, so that is no reversal.
pub fn takes_up_again(older: &str, newer: &str) -> bool {
    let (older, newer) = (Stance::of(older), Stance::of(newer));
    newer.is_in_favour()
        && older.given_up.intersection(&newer.kept).any(|name| group_of(name).is_some())
        && older.subject().is_subset(&newer.subject())
}

/// Whether they give the same thing two values, as "End function names with '_a'" and "… with '_x'" do. "Import 'gzip'"
/// and "Import 'json'" do not.
pub fn set_two_values(older: &str, newer: &str) -> bool {
    static AROUND: LazyLock<Vec<String>> = LazyLock::new(|| single_terms(AROUND_A_VALUE));
    let setting = |text: &str| {
        let lower = plain(text);
        let ends = VALUE_LEADS.split('|').flat_map(|lead| lower.match_indices(lead)).map(|(at, lead)| at + lead.len());
        let (lead, value) = lower.split_at(ends.filter(|end| lower[*end..].starts_with(['\'', '"', '`', '“'])).min()?);
        let lead = lead.rsplit([',', ';', '，', '；']).next()?;
        let mut subject = Stance::of(lead).kept;
        subject.retain(|word| !AROUND.contains(word));
        let value: String = value.chars().skip(1).take_while(|letter| !"'\"`”".contains(*letter)).collect();
        (size(&subject) >= 2 && !Claim::of(lead).is_negated).then_some((subject, value))
    };
    setting(older).zip(setting(newer)).is_some_and(|(older, newer)| older.0 == newer.0 && older.1 != newer.1)
}

fn swaps_rivals(older: &Stance, newer: &Stance) -> bool {
    let is_swapped = |old: &String| {
        group_of(old).is_some() && newer.kept.difference(&older.kept).any(|new| group_of(new) == group_of(old))
    };
    older.is_in_favour()
        && newer.is_in_favour()
        && older.subject() == newer.subject()
        && older.kept.difference(&newer.kept).any(is_swapped)
}

fn gives_up_its_name(older: &Stance, newer: &Stance) -> bool {
    let is_name = |word: &String| {
        group_of(word).is_some()
            || older.claim.specifics.iter().any(|name| single_terms(name).contains(word))
            || older.kept.len() == 1
    };
    // One new word may be the name that takes its place. More would narrow it to another job.
    let is_replacement_named = newer.kept.iter().any(|word| group_of(word).is_some());
    let (old_subject, new_subject) = (older.subject(), newer.subject());
    let may_be_name = |word: &String| {
        !is_replacement_named && !word.starts_with(is_cjk) && newer.claim.words.first() != newer.given_up.first()
    };
    let added: Vec<&String> = new_subject.difference(&old_subject).collect();
    older.is_in_favour()
        && older.kept.intersection(&newer.given_up).any(is_name)
        && matches!(added[..], [] | [_] if added.iter().all(|word| may_be_name(word) && newer.names_first(word)))
        && size(old_subject.difference(&new_subject)) <= MAX_OTHER_WORDS
}

impl Stance {
    /// As `deno` in "use deno, not node", and unlike `queues` in "don't use Redis for queues".
    fn names_first(&self, word: &String) -> bool {
        self.claim.words.iter().find(|other| *other == word || self.given_up.contains(*other)) == Some(word)
    }
}

fn negates(older: &Stance, newer: &Stance) -> bool {
    let words = |stance: &Stance| -> Words { stance.kept.union(&stance.given_up).cloned().collect() };
    let is_for = |stance: &Stance| stance.is_in_favour() && stance.given_up.is_empty();
    let (one, other) = if is_for(older) { (older, newer) } else { (newer, older) };
    is_for(one) && !other.is_in_favour() && !one.kept.is_empty() && words(older) == words(newer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plain_change_of_mind_reverses() {
        for (older, newer) in [
            ("no, we use pnpm here", "actually we're moving to bun, forget pnpm"),
            ("no, we use pnpm here", "Use bun, never npm or pnpm."),
            ("Use pnpm, not npm.", "use npm not pnpm"),
            ("We use npm", "We use yarn now"),
            ("API fields must use snake_case.", "From now on API fields must use camelCase."),
            ("Use Sentry for error reports.", "we're switching to Bugsnag instead of Sentry"),
            ("Never use mocks in tests.", "From now on, use mocks in tests."),
            ("Always add docstrings.", "don't add docstrings anymore"),
            ("我们用 pnpm", "以后改用 bun，不用 pnpm 了"),
            ("提交前先跑测试", "以后提交前不要先跑测试"),
        ] {
            assert!(reverses(older, newer), "{older} / {newer}");
        }
    }

    #[test]
    fn one_thing_cannot_have_two_values() {
        let older = "From now on, I need you to end all function names with '_a'.";
        assert!(set_two_values(older, "Make sure that function names end with the suffix '_x'."));
        for newer in ["Start function names with 'x_'.", "End function argument names with '_x'.", older] {
            assert!(!set_two_values(older, newer), "{newer}");
        }
        assert!(!set_two_values("Always import 'gzip'.", "Always import 'json'."));
    }

    #[test]
    fn another_subject_or_a_rewording_does_not() {
        for (older, newer) in [
            ("Use Redis for sessions.", "Don't use Redis for queues."),
            ("macOS builds use clang", "Linux builds use gcc"),
            ("Use pnpm, not npm.", "Never use npm."),
            ("Never use npm.", "Use pnpm, not npm."),
            ("Use pnpm.", "use pnpm, not npm"),
            ("Use pnpm, sign every commit, and keep the changelog current.", "use bun, not pnpm"),
            ("Never push to main.", "Don't push to main"),
            ("Always run the tests.", "Never skip the tests."),
            ("Always run the tests.", "don't forget to run the tests"),
            ("注释写英文，回复用中文", "以后提交信息都用英文写。"),
        ] {
            assert!(!reverses(older, newer), "{older} / {newer}");
        }
    }
}
