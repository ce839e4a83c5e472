//! Context by cache type, as a grid of verdicts.

use headroom::engine::{CachePair, QUALITY_SOURCE};
use headroom::plan::{Change, Tier, Topic};
use headroom::units::with_decimals;
use headroom::{Engine, Model, Tokens};

use super::notes::apply;
use super::parts::{guide_link, head_row, hint, scrolling_table, verdict};
use crate::dom::{Node, el};
use crate::page::Page;

const COLUMNS: usize = 6;

/// Doublings, up to the trained length.
pub fn contexts(model: &Model, count: usize) -> Vec<Tokens> {
    let trained = model.trained_context();
    let shorter = (10..24)
        .rev()
        .map(|power| Tokens(1 << power))
        .filter(|tokens| *tokens < trained);
    let mut contexts: Vec<Tokens> = std::iter::once(trained)
        .chain(shorter)
        .take(count)
        .collect();
    contexts.reverse();
    contexts
}

pub fn in_short(tokens: Tokens) -> String {
    if tokens.0.is_multiple_of(1024) {
        format!("{}k", tokens.0 / 1024)
    } else {
        tokens.to_string()
    }
}

pub fn tier_in_words(tier: Tier) -> &'static str {
    match tier {
        Tier::AllOnGpu => "all on GPU",
        Tier::WeightsInRam => "weights in RAM",
        Tier::AttentionInRam | Tier::NoPromptOffload => "attention in RAM",
        Tier::CpuOnly => "CPU only",
    }
}

/// The engine's useful pairs and upstream's, the most precise first.
fn pairs(engine: Engine) -> Vec<CachePair> {
    let mut pairs: Vec<CachePair> = Vec::new();
    for pair in engine
        .build()
        .useful_pairs
        .iter()
        .chain(Engine::Current.build().useful_pairs)
    {
        let place = pairs
            .iter()
            .take_while(|other| other.bits_per_value(engine) >= pair.bits_per_value(engine))
            .count();
        if !pairs.contains(pair) {
            pairs.insert(place, *pair);
        }
    }
    pairs
}

pub fn section(page: Page) -> Node {
    let Some(model) = page.model.get() else {
        return Node::default();
    };
    let (machine, wishes) = (page.machine(), page.setup.read().wishes.clone());
    let contexts = contexts(&model, COLUMNS);
    let cell = |pair: CachePair, context: Tokens| {
        let Ok(plan) = headroom::plan(
            &model,
            &machine,
            &wishes.with_cache(pair).with_context(context),
        ) else {
            return el("td").child(el("small").text("refused"));
        };
        let choose = move |_| {
            [Change::Cache(pair), Change::Context(context)]
                .into_iter()
                .for_each(|change| apply(page, change))
        };
        let speed = plan.speed().map_or(String::new(), |[_, full]| {
            format!("{} tokens/s", full.decode_in_words())
        });
        let button = el("button")
            .attr("type", "button")
            .attr("class", &format!("cell tier-{}", plan.tier as u8));
        let button = button
            .child(el("span.unseen").text(&format!("{pair} at {}: ", in_short(context))))
            .child(verdict(plan.verdict));
        el("td").child(
            button
                .child(el("small").text(tier_in_words(plan.tier)))
                .child(el("small").text(&speed))
                .on("click", choose),
        )
    };
    let row = |pair: CachePair| {
        let about = format!(
            "{} bits. {}",
            with_decimals(pair.bits_per_value(wishes.engine), 1),
            pair.quality()
        );
        let head = el("th")
            .attr("scope", "row")
            .text(&pair.to_string())
            .child(el("small").text(&about));
        el("tr")
            .child(head)
            .children(contexts.iter().map(|context| cell(pair, *context)))
    };
    let titles: Vec<String> = contexts.iter().copied().map(in_short).collect();
    let titles: Vec<&str> = std::iter::once("Cache")
        .chain(titles.iter().map(String::as_str))
        .collect();
    let body = el("tbody").children(pairs(wishes.engine).into_iter().map(row));
    super::parts::section("grid", "Context by cache type")
        .child(hint(
            "Choose a cell to apply it. Speeds are estimates for a full context.",
        ))
        .child(scrolling_table("Verdicts", head_row(&titles), body).attr("class", "scroll grid"))
        .child(
            hint(QUALITY_SOURCE)
                .text(" ")
                .child(guide_link(Topic::CacheTypes, "About cache types")),
        )
}
