//! Settings for coding clients: where the server is, its key, the model's name and its context.

use serde_json::json;

use super::Job;
use crate::engine::Flag;

/// Room for a long answer. A client keeps this much of the context free.
const MOST_OUTPUT_TOKENS: u64 = 32_768;

fn pretty(value: serde_json::Value) -> String {
    format!("{value:#}\n")
}

/// The URL below which the server has `/v1`.
fn origin(job: &Job) -> String {
    let launch = &job.launch;
    let host = match launch.hosts().find(|host| !host.ends_with(".sock")) {
        // These are addresses to listen on, not to connect to.
        None | Some("0.0.0.0" | "::") => "127.0.0.1".into(),
        Some(host) if host.contains(':') => format!("[{host}]"),
        Some(host) => host.into(),
    };
    let scheme = if launch.uses_tls() { "https" } else { "http" };
    let prefix = launch.value_of(Flag::ApiPrefix).unwrap_or_default();
    format!("{scheme}://{host}:{}{prefix}", launch.port())
}

/// `--api-key` takes a row of CSV (`parse_csv_row`), and any of its keys will do.
fn key(job: &Job) -> String {
    for list in job.launch.values_of(Flag::ApiKey) {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .from_reader(list.as_bytes());
        let keys = reader.records().flatten().next().unwrap_or_default();
        if let Some(key) = keys.iter().find(|key| !key.is_empty()) {
            return key.to_owned();
        }
    }
    if job.launch.has(Flag::ApiKeyFile) {
        "PUT-YOUR-KEY-HERE".into()
    } else {
        "none".into()
    }
}

fn output_tokens(job: &Job) -> u64 {
    (job.context.0 / 4).min(MOST_OUTPUT_TOKENS)
}

pub(super) fn claude_code(job: &Job) -> String {
    pretty(json!({"env": {
        "ANTHROPIC_BASE_URL": origin(job),
        "ANTHROPIC_AUTH_TOKEN": key(job),
        "ANTHROPIC_MODEL": job.name.as_str(),
        "CLAUDE_CODE_MAX_CONTEXT_TOKENS": job.context.0.to_string(),
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": output_tokens(job).to_string(),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }}))
}

pub(super) fn opencode(job: &Job) -> String {
    pretty(json!({
        "$schema": "https://opencode.ai/config.json",
        "model": format!("llamacpp/{}", job.name),
        "provider": {"llamacpp": {
            "npm": "@ai-sdk/openai-compatible",
            "name": "llama.cpp",
            "options": {"baseURL": origin(job) + "/v1", "apiKey": key(job)},
            "models": {job.name.as_str(): {"limit": {"context": job.context, "output": output_tokens(job)}}},
        }},
    }))
}

pub(super) fn pi(job: &Job) -> String {
    pretty(json!({"providers": {"llamacpp": {
        "baseUrl": origin(job) + "/v1",
        "api": "openai-completions",
        "apiKey": key(job),
        "models": [{"id": job.name.as_str(), "contextWindow": job.context, "maxTokens": output_tokens(job)}],
    }}}))
}
