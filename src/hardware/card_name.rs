//! Finding a card by what people and drivers call it.

use super::Card;
use super::catalogue::USUAL_MEANINGS;

/// Words that tell no two cards of the catalogue apart.
const FILLER: [&str; 17] = [
    "nvidia",
    "geforce",
    "quadro",
    "rtx",
    "gtx",
    "tesla",
    "gpu",
    "generation",
    "edition",
    "blackwell",
    "workstation",
    "desktop",
    "sxm2",
    "sxm4",
    "sxm5",
    "sxm",
    "hbm3",
];

/// Endings that people leave off where only one card is meant.
const IMPLIED_ENDINGS: [&str; 2] = ["laptop", "ada"];

const MOST_SUGGESTIONS: usize = 8;

/// Why a name does not give one card.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CardError {
    /// Several cards go by the name.
    #[error("\"{query}\" could be any of: {}", candidates.join(", "))]
    Ambiguous {
        /// The name as it was given.
        query: String,
        /// The cards that it could mean.
        candidates: Vec<&'static str>,
    },
    /// No card goes by the name.
    #[error("no card is named \"{query}\"; the catalogue has, among others: {}", candidates.join(", "))]
    Unknown {
        /// The name as it was given.
        query: String,
        /// Cards with similar names, or else the default ones.
        candidates: Vec<&'static str>,
    },
}

/// A name cut down to what identifies a card: "GeForce RTX 4060 Ti 16 GB" is "4060ti" and 16.
struct Name {
    model: String,
    memory_gb: Option<u32>,
    says_desktop: bool,
}

impl Name {
    fn new(text: &str) -> Self {
        let mut text = text.to_ascii_lowercase();
        let memory_gb = take_size(&mut text);
        text.retain(char::is_alphanumeric);
        let says_desktop = text.contains("desktop");
        let model = FILLER
            .iter()
            .fold(text.replace("mobile", "laptop"), |model, word| {
                model.replace(word, "")
            });
        Self {
            model,
            memory_gb,
            says_desktop,
        }
    }

    /// The cards of the named size whose model passes `test`.
    fn cards_where(&self, test: &dyn Fn(&str) -> bool) -> Vec<&'static Card> {
        let passes = |card: &&Card| {
            let model = Self::new(card.name).model;
            self.memory_gb.is_none_or(|size| size == card.memory_gb)
                && !(self.says_desktop && model.ends_with("laptop"))
                && test(&model)
        };
        Card::all().iter().filter(passes).collect()
    }

    /// The cards of exactly this model. "PCIe" counts only where the catalogue has such a card.
    fn exact_cards(&self) -> Vec<&'static Card> {
        let cards = self.cards_where(&|model| model == self.model);
        if !cards.is_empty() {
            return cards;
        }
        let without_bus = self.model.replace("pcie", "");
        self.cards_where(&|model| model == without_bus)
    }

    fn usual_meaning(&self) -> Option<&'static Card> {
        let (_, id) = USUAL_MEANINGS
            .iter()
            .find(|(model, _)| *model == self.model)?;
        Card::by_id(id).filter(|_| self.memory_gb.is_none() && !self.says_desktop)
    }

    fn lacks_only_an_ending_of(&self, card: &Card) -> bool {
        let model = Self::new(card.name).model;
        model
            .strip_prefix(&self.model)
            .is_some_and(|ending| IMPLIED_ENDINGS.contains(&ending))
    }

    /// The cards that share the longest start of this model, down to two characters.
    fn similar_cards(&self) -> Vec<&'static Card> {
        let any_size = Self::new("");
        (2..=self.model.len().min(12))
            .rev()
            .filter_map(|length| self.model.get(..length))
            .map(|start| any_size.cards_where(&|model| model.starts_with(start)))
            .find(|cards| !cards.is_empty())
            .unwrap_or_else(|| Card::defaults().to_vec())
    }
}

/// Removes a size such as "16gb" or "8 gb" from `text`.
fn take_size(text: &mut String) -> Option<u32> {
    let unit = text.rfind("gb")?;
    let through_number = text[..unit].trim_end();
    let start = through_number
        .trim_end_matches(|c: char| c.is_ascii_digit())
        .len();
    let size = through_number[start..]
        .parse()
        .ok()
        .filter(|size| *size < 1000)?;
    text.replace_range(start..unit + "gb".len(), "");
    Some(size)
}

fn names(cards: &[&'static Card]) -> Vec<&'static str> {
    cards
        .iter()
        .take(MOST_SUGGESTIONS)
        .map(|card| card.name)
        .collect()
}

impl Card {
    /// The one card that `query` means, however it is spaced: "4090", "rtx4090", "GeForce RTX 4090".
    ///
    /// # Errors
    ///
    /// Where it means several cards or none. The error names the candidates.
    pub fn find(query: &str) -> Result<&'static Self, CardError> {
        let name = Name::new(query);
        if let Some(card) = name.usual_meaning() {
            return Ok(card);
        }
        let mut cards = name.exact_cards();
        let is_exact = !cards.is_empty();
        if !is_exact && !name.model.is_empty() {
            cards = Self::search(query);
        }
        let query = query.trim().to_owned();
        match cards[..] {
            [card] if is_exact || name.lacks_only_an_ending_of(card) => Ok(card),
            [] | [_] => Err(CardError::Unknown {
                query,
                candidates: names(&name.similar_cards()),
            }),
            _ => Err(CardError::Ambiguous {
                query,
                candidates: names(&cards),
            }),
        }
    }

    /// The cards whose names contain `query`, for a list that narrows as one types. Those that it names in full lead.
    pub fn search(query: &str) -> Vec<&'static Self> {
        let name = Name::new(query);
        let by_model = name.cards_where(&|model| model.contains(&name.model));
        let typed = query.trim().to_ascii_lowercase();
        let by_text = |card: &Self| card.name.to_ascii_lowercase().contains(&typed);
        // Filler alone, such as "Tesla", narrows by the text as it was typed.
        let is_filler = name.model.is_empty() && name.memory_gb.is_none();
        let text_decides = is_filler && Self::all().iter().any(by_text);
        let matches = |card: &&Self| by_text(card) || (!text_decides && by_model.contains(card));
        let mut cards = Vec::from_iter(name.usual_meaning());
        for card in name
            .exact_cards()
            .into_iter()
            .chain(Self::all().iter().filter(matches))
        {
            cards.extend(Some(card).filter(|card| !cards.contains(card)));
        }
        cards
    }

    /// The card that a driver calls `printed`, which nvidia-smi may have cut short with "...".
    /// The memory has to agree, as laptop and desktop cards share names.
    pub(crate) fn identify(printed: &str, total_mib: u64) -> Option<&'static Self> {
        let start = printed
            .strip_suffix("...")
            .or_else(|| printed.strip_suffix('…'));
        let name = Name::new(start.unwrap_or(printed));
        if !name.model.contains(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let has_that_memory = |card: &&Self| {
            // ECC or the driver's own share moves a total by up to a tenth.
            total_mib.abs_diff(card.smi_total_mib.into()) <= u64::from(card.smi_total_mib) / 10
        };
        let mut cards = match start {
            Some(_) => name.cards_where(&|model| model.starts_with(&name.model)),
            None => name.exact_cards(),
        };
        cards.retain(has_that_memory);
        if start.is_none() && cards.is_empty() {
            cards = name.cards_where(&|model| model.strip_suffix("laptop") == Some(&name.model));
            cards.retain(has_that_memory);
        }
        if start.is_some() && cards.len() > 1 {
            // An ending no longer than the dots would have been printed.
            cards.retain(|card| Name::new(card.name).model.len() > name.model.len() + "...".len());
        }
        (cards.len() == 1).then(|| cards[0])
    }
}
