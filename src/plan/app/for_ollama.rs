//! Ollama leaves the placement to `--fit`, so only the settings around that are chosen.

use super::Planner;
use crate::app::{Settings, Value, ollama};
use crate::diagnostic::AppProblem;
use crate::engine::{CachePair, CacheType, Flag};
use crate::launch::{ALL_LAYERS, LoadMode};
use crate::plan::base::{launch_for, makes_embeddings};
use crate::plan::fitted::DEFAULT_MARGIN;
use crate::plan::verdict::is_card_tight;
use crate::plan::{NOTABLE_GAIN, Plan, Refusal, Tier, Verdict, Wishes};
use crate::units::Bytes;

const FIT_TARGET_STEP_MIB: u64 = 256;

/// Whether it is worth another setting.
fn is_better(new: &Plan, old: &Plan) -> bool {
    let [new_verdict, old_verdict] = [new, old].map(|it| it.verdict.max(Verdict::Tight));
    let brings_all_onto_gpu = new.tier == Tier::AllOnGpu && old.tier != Tier::AllOnGpu;
    let is_faster = NOTABLE_GAIN * new.turn().seconds() <= old.turn().seconds();
    new_verdict < old_verdict || (new_verdict == old_verdict && (brings_all_onto_gpu || is_faster))
}

impl Planner<'_> {
    /// `--fit` knows nothing of the scratch, so its usual margin can be too small.
    fn within_memory(&self, settings: &Settings) -> Result<Plan, Refusal> {
        let plan = self.within_ram(settings)?;
        let lack = plan
            .footprint
            .gpus
            .iter()
            .map(|gpu| gpu.shortfall())
            .max()
            .unwrap_or_default();
        if lack.is_zero()
            || settings.get(&ollama::NUM_GPU).is_some()
            || self.wishes.sets(Flag::FitTarget)
        {
            return Ok(plan);
        }
        let target = plan
            .launch
            .value_of(Flag::FitTarget)
            .and_then(|it| it.parse().ok())
            .map_or(DEFAULT_MARGIN, Bytes::mib);
        let mib = (target + lack)
            .whole_mib()
            .next_multiple_of(FIT_TARGET_STEP_MIB)
            + FIT_TARGET_STEP_MIB;
        self.within_ram(&settings.with(&ollama::FIT_TARGET, mib.try_into().ok().map(Value::Count)))
    }

    fn ollama_settings(&self, wishes: &Wishes) -> Result<Settings, Refusal> {
        let (launch, _) = launch_for(self.model, self.machine, wishes)?;
        if launch.cache.k != launch.cache.v {
            return Err(Refusal(AppProblem::TwoCacheTypes(launch.cache).into()));
        }
        let mut settings = Settings::for_ollama(&launch, self.machine);
        for (field, count) in [
            (&ollama::NUM_GPU, launch.gpu_layers),
            (&ollama::CACHE_RAM, launch.cache_ram_mib),
            (&ollama::CHECKPOINTS, Some(launch.checkpoints)),
        ] {
            if wishes.sets(field.flags[0]) {
                settings.set(field, Value::Count(count.map_or(-1, |it| it as i32)));
            }
        }
        settings.set(
            &ollama::USE_MMAP,
            (wishes.load_mode != LoadMode::Mapped).then_some(Value::Switch(false)),
        );
        Ok(settings)
    }

    /// Starts from what needs no variable, and takes each further setting that is worth it.
    pub(super) fn for_ollama(&self) -> Result<Plan, Refusal> {
        let (wishes, cards) = (self.wishes, self.machine.gpus.len());
        let is_cache_open = !wishes.sets_cache_type();
        let plain = if is_cache_open {
            &wishes.with_cache(CachePair::both(CacheType::F16))
        } else {
            wishes
        };
        let mut settings = self.ollama_settings(plain)?;
        let mut best = self.within_memory(&settings)?;
        // Each gets the settings so far, and their plan.
        let mut try_out = |change: &dyn Fn(&Settings, &Plan) -> Option<Settings>| {
            let Some(changed) = change(&settings, &best) else {
                return;
            };
            let Ok(plan) = self.within_memory(&changed) else {
                return;
            };
            // Without --fit, nothing makes up for a build that needs a little more.
            let is_cramped = changed.get(&ollama::NUM_GPU).is_some()
                && plan.footprint.gpus.iter().any(is_card_tight);
            if is_better(&plan, &best) && !is_cramped {
                (settings, best) = (changed, plan);
            }
        };
        let offloads =
            |plan: &Plan| cards > 0 && (plan.tier != Tier::AllOnGpu || !plan.verdict.fits());
        try_out(&|it, plan| {
            (cards > 1 && offloads(plan) && plan.launch.single_gpu)
                .then(|| it.with(&ollama::SCHED_SPREAD, Value::Switch(true)))
        });
        let may_pin = cards == 1 && !wishes.sets(Flag::NGpuLayers);
        let pinned = |it: &Settings| it.with(&ollama::NUM_GPU, Value::Count(ALL_LAYERS as i32));
        try_out(&|it, plan| (may_pin && offloads(plan)).then(|| pinned(it)));
        let quantized = self.ollama_settings(wishes).ok().filter(|_| is_cache_open);
        try_out(&|it, plan| {
            let mut changed = it.clone();
            for field in [&ollama::KV_CACHE_TYPE, &ollama::FLASH_ATTENTION] {
                changed.set(field, quantized.as_ref()?.get(field));
            }
            (offloads(plan) || !plan.verdict.fits()).then_some(changed)
        });
        try_out(&|_, plan| {
            quantized
                .as_ref()
                .filter(|_| may_pin && offloads(plan))
                .map(pinned)
        });
        if wishes.goal.is_some()
            && !wishes.skips_tuning
            && !makes_embeddings(self.model, wishes.engine)
        {
            for batch in [1024, 2048].into_iter().filter(|_| wishes.ubatch.is_none()) {
                let is_filled = batch as u64 / 2 < wishes.goal.unwrap_or_default().prompt_tokens();
                try_out(&|it, _| {
                    is_filled.then(|| it.with(&ollama::NUM_BATCH, Value::Count(batch)))
                });
            }
            let may_draft = wishes.may_try_mtp(self.model, self.machine);
            for length in [3, 1]
                .into_iter()
                .filter(|_| may_draft && !wishes.sets(Flag::SpecDraftNMax))
            {
                try_out(&|it, _| Some(it.with(&ollama::DRAFT_LENGTH, Value::Count(length))));
            }
        }
        Ok(best)
    }
}
