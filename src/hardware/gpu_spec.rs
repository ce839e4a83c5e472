//! A GPU as the user describes it: by name, by size, or both. It becomes a [`Gpu`] once the system is known.

use serde::{Deserialize, Serialize};

use super::card_name::named_gb;
use super::{Card, Gpu, System, reserve};
use crate::diagnostic::{Diagnostic, MachineWarning, ValueProblem};
use crate::launch::MAX_GPUS;
use crate::units::{Bytes, NumberError};

/// No card has fewer MiB, so a smaller bare number was meant as gigabytes.
const MIN_PLAUSIBLE_MIB: u64 = 256;

/// One card of a machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct GpuSpec {
    /// The catalogue's id.
    pub card: Option<String>,
    /// Exactly what the back end sees. `None` is the card's usual total.
    pub total: Option<Bytes>,
    /// What other programs hold, and will go on holding.
    pub in_use: Bytes,
    /// With `None`, the first card does, unless another says so.
    pub drives_desktop: Option<bool>,
    /// Whether its index in the list is CUDA's own (`--list-devices`), and not nvidia-smi's.
    pub in_cuda_order: bool,
    /// The memory's peak speed, for a GPU that the catalogue lacks or has with other memory.
    pub bandwidth_gb_s: Option<f64>,
    /// The RAM in a name such as "M4 Max 128GB", until a machine takes it.
    pub named_ram: Option<Bytes>,
}

impl GpuSpec {
    pub fn of_card(card: &Card) -> Self {
        Self {
            card: Some(card.id.to_owned()),
            ..Self::default()
        }
    }

    pub fn of_size(total: Bytes) -> Self {
        Self {
            total: Some(total),
            ..Self::default()
        }
    }

    /// The catalogue's entry, where it has this id.
    pub fn known_card(&self) -> Option<&'static Card> {
        Card::by_id(self.card.as_deref()?)
    }

    /// The RAM of a machine that is built around this GPU.
    pub fn usual_ram(&self) -> Option<Bytes> {
        let card = self.known_card().filter(|card| card.shares_ram)?;
        let gib = |size: &u32| Bytes::mib(1024) * (*size).into();
        let usual = gib(&card.memory_gb);
        // A limit that is given has to lie within the RAM.
        let mut sizes = card.ram_sizes_gb.iter().map(gib);
        let holding_limit = sizes.find(|ram| Some(*ram) > self.total && *ram >= usual);
        self.named_ram.or(holding_limit).or(Some(usual))
    }

    fn named(card: &Card, name: &str) -> Self {
        let mut spec = Self::of_card(card);
        if card.ram_sizes_gb.len() > 1 {
            spec.named_ram = named_gb(name).map(|gb| Bytes::mib(1024) * gb.into());
        }
        spec
    }

    /// The memory budgets of one machine's cards.
    pub fn gpus(specs: &[Self], system: System) -> Vec<Gpu> {
        let desktop_is_named = specs.iter().any(|spec| spec.drives_desktop == Some(true));
        let mut gpus = Vec::new();
        for (index, spec) in specs.iter().enumerate() {
            let by_default = index == 0 && !desktop_is_named;
            gpus.push(spec.gpu(system, spec.drives_desktop.unwrap_or(by_default)));
        }
        gpus
    }

    fn gpu(&self, system: System, drives_desktop: bool) -> Gpu {
        // Windows keeps its share of every card, with or without a display.
        let system = match system {
            System::LinuxDesktop if !drives_desktop => System::LinuxHeadless,
            other => other,
        };
        let idle = match (self.known_card(), self.total) {
            (Some(card), None) => card.gpu(system),
            (Some(card), Some(total)) => Gpu::new(card.name.to_owned(), total, Some(card), system),
            (None, total) => Gpu::of_size(total.unwrap_or_default(), system),
        };
        Gpu {
            in_cuda_order: self.in_cuda_order,
            bandwidth_gb_s: self.bandwidth_gb_s,
            ..idle.with_in_use(self.in_use)
        }
    }

    /// Reads `4090`, `NAME@MIB`, `2x3090`, `3090 x2`, or several of these joined by `+`.
    pub fn parse(text: &str) -> Result<Vec<Self>, Diagnostic> {
        let mut specs = Vec::new();
        for part in without_plus_of_name(text).split('+') {
            let (count, name) = split_count(part);
            if count == 0 || count > MAX_GPUS - specs.len() {
                return Err(ValueProblem::GpuCount(MAX_GPUS).into());
            }
            specs.extend(vec![Self::parse_one(name)?; count]);
        }
        Ok(specs)
    }

    fn parse_one(text: &str) -> Result<Self, Diagnostic> {
        let Some((name, size)) = text.split_once('@') else {
            return Ok(Self::named(Card::find(text)?, text));
        };
        let card = Card::find(name)?;
        match Self::parse_size(size)? {
            (_, Some(warning)) => Err(warning),
            (sized, None) => Ok(Self {
                total: sized.total,
                ..Self::named(card, name)
            }),
        }
    }

    /// Reads a card's size, and warns of a number that lacks its unit.
    /// "24 GB" is a card sold as that. "24 GiB" and "24576" are exact.
    pub fn parse_size(text: &str) -> Result<(Self, Option<Diagnostic>), NumberError> {
        let text = text.trim();
        let size: Bytes = text.parse()?;
        let unit = unit_of(text);
        if unit == "gb" || unit == "g" {
            return Ok((Self::of_size(total_as_sold(size)), None));
        }
        let lacks_unit = unit.is_empty() && (1..MIN_PLAUSIBLE_MIB).contains(&size.whole_mib());
        let warning = lacks_unit.then(|| MachineWarning::VramWithoutUnit(text.into()).into());
        Ok((Self::of_size(size), warning))
    }

    /// What a half-typed text may mean, best first. Each suggestion is the cards to add.
    pub fn search(text: &str) -> Vec<Vec<Self>> {
        let text = &without_plus_of_name(text);
        if text.contains(['+', '@']) {
            return Self::parse(text).into_iter().collect();
        }
        let (count, name) = split_count(text);
        if !(1..=MAX_GPUS).contains(&count) {
            return Vec::new();
        }
        let cards = Card::search(name).into_iter();
        let mut found: Vec<Self> = cards.map(|card| Self::named(card, name)).collect();
        match Self::parse_size(name) {
            Ok((sized, None)) if !unit_of(name).is_empty() => found.insert(0, sized),
            // A bare number is a size only if it does not look like a card's model number.
            Ok((sized, None)) if found.is_empty() && !is_model_number(name) => found.push(sized),
            Ok((_, Some(_))) => {
                let as_sold = Self::parse_size(&format!("{name}GB"));
                found.extend(as_sold.map(|(sized, _)| sized));
            }
            _ => {}
        }
        found.retain(|spec| spec.total != Some(Bytes::ZERO));
        found.into_iter().map(|spec| vec![spec; count]).collect()
    }
}

/// The + of "Ryzen AI Max+ 395" does not separate two GPUs.
fn without_plus_of_name(text: &str) -> String {
    let mut text = text.to_owned();
    while let Some(start) = text.to_ascii_lowercase().find("max+") {
        text.remove(start + "max".len());
    }
    text
}

fn unit_of(size: &str) -> String {
    let letters = size.chars().filter(char::is_ascii_alphabetic);
    letters.collect::<String>().to_ascii_lowercase()
}

/// Such as 1650 or 3050: a GeForce generation and a tier.
fn is_model_number(text: &str) -> bool {
    let number = text.trim().parse::<u32>();
    number.is_ok_and(|number| number < 6000 && number % 10 == 0 && number % 100 >= 30)
}

/// The count and the name of "2x3090" or "3090 x2". The X of "RTX 3090" and "GTX 10" is not a count.
fn split_count(text: &str) -> (usize, &str) {
    const TIMES: [char; 4] = ['x', 'X', '×', '*'];
    let count_of = |digits: &str| digits.trim().parse::<u8>().ok().map(usize::from);
    if let Some((digits, name)) = text.split_once(TIMES)
        && let Some(count) = count_of(digits)
    {
        return (count, name.trim());
    }
    if let Some((name, digits)) = text.rsplit_once(TIMES)
        && name.ends_with(|c: char| c.is_ascii_digit() || c == ' ')
        && let Some(count) = count_of(digits)
    {
        return (count, name.trim());
    }
    (1, text.trim())
}

/// The least that CUDA sees on a card with this size on its box.
/// Data centre cards, which give a sixteenth to ECC, have to be named.
fn total_as_sold(on_the_box: Bytes) -> Bytes {
    let box_mib = on_the_box.whole_mib();
    let system = System::LinuxHeadless;
    let least_known = Card::nvidia_cards()
        .filter(|card| u64::from(card.memory_gb) * 1024 == box_mib)
        .filter(|card| u64::from(card.smi_total_mib) >= box_mib - box_mib / 50)
        .map(|card| card.total_mib_on(system))
        .min();
    Bytes::mib(least_known.unwrap_or_else(|| reserve::estimated_cuda_total_mib(box_mib, system)))
}
