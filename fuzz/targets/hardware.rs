//! Pasted output of lscpu, nvidia-smi and the like, through to the settings that the page makes of it.
#![no_main]

use headroom::pasted::{read_paste};
use headroom::link::{Choices, Cpu, Key, Settings, found_row};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(report) = read_paste(&String::from_utf8_lossy(bytes)) else {
        return;
    };
    let mut settings = Settings::default();
    settings.set(
        Key::Rows,
        &found_row(&report.gpus, report.system.unwrap_or_default()),
    );
    if let Some(cores) = Cpu::write_pasted(&report) {
        settings.set(Key::Cpu, Cpu::PASTED);
        settings.set(Key::PastedCores, &cores);
    }
    let choices = Choices::read(&settings);
    if let Some(pinning) = &report.pinning {
        assert!(pinning.threads > 0, "llama-server needs a thread");
        assert_eq!(
            choices.cpu.pinning.cpus.is_some(),
            pinning.cpus.is_some(),
            "{:?}",
            choices.problems
        );
    }
});
