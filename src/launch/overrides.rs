//! Flags that place single tensors: llama.cpp's `tensor_buft_overrides`.

use std::fmt;
use std::sync::Arc;

use regress::Regex;

use crate::backend::DeviceName;
use crate::diagnostic::ValueProblem;

const MAX_PATTERN_BYTES: usize = 2048;
/// `std::regex` backtracks, and so does Headroom. This is three `.*` and 64 alternatives.
const MAX_WAYS_TO_MATCH: u64 = 1 << 21;
/// `LLM_FFN_EXPS_REGEX`
const EXPERTS: &str = r"\.ffn_(up|down|gate|gate_up)_(ch|)exps";
/// `LLM_FFN_DENSE_REGEX`
const DENSE: &str = r"\.ffn_(up|down|gate)\.";

#[derive(Clone, Debug, PartialEq)]
pub enum Override {
    /// `--n-cpu-moe`: the experts of so many blocks stay in RAM.
    Experts(u32),
    /// `--cpu-moe`
    AllExperts,
    /// `--n-cpu-ffn`: the dense feed-forward weights of so many blocks stay in RAM.
    FeedForward(u32),
    Pattern(TensorPattern),
}

impl Override {
    /// The same rule as a value of `--override-tensor`. Follows `llm_add_n_cpu_ffn_overrides`.
    pub fn as_pattern(&self) -> String {
        let first_blocks = |count: u32, tensors: &str| {
            let blocks: Vec<String> = (0..count).map(|block| block.to_string()).collect();
            format!(r"blk\.({}){tensors}=CPU", blocks.join("|"))
        };
        match self {
            Self::Experts(count) => first_blocks(*count, EXPERTS),
            Self::AllExperts => format!("{EXPERTS}=CPU"),
            Self::FeedForward(count) => first_blocks(*count, DENSE),
            Self::Pattern(pattern) => pattern.to_string(),
        }
    }
}

/// One `PATTERN=DEVICE` of `--override-tensor`.
#[derive(Clone, Debug)]
pub struct TensorPattern {
    text: String,
    regex: Arc<Regex>,
    /// `None` is RAM.
    pub gpu: Option<DeviceName>,
}

impl PartialEq for TensorPattern {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text && self.gpu == other.gpu
    }
}

impl TensorPattern {
    /// Follows `parse_tensor_buffer_overrides`, which cuts at the first `=` and minds the device's letter case.
    pub fn parse(text: &str) -> Result<Self, ValueProblem> {
        let (pattern, device) = text.split_once('=').ok_or(ValueProblem::NotOverride)?;
        if pattern.ends_with("(?") {
            return Err(ValueProblem::LookAhead);
        }
        let gpu = DeviceName::parse(device).filter(|name| name.to_string() == device);
        if gpu.is_none() && device != "CPU" {
            return Err(ValueProblem::NotBufferType(device.into()));
        }
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(ValueProblem::LongPattern(MAX_PATTERN_BYTES));
        }
        if pattern.contains("(?<") || pattern.contains("(?i") {
            return Err(ValueProblem::UnsupportedRegex);
        }
        // std::regex adds POSIX classes to ECMAScript's syntax.
        let ecmascript = pattern
            .replace("[:digit:]", "0-9")
            .replace("[:alpha:]", "a-zA-Z")
            .replace("[:alnum:]", "a-zA-Z0-9");
        if ways_to_match(&ecmascript) > MAX_WAYS_TO_MATCH {
            return Err(ValueProblem::SlowPattern(pattern.into()));
        }
        let regex = Regex::new(&ecmascript)
            .map_err(|error| ValueProblem::BadPattern(pattern.into(), error.to_string()))?;
        Ok(Self {
            text: pattern.to_owned(),
            regex: Arc::new(regex),
            gpu,
        })
    }

    pub fn matches(&self, tensor: &str) -> bool {
        self.regex.find(tensor).is_some()
    }
}

impl fmt::Display for TensorPattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.gpu {
            Some(gpu) => write!(f, "{}={gpu}", self.text),
            None => write!(f, "{}=CPU", self.text),
        }
    }
}

/// The paths through one group of a pattern, as far as it has been read.
#[derive(Clone, Copy)]
struct Ways {
    of_earlier_alternatives: u64,
    before_last_atom: u64,
    of_last_atom: u64,
}

impl Ways {
    const START: Self = Self {
        of_earlier_alternatives: 0,
        before_last_atom: 1,
        of_last_atom: 1,
    };

    fn push(&mut self, atom: u64) {
        self.before_last_atom = self.before_last_atom.saturating_mul(self.of_last_atom);
        self.of_last_atom = atom;
    }

    fn total(self) -> u64 {
        let current = self.before_last_atom.saturating_mul(self.of_last_atom);
        self.of_earlier_alternatives.saturating_add(current)
    }
}

/// A bound on the paths that a backtracking matcher tries on a tensor's name.
fn ways_to_match(pattern: &str) -> u64 {
    const NAME_LENGTH: u64 = 32;
    const BLOCK_NUMBER_DIGITS: u64 = 3;
    const MAX_NESTING: usize = 16;
    let mut outer = Vec::new();
    let mut ways = Ways::START;
    let mut chars = pattern.char_indices().peekable();
    while let Some((at, c)) = chars.next() {
        let follows_digits = pattern[..at].ends_with(r"\d") || pattern[..at].ends_with("[0-9]");
        match c {
            '(' if outer.len() == MAX_NESTING => return u64::MAX,
            '(' => {
                chars.next_if(|(_, next)| *next == '?');
                outer.push(std::mem::replace(&mut ways, Ways::START));
            }
            ')' => {
                let inner = ways.total();
                ways = outer.pop().unwrap_or(Ways::START);
                ways.push(inner);
            }
            '|' => {
                ways = Ways {
                    of_earlier_alternatives: ways.total(),
                    ..Ways::START
                }
            }
            '?' if pattern[..at].ends_with(['*', '+']) => {}
            '?' => ways.of_last_atom = ways.of_last_atom.saturating_add(1),
            '*' | '+' | '{' if ways.of_last_atom > 1 => return u64::MAX,
            '*' | '+' | '{' if follows_digits => ways.of_last_atom = BLOCK_NUMBER_DIGITS,
            '*' | '+' | '{' => ways.of_last_atom = NAME_LENGTH,
            '\\' => {
                chars.next();
                ways.push(1);
            }
            '[' => {
                let is_escaped =
                    |at| pattern[..at].ends_with('\\') && !pattern[..at].ends_with(r"\\");
                chars.find(|&(at, next)| next == ']' && !is_escaped(at));
                ways.push(1);
            }
            _ => ways.push(1),
        }
    }
    ways.total()
}
