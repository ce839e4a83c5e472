//! About a pasted command, script, configuration file or log.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TextProblem {
    #[error("No llama-server flags were found. Paste the whole command.")]
    NoLaunch,
    #[error("The text is over the limit of {} KiB.", .0 >> 10)]
    LongText(usize),
    #[error("The command is over the limit of {} KiB.", .0 >> 10)]
    LongCommand(usize),
    #[error("The text has more than the limit of {0} launches.")]
    TooManyLaunches(usize),
    #[error("A quote on line {0} is never closed.")]
    OpenQuote(usize),
    #[error("Line {0} of the preset is neither [name] nor key = value.")]
    NotPresetLine(usize),
    #[error("Line {0} of the preset cannot be read: {1}.")]
    BadPreset(usize, String),
    #[error("A section of the preset has more than {0} keys.")]
    TooManyKeys(usize),
    #[error("A macro uses itself, or macros are nested deeper than the limit of {0}.")]
    DeepMacros(usize),
    #[error("Line {0} is not valid YAML: {1}.")]
    BadYaml(usize, String),
    #[error("The YAML is nested deeper than the limit of {0} levels.")]
    DeepYaml(usize),
    #[error("With its aliases expanded, the YAML is over the limit of {} KiB.", .0 >> 10)]
    LongYaml(usize),
    #[error("The log is over the limit of {} MiB. Give the part from the server's last start.", .0 >> 20)]
    LongLog(usize),
    #[error(
        "This is not a log of llama-server. Give what it printed, from its start to the error."
    )]
    NotLog,
}

/// Where a text does not do what it seems to.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum TextWarning {
    #[error(
        "Line {0} {1}, so the command is cut short and ends there: llama-server never gets {2} or what follows."
    )]
    CutShort(usize, BreakKind, String),
    #[error("The figures are for the part of the command that llama-server gets.")]
    SizedAsCut,
    #[error("The figures are for the whole command, as if it were not cut short.")]
    SizedAsMeant,
    #[error("The shell would misread {0}. Write {1}.")]
    Misread(String, String),
    #[error(
        "{0} is set without export, so the shell does not pass it to llama-server. It is sized as if it were exported."
    )]
    NotExported(String),
    #[error(
        "{0} is in the text, but Headroom does not see it reach llama-server, so it is not counted. If it does, write it as a flag."
    )]
    UncountedVariable(String),
    #[error(
        "Headroom cannot see the variables in {0}, and a LLAMA_ARG_ variable there changes the launch. Add them to the text."
    )]
    UnseenFile(String),
    #[error(
        "The container asks for no GPU, so it gets one only if NVIDIA's runtime is the default. Add --gpus all, or gpus: all in a Compose file."
    )]
    NoGpuRequest,
    #[error("Line {0} is indented, and the router then refuses the whole preset.")]
    IndentedPreset(usize),
    #[error(
        "The router would not read the key {0} as it is sized here. A preset has no quoting, its keys have dashes, and only a lower-case false, off or 0 turns a switch off."
    )]
    MisreadKey(String),
    #[error("These start a program other than llama-server, so they are not sized: {}.", .0.join(", "))]
    OtherPrograms(Vec<String>),
    #[error("The link left out the value of {0}. Replace {1} with your own.")]
    RemovedKey(String, &'static str),
}

/// What ends a command too soon. The `char` is the shell's line continuation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BreakKind {
    #[error("is a comment between continued lines")]
    Comment,
    #[error("is a blank line between continued lines")]
    BlankLine,
    #[error("has a space or a comment after the {} that should continue it", named(*.0))]
    SpaceAfterContinuation(char),
    #[error("is missing the {} that would continue it", named(*.0))]
    NoContinuation(char),
}

fn named(continuation: char) -> &'static str {
    match continuation {
        '`' => "backtick (`)",
        '^' => "caret (^)",
        _ => "backslash (\\)",
    }
}
