//! Scripts, units, YAML and INI files, to their launches and their fixed texts. It sizes nothing, and so is quick.
#![no_main]

use std::hint::black_box;

use headroom::calculator::Calculator;
use headroom::launch::config_file_words;
use headroom::pasted::{Command, shareable};
use headroom::scenario::Scenario;
use headroom_fuzz::Dice;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut scenario = Scenario {
        command: String::from_utf8_lossy(bytes).into(),
        ..Scenario::default()
    };
    scenario.launch.engine = Dice::of(bytes).engine();
    black_box(Calculator::default().check_text(&scenario));
    black_box(config_file_words(scenario.launch.engine, &scenario.command).is_ok());
    black_box(
        shareable(&scenario.command)
            .and_then(|text| Command::read_all(&text))
            .is_ok(),
    );
});
