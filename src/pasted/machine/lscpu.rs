//! Plain `lscpu`, which gives counts but no list of CPUs. If its labels are translated, the
//! numbers are recognised by their order and their product.

use crate::diagnostic::PasteError;
use crate::hardware::MAX_CPUS;
use crate::pasted::fields::{contains_any, has_digit, integer};
use crate::pasted::text::{Line, values};

/// How far below the CPU count the threads, cores and sockets can be.
const LINES_TO_SOCKETS: usize = 16;

const ARCHITECTURES: [&str; 3] = ["x86_64", "aarch64", "i686"];

pub(super) struct Summary {
    pub cpus: u32,
    pub online: u32,
    pub cores: Option<u32>,
}

impl Summary {
    /// On a hybrid chip with SMT, every CPU beyond the cores is the second thread of a P-core.
    pub fn fast_cores(&self) -> Option<u32> {
        let cores = self.cores?;
        let second_threads = self.cpus.saturating_sub(cores);
        let is_hybrid = self.online == self.cpus && (1..cores).contains(&second_threads);
        Some(if is_hybrid {
            second_threads
        } else {
            cores.min(self.online)
        })
    }
}

pub(super) fn read(lines: &[Line]) -> Result<Option<Summary>, PasteError> {
    let Some((index, cpus)) = cpu_count(lines) else {
        return Ok(None);
    };
    if cpus > MAX_CPUS.into() {
        return Err(PasteError::TooManyCpus(MAX_CPUS));
    }
    let rest = &lines[index + 1..];
    let online = rest.first().and_then(online_count);
    let online = online.map_or(cpus, |count| count.min(cpus));
    let cores = labelled_cores(lines, online).or_else(|| cores_by_order(rest, cpus));
    let cores = cores.filter(|cores| (1..=cpus).contains(cores));
    Ok(Some(Summary {
        cpus: cpus as u32,
        online: online as u32,
        cores: cores.map(|n| n as u32),
    }))
}

/// The number of NUMA nodes. Translations keep the word "NUMA".
pub(super) fn numa_nodes(lines: &[Line]) -> Option<u64> {
    let mut fields = lines.iter().filter_map(Line::field);
    let (_, value) = fields.find(|(label, _)| label.contains("numa") && !has_digit(label))?;
    // Newer versions head the section with a bare "NUMA:".
    integer(value).or_else(|| integer(fields.next()?.1))
}

/// The model name, here or in `/proc/cpuinfo`.
pub(super) fn model_name(lines: &[Line]) -> Option<String> {
    lines.iter().find_map(|line| {
        let (label, value) = line.field()?;
        let is_brand = contains_any(value, &["intel(r) ", "amd ryzen", "amd epyc"]);
        // A Vulkan device can have the processor's name, but has memory too.
        let is_name = label == "model name" || (is_brand && !contains_any(value, &["mib", "|"]));
        (is_name && value.len() > 1 && !has_digit(label)).then(|| line.as_printed(value))
    })
}

/// "CPU(s)", or else the first number after the architecture.
fn cpu_count(lines: &[Line]) -> Option<(usize, u64)> {
    let labelled = lines
        .iter()
        .position(|line| line.value_of("cpu(s)").and_then(integer).is_some());
    let index = labelled.or_else(|| {
        let is_architecture = |line| value(line).is_some_and(|name| ARCHITECTURES.contains(&name));
        let start = lines.iter().position(is_architecture)?;
        (start..lines.len())
            .take(5)
            .find(|index| number(&lines[*index]).is_some())
    })?;
    Some((index, number(&lines[index]).filter(|cpus| *cpus > 0)?))
}

/// The size of a list such as "0-3,8". A bare number other than 0 is some other field.
fn online_count(line: &Line) -> Option<u64> {
    let list = value(line).filter(|list| integer(list).is_none_or(|cpu| cpu == 0))?;
    list.split(',').try_fold(0, |count: u64, range| {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        count
            .checked_add(integer(last)?.checked_sub(integer(first)?)?)?
            .checked_add(1)
    })
}

fn labelled_cores(lines: &[Line], online: u64) -> Option<u64> {
    let all = |label| values(lines, label).filter_map(integer);
    // ARM has a block for each kind of core, and no SMT.
    let is_arm = lines.iter().any(|line| value(line) == Some("aarch64"));
    if is_arm && all("thread(s) per core").all(|threads| threads == 1) {
        return Some(online);
    }
    let per_socket = all("core(s) per socket").next()?;
    per_socket.checked_mul(all("socket(s)").next()?)
}

/// Threads, cores and sockets are three numbers in a row that account for the CPUs. The family
/// and model before them can do so by chance, but only with more sockets.
fn cores_by_order(lines: &[Line], cpus: u64) -> Option<u64> {
    let numbers: Vec<Option<u64>> = lines.iter().take(LINES_TO_SOCKETS).map(number).collect();
    let candidates = numbers.windows(3).filter_map(|run| {
        let (threads, per_socket, sockets) = (run[0]?, run[1]?, run[2]?);
        let cores = per_socket.checked_mul(sockets)?;
        let adds_up = matches!(threads, 1 | 2) && (cpus.div_ceil(2)..=cpus).contains(&cores);
        adds_up.then_some((sockets, cores))
    });
    candidates.min().map(|(_, cores)| cores)
}

fn value(line: &Line) -> Option<&str> {
    line.field().map(|(_, value)| value)
}

fn number(line: &Line) -> Option<u64> {
    value(line).and_then(integer)
}
