//! Notes on the model's files.

use crate::diagnostic::LaunchWarning;
use crate::engine::Engine;
use crate::gguf::file_name;
use crate::model::{Model, Support};

pub fn file_warnings(model: &Model, engine: Engine) -> Vec<LaunchWarning> {
    let mut notes = Vec::new();
    let name = model.architecture_name.clone();
    match model.architecture.map(|known| known.support) {
        Some(Support::Checked) => {}
        Some(Support::General) => notes.push(LaunchWarning::UncheckedArchitecture(name)),
        Some(Support::Unmodelled) => notes.push(LaunchWarning::UnmodelledArchitecture(name)),
        None => notes.push(LaunchWarning::UnknownArchitecture(name)),
    }
    let mut kinds = model.weights.iter().map(|weight| weight.kind);
    if let Some(kind) = kinds.find(|kind| kind.is_none_or(|kind| !kind.loads_in(engine))) {
        notes.push(match kind {
            Some(kind) => LaunchWarning::ForeignTensorType(kind.name, engine),
            None => LaunchWarning::UnknownTensorType,
        });
    }
    if !model.repairs.is_empty() {
        notes.push(LaunchWarning::LostMtpKey);
    }
    if let Some(projector) = &model.projector
        && !projector.is_checked()
    {
        notes.push(LaunchWarning::UncheckedProjector(projector.kind.clone()));
    }
    if model.header.is_approximate() {
        notes.push(LaunchWarning::ApproximateHeader);
    }
    let projector = model.projector.iter().map(|it| (&it.path, &it.header));
    let adapters = model.adapters.iter().map(|it| (&it.path, &it.header));
    let files = [(&model.path, &model.header)].into_iter().chain(projector);
    for (path, header) in files.chain(adapters) {
        if !header.missing.is_zero() {
            let (name, whole) = (file_name(path).into(), header.file_size);
            let present = whole.saturating_sub(header.missing);
            notes.push(LaunchWarning::IncompleteFile(name, present, whole));
        }
    }
    notes
}
