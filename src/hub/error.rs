use super::{PATIENCE, Reply};
use crate::gguf::GgufError;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum HubError {
    #[error(
        "this is not a repository or a link. Give a model's name, owner/repo, owner/repo:Q4_K_M, or the URL of a GGUF file."
    )]
    NotASource,
    #[error("the hub's endpoint \"{0}\" is not an http or https URL.")]
    BadEndpoint(String),
    #[error(
        "the repository is gated. Accept its terms on its page, then give an access token of that account."
    )]
    Gated,
    #[error(
        "the repository is private, or does not exist: Hugging Face does not say which. Check the name, or give a token."
    )]
    Private,
    #[error("the token is not valid. Copy it again, or leave it out.")]
    BadToken,
    #[error("access is forbidden (403). Use a token that may read it.")]
    Forbidden,
    #[error("the {0} was not found (404). Check its name.")]
    Missing(&'static str),
    #[error("the rate limit is reached (429). Wait {}, or give a token, which has a higher limit.", wait_in_words(*.0))]
    RateLimited(Option<u32>),
    #[error("the server has stalled: it sent nothing for {} seconds. Try again.", PATIENCE.as_secs())]
    Stalled,
    #[error(
        "no GGUF repository has that in its name. Try fewer words, or give owner/repo or a link."
    )]
    NothingFound,
    #[error(
        "the server cannot be reached: you are offline, or it is down ({0}). You can still open a local file."
    )]
    Offline(String),
    /// A browser tells a page nothing of why a request has failed.
    #[error(
        "the connection failed, or the server returned an error. Try again. If it keeps happening, the server may not let web pages read its files: download the file, or use the headroom tool."
    )]
    HiddenByBrowser,
    #[error("the connection dropped before the answer was complete. Try again.")]
    Dropped,
    #[error("the server answered with status {0}. Try again later.")]
    Status(u16),
    #[error("the server's answer cannot be used: {0}.")]
    BadReply(&'static str),
    #[error("there is no GGUF model here. Look for a repository whose name ends in -GGUF.")]
    NoModels,
    #[error("name one of its files, as owner/repo:QUANT. It has {0}.")]
    WhichModel(String),
    #[error(transparent)]
    Gguf(#[from] GgufError),
}

fn wait_in_words(seconds: Option<u32>) -> String {
    seconds.map_or("five minutes".into(), |seconds| {
        format!("{seconds} seconds")
    })
}

impl HubError {
    /// Whether every other file would fail alike, so that it is reported once and no more requests are sent.
    pub fn ends_reading(&self) -> bool {
        use HubError::*;
        matches!(
            self,
            Gated | Private | BadToken | Forbidden | RateLimited(_) | Stalled | Offline(_)
        )
    }

    /// The seconds after which the same request may succeed. `None` if the name or the link is at fault.
    pub fn retry_after(&self) -> Option<u32> {
        match self {
            Self::RateLimited(seconds) => Some(seconds.unwrap_or(0)),
            Self::Stalled
            | Self::Offline(_)
            | Self::Dropped
            | Self::Status(_)
            | Self::HiddenByBrowser => Some(0),
            // These can succeed once a token is given.
            Self::Gated | Self::Private | Self::BadToken | Self::Forbidden => Some(0),
            _ => None,
        }
    }

    pub(super) fn of_status(reply: &Reply, sent_token: bool) -> Self {
        let says_invalid = reply.error_message.to_ascii_lowercase().contains("invalid");
        match (reply.status, reply.error_code.as_str()) {
            (401 | 403, "GatedRepo") => Self::Gated,
            (401, _) if sent_token && says_invalid => Self::BadToken,
            (401, _) => Self::Private,
            (403, _) => Self::Forbidden,
            (404, "RepoNotFound") => Self::Missing("repository"),
            (404, "RevisionNotFound") => Self::Missing("branch or revision"),
            (404, _) => Self::Missing("file or folder"),
            (429, _) => Self::RateLimited(reply.wait_seconds),
            (status, _) => Self::Status(status),
        }
    }
}
