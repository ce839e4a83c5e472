//! The time of one ubatch through the graph. The devices take turns, so their times add up.

use super::rates::{GpuRates, Rates};
use super::work::{Alike, Attention, State, Weights, Work};
use super::{Constants, Limit, Time};
use crate::hardware::Correction;
use crate::memory::Device;

/// From this many tokens on, a GPU computes with the weights in RAM (`ggml_backend_cuda_device_offload_op`).
const SMALLEST_OFFLOADED_UBATCH: u64 = 32;
/// `MMVQ_MAX_BATCH_SIZE`: up to this many tokens, products use no tensor cores.
const LARGEST_VECTOR_UBATCH: u64 = 8;
/// Without flash attention, each f32 score is written, read and written by the softmax, and read again.
const BYTES_PER_SCORE: f64 = 16.0;
/// Operations a second on any CPU. It is assumed, not fitted.
const CPU_ATTENTION_RATE: f64 = 150e9;

#[derive(Clone, Copy, Debug)]
pub(super) struct Ubatch {
    pub sequences: u64,
    pub tokens_each: u64,
    /// The tokens that each sequence already has in the KV cache.
    pub depth: u64,
    /// The tokens that need logits.
    pub outputs: u64,
}

impl Ubatch {
    fn tokens(&self) -> u64 {
        self.sequences * self.tokens_each
    }
}

pub(super) struct Pass<'a> {
    pub work: &'a Work,
    pub ubatch: Ubatch,
    pub rates: &'a Rates,
    pub constants: &'a Constants,
    pub correction: Correction,
}

impl Pass<'_> {
    pub fn time(&self) -> Time {
        let mut time = Time::default();
        let overhead = self.work.layers as f64 * self.constants.layer_microseconds * 1e-6;
        time.spend(
            Limit::Overhead,
            overhead / self.rates.launching / self.correction.vram,
        );
        for (weights, gpu) in self.work.on_gpus.iter().zip(&self.rates.gpus) {
            self.add_layers_on_gpu(&mut time, weights, gpu);
            time.spend(Limit::Vram, self.output_bytes(weights) / self.vram(gpu));
        }
        let in_ram = &self.work.in_ram;
        match self.worker(Device::Host) {
            Some(gpu) => {
                let link = self.link(self.constants.weight_link_share);
                time.spend(Limit::Pcie, self.layer_bytes(in_ram) / link);
                self.add_layers_on_gpu(&mut time, in_ram, gpu);
            }
            None => self.add_layers_on_cpu(&mut time),
        }
        time.spend(Limit::Ram, self.output_bytes(in_ram) / self.ram());
        for Alike { layer, count } in &self.work.attention {
            time = time + self.attention(layer) * *count;
        }
        for Alike { layer, count } in &self.work.states {
            time = time + self.recurrent_state(layer) * *count;
        }
        time
    }

    fn vram(&self, gpu: &GpuRates) -> f64 {
        gpu.bandwidth * self.constants.vram_share * self.correction.vram
    }

    fn ram(&self) -> f64 {
        self.rates.ram(self.constants) * self.correction.ram
    }

    fn link(&self, share_of_peak: f64) -> f64 {
        self.rates.link(share_of_peak, self.constants) * self.correction.link
    }

    /// The GPU that computes with what is stored on `home`; `None` is the CPU.
    fn worker(&self, home: Device) -> Option<&GpuRates> {
        let is_offloaded = self.ubatch.tokens() >= SMALLEST_OFFLOADED_UBATCH;
        let gpu = match home.gpu() {
            None if is_offloaded => self.work.helper?.gpu()?,
            gpu => gpu?,
        };
        Some(&self.rates.gpus[gpu])
    }

    /// The share of a layer's experts that some token is routed to, if all experts are equally likely.
    fn share_of_experts_in_use(&self) -> f64 {
        let tokens = self.ubatch.tokens().try_into().unwrap_or(i32::MAX);
        1.0 - (1.0 - self.work.routed_share).powi(tokens)
    }

    fn layer_bytes(&self, weights: &Weights) -> f64 {
        weights.dense.bytes + weights.experts.bytes * self.share_of_experts_in_use()
    }

    fn output_bytes(&self, weights: &Weights) -> f64 {
        if self.ubatch.outputs > 0 {
            weights.output.bytes
        } else {
            0.0
        }
    }

    /// The parameters that one token passes through.
    fn active_values(&self, weights: &Weights) -> f64 {
        weights.dense.values + weights.experts.values * self.work.routed_share
    }

    /// A GPU does the first token's arithmetic while it reads the weights.
    fn operations_after_first_token(&self, weights: &Weights) -> f64 {
        let in_layers = self.active_values(weights) * (self.ubatch.tokens() - 1) as f64;
        2.0 * (in_layers + weights.output.values * self.ubatch.outputs.saturating_sub(1) as f64)
    }

    fn add_layers_on_gpu(&self, time: &mut Time, weights: &Weights, gpu: &GpuRates) {
        time.spend(Limit::Vram, self.layer_bytes(weights) / self.vram(gpu));
        let (constants, tokens) = (self.constants, self.ubatch.tokens() as f64);
        let operations = self.operations_after_first_token(weights);
        let seconds = if self.ubatch.tokens() <= LARGEST_VECTOR_UBATCH {
            operations / (gpu.fp32 * constants.vector_product_share)
        } else {
            let experts = weights.experts.values * self.share_of_experts_in_use();
            let idle = 2.0 * experts * constants.idle_expert_tokens.min(tokens);
            let activations = weights.activation_bytes * tokens * constants.activation_passes;
            (operations + idle) / gpu.matrix_rate(constants) + activations / gpu.bandwidth
        };
        time.spend(Limit::Gpu, seconds / self.correction.arithmetic);
    }

    /// The first token's product also unpacks the weights. The others are computed while the threads wait for RAM.
    fn add_layers_on_cpu(&self, time: &mut Time) {
        let (weights, speed) = (&self.work.in_ram, self.correction.ram);
        let rate = self.rates.cpu_matrix * speed;
        let reading = self.layer_bytes(weights) / self.ram();
        let computing = self.operations_after_first_token(weights) / rate;
        let first_token = 2.0 * self.active_values(weights) / rate;
        let waiting = self.work.cpu_layers as f64 * self.constants.cpu_layer_microseconds * 1e-6;
        let limit = if computing > reading {
            Limit::Cpu
        } else {
            Limit::Ram
        };
        time.spend(
            limit,
            reading.max(computing) + first_token + waiting / speed,
        );
    }

    fn handoff(&self) -> f64 {
        self.constants.handoff_microseconds * 1e-6 / self.correction.link
    }

    fn attention(&self, layer: &Attention) -> Time {
        let (work, ubatch, constants) = (self.work, self.ubatch, self.constants);
        // On average a token also sees half of its own ubatch.
        let seen = ubatch.depth.saturating_add(ubatch.tokens_each / 2);
        let cells = seen.min(layer.reach) as f64 * ubatch.sequences as f64;
        let (bytes, pairs) = (cells * layer.bytes, cells * ubatch.tokens_each as f64);

        // Without flash attention, `build_attn_mha` pins attention to the CPU when the cache is in RAM.
        let is_pinned = work.keeps_cache_in_ram && !work.flash_attention;
        let worker = if work.lacks_kernel || is_pinned {
            None
        } else {
            self.worker(layer.home)
        };
        let crosses = if work.lacks_kernel {
            !work.keeps_cache_in_ram
        } else {
            !is_pinned && (work.keeps_cache_in_ram || (worker.is_some() && !layer.home.is_gpu()))
        };

        let mut time = Time::default();
        if work.lacks_kernel || work.keeps_cache_in_ram {
            time.spend(Limit::Pcie, self.handoff());
        }
        if crosses {
            time.spend(Limit::Pcie, bytes / self.link(constants.cache_link_share));
        } else {
            let rate = worker.map_or(self.ram(), |gpu| self.vram(gpu));
            time.spend(Limit::Attention, bytes / rate);
        }
        let operations = pairs * layer.operations;
        let seconds = match worker {
            None => operations / (CPU_ATTENTION_RATE * self.correction.ram),
            Some(gpu)
                if layer.suits_vector_kernel
                    && ubatch.tokens_each <= gpu.vector_attention_tokens =>
            {
                operations / (gpu.fp32 * constants.vector_attention_share * self.correction.vram)
            }
            Some(gpu) => {
                let temporaries = if work.flash_attention {
                    // The f16 copy is written, and then read.
                    2.0 * cells * layer.copy_bytes
                } else {
                    pairs * layer.heads * BYTES_PER_SCORE
                };
                let rate = gpu.matrix_rate(constants) * constants.attention_gain;
                operations / (rate * self.correction.arithmetic) + temporaries / self.vram(gpu)
            }
        };
        time.spend(Limit::Attention, seconds);
        time
    }

    /// The state is read, and written back.
    fn recurrent_state(&self, layer: &State) -> Time {
        let bytes = 2.0 * layer.bytes * self.ubatch.sequences as f64;
        let worker = self.worker(layer.home);
        let mut time = Time::default();
        if self.work.keeps_cache_in_ram || (worker.is_some() && !layer.home.is_gpu()) {
            let link = self.link(self.constants.cache_link_share);
            time.spend(Limit::Pcie, bytes / link + self.handoff());
        } else if let Some(gpu) = worker {
            time.spend(Limit::Vram, bytes / self.vram(gpu));
        } else {
            time.spend(Limit::Ram, bytes / self.ram());
        }
        time
    }
}
