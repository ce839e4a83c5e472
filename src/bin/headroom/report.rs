//! Plans as readable text and as JSON, for one machine or for several.

use comfy_table::{Cell, CellAlignment};
use headroom::export::{DEFAULT_PROGRAM, Job, posix_line};
use headroom::report::plan_json;
use headroom::{Bytes, Machine, Model, Plan};
use jzon::{JsonValue, object};

use crate::{Answer, terminal};

pub fn command(plan: &Plan) -> String {
    posix_line(&Job::new(plan, DEFAULT_PROGRAM, None))
}

fn breakdown(plan: &Plan) -> String {
    let mut table = terminal::table(&[
        "MiB", "Model", "Context", "Compute", "Extra", "Margin", "Scratch", "Reserve", "Caches",
        "Needed", "Has",
    ]);
    let mut add = |name: String, sizes: [Bytes; 10]| {
        let cells =
            sizes.map(|size| Cell::new(size.whole_mib()).set_alignment(CellAlignment::Right));
        table.add_row(std::iter::once(Cell::new(name)).chain(cells));
    };
    for (index, it) in plan.footprint.gpus.iter().enumerate() {
        let sizes = [
            it.model,
            it.context,
            it.compute,
            it.extra,
            it.margin,
            it.scratch,
            it.reserve,
            Bytes::ZERO,
            it.needed(),
            it.capacity,
        ];
        add(format!("CUDA{index}"), sizes);
    }
    let it = &plan.footprint.host;
    let caches = it.prompt_cache + it.checkpoints;
    add(
        "RAM".into(),
        [
            it.model,
            it.context,
            it.compute,
            it.extra,
            it.margin,
            Bytes::ZERO,
            it.reserve,
            caches,
            it.needed(),
            it.capacity,
        ],
    );
    let basis = if plan.is_verified() {
        "Model and context are exact"
    } else {
        "Model is exact, context unverified"
    };
    format!(
        "{} {basis}; the rest is estimated.\n",
        terminal::render(&table)
    )
}

/// The verdict, the breakdown, the speed and the warnings.
pub fn details(model: &Model, machine: &Machine, plan: &Plan) -> String {
    let speed = plan.speed().map_or(String::new(), |[empty, full]| {
        let [empty, full] = [empty, full].map(|speed| {
            format!(
                "{} generating, {} reading",
                speed.decode_in_words(),
                speed.prefill_in_words()
            )
        });
        format!(
            "Estimated tokens per second: {empty} with an empty context; {full} with a full one.\n"
        )
    });
    format!(
        "{} on {}: {}, {}.\n{} tokens; {}.\n\n{}\n{speed}{}",
        terminal::plain(model.stem()),
        terminal::plain(&machine.name()),
        plan.verdict.key(),
        plan.balance_in_words(),
        plan.context,
        plan.placement_in_words(model),
        breakdown(plan),
        terminal::list("warning", plan.warnings()),
    )
}

/// A row for each machine, then each warning once.
pub fn several(model: &Model, machines: &[Machine], plans: &[Plan]) -> Answer {
    let mut table = terminal::table(&[
        "GPU",
        "Verdict",
        "",
        "Placement",
        "VRAM",
        "RAM",
        "Tokens/s (estimate)",
    ]);
    let mut warnings: Vec<&str> = Vec::new();
    let mut objects: Vec<JsonValue> = Vec::new();
    for (machine, plan) in machines.iter().zip(plans) {
        let rest = [
            plan.balance_in_words(),
            plan.placement_in_words(model),
            plan.footprint.vram_needed().to_string(),
            plan.footprint.host.at_start().to_string(),
            plan.speed()
                .map_or("-".into(), |[empty, _]| empty.decode_in_words()),
        ];
        table.add_row(
            [
                Cell::new(machine.name()),
                terminal::verdict_cell(plan.verdict),
            ]
            .into_iter()
            .chain(rest.map(Cell::new)),
        );
        warnings.extend(
            plan.warnings()
                .filter(|warning| !warnings.contains(warning))
                .collect::<Vec<_>>(),
        );
        let mut object = plan_json(plan);
        object["name"] = machine.name().into();
        objects.push(object);
    }
    let heading = format!(
        "{}, {} tokens, {} of RAM\n\n",
        terminal::plain(model.stem()),
        plans[0].context,
        machines[0].ram
    );
    Answer {
        text: heading + &terminal::render(&table) + "\n" + &terminal::list("warning", warnings),
        json: object! {"machines": objects},
        fits: plans.iter().any(|plan| plan.verdict.fits()),
    }
}
