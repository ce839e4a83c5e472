//! Which roles new files get, and what a scenario asks of the planner.

mod common;
mod wording;

use headroom::report::ModelCard;
use headroom::scenario::{Arrival, File, Intent, Item, Library, Scenario, Selection};
use wording::without_figures;

const LARGE: &str = "Llama-3.3-70B-Q4_K_M.gguf";
const SMALL: &str = "Llama-3.2-3B-Q5_K_M.gguf";
const GEMMA: &str = "gemma-4-26B-A4B-Q4_K_M.gguf";
const PROJECTOR: &str = "mmproj-gemma-4-26B-A4B-F16.gguf";

#[derive(Default)]
struct Visit {
    library: Library,
    scenario: Scenario,
}

impl Visit {
    fn give(&mut self, names: &[&str], intent: Intent) -> Arrival {
        let item = |name: &&str| {
            Item::new(File {
                path: (*name).into(),
                header: common::header(name),
                origin: None,
            })
            .unwrap()
        };
        let arrival = self.library.receive(
            names.iter().map(item).collect(),
            intent,
            self.scenario.selection,
        );
        self.scenario.select(arrival.selection);
        arrival
    }

    /// The model, its projector and its draft.
    fn running(&self) -> Vec<String> {
        let model = self
            .library
            .subject(self.scenario.selection, &self.scenario.local)
            .unwrap()
            .model;
        let companions = [
            model.projector.map(|it| it.path),
            model.draft.map(|it| it.path),
        ];
        [model.path]
            .into_iter()
            .chain(companions.into_iter().flatten())
            .collect()
    }
}

#[test]
fn dropped_together_the_small_model_is_the_draft_in_either_order() {
    for names in [[SMALL, LARGE], [LARGE, SMALL]] {
        let mut visit = Visit::default();
        visit.give(&names, Intent::Files);
        assert_eq!(visit.running(), [LARGE, SMALL]);
        assert_eq!(visit.library.candidates(visit.scenario.selection).len(), 1);
    }
}

#[test]
fn a_collection_gets_no_companions_unasked() {
    let mut visit = Visit::default();
    visit.give(&[SMALL, LARGE, PROJECTOR], Intent::Collection);
    assert_eq!(visit.scenario.selection, Selection::default());
}

#[test]
fn a_small_model_of_the_same_vocabulary_leaves_the_model_and_another_replaces_it() {
    let mut visit = Visit::default();
    visit.give(&[LARGE], Intent::Files);
    assert_eq!(visit.give(&[SMALL], Intent::Files).possible_draft, Some(1));
    assert_eq!(visit.running(), [LARGE]);
    visit.give(&[SMALL], Intent::Companion);
    assert_eq!(
        (visit.running(), visit.library.items.len()),
        (vec![LARGE.into(), SMALL.into()], 2)
    );
    assert!(visit.give(&[LARGE], Intent::Companion).problems[0].contains("its own draft"));
    assert!(visit.give(&[GEMMA], Intent::Files).is_replacement);
    assert_eq!(visit.running(), [GEMMA]);
}

#[test]
fn a_projector_joins_only_the_model_that_it_suits() {
    let mut visit = Visit::default();
    assert!(visit.give(&[PROJECTOR], Intent::Files).problems[0].contains("not a model"));
    visit.give(&[LARGE], Intent::Files);
    assert!(visit.give(&[PROJECTOR], Intent::Files).problems[0].contains("another model"));
    visit.give(&[GEMMA, LARGE], Intent::Collection);
    visit.give(&[PROJECTOR], Intent::Files);
    assert_eq!(visit.running(), [GEMMA, PROJECTOR]);
    visit
        .scenario
        .select(visit.library.with_model(visit.scenario.selection, 1));
    assert_eq!(visit.running(), [LARGE]);
}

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
fn a_model_reads_as_in_its_snapshot() {
    let mut visit = Visit::default();
    visit.give(&[GEMMA, PROJECTOR], Intent::Example);
    let model = visit
        .library
        .subject(visit.scenario.selection, &visit.scenario.local)
        .unwrap()
        .model;
    let card = ModelCard::of(&visit.scenario, &visit.library, &model, "q8_0".parse().ok());
    let facts: String = card
        .facts
        .iter()
        .map(|(label, fact)| format!("{label}: {fact}\n"))
        .collect();
    insta::assert_snapshot!(without_figures(&format!(
        "{} + {:?}\n{facts}",
        card.file_name, card.companions
    )));
}

#[test]
fn a_new_scenario_is_as_in_its_snapshot() {
    let scenario = Scenario::default();
    insta::assert_json_snapshot!((&scenario.launch, scenario.hardware.chosen()));
}
