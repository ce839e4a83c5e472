//! Flags that people bring from older builds and from other programs.

/// Flags that were renamed, each with the flag that now takes the same value.
const SUCCESSORS: &[(&str, &str)] = &[
    ("--draft", "--spec-draft-n-max"),
    ("--draft-n", "--spec-draft-n-max"),
    ("--draft-max", "--spec-draft-n-max"),
    ("--draft-min", "--spec-draft-n-min"),
    ("--draft-n-min", "--spec-draft-n-min"),
    ("--checkpoint-every-n-tokens", "--checkpoint-min-step"),
    ("-cpent", "--checkpoint-min-step"),
    ("--checkpoint-min-step", "--checkpoint-every-n-tokens"),
    ("--ctx", "--ctx-size"),
    ("--n-ctx", "--ctx-size"),
];

#[rustfmt::skip]
const OTHER_PROGRAMS: &[(&str, &[&str])] = &[
    ("ik_llama.cpp", &[
        "-fmoe", "--fused-moe", "-no-fmoe", "-rtr", "--run-time-repack", "-mla", "--mla-use",
        "-amb", "--attention-max-batch", "-ser", "--smart-expert-reduction", "-ger", "-muge", "-khad",
    ]),
    ("llama-cli", &[
        "-p", "--prompt", "-i", "--interactive", "-cnv", "--conversation", "-no-cnv", "--no-conversation",
        "-co", "--color", "-sys", "--system-prompt", "-st", "--single-turn",
    ]),
];

pub fn successor(spelling: &str) -> Option<&'static str> {
    let (_, new) = SUCCESSORS.iter().find(|(old, _)| *old == spelling)?;
    Some(new)
}

/// The program that has this flag, which is none of Headroom's engines.
pub fn other_program(spelling: &str) -> Option<&'static str> {
    let (program, _) = OTHER_PROGRAMS
        .iter()
        .find(|(_, flags)| flags.contains(&spelling))?;
    Some(program)
}
