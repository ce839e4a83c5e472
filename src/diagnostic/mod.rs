//! Every message about something that is wrong, or worth knowing. The other modules only choose the kind and give the
//! figures: the sentences are all in this folder.

mod file;

pub use file::FileProblem;

use crate::gguf::GgufError;
use crate::hub::HubError;
use crate::model::ModelError;

/// So much of what a user typed is quoted in a message.
const QUOTED_CHARACTERS: usize = 200;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Diagnostic {
    /// The same, after the name of the file or the flag that it is about.
    #[error("{0}: {1}")]
    About(String, Box<Diagnostic>),
    #[error(transparent)]
    File(#[from] FileProblem),
    #[error(transparent)]
    Gguf(#[from] GgufError),
    #[error(transparent)]
    Hub(#[from] HubError),
    #[error(transparent)]
    Model(#[from] ModelError),
    #[error("{0}")]
    Untyped(String),
}

impl From<String> for Diagnostic {
    fn from(text: String) -> Self {
        Self::Untyped(text)
    }
}

impl Diagnostic {
    pub fn about(subject: &str, problem: impl Into<Self>) -> Self {
        let subject = subject.trim().chars().take(QUOTED_CHARACTERS).collect();
        Self::About(subject, Box::new(problem.into()))
    }

    /// Without the names in front.
    pub fn cause(&self) -> &Self {
        match self {
            Self::About(_, problem) => problem.cause(),
            cause => cause,
        }
    }

    pub fn hub_error(&self) -> Option<&HubError> {
        match self.cause() {
            Self::Hub(error) => Some(error),
            _ => None,
        }
    }
}
