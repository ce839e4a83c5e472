//! The CPU flags of `lscpu` and `/proc/cpuinfo`.

use crate::pasted::fields::contains_any;
use crate::pasted::text::Line;

const EXTENSIONS: [(&str, &str); 9] = [
    ("avx2", "AVX2"),
    ("avx_vnni", "AVX-VNNI"),
    ("avx512f", "AVX-512"),
    ("avx512_vnni", "AVX-512 VNNI"),
    ("avx512_bf16", "AVX-512 BF16"),
    ("amx_int8", "AMX"),
    ("asimddp", "DotProd"),
    ("i8mm", "I8MM"),
    ("sve2", "SVE2"),
];

/// The flags joined without spaces, because lscpu wraps them in the middle of a word.
pub(super) struct Flags(String);

impl Flags {
    pub fn read(lines: &[Line]) -> Self {
        let Some(start) = lines.iter().position(starts_flags) else {
            return Self(String::new());
        };
        let is_flag_text = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == ' ';
        let wrapped = lines[start + 1..]
            .iter()
            .take_while(|line| line.text.chars().all(is_flag_text));
        let all = std::iter::once(&lines[start]).chain(wrapped);
        Self(all.flat_map(|line| line.text.split(' ')).collect())
    }

    pub fn extensions(&self) -> Vec<&'static str> {
        let found = EXTENSIONS.iter().filter(|(flag, _)| self.0.contains(flag));
        found.map(|(_, name)| *name).collect()
    }

    pub fn has_hypervisor(&self) -> bool {
        self.0.contains("hypervisor")
    }
}

/// The label may be translated, so the first flags count too.
fn starts_flags(line: &Line) -> bool {
    line.field().is_some_and(|(label, value)| {
        label == "flags" || contains_any(value, &["fpu vme", "fpu de", "fp asimd"])
    })
}
