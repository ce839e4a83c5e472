//! The tool's JSON. Its keys are a stable interface, and sizes are bytes.

use jzon::{JsonValue, object};

use crate::model::{Model, Support};
use crate::plan::Plan;
use crate::units::Bytes;

pub fn json_text(value: &JsonValue) -> String {
    value.pretty(2) + "\n"
}

fn sizes(parts: &[(&str, Bytes)]) -> JsonValue {
    let mut object = object! {};
    for (name, size) in parts {
        object[*name] = size.0.into();
    }
    object
}

pub fn plan_json(plan: &Plan) -> JsonValue {
    let host = &plan.footprint.host;
    let mut devices = object! {};
    for (index, gpu) in plan.footprint.gpus.iter().enumerate() {
        devices[format!("CUDA{index}")] = sizes(&[
            ("model", gpu.model),
            ("context", gpu.context),
            ("compute", gpu.compute),
            ("extra", gpu.extra),
            ("total", gpu.total()),
            ("margin", gpu.margin),
            ("scratch", gpu.scratch),
            ("reserve", gpu.reserve),
            ("capacity", gpu.capacity),
        ]);
    }
    devices["Host"] = sizes(&[
        ("model", host.model),
        ("context", host.context),
        ("compute", host.compute),
        ("extra", host.extra),
        ("total", host.total()),
        ("margin", host.margin),
        ("reserve", host.reserve),
        ("prompt_cache", host.prompt_cache),
        ("checkpoints", host.checkpoints),
        ("capacity", host.capacity),
    ]);
    let speed = |index: usize| {
        let speed = plan.knows_speed.then_some(plan.speeds[index]);
        speed.map(
            |speed| object! {"decode": rounded(speed.decode), "prefill": rounded(speed.prefill)},
        )
    };
    object! {
        "fits": plan.verdict.fits(),
        "verdict": plan.verdict.key(),
        "argv": plan.argv(),
        "context": plan.context.0,
        "devices": devices,
        "speed": speed(0),
        "speed_at_full_context": speed(1),
        "warnings": plan.warnings().collect::<Vec<_>>(),
    }
}

pub(super) fn rounded(value: f64) -> f64 {
    (value * 100.0).round() / 100.0
}

pub fn summary_json(model: &Model) -> JsonValue {
    let summary = model.summary();
    object! {
        "name": summary.name,
        "architecture": summary.architecture,
        "support": match summary.support {
            Some(Support::Checked) => "checked",
            Some(Support::General) | None => "general",
            Some(Support::Unmodelled) => "unmodelled",
        },
        "parameters": summary.parameters,
        "active_parameters": summary.active_parameters,
        "quantization": summary.quantization,
        "bits_per_weight": rounded(summary.bits_per_weight),
        "size": summary.size.0,
        "layers": summary.layers,
        "mtp_layers": summary.mtp_blocks,
        "experts": summary.experts,
        "experts_used": summary.experts_used,
        "trained_context": summary.trained_context.0,
    }
}
