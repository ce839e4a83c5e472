//! The settings that decide memory.

use headroom::link::Key;
use headroom::plan::Topic;
use headroom::units::with_decimals;
use headroom::{CacheType, Engine, Tokens};

use super::fields::{Options, checkbox, options, select_field, text_field};
use super::parts::{fold, hint};
use crate::browser::value_of;
use crate::dom::{Node, el};
use crate::page::Page;

/// The slider starts here, and takes four stops to each doubling.
const SHORTEST: u64 = 2048;
const STOPS_PER_DOUBLING: u64 = 4;
const USUAL_LONGEST: Tokens = Tokens(262_144);

fn context_at(stop: u64) -> u64 {
    let base = SHORTEST << (stop / STOPS_PER_DOUBLING);
    base + base / STOPS_PER_DOUBLING * (stop % STOPS_PER_DOUBLING)
}

fn slider(page: Page) -> Node {
    let wishes = &page.choices.read().wishes;
    let trained = page
        .model
        .get()
        .map_or(USUAL_LONGEST, |model| model.trained_context());
    let longest = if wishes.extends_context {
        Tokens(4 * trained.0).min(Tokens::MAX)
    } else {
        trained
    };
    let context = if wishes.context.0 == 0 {
        trained
    } else {
        wishes.context.min(longest)
    };
    let stop_for = |tokens: Tokens| {
        (0..)
            .take_while(|stop| context_at(*stop) < tokens.0)
            .count()
            .to_string()
    };
    el("input")
        .attr("type", "range")
        .attr("max", &stop_for(longest))
        .attr("value", &stop_for(context))
        .attr("aria-label", "Context slider")
        .attr("aria-valuetext", &format!("{context} tokens"))
        .on("input", move |event| {
            page.slide_to(
                Tokens(context_at(value_of(&event).parse().unwrap_or(0).min(60))).min(longest),
            )
        })
}

fn cache_types(engine: Engine, default: Option<CacheType>) -> Options {
    let named = |kind: CacheType| {
        let bits = with_decimals(kind.block(engine).bits_per_value(), 2);
        (
            kind.to_string(),
            format!(
                "{kind} ({} bits)",
                bits.trim_end_matches('0').trim_end_matches('.')
            ),
        )
    };
    let automatic = default.map_or("Default".into(), |kind| format!("Default ({kind})"));
    std::iter::once((String::new(), automatic))
        .chain(CacheType::of(engine).map(named))
        .collect()
}

pub fn section(page: Page) -> Node {
    let wishes = page.setup.read().wishes.clone();
    let engine = wishes.engine;
    let pair = page
        .plan()
        .map_or(engine.build().useful_pairs[0], |plan| plan.launch.cache);
    let engines = Engine::ALL
        .map(|engine| (engine.to_string(), engine.build().label.into()))
        .into();
    let fields = el("div.fields.main-settings")
        .child(
            text_field(
                page,
                Key::Context,
                "Context, in tokens",
                Topic::Context,
                "128000",
            )
            .child(slider(page)),
        )
        .child(text_field(page, Key::Ram, "RAM, in GiB", Topic::Ram, "32"))
        .child(select_field(
            page,
            Key::CacheK,
            "K cache",
            Topic::CacheTypes,
            cache_types(engine, wishes.cache_type_k.is_none().then_some(pair.k)),
        ))
        .child(select_field(
            page,
            Key::CacheV,
            "V cache",
            Topic::CacheTypes,
            cache_types(engine, wishes.cache_type_v.is_none().then_some(pair.v)),
        ))
        .child(select_field(
            page,
            Key::Engine,
            "Engine",
            Topic::Engines,
            engines,
        ));
    let fork = engine.build().is_fork.then(|| hint("The forks' figures come from their source of May 2026. They are not measured, and a later version may differ."));
    super::parts::section("settings", "Settings")
        .child(fields)
        .maybe(fork)
}

pub fn more(page: Page) -> Node {
    let batches = [
        ("2048/512", "Default (2048/512)"),
        ("1024/256", "Less memory (1024/256)"),
        ("512/128", "Least memory (512/128)"),
        ("4096/1024", "Faster prompts (4096/1024)"),
        ("4096/2048", "Fastest prompts (4096/2048)"),
    ];
    let loading = [
        ("mmap", "Mapped from the file"),
        ("none", "Loaded into RAM"),
        ("mlock", "Loaded and locked"),
    ];
    let fields = el("div.fields")
        .child(select_field(
            page,
            Key::Batch,
            "Batch",
            Topic::Batch,
            options(&batches),
        ))
        .child(text_field(
            page,
            Key::Slots,
            "Slots (chats at once)",
            Topic::Batch,
            "1",
        ))
        .child(select_field(
            page,
            Key::Flash,
            "Flash attention",
            Topic::Memory,
            options(&[("", "On"), ("off", "Off")]),
        ))
        .child(select_field(
            page,
            Key::Load,
            "Weights in RAM",
            Topic::Locking,
            options(&loading),
        ));
    let switches = el("div.fields")
        .child(checkbox(
            page,
            Key::Extend,
            "Allow more than the trained context",
            Topic::Context,
        ))
        .child(checkbox(
            page,
            Key::SplitSlots,
            "Give each slot its own share of the cache",
            Topic::Batch,
        ))
        .child(checkbox(
            page,
            Key::FullWindow,
            "Full cache for sliding layers",
            Topic::Context,
        ))
        .child(checkbox(
            page,
            Key::KeepProjector,
            "Keep the projector on the GPU",
            Topic::Vision,
        ));
    fold("More settings").child(fields).child(switches)
}
