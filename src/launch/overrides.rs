//! Flags that place single tensors.

use regex_lite::{Regex, RegexBuilder};

const MAX_PATTERN_BYTES: usize = 2048;
const MAX_COMPILED_BYTES: usize = 1 << 17;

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

/// One `PATTERN=DEVICE` of `--override-tensor`.
#[derive(Clone, Debug)]
pub struct TensorPattern {
    regex: Regex,
    /// `None` is RAM.
    pub gpu: Option<usize>,
}

impl PartialEq for TensorPattern {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl TensorPattern {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (pattern, device) = text
            .split_once('=')
            .ok_or("it takes PATTERN=DEVICE, such as exps=CPU")?;
        let gpu = match device {
            "CPU" => None,
            _ => Some(
                gpu_number(device)
                    .ok_or_else(|| format!("\"{device}\" is neither CPU nor a GPU like CUDA0"))?,
            ),
        };
        if pattern.len() > MAX_PATTERN_BYTES {
            return Err(format!(
                "a pattern is over the limit of {MAX_PATTERN_BYTES} characters"
            ));
        }
        let regex = RegexBuilder::new(pattern)
            .size_limit(MAX_COMPILED_BYTES)
            .build();
        Ok(Self {
            regex: regex.map_err(|error| {
                format!("Headroom cannot read the pattern \"{pattern}\": {error}")
            })?,
            gpu,
        })
    }

    pub fn matches(&self, tensor: &str) -> bool {
        self.regex.is_match(tensor)
    }
}

impl std::fmt::Display for TensorPattern {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.gpu {
            Some(gpu) => write!(f, "{}=CUDA{gpu}", self.regex.as_str()),
            None => write!(f, "{}=CPU", self.regex.as_str()),
        }
    }
}

pub fn gpu_number(device: &str) -> Option<usize> {
    device
        .strip_prefix("CUDA")?
        .parse::<u8>()
        .ok()
        .map(usize::from)
}
