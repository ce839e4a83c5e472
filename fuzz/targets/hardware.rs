//! Pasted output of lscpu, nvidia-smi and the like, through to the machine that the page makes of it.
#![no_main]

use std::hint::black_box;

use headroom::hardware::GpuSpec;
use headroom::pasted::read_paste;
use headroom::report::PasteReport;
use headroom::scenario::MachineChoice;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    // What is typed into the search for a card.
    if text.len() < 40 {
        black_box((GpuSpec::search(&text), GpuSpec::parse(&text).is_ok()));
    }
    let Ok(found) = read_paste(&text) else {
        return;
    };
    let mut choice = MachineChoice::default();
    PasteReport::of(&found).apply(None, &mut choice);
    assert_eq!(choice.machine().gpus.len(), found.gpus.len());
    assert!(
        choice.cpu.resolve().pinning.threads > 0,
        "llama-server needs a thread"
    );
});
