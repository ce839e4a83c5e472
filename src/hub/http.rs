//! The HTTP client, which the tool and the page each implement.

use url::Url;

use super::HubError;

pub struct Request {
    pub url: String,
    /// The values of the headers of these names.
    pub range: Option<String>,
    pub authorization: Option<String>,
}

pub struct Reply {
    pub status: u16,
    pub content_range: String,
    pub content_length: String,
    pub link: String,
    pub error_code: String,
    pub error_message: String,
    /// How long a rate limit lasts, if the hub says and CORS lets it through.
    pub wait_seconds: Option<u32>,
}

/// The 55 of `"api";r=0;t=55`. Follows `parse_ratelimit_headers` of `huggingface_hub`.
fn reset_of_limit(header: &str) -> Option<u32> {
    let parts = || header.split(';').map(str::trim);
    let number = |name| parts().find_map(|part| part.strip_prefix(name)?.parse().ok());
    match number("r=") {
        Some(0) => number("t="),
        _ => None,
    }
}

impl Reply {
    /// `header` gives a header's value by its name.
    pub fn new(status: u16, header: &dyn Fn(&str) -> Option<String>) -> Self {
        let value = |name| header(name).unwrap_or_default();
        Self {
            status,
            content_range: value("content-range"),
            content_length: value("content-length"),
            link: value("link"),
            error_code: value("x-error-code"),
            error_message: value("x-error-message"),
            wait_seconds: reset_of_limit(&value("ratelimit"))
                .or(value("retry-after").trim().parse().ok()),
        }
    }
}

#[expect(async_fn_in_trait, reason = "the page's futures cannot be Send")]
pub trait Http {
    type Body: Body;

    async fn wait(&self, time: std::time::Duration);

    /// Follows redirects, and passes `authorization` on to no other origin. Here and in the body, a silence of
    /// [`PATIENCE`](super::PATIENCE) is [`HubError::Stalled`].
    async fn get(&self, request: Request) -> Result<(Reply, Self::Body), HubError>;
}

/// Dropping a body stops its transfer.
#[expect(async_fn_in_trait, reason = "the page's futures cannot be Send")]
pub trait Body {
    async fn next_bytes(&mut self) -> Result<Option<Vec<u8>>, HubError>;
}

pub(super) fn http_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    (matches!(url.scheme(), "http" | "https") && text.contains("://")).then_some(url)
}

/// Whether two URLs have the same scheme, host and port.
pub fn is_same_origin(a: &str, b: &str) -> bool {
    matches!((http_url(a), http_url(b)), (Some(a), Some(b)) if a.origin() == b.origin())
}

/// Where the `Location` or `Link` of a reply to `base` leads. It may be relative.
pub fn resolve(base: &str, reference: &str) -> Result<String, HubError> {
    let target = http_url(base).and_then(|base| http_url(base.join(reference).ok()?.as_str()));
    target
        .map(String::from)
        .ok_or(HubError::BadReply("its link is not an http or https URL"))
}
