//! Why a link, or a setting in it, cannot be read.

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LinkError {
    #[error(
        "This link is damaged, most likely cut short when it was copied. Ask for it again, or drop the file here."
    )]
    Damaged,
    #[error("This link is from a newer version of Headroom. Reload the page to update it.")]
    Newer,
    #[error("This link is over the limit of {0}.")]
    OverLimit(&'static str),
    #[error("The setting {0} is \"{1}\": {2}. Its default is used.")]
    BadSetting(String, String, Box<super::Diagnostic>),
}
