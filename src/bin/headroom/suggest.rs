//! `headroom suggest`

use anyhow::Result;
use headroom::calculator::Calculator;
use headroom::model_list::Suggested;
use headroom::report::{Offer, SuggestedModels};
use headroom::scenario::{Scenario, Use, read_speed};

use crate::answer::{Answer, WithWarnings};
use crate::options::{MachineOptions, WishOptions};
use crate::{terminal, this_machine};

#[derive(clap::Args)]
pub struct Args {
    /// What the model is for: chat, coding, vision or embedding
    #[arg(long = "use", value_name = "USE", default_value_t)]
    #[arg(value_parser = |name: &str| name.parse::<Use>().map_err(|_| "it takes chat, coding, vision or embedding"))]
    purpose: Use,
    /// The tokens per second that it must reach, at the goal's depth [default: 10]
    #[arg(long, value_name = "N", value_parser = read_speed)]
    min_speed: Option<f64>,
    #[command(flatten)]
    machine: MachineOptions,
    #[command(flatten)]
    wishes: WishOptions,
}

/// What `headroom plan` needs to read the real header.
fn exact_plan(scenario: &Scenario, offer: &Offer, suggested: &Suggested) -> String {
    let mut line = format!(
        "headroom plan {}:{}",
        offer.choice.repository, offer.choice.quantization
    );
    if let Some(projector) = &suggested.subject.projector_origin {
        line += &format!(" --mmproj {}/{}", projector.repository, projector.path);
    }
    format!("{line} --goal {}", scenario.demands().goal)
}

fn offer_text(scenario: &Scenario, offer: &Offer, suggested: &Suggested) -> String {
    let Offer {
        name,
        size,
        choice,
        commands,
        ..
    } = offer;
    let about = if offer.is_approximate { "about " } else { "" };
    let mut lines = vec![
        format!(
            "{name}, {}, {about}{size}: {}, {}",
            choice.quantization, offer.speed, offer.outcome.placement
        ),
        offer.reason.clone(),
    ];
    lines.extend(
        offer
            .others
            .iter()
            .map(|other| format!("{}, {}.", other.title, other.trade)),
    );
    lines.extend(commands.download.iter().map(|line| format!("$ {line}")));
    lines.push(
        commands
            .plain
            .clone()
            .map_or_else(|why| why.text, |line| format!("$ {line}")),
    );
    if offer.is_approximate {
        lines.push(format!(
            "For the exact launch, add your options to: {}",
            exact_plan(scenario, offer, suggested)
        ));
    }
    lines
        .iter()
        .map(|line| terminal::plain(line))
        .collect::<Vec<_>>()
        .join("\n   ")
}

pub fn run(args: &Args) -> Result<Answer> {
    let mut scenario = args.wishes.scenario(&args.machine)?;
    let warnings = &this_machine::use_unless_named(&mut scenario, &args.machine)?;
    scenario.launch.goal.get_or_insert(args.purpose.goal());
    scenario.comparison.purpose = args.purpose;
    scenario.comparison.least_speed = args.min_speed;

    let found = Calculator::default().suggestions(&scenario);
    let report = SuggestedModels::of(&scenario, &found);
    let mut text = format!("{}:\n\n", report.title);
    for (place, (offer, suggested)) in report.offers.iter().zip(&found).enumerate() {
        text += &format!(
            "{}. {}\n\n",
            place + 1,
            offer_text(&scenario, offer, suggested)
        );
    }
    text += &report
        .lack
        .clone()
        .unwrap_or_else(|| report.notes.join("\n"));
    let json = report.figures(&scenario, &found);
    Answer::new(
        text + "\n",
        WithWarnings { json, warnings },
        !found.is_empty(),
    )
}
