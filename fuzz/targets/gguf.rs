//! A file's bytes, through to a plan.
#![no_main]

use std::sync::LazyLock;

use headroom::model::Projector;
use headroom::{HeaderReader, Model, Tokens, Wishes, merge_shards};
use headroom_fuzz::{Dice, plan_and_check, sound_models};

static MODELS: LazyLock<[Model; 2]> = LazyLock::new(sound_models);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut dice = Dice::of(bytes);
    let length = dice.pick(&[None, Some(bytes.len() as u64), Some(1 << 36)]);
    let read = |chunk_size| {
        let mut reader = HeaderReader::new(length);
        let outcome = bytes
            .chunks(chunk_size)
            .find_map(|chunk| reader.feed(chunk).transpose());
        outcome.unwrap_or_else(|| Err(reader.cut_short()))
    };
    let (whole, chunked) = (read(usize::MAX), read(dice.pick(&[7, 100, 4096])));
    assert_eq!(
        whole.as_ref().map(|header| &header.tensors),
        chunked.as_ref().map(|header| &header.tensors)
    );
    let Ok(header) = whole.and_then(|header| merge_shards("model.gguf", vec![header])) else {
        return;
    };

    let model = match Projector::new("mmproj.gguf", header.clone()) {
        Ok(projector) => {
            let mut model = MODELS[1].clone();
            model.projector = Some(projector);
            model
        }
        Err(_) => match Model::new("model.gguf", header) {
            Ok(model) => model,
            Err(_) => return,
        },
    };
    let mut wishes = Wishes::default();
    (wishes.engine, wishes.context) = (dice.engine(), Tokens(dice.pick(&[0, 1, 4096, 128_000])));
    wishes.uses_mtp = model.can_draft_with_mtp(wishes.engine) && dice.pick(&[false, true]);
    plan_and_check(&model, &dice.machine(), &wishes);
});
