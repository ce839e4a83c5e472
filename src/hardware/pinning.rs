//! Which CPUs llama.cpp runs on: one thread on each physical performance core.

/// The most logical CPUs that Linux can be built for.
pub const MAX_CPUS: u32 = 8192;

/// A physical core.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Core {
    /// Its logical CPUs, lowest first.
    pub cpus: Vec<u32>,
    /// Whether it is a performance core. Where all cores are alike, all are.
    pub fast: bool,
    /// Its NUMA node.
    pub node: u32,
}

impl Core {
    /// The CPU of this core that gets a thread.
    pub fn chosen_cpu(&self) -> Option<u32> {
        if self.fast {
            self.cpus.first().copied()
        } else {
            None
        }
    }
}

/// The thread counts and the `taskset` list.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pinning {
    /// For `--threads`.
    pub threads: u32,
    /// For `--threads-batch`. More threads than pinned CPUs would only take turns.
    pub threads_batch: u32,
    /// For `taskset -c`. `None` where only the count is known.
    pub cpus: Option<Vec<u32>>,
}

impl Pinning {
    /// One thread on each of the fast cores.
    pub fn of_cores(cores: &[Core]) -> Self {
        let cpus: Vec<u32> = cores.iter().filter_map(Core::chosen_cpu).collect();
        let count = Self::of_count(cpus.len() as u32);
        Self {
            cpus: Some(cpus),
            ..count
        }
    }

    /// A thread count with no list.
    pub fn of_count(threads: u32) -> Self {
        Self {
            threads,
            threads_batch: threads,
            cpus: None,
        }
    }

    /// The list as `taskset -c` takes it, such as "0,2,4".
    pub fn cpu_list(&self) -> Option<String> {
        let cpus: Vec<String> = self.cpus.as_ref()?.iter().map(u32::to_string).collect();
        Some(cpus.join(","))
    }
}
