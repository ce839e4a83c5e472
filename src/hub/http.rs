//! The little of HTTP that the tool and the page each supply.

use super::HubError;

pub struct Request {
    pub url: String,
    /// The values of the headers of these names.
    pub range: Option<String>,
    pub authorization: Option<String>,
}

pub struct Reply {
    pub status: u16,
    /// Where the redirects ended.
    pub url: String,
    pub content_range: String,
    pub content_length: String,
    pub link: String,
    pub error_code: String,
    pub error_message: String,
}

impl Reply {
    /// `header` gives a header's value by its name.
    pub fn new(status: u16, url: String, header: &dyn Fn(&str) -> Option<String>) -> Self {
        let value = |name| header(name).unwrap_or_default();
        Self {
            status,
            url,
            content_range: value("content-range"),
            content_length: value("content-length"),
            link: value("link"),
            error_code: value("x-error-code"),
            error_message: value("x-error-message"),
        }
    }
}

#[expect(async_fn_in_trait, reason = "the page's futures cannot be Send")]
pub trait Http {
    type Body: Body;

    /// Follows redirects, and passes `authorization` on to no other origin.
    async fn get(&self, request: Request) -> Result<(Reply, Self::Body), HubError>;
}

/// Dropping a body stops its transfer.
#[expect(async_fn_in_trait, reason = "the page's futures cannot be Send")]
pub trait Body {
    async fn next_bytes(&mut self) -> Result<Option<Vec<u8>>, HubError>;
}

/// `https://host:port`, if this is an HTTP URL.
pub fn origin_of(url: &str) -> Option<&str> {
    let (scheme, rest) = url.split_once("://")?;
    let host = rest
        .split(['/', '?', '#', '\\'])
        .next()
        .filter(|host| !host.is_empty())?;
    let is_http = scheme.eq_ignore_ascii_case("https") || scheme.eq_ignore_ascii_case("http");
    is_http.then(|| &url[..scheme.len() + "://".len() + host.len()])
}
