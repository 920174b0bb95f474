//! Reads the time that a question names: "yesterday", "last week", 上周, 5月4号.

use std::sync::OnceLock;

use jiff::civil::{Date, date};
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};
use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

use crate::text::cues::has_any;
use crate::text::measure::is_cjk;
use crate::text::words::terms;

const SECONDS_A_DAY: f32 = 86_400.0;
/// A date without a year is looked for this far back.
const YEARS_BACK: i16 = 10;
const MONTHS: [&str; 12] = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const NUMBERS: [&str; 10] = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
/// With these and a time, a question has no subject of its own.
const LOOKING_BACK: &str = "done work talk discuss say said tell told ask happen decide change get got up leave left off \
    stop recap summarise summarize summary remind thing stuff go over cover \
    做干聊说讲讨论谈改弄搞忙定到过事情内容话题工作总结回顾一下有发生问进展天时候";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub from: Timestamp,
    pub until: Timestamp,
}

impl Period {
    /// 1 inside, and fading outside: slowly afterwards, since people tell of a thing days later.
    pub fn closeness(self, time: Timestamp) -> f32 {
        let days = |from: Timestamp, to: Timestamp| (to.as_second() - from.as_second()) as f32 / SECONDS_A_DAY;
        match () {
            () if time < self.from => 0.5 * (-days(time, self.from)).exp(),
            () if time >= self.until => 0.6 * (-days(self.until, time) / 4.0).exp(),
            () => 1.0,
        }
    }
}

pub struct Named {
    pub readings: Vec<Period>,
    pub stands_alone: bool,
}

/// First days, with the length of each.
type Spans = Vec<(Date, Span)>;
type Reader = fn(&Captures, Date) -> Option<Spans>;

const MONTH_NAMES: &str = "january|february|march|april|may|june|july|august|september|october|november|december|\
    jan|feb|mar|apr|jun|jul|aug|sept|sep|oct|nov|dec";

struct Form {
    /// It cannot match without one of these, which spares most prompts the cost of compiling it.
    hints: &'static str,
    /// `{month}`, `{n}` and `{数}` are filled in by [`compile`].
    pattern: &'static str,
    read: Reader,
}

const fn form(hints: &'static str, pattern: &'static str, read: Reader) -> Form {
    Form { hints, pattern, read }
}

/// The most exact come first.
const FORMS: [Form; 12] = [
    form("20", r"\b(?<year>20\d\d)[-/](?<month>\d\d?)[-/](?<day>\d\d?)(?:\b|t)", calendar),
    form(
        "月",
        r"(?:(?<year>20\d\d) ?年|(?<ago>去年|前年|今年))? ?(?<month>{数}) ?月(?:份| ?(?<day>{数}) ?[日号]?)?",
        calendar,
    ),
    form(MONTH_NAMES, r"\b(?<day>\d\d?)(?:st|nd|rd|th)? (?:of )?(?<month>{month})\b(?:,? ?(?<year>20\d\d))?", calendar),
    form(MONTH_NAMES, r"\b(?<month>{month})\.? (?<day>\d\d?)(?:st|nd|rd|th)?\b(?:,? ?(?<year>20\d\d))?", calendar),
    form(MONTH_NAMES, r"\b(?<month>{month}),? (?:of )?(?<year>20\d\d)\b", calendar),
    form(MONTH_NAMES, r"\b(?:in|during|last) (?<month>{month})\b", calendar),
    form(
        "days|weeks|months|天|周|星期|月",
        r"\b(?:last|past) (?<count>{n}) (?<unit>day|week|month)s\b|(?:最近|过去|这|前)(?<count2>{数}|几)个?(?<unit2>天|周|星期|月)",
        recent,
    ),
    form(
        " ago|天前|周前|期前|月前|年前|以前|之前",
        r"\b(?<count>{n}) (?<unit>day|week|month|year)s? ago\b|(?<count2>{数}|几) ?个?(?<unit2>天|周|星期|月|年)[以之]?前",
        ago,
    ),
    form(
        "last |周|星期|礼拜",
        r"\blast (?<weekday>mon|tue|wed|thu|fri|sat|sun)[a-z]{0,3}day\b|(?<back>上上?|这|本)个?(?:周|星期|礼拜)(?<weekday2>[一二三四五六日天])",
        weekday,
    ),
    form(
        "last |this week|this month|this year|周|星期|礼拜|月|年",
        r"\b(?<back>last|this) (?<unit>weekend|week|month|year)\b|(?<back2>上上?|这|本|去|今|前)个?(?<unit2>周末|周|星期|礼拜|月|年)",
        neighbouring,
    ),
    form(
        "yesterday|last night|today|this morning|this afternoon|前天|昨|今",
        r"\b(?:day before yesterday|yesterday|last night|today|this morning|this afternoon)\b|大?前天|昨[天晚日]|今[天早日]",
        day,
    ),
    form("20", r"\bin (?<year>20\d\d)\b|(?<year2>20\d\d) ?年", calendar),
];

fn compile(pattern: &str) -> Regex {
    let counts = format!(r"\d\d?|a few|a couple of|few|a|{}", NUMBERS.join("|"));
    let pattern = pattern
        .replace("{month}", MONTH_NAMES)
        .replace("{n}", &counts)
        .replace("{数}", r"\d\d?|[一二两三四五六七八九十]{1,3}");
    Regex::new(&pattern.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]")).expect("a test compiles every form")
}

pub fn named_in(text: &str, now: &ZonedDateTime) -> Option<Named> {
    let text: String = text.nfkc().flat_map(char::to_lowercase).collect();
    static COMPILED: [OnceLock<Regex>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];
    // Many ordinary words start like a month: "decide", "mark".
    let is_hinted = |form: &Form| match form.hints {
        MONTH_NAMES => has_any(&text, MONTH_NAMES),
        hints => hints.split('|').any(|hint| text.contains(hint)),
    };
    let (found, spans) = FORMS.iter().zip(&COMPILED).filter(|(form, _)| is_hinted(form)).find_map(
        |(Form { pattern, read, .. }, compiled)| {
            let groups = compiled.get_or_init(|| compile(pattern)).captures(&text)?;
            Some((groups.get_match().range(), read(&groups, now.date())?))
        },
    )?;
    let start = |day: Date| Some(day.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp());
    let period = |(first, length): (Date, Span)| {
        Some(Period { from: start(first)?, until: start(first.checked_add(length).ok()?)? })
    };

    let subject = terms(&format!("{} {}", &text[..found.start], &text[found.end..]));
    let generic = terms(LOOKING_BACK);
    let is_pair = |term: &String| term.starts_with(is_cjk) && term.chars().count() == 2;
    let stands_alone = subject.iter().all(|term| is_pair(term) || generic.contains(term));
    Some(Named { readings: spans.into_iter().filter_map(period).collect(), stands_alone })
}

/// A group's name cannot repeat in a pattern, so the Chinese branch's ends in 2.
fn group<'t>(groups: &Captures<'t>, name: &str) -> Option<&'t str> {
    groups.name(name).or_else(|| groups.name(&format!("{name}2"))).map(|found| found.as_str())
}

fn number(text: &str) -> Option<i16> {
    let digit = |letter: &str| {
        "一二三四五六七八九".find(&letter.replace('两', "二")).map(|at| (at / '一'.len_utf8()) as i16 + 1)
    };
    let place = |names: &[&str]| names.iter().position(|name| text.starts_with(name)).map(|at| at as i16 + 1);
    match text.split_once('十') {
        Some((tens, "")) => Some(digit(tens)? * 10),
        Some((tens, ones)) => Some(digit(tens)? * 10 + digit(ones)?),
        None if text == "a" => Some(1),
        None if text == "a couple of" => Some(2),
        None if text.ends_with("few") || text == "几" => Some(3),
        None => text.parse().ok().or(place(&NUMBERS)).or(place(&MONTHS)).or(digit(text)),
    }
}

/// The first day and the length of the day, week, month or year that holds `day`.
fn containing(unit: &str, day: Date) -> (Date, Span) {
    match unit {
        "day" | "天" => (day, 1.day()),
        "month" | "月" => (day.first_of_month(), 1.month()),
        "year" | "年" => (day.first_of_year(), 1.year()),
        _ => (day.saturating_sub(day.weekday().to_monday_zero_offset().days()), 1.week()),
    }
}

fn steps_back(word: &str) -> i64 {
    match word {
        "this" | "这" | "本" | "今" | "今年" => 0,
        "上上" | "前" | "前年" => 2,
        _ => 1,
    }
}

fn calendar(groups: &Captures, today: Date) -> Option<Spans> {
    let part = |name| group(groups, name).and_then(number);
    let named_year = part("year").or(group(groups, "ago").map(|word| today.year() - steps_back(word) as i16));
    let years = named_year.map_or(today.year() - YEARS_BACK..=today.year(), |year| year..=year);
    let span = |year| match (part("month"), part("day")) {
        (None, _) => Some((date(year, 1, 1), 1.year())),
        (Some(month), None) => Some((Date::new(year, month as i8, 1).ok()?, 1.month())),
        (Some(month), Some(day)) => Some((Date::new(year, month as i8, day as i8).ok()?, 1.day())),
    };
    let spans: Spans = years.rev().filter_map(span).filter(|(first, _)| *first <= today).collect();
    (!spans.is_empty()).then_some(spans)
}

fn recent(groups: &Captures, today: Date) -> Option<Spans> {
    let (_, unit) = containing(group(groups, "unit")?, today);
    let first = today.checked_sub(unit * i64::from(number(group(groups, "count")?)?)).ok()?;
    Some(vec![(first, today.tomorrow().ok()? - first)])
}

fn ago(groups: &Captures, today: Date) -> Option<Spans> {
    let (unit, count) = (group(groups, "unit")?, group(groups, "count")?);
    let (_, length) = containing(unit, today);
    let (first, _) = containing(unit, today.checked_sub(length * i64::from(number(count)?)).ok()?);
    let is_vague = count.ends_with("few") || count == "几";
    Some(vec![if is_vague { (first.checked_sub(length * 2).ok()?, length * 4) } else { (first, length) }])
}

fn weekday(groups: &Captures, today: Date) -> Option<Spans> {
    let name = group(groups, "weekday")?;
    let offset = WEEKDAYS.iter().position(|day| *day == name).map_or(number(name).unwrap_or(7) - 1, |at| at as i16);
    let this_week = containing("week", today).0.checked_add(offset.days()).ok()?;
    // "Last Monday" is the latest one; 上周一 is the one in the week before this.
    let weeks = group(groups, "back").map_or(i64::from(this_week >= today), steps_back);
    Some(vec![(this_week.checked_sub(weeks.weeks()).ok()?, 1.day())])
}

fn neighbouring(groups: &Captures, today: Date) -> Option<Spans> {
    let unit = group(groups, "unit")?;
    let (current, length) = containing(unit, today);
    let first = current.checked_sub(length * steps_back(group(groups, "back")?)).ok()?;
    Some(vec![if matches!(unit, "weekend" | "周末") {
        (first.checked_add(5.days()).ok()?, 2.days())
    } else {
        (first, length)
    }])
}

fn day(groups: &Captures, today: Date) -> Option<Spans> {
    let back = match &groups[0] {
        "大前天" => 3,
        "前天" | "day before yesterday" => 2,
        word => i32::from(matches!(word, "yesterday" | "last night") || word.starts_with('昨')),
    };
    Some(vec![(today.checked_sub(back.days()).ok()?, 1.day())])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_compiles() {
        assert!(FORMS.iter().all(|form| !compile(form.pattern).is_match("no time")));
    }

    /// Asked on a Thursday in Shanghai.
    fn read(text: &str) -> Option<Named> {
        named_in(text, &"2026-06-18T09:00[+08:00]".parse().unwrap())
    }

    #[test]
    fn times_are_read_in_both_languages() {
        for (texts, from, until) in [
            (&["what broke Yesterday?", "昨晚的报错"][..], "2026-06-17", "2026-06-18"),
            (
                &["the day before yesterday", "前天", "two days ago", "两天前", "last Tuesday", "这周二"],
                "2026-06-16",
                "2026-06-17",
            ),
            (&["last week", "上周定的", "上个星期", "a week ago"], "2026-06-08", "2026-06-15"),
            (&["last Friday", "上周五"], "2026-06-12", "2026-06-13"),
            (&["last weekend", "上周末"], "2026-06-13", "2026-06-15"),
            (&["the past 3 days", "最近三天"], "2026-06-15", "2026-06-19"),
            (&["last month", "上个月", "in May", "5月份", "May 2026"], "2026-05-01", "2026-06-01"),
            (
                &["5月4号", "５月４日", "五月四号", "on May 4th", "4 May, 2026", "2026-05-04"],
                "2026-05-04",
                "2026-05-05",
            ),
            (&["十二月二十五日", "Dec 25", "去年12月25号"], "2025-12-25", "2025-12-26"),
            (&["last year", "去年", "in 2025"], "2025-01-01", "2026-01-01"),
        ] {
            let [from, until] = [from, until].map(|day| format!("{day}T00:00+08:00").parse().unwrap());
            for text in texts {
                assert_eq!(read(text).map(|named| named.readings[0]), Some(Period { from, until }), "{text}");
            }
        }
    }

    #[test]
    fn look_alikes_name_no_time() {
        for text in
            ["may I deploy on Friday?", "port 2049, version 2.5.4", "每个月对一次账", "13月40号", "the march of time"]
        {
            assert!(read(text).is_none(), "{text}");
        }
    }

    #[test]
    fn a_time_can_be_the_whole_question() {
        assert!(
            ["What did we work on yesterday?", "我们上周都讨论了什么"]
                .iter()
                .all(|text| read(text).unwrap().stands_alone)
        );
        assert!(["What is the weather today?", "昨天的缓存问题"].iter().all(|text| !read(text).unwrap().stands_alone));
    }
}
