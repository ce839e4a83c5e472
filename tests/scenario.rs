//! What a scenario asks of the planner.

use headroom::scenario::{Scenario, Selection};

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
fn a_new_scenario_is_as_in_its_snapshot() {
    let scenario = Scenario::default();
    insta::assert_json_snapshot!((&scenario.launch, scenario.hardware.chosen()));
}
