//! The machines. `rows` has the cards of each, as in `rtx-4090,rtx-3090+rtx-3090,24000,none`.
//!
//! Another setting, such as `ram`, holds for every machine but one that has its own, such as `ram.2`.

use super::cpu;
use super::settings::{Reader, Writer, known};
use crate::backend::Backend;
use crate::diagnostic::ValueProblem;
use crate::hardware::{Card, Correction, GpuSpec, System};
use crate::launch::MAX_GPUS;
use crate::scenario::fields::{self, Read, parsed, text_of};
use crate::scenario::{Hardware, MAX_MACHINES, MachineChoice};
use crate::units::Bytes;

const NO_GPU: &str = "none";
const DEFAULT_ROWS: &str = "rtx-2080-ti,gtx-1080-ti,rtx-a1000-6gb-laptop,rtx-4090,rtx-5090";
const DEFAULT_RAM: Bytes = Bytes::mib(32_768);
const DEFAULT_RAM_CHANNELS: u32 = 2;

/// A word for each card, joined by `+`; empty if no card has one.
fn for_each_card(gpus: &[GpuSpec], word: impl Fn(&GpuSpec) -> String) -> String {
    let words: Vec<String> = gpus.iter().map(word).collect();
    if words.iter().all(String::is_empty) {
        String::new()
    } else {
        words.join("+")
    }
}

fn write_card(gpu: &GpuSpec) -> String {
    let mib = gpu.total.map(Bytes::whole_mib);
    match (&gpu.card, mib) {
        (Some(id), Some(mib)) => format!("{id}@{mib}"),
        (Some(id), None) => id.clone(),
        (None, _) => mib.unwrap_or(0).to_string(),
    }
}

/// The factors for VRAM, arithmetic, RAM and PCIe, joined by `+`.
fn write_correction(correction: Correction) -> String {
    correction
        .factors()
        .map(|factor| factor.to_string())
        .join("+")
}

fn read_correction(text: &str) -> Read<Correction> {
    let possible = 1.0 / Correction::MOST..=Correction::MOST;
    let factor = |word: &str| word.parse().ok().filter(|factor| possible.contains(factor));
    let factors: Option<Vec<f64>> = text.split('+').map(factor).collect();
    let factors = factors.and_then(|factors| factors.try_into().ok());
    factors
        .map(Correction::of)
        .ok_or(ValueProblem::NotFactors.into())
}

fn settings_of(machine: &MachineChoice) -> [(&'static str, String); 17] {
    let [cpu, cores, pasted_cores] = cpu::write(&machine.cpu);
    let has_own_size = machine
        .gpus
        .iter()
        .any(|gpu| gpu.card.is_some() && gpu.total.is_some());
    let in_use = |gpu: &GpuSpec| text_of(Some(gpu.in_use.whole_mib()).filter(|mib| *mib > 0));
    [
        ("ram", fields::ram_text(machine.ram)),
        ("system", machine.system.key().into()),
        ("reserve", text_of(machine.reserve.map(Bytes::whole_mib))),
        ("ram-kind", text_of(machine.ram_kind.as_ref())),
        ("ram-channels", machine.ram_channels.to_string()),
        ("ram-gbs", text_of(machine.ram_bandwidth_gb_s)),
        ("cpu", cpu),
        ("cores", cores),
        ("pasted-cores", pasted_cores),
        ("exact-sizes", text_of(has_own_size.then_some(1))),
        ("in-use", for_each_card(&machine.gpus, in_use)),
        (
            "desktop",
            for_each_card(&machine.gpus, |gpu| {
                text_of(gpu.drives_desktop.map(u8::from))
            }),
        ),
        (
            "cuda-order",
            text_of(
                machine
                    .gpus
                    .iter()
                    .any(|gpu| gpu.in_cuda_order)
                    .then_some(1),
            ),
        ),
        (
            "measured",
            text_of(machine.correction.map(write_correction)),
        ),
        ("backend", text_of(machine.backend.map(Backend::key))),
        (
            "gpu-gbs",
            for_each_card(&machine.gpus, |gpu| text_of(gpu.bandwidth_gb_s)),
        ),
        ("what-if", text_of(machine.is_what_if.then_some(1))),
    ]
}

pub fn write(writer: &mut Writer, hardware: &Hardware) {
    let row = |machine: &MachineChoice| match machine.gpus[..] {
        [] => NO_GPU.into(),
        _ => for_each_card(&machine.gpus, write_card),
    };
    writer.put(
        "rows",
        hardware
            .machines()
            .iter()
            .map(row)
            .collect::<Vec<_>>()
            .join(","),
    );
    writer.put("row", hardware.chosen_index());
    let shared = settings_of(&hardware.machines()[0]);
    for (name, value) in &shared {
        writer.put(name, value);
    }
    for (index, machine) in hardware.machines().iter().enumerate() {
        for (setting, (name, value)) in shared.iter().zip(settings_of(machine)) {
            if value != setting.1 {
                writer.put_even_if_empty(&format!("{name}.{index}"), &value);
            }
        }
    }
}

/// A catalogue id, the MiB that the back end sees, or `id@MiB`.
fn read_card(word: &str) -> Read<GpuSpec> {
    let (id, size) = word.split_once('@').unwrap_or((word, word));
    match (Card::by_id(id), size.parse::<Bytes>().ok()) {
        (Some(card), total) => Ok(GpuSpec {
            total,
            ..GpuSpec::of_card(card)
        }),
        (None, Some(total)) => Ok(GpuSpec::of_size(total)),
        (None, None) => known(None),
    }
}

fn read_rows(text: &str) -> Read<Vec<Vec<GpuSpec>>> {
    if text.split(',').count() > MAX_MACHINES
        || text.split(',').any(|row| row.split('+').count() > MAX_GPUS)
    {
        return Err(ValueProblem::TooManyMachines(MAX_MACHINES, MAX_GPUS).into());
    }
    let read_row = |row: &str| {
        row.split('+')
            .filter(|word| *word != NO_GPU)
            .map(read_card)
            .collect()
    };
    text.split(',').map(read_row).collect()
}

fn read_list<T>(text: &str, read: impl Fn(&str) -> Read<T>) -> Read<Vec<Option<T>>> {
    text.split('+')
        .take(MAX_GPUS)
        .map(|word| fields::optional(word, &read))
        .collect()
}

fn read_machine(reader: &mut Reader, index: usize, mut gpus: Vec<GpuSpec>) -> MachineChoice {
    let names = settings_of(&MachineChoice::default()).map(|(name, _)| {
        let own = format!("{name}.{index}");
        if reader.has(&own) { own } else { name.into() }
    });
    let [
        ram,
        system,
        reserve,
        ram_kind,
        ram_channels,
        ram_gbs,
        cpu,
        cores,
        pasted_cores,
        exact_sizes,
        in_use,
        desktop,
        cuda_order,
        measured,
        backend,
        gpu_gbs,
        what_if,
    ] = &names;

    let system = reader
        .read(system, |key| known(System::from_key(key)))
        .unwrap_or(System::LinuxHeadless);
    let in_use = reader
        .read(in_use, |list| read_list(list, parsed::<Bytes>))
        .unwrap_or_default();
    let desktop = reader
        .read(desktop, |list| read_list(list, |word| Ok(word != "0")))
        .unwrap_or_default();
    let bandwidths = reader
        .read(gpu_gbs, |list| read_list(list, fields::bandwidth))
        .unwrap_or_default();
    for (place, gpu) in gpus.iter_mut().enumerate() {
        gpu.bandwidth_gb_s = bandwidths.get(place).copied().flatten();
        gpu.in_use = in_use.get(place).copied().flatten().unwrap_or_default();
        gpu.drives_desktop = desktop.get(place).copied().flatten();
        gpu.in_cuda_order = reader.is_on(cuda_order);
        // Without `exact-sizes`, `id@MiB` is a pasted card, perhaps from a system on which CUDA sees more.
        if let Some(card) = gpu.known_card().filter(|_| !reader.is_on(exact_sizes)) {
            gpu.total = gpu.total.map(|total| total.min(card.gpu(system).total));
        }
    }
    let (cores, pasted_cores) = (
        reader.text(cores).to_string(),
        reader.text(pasted_cores).to_string(),
    );
    MachineChoice {
        gpus,
        backend: reader.read(backend, |key| known(Backend::from_key(key))),
        system,
        ram: reader.read(ram, fields::ram).unwrap_or(DEFAULT_RAM),
        reserve: reader.read(reserve, parsed),
        ram_kind: reader.read(ram_kind, parsed),
        ram_channels: reader
            .read(ram_channels, fields::ram_channels)
            .unwrap_or(DEFAULT_RAM_CHANNELS),
        ram_bandwidth_gb_s: reader.read(ram_gbs, fields::bandwidth),
        cpu: reader
            .read(cpu, |choice| cpu::read(choice, &cores, &pasted_cores))
            .unwrap_or_default(),
        correction: reader.read(measured, read_correction),
        is_what_if: reader.is_on(what_if),
    }
}

pub fn read(reader: &mut Reader) -> Hardware {
    let rows = reader
        .read("rows", read_rows)
        .or_else(|| read_rows(DEFAULT_ROWS).ok())
        .unwrap_or_default();
    let machines = rows
        .into_iter()
        .enumerate()
        .map(|(index, gpus)| read_machine(reader, index, gpus))
        .collect();
    Hardware::new(
        machines,
        reader
            .read("row", |row| known(row.parse().ok()))
            .unwrap_or(0),
    )
}
