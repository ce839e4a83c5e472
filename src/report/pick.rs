//! Why a file is the pick, in words.

use super::speed::rounded;
use crate::plan::{Demands, Goal, Plan, Row, leaves_ram};

/// Such as "with the context half full".
pub fn depth_in_words(goal: Goal) -> &'static str {
    match goal {
        Goal::Chat => "with the context a quarter full",
        Goal::Agent => "with the context half full",
    }
}

/// Such as "about 45 tokens/s".
pub(super) fn speed_in_words(plan: &Plan, demands: &Demands) -> String {
    let of_what = if plan.launch.serves_embeddings() {
        " of reading"
    } else {
        ""
    };
    let basis = if plan.knows_speed {
        ""
    } else {
        " on a mid-range card"
    };
    format!(
        "about {} tokens/s{of_what}{basis}",
        rounded(demands.speed(plan))
    )
}

/// Such as "6.56 bits per weight, about 45 tokens/s".
pub(super) fn trade_in_words(row: &Row, demands: &Demands) -> String {
    let speed = row
        .fitting_plan()
        .map(|plan| format!(", {}", speed_in_words(plan, demands)));
    format!(
        "{:.2} bits per weight{}",
        row.summary.bits_per_weight,
        speed.unwrap_or_default()
    )
}

/// `better` is the neighbour with more bits, if there is one.
pub(super) fn reason(pick: &Row, plan: &Plan, better: Option<&Row>, demands: &Demands) -> String {
    let (floor, context) = (demands.least_speed, plan.context.in_words());
    let speed = format!(
        "{} {}",
        speed_in_words(plan, demands),
        depth_in_words(demands.goal)
    );
    let mut text = if demands.speed(plan) < floor {
        format!(
            "Nothing suitable in this list reaches {floor} tokens/s, and this is the fastest that fits {context}: {speed}."
        )
    } else {
        let bits = pick.summary.bits_per_weight;
        format!("It holds {context} at {bits:.2} bits per weight, and gives {speed}.")
    };
    if demands.speed(plan) >= floor {
        text += &match better.and_then(Row::fitting_plan) {
            None if pick.summary.bits_per_weight >= 8.5 => {
                " More bits than Q8_0 has are not worth their memory.".into()
            }
            None => {
                " No file in this list with more bits fits and leaves the system its RAM.".into()
            }
            Some(more) if demands.speed(more) < floor => {
                format!(" With more bits it falls under {floor} tokens/s.")
            }
            Some(more)
                if more.launch.cache.bits_per_value(plan.launch.engine)
                    < pick.cache.bits_per_value(plan.launch.engine) =>
            {
                " More bits would cost the cache its precision.".into()
            }
            Some(_) => " More bits would cost over half of the model's speed.".to_string(),
        };
    }
    if !leaves_ram(plan) {
        text += " It leaves the system little RAM, as does all else that fits.";
    }
    if pick.is_incomplete {
        text += " Its download has not ended, and no complete file fits.";
    }
    text
}
