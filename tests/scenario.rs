//! What a scenario asks of the planner.

use headroom::engine::CachePair;
use headroom::engine::Flag;
use headroom::scenario::{Scenario, Selection};
use headroom::{CacheType, Engine, Tokens, Wishes};

#[test]
fn choosing_a_draft_turns_mtp_off() {
    let mut scenario = Scenario::default();
    scenario.launch.uses_mtp = true;
    scenario.select(Selection {
        projector: Some(1),
        ..scenario.selection
    });
    assert!(scenario.launch.uses_mtp);
    scenario.select(Selection {
        draft: Some(2),
        ..scenario.selection
    });
    assert!(!scenario.launch.uses_mtp);
}

#[test]
fn a_flag_and_an_option_give_the_same_wishes() {
    let mut by_flags = Wishes::default();
    let flags = vec![
        Flag::CtxSize.with(4096),
        Flag::CacheTypeK.with("q4_0"),
        Flag::UbatchSize.with(128),
        Flag::Temp.with(1),
    ];
    by_flags.take_flags(flags).unwrap();
    let mut expected = Wishes::default().with_context(Tokens(4096));
    (expected.cache_type_k, expected.ubatch) = (Some(CacheType::Q4_0), Some(128));
    expected.flags = vec![Flag::Temp.with(1)];
    assert_eq!(by_flags, expected);
}

#[test]
fn another_engine_keeps_only_the_cache_types_that_it_has() {
    let pair = CachePair::parse_list("q8_0/turbo4", Engine::Buun).unwrap()[0];
    let mut wishes = Wishes::default().with_cache(pair);
    wishes.set_engine(Engine::Current);
    assert_eq!(
        (wishes.cache_type_k, wishes.cache_type_v),
        (Some(CacheType::Q8_0), None)
    );
}

#[test]
fn a_new_scenario_is_as_in_its_snapshot() {
    let scenario = Scenario::default();
    insta::assert_json_snapshot!((&scenario.launch, scenario.hardware.chosen()));
}
