//! A link, or the text that it inflates to, through to a plan and its exports.
#![no_main]

use headroom::link::{self, FileLines};
use headroom::scenario::{Item, Library};
use headroom_fuzz::{export, plan_and_check};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let decoded = if link::is_link(&text) {
        link::decode(&text)
    } else {
        link::decode_text(&text)
    };
    let Ok(link::Link {
        scenario, files, ..
    }) = decoded
    else {
        return;
    };
    let library = Library::of(
        files
            .into_iter()
            .filter_map(|file| Item::new(file).ok())
            .collect(),
    );
    std::hint::black_box(link::encode(&scenario, &FileLines::of(&library)));

    let machine = scenario.machine();
    if let Some(subject) = library.subject(scenario.selection, &scenario.local)
        && let Some(plan) = plan_and_check(&subject.model, &machine, &scenario.wishes())
    {
        export(&plan, &machine, scenario.pinning().as_ref());
    }
});
