//! Settings for coding clients, with the job's alias and port.

use serde_json::json;

use super::Job;

fn pretty(value: serde_json::Value) -> String {
    format!("{value:#}\n")
}

fn origin(job: &Job) -> String {
    let host = match job.launch.value_of("--host") {
        // These are addresses to listen on, not to connect to.
        None | Some("0.0.0.0" | "::") => "127.0.0.1".into(),
        Some(host) if host.contains(':') => format!("[{host}]"),
        Some(host) => host.into(),
    };
    format!("http://{host}:{}", job.launch.port())
}

fn key(job: &Job) -> &'static str {
    if job.launch.value_of("--api-key-file").is_some() {
        "PUT-YOUR-KEY-HERE"
    } else {
        "none"
    }
}

pub(super) fn claude_code(job: &Job) -> String {
    pretty(json!({"env": {
        "ANTHROPIC_BASE_URL": origin(job),
        "ANTHROPIC_AUTH_TOKEN": key(job),
        "ANTHROPIC_MODEL": job.name.as_str(),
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
            "models": {job.name.as_str(): {}},
        }},
    }))
}

pub(super) fn pi(job: &Job) -> String {
    pretty(json!({"providers": {"llamacpp": {
        "baseUrl": origin(job) + "/v1",
        "api": "openai-completions",
        "apiKey": key(job),
        "models": [{"id": job.name.as_str()}],
    }}}))
}
