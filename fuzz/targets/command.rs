//! A pasted command, through to its review, its form in a link, and every export.
#![no_main]

use std::sync::LazyLock;

use headroom::Model;
use headroom::pasted::{Command};
use headroom::plan::review;
use headroom_fuzz::{Dice, export, sound_models};

static MODELS: LazyLock<[Model; 2]> = LazyLock::new(sound_models);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(command) = Command::read(&String::from_utf8_lossy(bytes)) else {
        return;
    };
    std::hint::black_box(Command::read(&command.shareable()).is_ok());

    let mut dice = Dice::of(bytes);
    let launch = command.parse(dice.engine()).launch;
    // A review takes as long as many readings.
    if dice.pick(&[true, true, true, false]) {
        return;
    }
    let mut model = MODELS[dice.pick(&[0, 1])].clone();
    model.draft = Some(Box::new(MODELS[0].clone()));
    let machine = dice.machine();
    let review = review(&model, &machine, &launch);
    for plan in review.checked.iter().chain(&review.better) {
        export(plan, &machine, None);
    }
});
