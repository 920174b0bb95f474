//! Folds a turn's steps into the fixes that it found and the state in which it left the work, and writes both as text.
//! The text is also how the next turn learns that state, so its labels are a stored format.

use super::shell::{self, Rerun};
use super::signature;
use crate::capture::narration;
use crate::conversation::{Step, Todo};
use crate::id::Digest;

const MAX_FAILURES: usize = 3;
/// After more steps than this, nobody can say which of them fixed an error.
const MAX_STEPS_TO_FIX: usize = 12;
const MAX_FIXES: usize = 6;
const MAX_COMMITS: usize = 10;
const MAX_TODOS: usize = 40;
const COMMAND_WIDTH: usize = 200;
const ERROR_WIDTH: usize = 400;
const ITEM_WIDTH: usize = 160;
const EXPLANATION_WIDTH: usize = 360;

const FAILED: &str = "Failed: ";
const ERROR: &str = "Error: ";
const TRIED: &str = "Not enough alone: ";
const THEN: &str = "Then: ";
const FIXED_BY: &str = "Fixed by: ";
const LAST_CHECK: [&str; 2] = ["Last check failed: ", "Last check passed: "];
const COMMIT: &str = "Commit: ";
const BOXES: [&str; 2] = ["[ ] ", "[x] "];
const NO_TODOS: &str = "The to-do list is empty.";

/// Redacts a text and then cuts it to a width, on one line.
pub type Clean<'a> = &'a dyn Fn(&str, usize) -> String;

/// A command that has not passed since.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Failure {
    pub command: String,
    pub errors: Vec<String>,
    /// The steps after which it failed in the same way again.
    tried: Vec<String>,
    since: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Work {
    pub failures: Vec<Failure>,
    /// The last build, test or lint of the turn, and whether it passed.
    pub check: Option<(String, bool)>,
    pub commits: Vec<String>,
    /// `None` if the turn did not touch the list.
    pub todos: Option<Vec<Todo>>,
}

impl Work {
    /// The state after `steps`, and the text of each fix. `before` has the open failures and the list until then.
    pub fn after(before: &Self, steps: &[Step], answers: &[String], clean: Clean) -> (Self, Vec<String>) {
        let (mut work, mut fixes) = (Self { failures: before.failures.clone(), ..Self::default() }, Vec::new());
        let earlier_todos = || before.todos.clone().unwrap_or_default();
        for (at, step) in steps.iter().enumerate() {
            match step {
                Step::Failed { command, errors } => work.fail(command, errors),
                Step::Passed(command) => {
                    let overcome = work.pass(command);
                    fixes
                        .extend(overcome.iter().map(|failure| failure.as_fix(&explanation(steps, at, answers), clean)));
                }
                Step::Edited(path) => work.note(&format!("edited {path}")),
                Step::Committed(commit) => work.commits.push(commit.clone()),
                Step::Listed(todos) => work.todos = Some(todos.clone()),
                Step::Updated { id, text, is_done } => {
                    update(work.todos.get_or_insert_with(earlier_todos), id, text.as_ref(), *is_done)
                }
                Step::Dropped { id } => {
                    work.todos.get_or_insert_with(earlier_todos).retain(|todo| todo.id.as_ref() != Some(id))
                }
                Step::Said(_) => {}
            }
        }
        work.failures.retain(|failure| failure.since.len() <= MAX_STEPS_TO_FIX);
        fixes.truncate(MAX_FIXES);
        (work, fixes)
    }

    fn fail(&mut self, command: &str, errors: &[String]) {
        let cause = |errors: &[String]| errors.first().and_then(|line| signature::of(line));
        let is_again =
            |old: &mut Failure| shell::reruns(command, &old.command).is_some() && cause(&old.errors) == cause(errors);
        let again = self.failures.extract_if(.., is_again).last();
        let tried = again.map(|old| [old.tried, old.since].concat()).unwrap_or_default();
        self.failures.push(Failure { command: command.to_owned(), errors: errors.to_vec(), tried, since: Vec::new() });
        self.failures.drain(..self.failures.len().saturating_sub(MAX_FAILURES));
        self.check = shell::is_check(command).then(|| (command.to_owned(), false)).or(self.check.take());
    }

    /// Returns the failures that this overcomes, of which something can be said.
    fn pass(&mut self, command: &str) -> Vec<Failure> {
        let mut over: Vec<Failure> =
            self.failures.extract_if(.., |old| shell::reruns(command, &old.command).is_some()).collect();
        for failure in &mut over {
            if shell::reruns(command, &failure.command) == Some(Rerun::Changed) {
                failure.since.push(format!("ran `{command}`"));
            } else if failure.since.is_empty() {
                failure.since = std::mem::take(&mut failure.tried);
            }
        }
        over.retain(|failure| !failure.errors.is_empty() && (1..=MAX_STEPS_TO_FIX).contains(&failure.since.len()));
        self.note(&format!("ran `{command}`"));
        self.check = shell::is_check(command).then(|| (command.to_owned(), true)).or(self.check.take());
        over
    }

    fn note(&mut self, step: &str) {
        for failure in self.failures.iter_mut().filter(|failure| !failure.since.iter().any(|known| known == step)) {
            failure.since.push(step.to_owned());
        }
    }

    /// Empty if there is nothing to say.
    pub fn write(&self, clean: Clean) -> String {
        let mut lines = Vec::new();
        for failure in &self.failures {
            lines.extend(failure.head(clean));
            lines.extend(labelled(TRIED, last(&failure.tried, MAX_STEPS_TO_FIX), COMMAND_WIDTH, clean));
            lines.extend(labelled(THEN, &failure.since, COMMAND_WIDTH, clean));
        }
        lines.extend(self.check.iter().map(|(command, has_passed)| {
            LAST_CHECK[usize::from(*has_passed)].to_owned() + &clean(command, COMMAND_WIDTH)
        }));
        lines.extend(labelled(COMMIT, last(&self.commits, MAX_COMMITS), ITEM_WIDTH, clean));
        let todos = self.todos.as_deref().unwrap_or_default();
        // What is done goes first, so that what is left stays whole.
        let mut excess = todos.len().saturating_sub(MAX_TODOS);
        let is_kept = |todo: &&Todo| !todo.is_done || excess.checked_sub(1).inspect(|left| excess = *left).is_none();
        for Todo { id, text, is_done } in todos.iter().filter(is_kept).take(MAX_TODOS) {
            let id = id.as_ref().map(|id| format!("#{} ", clean(id, ITEM_WIDTH))).unwrap_or_default();
            lines.push(format!("{}{id}{}", BOXES[usize::from(*is_done)], clean(text, ITEM_WIDTH)));
        }
        lines.extend(self.todos.as_ref().filter(|todos| todos.is_empty()).map(|_| NO_TODOS.to_owned()));
        lines.join("\n")
    }

    /// It passes over lines that it does not know, since users can edit the text.
    pub fn read(text: &str) -> Self {
        let mut work = Self::default();
        for line in text.lines() {
            let after = |label: &str| line.strip_prefix(label).map(str::to_owned);
            let flagged = |labels: [&str; 2]| {
                [false, true].into_iter().find_map(|flag| Some((after(labels[usize::from(flag)])?, flag)))
            };
            work.failures.extend(after(FAILED).map(|command| Failure { command, ..Failure::default() }));
            if let Some(failure) = work.failures.last_mut() {
                failure.errors.extend(after(ERROR));
                failure.tried.extend(after(TRIED));
                failure.since.extend(after(THEN));
            }
            work.check = flagged(LAST_CHECK).or(work.check);
            work.commits.extend(after(COMMIT));
            if let Some((text, is_done)) = flagged(BOXES) {
                let numbered = text.strip_prefix('#').and_then(|rest| rest.split_once(' '));
                let (id, text) = numbered.map_or((None, text.as_str()), |(id, text)| (Some(id.to_owned()), text));
                work.todos.get_or_insert_default().push(Todo { id, text: text.to_owned(), is_done });
            } else if line == NO_TODOS {
                work.todos = Some(Vec::new());
            }
        }
        work
    }
}

impl Failure {
    fn head(&self, clean: Clean) -> Vec<String> {
        let command = FAILED.to_owned() + &clean(&self.command, COMMAND_WIDTH);
        [vec![command], labelled(ERROR, &self.errors, ERROR_WIDTH, clean)].concat()
    }

    fn as_fix(&self, explanation: &str, clean: Clean) -> String {
        let joined =
            |steps: &[String]| steps.iter().map(|step| clean(step, COMMAND_WIDTH)).collect::<Vec<_>>().join("; ");
        let mut lines = self.head(clean);
        lines.push(FIXED_BY.to_owned() + &joined(&self.since));
        lines.extend(
            (!explanation.is_empty()).then(|| format!("Claude said: {}", clean(explanation, EXPLANATION_WIDTH))),
        );
        let tried: Vec<String> = self.tried.iter().filter(|step| !self.since.contains(step)).cloned().collect();
        lines.extend((!tried.is_empty()).then(|| TRIED.to_owned() + &joined(last(&tried, MAX_FAILURES))));
        lines.join("\n")
    }
}

/// Those of the errors of a fix, in their order.
pub fn signatures(fix: &str) -> Vec<Digest> {
    fix.lines().filter_map(|line| signature::of(line.strip_prefix(ERROR)?)).collect()
}

/// A fix without the errors after its first, which only serve to find it.
pub fn shortened(fix: &str) -> String {
    let mut has_error = false;
    fix.lines()
        .filter(|line| !(line.starts_with(ERROR) && std::mem::replace(&mut has_error, true)))
        .collect::<Vec<_>>()
        .join(" | ")
}

/// What the model said just before the step `passed`, and just after it.
fn explanation(steps: &[Step], passed: usize, answers: &[String]) -> String {
    let said = |step: &Step| if let Step::Said(at) = step { answers.get(*at) } else { None };
    let is_not_failure = |step: &&Step| !matches!(step, Step::Failed { .. });
    let before =
        steps[..passed].iter().rev().take_while(is_not_failure).filter_map(said).map(|text| narration::without(text));
    let diagnosis = before.filter(|text| !text.is_empty()).last();
    let mut after = steps[passed + 1..].iter().filter(|step| !matches!(step, Step::Listed(_) | Step::Updated { .. }));
    let outcome = after.next().and_then(said).map(|text| narration::without(text));
    diagnosis.into_iter().chain(outcome).collect::<Vec<_>>().join(" ").trim().to_owned()
}

fn update(todos: &mut Vec<Todo>, id: &str, text: Option<&String>, is_done: Option<bool>) {
    match (todos.iter_mut().find(|todo| todo.id.as_deref() == Some(id)), text) {
        (Some(todo), _) => {
            (todo.text, todo.is_done) = (text.unwrap_or(&todo.text).clone(), is_done.unwrap_or(todo.is_done))
        }
        (None, Some(text)) => {
            todos.push(Todo { id: Some(id.to_owned()), text: text.clone(), is_done: is_done == Some(true) })
        }
        (None, None) => {}
    }
}

fn labelled(label: &str, texts: &[String], width: usize, clean: Clean) -> Vec<String> {
    texts.iter().map(|text| label.to_owned() + &clean(text, width)).collect()
}

fn last<T>(items: &[T], count: usize) -> &[T] {
    &items[items.len().saturating_sub(count)..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::measure::clip;

    fn failed(error: &str) -> Step {
        Step::Failed { command: "npm test".into(), errors: vec![error.into()] }
    }

    fn passed(command: &str) -> Step {
        Step::Passed(command.into())
    }

    #[test]
    fn a_fix_is_what_came_after_the_last_failure_even_in_a_later_turn() {
        let error = "Error: Cannot find module 'zod'";
        let (first, fixes) =
            Work::after(&Work::default(), &[failed(error), passed("rm -rf dist"), failed(error)], &[], &clip);
        assert!(fixes.is_empty() && first.check == Some(("npm test".into(), false)));
        let stored = Work::read(&first.write(&clip));
        assert_eq!(stored, first);
        let steps = [passed("npm i zod"), passed("npm test 2>&1 | tail"), Step::Said(0)];
        let (second, fixes) = Work::after(&stored, &steps, &["It was never installed.".into()], &clip);
        let expected = format!(
            "Failed: npm test\nError: {error}\nFixed by: ran `npm i zod`\nClaude said: It was never installed.\n\
             Not enough alone: ran `rm -rf dist`"
        );
        assert_eq!(fixes, [expected]);
        assert!(second.failures.is_empty());
    }

    #[test]
    fn passing_by_chance_is_no_fix() {
        assert!(
            Work::after(&Work::default(), &[failed("Error: socket hang up"), passed("npm test")], &[], &clip)
                .1
                .is_empty()
        );
    }

    #[test]
    fn a_task_is_updated_in_the_list_of_an_earlier_turn() {
        let done = Step::Updated { id: "1".into(), text: None, is_done: Some(true) };
        let (work, _) = Work::after(&Work::read("[ ] #1 Model\n[ ] #2 Route"), &[done], &[], &clip);
        assert_eq!(work.write(&clip), "[x] #1 Model\n[ ] #2 Route");
    }
}
