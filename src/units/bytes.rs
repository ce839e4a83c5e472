use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::number::{NumberError, parse_scaled};

const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;
const TIB: u64 = 1 << 40;

/// An amount of memory. Arithmetic saturates, so an absurd input can only ever look too large.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Bytes(pub u64);

impl Bytes {
    pub const ZERO: Self = Self(0);

    pub const fn mib(count: u64) -> Self {
        Self(count.saturating_mul(MIB))
    }

    /// Rounded down, as llama.cpp prints it.
    pub const fn whole_mib(self) -> u64 {
        self.0 / MIB
    }

    #[doc(hidden)]
    pub fn gib(self) -> f64 {
        self.0 as f64 / GIB as f64
    }

    pub const fn saturating_sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }

    pub fn is_zero(self) -> bool {
        self.0 == 0
    }
}

impl Add for Bytes {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Bytes {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Mul<u64> for Bytes {
    type Output = Self;
    fn mul(self, times: u64) -> Self {
        Self(self.0.saturating_mul(times))
    }
}

impl Sum for Bytes {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::ZERO, Add::add)
    }
}

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (unit, size, decimals) = match self.0 {
            0..1024 => ("B", 1, 0),
            1024..MIB => ("KiB", 1024, 1),
            MIB..GIB => ("MiB", MIB, 0),
            _ => ("GiB", GIB, 1),
        };
        write!(f, "{:.decimals$} {unit}", self.0 as f64 / size as f64)
    }
}

impl Bytes {
    /// Reads a size whose unit is `bare` unless it names one. Memory is sold in binary units, so GB means GiB.
    pub fn parse_in(text: &str, bare: Bytes) -> Result<Self, NumberError> {
        let unit = |suffix: &str| match suffix {
            "" => Some(bare.0),
            "m" | "mb" | "mib" => Some(MIB),
            "g" | "gb" | "gib" => Some(GIB),
            "t" | "tb" | "tib" => Some(TIB),
            _ => None,
        };
        let expected = "a size such as 24000, 24000 MiB or 24 GiB";
        parse_scaled(text, unit, expected, (1024 * TIB, "1024 TiB")).map(Self)
    }
}

/// MiB, unless the text names a unit.
impl FromStr for Bytes {
    type Err = NumberError;
    fn from_str(text: &str) -> Result<Self, NumberError> {
        Self::parse_in(text, Self::mib(1))
    }
}
