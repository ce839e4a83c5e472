//! Why a shell or a file format cannot hold a launch.

use crate::backend::Backend;
use crate::engine::Engine;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ExportProblem {
    #[error("llama-server fetches a draft model only from the main branch. Download it first.")]
    DraftOnOtherBranch,
    #[error("{} has no published image. Build it, and use another export.", .0.name())]
    NoImage(Engine),
    #[error("A container cannot use {0}. Use the shell script.")]
    NoContainer(Backend),
    #[error("Docker publishes a port on an IP address, and --host {0} is not one.")]
    HostIsName(String),
    #[error(
        "Windows PowerShell cannot pass an empty value, or one with a double quote. Use the PowerShell export, which runs in version 7.3 and later."
    )]
    OldPowerShell,
    #[error("PowerShell cannot pass the word --%. Rename it, or use another export.")]
    StopParsingToken,
    #[error("macOS has no systemd. Use the shell script.")]
    NoSystemd,
    #[error(
        "llama-swap talks plain HTTP to its servers. Leave out --ssl-key-file and --ssl-cert-file, and give llama-swap its own --tls-cert-file and --tls-key-file."
    )]
    TlsBehindLlamaSwap,

    #[error(
        "A preset cannot hold \"{0}\": it is given twice, and a preset keeps only the last value of a key. Change that, or use another export."
    )]
    RepeatedKey(String),
    #[error("A preset cannot hold \"{0}\" beside a path in the home folder. Write it in full.")]
    RelativePath(String),
    #[error(
        "A preset cannot hold \"{0}\": a key has only letters, digits and dashes, and one value. Use another export."
    )]
    BadKey(String),
    #[error(
        "A preset cannot hold \"{0}\": a value ends at a line break, ; or #, and loses spaces at its ends. Change that, or use another export."
    )]
    BadValue(String),
    #[error(
        "A preset cannot hold \"{0}\": a section's name has no brackets, colons, ; or #. Set another alias."
    )]
    BadSection(String),
}
