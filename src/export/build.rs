//! The lines that build the engine for these cards and cache types.

use std::collections::BTreeSet;

use crate::hardware::Machine;
use crate::launch::Launch;

/// CUDA 13 no longer compiles for cards before Turing.
const TURING: (u8, u8) = (7, 5);

pub(super) fn lines(launch: &Launch, machine: &Machine) -> String {
    let build = launch.engine.build();
    let folder = build.repository.rsplit('/').next().unwrap_or_default();
    let rules = machine.backend().rules();
    let capabilities: Option<BTreeSet<(u8, u8)>> = machine
        .gpus
        .iter()
        .map(|gpu| Some(gpu.card?.compute_capability))
        .collect();
    let capabilities = capabilities.filter(|_| rules.architectures_option.is_some());
    let (mut setup, mut options) = ("", String::new());
    if !machine.gpus.is_empty() {
        (setup, options) = (rules.build_setup, format!(" {}", rules.build_options));
        if let Some(option) = rules.architectures_option {
            let names: Vec<String> = capabilities
                .iter()
                .flatten()
                .map(|(major, minor)| format!("{major}{minor}"))
                .collect();
            let list = if names.is_empty() {
                "native".into()
            } else {
                super::quote(&names.join(";"))
            };
            options += &format!(" {option}={list}");
        }
        options.extend(
            (rules.kernel_option)(launch.cache, launch.engine).map(|option| format!(" {option}")),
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
            setup
        },
        build.repository,
        build.commit,
    )
}
