//! Notes on the model's files.

use super::{Note, Notes, Topic};
use crate::engine::Engine;
use crate::gguf::{Header, file_name};
use crate::model::{Model, Support};

impl Note {
    pub fn about_file(model: &Model, engine: Engine) -> Vec<Self> {
        let mut notes = Notes::default();
        let name = &model.architecture_name;
        match model.architecture.map(|known| known.support) {
            Some(Support::Checked) => {}
            Some(Support::General) => notes.add(
                Topic::Architectures,
                format!("The {name} architecture is sized by the general rules, with a wider margin. It is unverified: no such model has been checked against llama-server."),
            ),
            Some(Support::Unmodelled) => notes.add(
                Topic::Architectures,
                format!("Headroom does not model the cache of the {name} architecture. The weights are exact; the rest is not to be relied on."),
            ),
            None => notes.add(
                Topic::Architectures,
                format!("The {name} architecture is not in llama.cpp 1.0, so it needs a newer build or a fork. It is sized from its tensors, and unverified."),
            ),
        }
        if let Some(weight) = model
            .weights
            .iter()
            .find(|weight| weight.kind.is_none_or(|kind| !kind.loads_in(engine)))
        {
            let text = match weight.kind {
                Some(kind) => format!("This file has {} weights, which the {engine} engine cannot load. Use the build that it was made for.", kind.name),
                None => "This file has tensors of an unknown type, which are sized from the offsets around them. It loads only in the build that it was made for.".into(),
            };
            notes.add(Topic::Quantizations, text);
        }
        if !model.repairs.is_empty() {
            notes.add(
                Topic::Speculation,
                "This file has MTP tensors but has lost nextn_predict_layers. It loads only with the --override-kv that puts the key back.".into(),
            );
        }
        if let Some(projector) = model
            .projector
            .as_ref()
            .filter(|projector| !projector.is_checked())
        {
            let text = format!(
                "The compute buffer of this {} projector is unverified, so it has a wide margin.",
                projector.kind
            );
            notes.add(Topic::Vision, text);
        }
        if model.header.is_approximate() {
            let text = "This launch is approximate, and so is the file's name: the header is the shelf's, made from published hyperparameters. Read the real one, from the hub or from your download, before you rely on it.";
            notes.add(Topic::Download, text.into());
        }
        add_if_incomplete(&mut notes, &model.path, &model.header);
        if let Some(projector) = &model.projector {
            add_if_incomplete(&mut notes, &projector.path, &projector.header);
        }
        for adapter in &model.adapters {
            add_if_incomplete(&mut notes, &adapter.path, &adapter.header);
        }
        notes.0
    }
}

fn add_if_incomplete(notes: &mut Notes, path: &str, header: &Header) {
    if header.missing.is_zero() {
        return;
    }
    let (name, whole) = (file_name(path), header.file_size);
    let present = whole.saturating_sub(header.missing);
    notes.add(Topic::Download, format!("{name} is incomplete: it has {present} of its {whole}. It is sized as the whole file, and llama-server starts only once it is all there."));
}
