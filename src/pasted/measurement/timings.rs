//! The lines that llama-server prints after each request (`print_timings`), and the `timings` of its response.

use super::MeasuredRun;
use crate::pasted::scan::{after, count_after, number_after};
use crate::speed::Test;
use crate::units::Tokens;

/// Fewer tokens than these measure the start of a request, and not the machine.
const SHORTEST_PROMPT: u32 = 128;
const SHORTEST_ANSWER: u32 = 16;

#[derive(Clone, Copy, Default)]
struct Part {
    tokens: u32,
    milliseconds: f64,
}

#[derive(Clone, Copy, Default)]
struct Request {
    prompt: Part,
    answer: Part,
    /// The tokens before the prompt, which came from the cache.
    cached: u32,
}

pub(super) fn read(lines: &[String]) -> Result<Vec<MeasuredRun>, String> {
    let mut requests = logged(lines);
    requests.extend(in_response(&lines.join("")));
    let runs: Vec<MeasuredRun> = requests.iter().flat_map(Request::runs).collect();
    if runs.is_empty() && !requests.is_empty() {
        return Err(format!(
            "These requests are too short to time. It takes a prompt of {SHORTEST_PROMPT} tokens, or an answer of {SHORTEST_ANSWER}."
        ));
    }
    Ok(runs)
}

fn logged(lines: &[String]) -> Vec<Request> {
    let mut requests: Vec<Request> = Vec::new();
    for line in lines {
        if let Some(figures) = after(line, "eval time = ") {
            let part = Part {
                tokens: count_after(figures, "/ ").unwrap_or(0),
                milliseconds: number_after(line, "eval time = ").unwrap_or(0.0),
            };
            match requests.last_mut() {
                _ if line.contains("prompt eval time") => requests.push(Request {
                    prompt: part,
                    ..Request::default()
                }),
                Some(request) if request.answer.tokens == 0 => request.answer = part,
                _ => requests.push(Request {
                    answer: part,
                    ..Request::default()
                }),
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
    let part = |name: &str| {
        Some(Part {
            tokens: value(&format!("{name}_n"))? as u32,
            milliseconds: value(&format!("{name}_ms"))?,
        })
    };
    Some(Request {
        prompt: part("prompt")?,
        answer: part("predicted")?,
        cached: value("cache_n").unwrap_or(0.0) as u32,
    })
}

impl Request {
    fn runs(&self) -> Vec<MeasuredRun> {
        let (prompt, cached) = (u64::from(self.prompt.tokens), u64::from(self.cached));
        let halfway_through_answer = cached + prompt + u64::from(self.answer.tokens) / 2;
        let mut runs = Vec::new();
        for (part, shortest, test, depth) in [
            (self.prompt, SHORTEST_PROMPT, Test::Prefill(prompt), cached),
            (
                self.answer,
                SHORTEST_ANSWER,
                Test::Decode(1),
                halfway_through_answer,
            ),
        ] {
            if part.tokens >= shortest && part.milliseconds > 0.0 {
                runs.push(MeasuredRun {
                    test,
                    depth: Tokens(depth),
                    tokens_per_second: f64::from(part.tokens) * 1000.0 / part.milliseconds,
                    bench: None,
                });
            }
        }
        runs
    }
}
