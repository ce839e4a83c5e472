//! The lines that llama-server prints after each request (`print_timings`), and the `timings` of its response.

use super::{MeasuredRun, Test};
use crate::diagnostic::MeasurementProblem;
use crate::pasted::fields::{after, count_after, number, number_after};
use crate::units::Tokens;

/// Fewer tokens than these measure the start of a request, and not the machine.
const MIN_PROMPT: u32 = 128;
const MIN_ANSWER: u32 = 16;

#[derive(Clone, Copy, Default)]
struct Timing {
    tokens: u32,
    milliseconds: f64,
}

#[derive(Clone, Copy, Default)]
struct Request {
    prompt: Timing,
    answer: Timing,
    /// The tokens before the prompt, which came from the cache.
    cached: u32,
}

pub(super) fn read(lines: &[String]) -> Result<Vec<MeasuredRun>, MeasurementProblem> {
    let mut requests = logged(lines);
    requests.extend(in_response(&lines.join("")));
    let runs: Vec<MeasuredRun> = requests.iter().flat_map(Request::runs).collect();
    if runs.is_empty() && !requests.is_empty() {
        return Err(MeasurementProblem::TooShort(MIN_PROMPT, MIN_ANSWER));
    }
    Ok(runs)
}

fn logged(lines: &[String]) -> Vec<Request> {
    let mut requests: Vec<Request> = Vec::new();
    for line in lines {
        if let Some(figures) = after(line, "eval time = ") {
            let timing = Timing {
                tokens: count_after(figures, "/ ").unwrap_or(0),
                milliseconds: number(figures).unwrap_or(0.0),
            };
            let is_prompt = line.contains("prompt eval time");
            if is_prompt || requests.last().is_none_or(|last| last.answer.tokens > 0) {
                requests.push(Request::default());
            }
            let index = requests.len() - 1;
            if is_prompt {
                requests[index].prompt = timing;
            } else {
                requests[index].answer = timing;
            }
        } else if let Some(end) = after(line, "stop processing: ")
            && let Some(held) = count_after(end, "= ")
            && let Some(request) = requests.last_mut()
        {
            request.cached = held
                .saturating_sub(request.prompt.tokens)
                .saturating_sub(request.answer.tokens);
        }
    }
    requests
}

fn in_response(text: &str) -> Option<Request> {
    let value = |key: &str| number_after(after(text, &format!("\"{key}\""))?, ":");
    let timing = |name: &str| {
        Some(Timing {
            tokens: value(&format!("{name}_n"))? as u32,
            milliseconds: value(&format!("{name}_ms"))?,
        })
    };
    Some(Request {
        prompt: timing("prompt")?,
        answer: timing("predicted")?,
        cached: value("cache_n").unwrap_or(0.0) as u32,
    })
}

impl Request {
    fn runs(&self) -> Vec<MeasuredRun> {
        let (prompt, cached) = (u64::from(self.prompt.tokens), u64::from(self.cached));
        // The context grows while it generates, so the average depth is halfway through the answer.
        let depth = cached + prompt + u64::from(self.answer.tokens) / 2;
        let prefill = self.prompt.run(MIN_PROMPT, Test::Prefill(prompt), cached);
        let decode = self.answer.run(MIN_ANSWER, Test::Decode(1), depth);
        prefill.into_iter().chain(decode).collect()
    }
}

impl Timing {
    fn run(self, min_tokens: u32, test: Test, depth: u64) -> Option<MeasuredRun> {
        (self.tokens >= min_tokens && self.milliseconds > 0.0).then(|| MeasuredRun {
            test,
            depth: Tokens(depth),
            tokens_per_second: f64::from(self.tokens) * 1000.0 / self.milliseconds,
            bench: None,
        })
    }
}
