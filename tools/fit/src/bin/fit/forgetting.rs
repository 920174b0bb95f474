//! The models that find a request to forget, and its subject.

use std::error::Error;
use std::path::Path;

use claude_mem_core::capture::command::forget_by_model::{ForgetModels, tokens};
use claude_mem_core::text::phrasing::phrasing;

use crate::data::tables;
use crate::logistic::{self, Example};

const REQUEST_PENALTY: f32 = 0.02;
const SUBJECT_PENALTY: f32 = 0.05;

/// `others` are further prompts that ask for no such thing.
pub fn fit(training: &Path, others: &[&str]) -> Result<ForgetModels, Box<dyn Error>> {
    let (mut requests, mut look_alikes, mut inside, mut outside) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for row in tables(&training.join("forgetting"))?.concat() {
        let text = row[1].replace(['{', '}'], "");
        let Some((start, end)) = row[1].find('{').zip(row[1].find('}')).filter(|_| row[0] == "forget") else {
            look_alikes.push(Example::of(&phrasing(&text)));
            continue;
        };
        requests.push(Example::of(&phrasing(&text)));
        for (range, inputs) in tokens(&text) {
            let is_subject = start <= range.start && range.end < end;
            if is_subject { &mut inside } else { &mut outside }.push(Example::of(&inputs));
        }
    }
    let others = others.iter().map(|text| Example::of(&phrasing(text))).collect();
    Ok(ForgetModels {
        request: logistic::fit(vec![requests], vec![look_alikes, others], REQUEST_PENALTY),
        subject: logistic::fit(vec![inside], vec![outside], SUBJECT_PENALTY),
    })
}
