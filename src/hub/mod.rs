//! Models on Hugging Face or at any URL. This module decides what to ask for; the caller's [`Http`] does the asking.

mod error;
mod header;
mod http;
mod listing;
mod source;

pub use error::HubError;
pub use header::read_header;
pub use http::{Body, Http, Reply, Request, origin_of};
pub use listing::{RemoteFile, choose_model, is_projector_name, list};
pub use source::{RepositoryFile, Source};

pub const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
/// How many headers are read at once.
pub const PARALLEL_READS: usize = 4;

/// The hub to ask, and the token that it alone gets to see.
#[derive(Clone, PartialEq)]
pub struct Hub {
    endpoint: String,
    token: Option<String>,
}

impl Hub {
    /// Empty text stands for the default endpoint, and for no token.
    pub fn new(endpoint: &str, token: &str) -> Result<Self, HubError> {
        let endpoint = Some(endpoint.trim().trim_end_matches('/')).filter(|url| !url.is_empty());
        let endpoint = endpoint.unwrap_or(DEFAULT_ENDPOINT).to_string();
        origin_of(&endpoint).ok_or_else(|| HubError::BadEndpoint(endpoint.clone()))?;
        let token = token.trim();
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(HubError::BadToken);
        }
        Ok(Self {
            endpoint,
            token: (!token.is_empty()).then(|| token.into()),
        })
    }

    pub fn endpoint(&self) -> &str {
        &self.endpoint
    }

    fn owns(&self, url: &str) -> bool {
        origin_of(url)
            .zip(origin_of(&self.endpoint))
            .is_some_and(|(a, b)| a.eq_ignore_ascii_case(b))
    }

    /// The one place that attaches the token.
    pub fn request(&self, url: &str, range: Option<String>) -> Request {
        let authorization = self
            .token
            .as_ref()
            .filter(|_| self.owns(url))
            .map(|token| format!("Bearer {token}"));
        Request {
            url: url.into(),
            range,
            authorization,
        }
    }
}
