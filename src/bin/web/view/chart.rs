//! VRAM and speed against context, with the card's limit, so that one sees where the plan changes.

use headroom::launch::{ALL_LAYERS, Devices, Launch};
use headroom::memory::Layout;
use headroom::units::with_decimals;
use headroom::{Bytes, Plan};

use super::grid::{contexts, in_short, tier_in_words};
use super::parts::{hint, legend};
use crate::dom::{Node, el};
use crate::page::Page;

const POINTS: usize = 8;
const LEFT: f64 = 38.0;
const RIGHT: f64 = 378.0;
const TOP: f64 = 26.0;
const BOTTOM: f64 = 176.0;
const GIB: f64 = (1 << 30) as f64;

struct Series {
    class: &'static str,
    label: &'static str,
    values: Vec<f64>,
}

fn x_at(index: f64, plans: &[Plan]) -> f64 {
    LEFT + (RIGHT - LEFT) * index / (plans.len() - 1).max(1) as f64
}

fn label(x: f64, y: f64, anchor: &str, words: &str) -> Node {
    el("text")
        .at(&[("x", x), ("y", y)])
        .attr("text-anchor", anchor)
        .text(words)
}

/// A line between two contexts whose plans differ in kind, named by the plan on its right.
fn changes(plans: &[Plan]) -> impl Iterator<Item = Node> {
    let changed = (1..plans.len()).filter(|index| plans[*index].tier != plans[index - 1].tier);
    changed.enumerate().flat_map(|(count, index)| {
        let (x, y) = (
            x_at(index as f64 - 0.5, plans),
            9.0 + 11.0 * (count % 2) as f64,
        );
        let words = format!("{} →", tier_in_words(plans[index].tier));
        [
            el("line.change").at(&[("x1", x), ("x2", x), ("y1", y), ("y2", BOTTOM)]),
            label(x + 20.0, y, "end", &words),
        ]
    })
}

fn chart(title: &str, plans: &[Plan], series: &[Series], most: f64) -> Node {
    let y_at = |value: f64| BOTTOM - (BOTTOM - TOP) * (value / most).min(1.0);
    let mut svg = el("svg.chart")
        .attr("viewBox", "0 0 400 196")
        .attr("role", "img");
    for value in [0.0, most / 2.0, most] {
        svg = svg.child(el("line.rule").at(&[
            ("x1", LEFT),
            ("x2", RIGHT),
            ("y1", y_at(value)),
            ("y2", y_at(value)),
        ]));
        svg = svg.child(label(
            LEFT - 6.0,
            y_at(value) + 4.0,
            "end",
            &with_decimals(value, usize::from(most < 10.0)),
        ));
    }
    let ticks = plans.iter().enumerate().map(|(index, plan)| {
        label(
            x_at(index as f64, plans),
            BOTTOM + 16.0,
            "middle",
            &in_short(plan.launch.context),
        )
    });
    svg = svg.children(ticks).children(changes(plans));
    let mut description = format!("{title}, from the shortest context to the longest.");
    for Series {
        class,
        label,
        values,
    } in series
    {
        let point = |(index, value): (usize, &f64)| {
            format!(
                "{},{} ",
                with_decimals(x_at(index as f64, plans), 1),
                with_decimals(y_at(*value), 1)
            )
        };
        svg = svg.child(el("polyline").attr("class", class).attr(
            "points",
            &values.iter().enumerate().map(point).collect::<String>(),
        ));
        description += &format!(
            " {label}: {}.",
            values
                .iter()
                .map(|value| with_decimals(*value, 1))
                .collect::<Vec<_>>()
                .join(", ")
        );
    }
    let entries: Vec<(&str, &str)> = series
        .iter()
        .map(|series| (series.class, series.label))
        .collect();
    el("div")
        .child(el("h3").text(title))
        .child(svg.attr("aria-label", &description))
        .child(legend(&entries))
}

pub fn section(page: Page) -> Node {
    let Some(model) = page.model.get() else {
        return Node::default();
    };
    let (machine, wishes) = (page.machine(), page.setup.read().wishes.clone());
    let plan = |context| headroom::plan(&model, &machine, &wishes.with_context(context)).ok();
    let plans: Vec<Plan> = contexts(&model, POINTS)
        .into_iter()
        .filter_map(plan)
        .collect();
    if plans.len() < 2 {
        return Node::default();
    }
    let series = |class, label, value: &dyn Fn(&Plan) -> f64| Series {
        class,
        label,
        values: plans.iter().map(value).collect(),
    };
    let highest = |series: &[Series]| {
        1.05 * series
            .iter()
            .flat_map(|series| &series.values)
            .fold(0.1, |most: f64, value| most.max(*value))
    };

    let limit = machine.gpus.iter().map(|gpu| gpu.total).sum::<Bytes>().0 as f64 / GIB;
    let unplanned = |plan: &Plan| {
        let launch = Launch {
            gpu_layers: Some(ALL_LAYERS),
            overrides: Vec::new(),
            devices: Devices::All,
            cache_on_gpu: true,
            ..plan.launch.clone()
        };
        Layout::new(&model, &launch, &machine)
            .footprint()
            .vram_needed()
            .0 as f64
            / GIB
    };
    let vram = [
        series("line-limit", "The card's limit", &|_| limit),
        series("line-other", "With everything on the GPU", &unplanned),
        series("line-plan", "The plan", &|plan| {
            plan.footprint.vram_needed().0 as f64 / GIB
        }),
    ];
    let speed = [
        series("line-other", "Empty context", &|plan| plan.speeds[0].decode),
        series("line-plan", "Full context", &|plan| plan.speeds[1].decode),
    ];
    let speed = match plans.iter().all(|plan| plan.speed().is_some()) {
        true => chart(
            "Tokens per second, estimated",
            &plans,
            &speed,
            highest(&speed),
        ),
        false => {
            hint("Speed is estimated only where the card is in the catalogue and the plan fits.")
        }
    };
    let vram = (limit > 0.0).then(|| chart("VRAM, in GiB", &plans, &vram, highest(&vram)));
    super::parts::section("charts", "As the context grows")
        .child(el("div.halves").maybe(vram).child(speed))
}
