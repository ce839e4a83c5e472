//! Models on Hugging Face or at any URL. This module decides what to ask for; the caller's [`Http`] does the asking.

mod choice;
mod error;
mod header;
mod http;
mod listing;
mod source;

pub use choice::{Sidecar, best_model, best_sidecar, is_sidecar_name};
pub use error::HubError;
pub use header::read_header;
pub use http::{Body, Http, Reply, Request, is_same_origin, resolve};
pub use listing::{
    RemoteFile, choose_model, group_of, is_projector_name, list, list_folder, paths_of, which_model,
};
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
        http::http_url(&endpoint).ok_or_else(|| HubError::BadEndpoint(endpoint.clone()))?;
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

    /// The one place that attaches the token.
    pub fn request(&self, url: &str, range: Option<String>) -> Request {
        let authorization = self
            .token
            .as_ref()
            .filter(|_| is_same_origin(url, &self.endpoint))
            .map(|token| format!("Bearer {token}"));
        Request {
            url: url.into(),
            range,
            authorization,
        }
    }
}
