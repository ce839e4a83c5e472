//! Pasted output of lscpu, nvidia-smi and the like, through to the machine that the page makes of it.
#![no_main]

use std::hint::black_box;

use headroom::hardware::{Gpu, GpuSpec};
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
    let pasted = GpuSpec::gpus(&choice.gpus, choice.system);
    // A GPU whose memory the text does not give is left out, with a note.
    let sized = found.gpus.iter().filter(|gpu| gpu.is_sized()).count();
    assert_eq!(pasted.len(), sized);
    assert!(sized == found.gpus.len() || !found.notes.is_empty());
    // llama.cpp does not use an integrated GPU beside a card, but it uses every card.
    let cards = |gpus: &[Gpu]| gpus.iter().filter(|gpu| gpu.sharing().is_none()).count();
    let used = choice.machine().gpus;
    assert_eq!(cards(&used), cards(&pasted));
    assert!(used.len() == pasted.len() || cards(&used) > 0);
    assert!(
        choice.cpu.resolve().pinning.threads > 0,
        "llama-server needs a thread"
    );
});
