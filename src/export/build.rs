//! The lines that build the engine for these cards and cache types.

use std::collections::BTreeSet;

use crate::hardware::Machine;
use crate::launch::Launch;

/// CUDA 13 no longer compiles for cards before Turing.
const TURING: (u8, u8) = (7, 5);

pub(super) fn lines(launch: &Launch, machine: &Machine) -> String {
    let build = launch.engine.build();
    let folder = build.repository.rsplit('/').next().unwrap_or_default();
    let capabilities: Option<Vec<(u8, u8)>> = machine
        .gpus
        .iter()
        .map(|gpu| Some(gpu.card?.compute_capability))
        .collect();
    let mut options = String::new();
    if !machine.gpus.is_empty() {
        let distinct: BTreeSet<&(u8, u8)> = capabilities.iter().flatten().collect();
        let names: Vec<String> = distinct
            .iter()
            .map(|(major, minor)| format!("{major}{minor}"))
            .collect();
        let architectures = if names.is_empty() {
            "native".into()
        } else {
            super::quote(&names.join(";"))
        };
        options = format!(" -DGGML_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES={architectures}");
        options.extend(
            launch
                .cache
                .build_option(launch.engine)
                .map(|option| format!(" {option}")),
        );
    }
    let is_old = capabilities
        .iter()
        .flatten()
        .any(|capability| *capability < TURING);
    format!(
        "{}git clone {}\ncd {folder}\ngit checkout {}  # the commit that Headroom's figures are for\n\
         cmake -B build{options}\ncmake --build build --config Release --target llama-server -j\n",
        if is_old {
            "# This card needs a CUDA 12 toolkit.\n"
        } else {
            ""
        },
        build.repository,
        build.commit,
    )
}
