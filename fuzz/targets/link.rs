//! A link, or the text that it inflates to, through to a plan and its exports.
#![no_main]

use headroom::Model;
use headroom::link::{self, Choices, File};
use headroom::model::Projector;
use headroom_fuzz::{Dice, export, plan_and_check};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let decoded = if link::is_link(&text) {
        link::decode(&text)
    } else {
        link::decode_text(&text)
    };
    let Ok((settings, files)) = decoded else {
        return;
    };
    let choices = Choices::read(&settings);
    std::hint::black_box((
        settings.write(link::Scope::is_shared),
        files.first().map(File::write),
    ));

    let mut models = files
        .iter()
        .filter_map(|file| Model::new(&file.path, file.header.clone()).ok());
    let Some(mut model) = models.next() else {
        return;
    };
    model.draft = models.next().map(Box::new);
    model.projector = files
        .iter()
        .find_map(|file| Projector::new(&file.path, file.header.clone()).ok());
    let machine = Dice::of(bytes).pick(&choices.machines.iter().collect::<Vec<_>>());
    if let Some(plan) = plan_and_check(&model, machine, &choices.wishes) {
        export(&plan, machine, Some(&choices.cpu.pinning));
    }
});
