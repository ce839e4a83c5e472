//! The chosen machine's back end, and the fields that only some GPUs need.

use headroom::hardware::Gpu;
use headroom::scenario::{MachineChoice, fields};
use leptos::prelude::*;

use super::machine::set_on_machine;
use crate::components::{Field, Menu};
use crate::state::Page;

#[component]
pub fn BackendFields() -> impl IntoView {
    let page = Page::current();
    let backends = page.watch(|scenario| {
        let mut backends = scenario.hardware.chosen().backends();
        let current = scenario.machine().backend();
        if !backends.contains(&current) {
            backends.push(current);
        }
        backends
    });
    let has_gpus = page.watch(|scenario| !scenario.hardware.chosen().gpus.is_empty());
    let shares_ram = page.watch(|scenario| scenario.machine().sharing().is_some());
    // An integrated GPU is as fast as the RAM that it was given.
    let may_differ =
        |gpu: &Gpu| gpu.card.is_none_or(|card| card.shares_ram) || gpu.bandwidth_gb_s.is_some();
    let asks_for_bandwidth =
        page.watch(move |scenario| scenario.machine().gpus.iter().any(may_differ));
    view! {
        <Show when=move || has_gpus.get()>
            <Menu
                label="Back end"
                guide="amd-and-intel.html#which-build"
                options=move || backends.get().into_iter().map(|backend| (backend, backend.to_string())).collect()
                get=|scenario| scenario.machine().backend()
                set=|scenario, backend| scenario.hardware.edit_chosen(|machine| machine.backend = Some(backend))
            />
        </Show>
        <Show when=move || shares_ram.get()>
            <Field
                label="The GPU's limit, in MiB"
                guide="macs.html#the-gpus-limit"
                placeholder="the system's own"
                get=|scenario| fields::text_of(scenario.hardware.chosen().gpus.first().and_then(|gpu| gpu.total).map(|total| total.whole_mib()))
                set=|scenario, text| set_on_machine(scenario, fields::optional(text, fields::parsed), MachineChoice::set_gpu_limit)
            />
        </Show>
        <Show when=move || asks_for_bandwidth.get()>
            <Field
                label="GPU bandwidth, in GB/s"
                guide="amd-and-intel.html#speed"
                placeholder="from its specifications"
                get=|scenario| fields::text_of(scenario.hardware.chosen().gpu_bandwidth())
                set=|scenario, text| set_on_machine(scenario, fields::optional(text, fields::bandwidth), MachineChoice::set_gpu_bandwidth)
            />
        </Show>
    }
}
