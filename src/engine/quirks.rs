//! The behaviour that differs between builds. A rule asks for the field that it depends on, never for the build.

/// One build's behaviour. Each field names the code of llama.cpp that shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quirks {
    /// `--load-mode` replaces `--mmap`, `--no-mmap`, `--mlock` and `--direct-io` (`common/arg.cpp`).
    pub has_load_mode: bool,
    /// `--n-cpu-ffn` exists (`llm_add_n_cpu_ffn_overrides`).
    pub has_n_cpu_ffn: bool,
    /// `--spec-type` also takes the block drafters, such as `draft-dflash` (`common/speculative.cpp`).
    pub has_block_drafters: bool,
    /// A draft model takes the main model's `--device`, and ignores `--split-mode none` once it has one device of
    /// its own (`common_base_params_to_speculative`). Otherwise it takes every GPU.
    pub draft_follows_main_devices: bool,
    /// MTP blocks are loaded only with `--spec-type draft-mtp` (`nextn_flags` in `llama-model.cpp`).
    pub loads_mtp_on_request: bool,
    /// YaRN with a new scale resets the trained context, and with it a slot's cap (`llama_init_from_model`).
    pub yarn_lifts_slot_cap: bool,
}

pub(super) const CURRENT: Quirks = Quirks {
    has_load_mode: true,
    has_n_cpu_ffn: true,
    has_block_drafters: true,
    draft_follows_main_devices: true,
    loads_mtp_on_request: true,
    yarn_lifts_slot_cap: true,
};

pub(super) const B9222: Quirks = Quirks {
    has_load_mode: false,
    has_n_cpu_ffn: false,
    has_block_drafters: false,
    draft_follows_main_devices: false,
    loads_mtp_on_request: false,
    yarn_lifts_slot_cap: false,
};
