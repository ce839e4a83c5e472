//! HTTP for the hub, blocking.

use std::io::Read;

use std::time::Duration;

use headroom::hub::{Body, Http, Hub, HubError, Reply, Request, is_same_origin, resolve};

const MAX_REDIRECTS: usize = 10;
const PATIENCE: Duration = Duration::from_secs(30);
/// No answer that Headroom reads to its end is larger than a few MiB.
const BODY_PATIENCE: Duration = Duration::from_secs(300);
const READ_BYTES: usize = 64 << 10;

pub struct Network(ureq::Agent);

pub struct Stream(ureq::BodyReader<'static>);

/// The mirror that llama.cpp would use (`common_get_model_endpoint`).
pub fn endpoint() -> Option<String> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    variable("MODEL_ENDPOINT").or_else(|| variable("HF_ENDPOINT"))
}

pub fn hub() -> Result<Hub, HubError> {
    let token = std::env::var("HF_TOKEN").unwrap_or_default();
    Hub::new(&endpoint().unwrap_or_default(), &token)
}

impl Network {
    pub fn new() -> Self {
        let tls = ureq::tls::TlsConfig::builder()
            .root_certs(ureq::tls::RootCerts::PlatformVerifier)
            .build();
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .tls_config(tls)
            .user_agent(concat!("headroom/", env!("CARGO_PKG_VERSION")))
            .accept_encoding("identity")
            .timeout_connect(Some(PATIENCE))
            .timeout_recv_response(Some(PATIENCE))
            .timeout_recv_body(Some(BODY_PATIENCE));
        Self(config.build().into())
    }
}

impl Http for Network {
    type Body = Stream;

    // Redirects are followed here, as the client's own rule for the token ignores the port.
    async fn get(&self, request: Request) -> Result<(Reply, Stream), HubError> {
        let mut url = resolve(&request.url, "")?;
        for _ in 0..MAX_REDIRECTS {
            let authorization = request
                .authorization
                .as_ref()
                .filter(|_| is_same_origin(&url, &request.url));
            let headers = [
                ("range", request.range.as_ref()),
                ("authorization", authorization),
            ];
            let headers = headers
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?)));
            let call = headers.fold(self.0.get(&url), |call, (name, value)| {
                call.header(name, value)
            });
            let response = call.call().map_err(|error| match error {
                ureq::Error::Io(error) if is_dropped(&error) => HubError::Dropped,
                error => HubError::Offline(error.to_string()),
            })?;
            let header =
                |name: &str| Some(response.headers().get(name)?.to_str().ok()?.to_string());
            match header("location").filter(|_| response.status().is_redirection()) {
                Some(target) => url = resolve(&url, &target)?,
                None => {
                    let reply = Reply::new(response.status().as_u16(), url, &header);
                    return Ok((reply, Stream(response.into_body().into_reader())));
                }
            }
        }
        Err(HubError::BadReply("it redirects without end"))
    }
}

fn is_dropped(error: &std::io::Error) -> bool {
    use std::io::ErrorKind::*;
    matches!(
        error.kind(),
        UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe
    )
}

impl Body for Stream {
    async fn next_bytes(&mut self) -> Result<Option<Vec<u8>>, HubError> {
        let mut bytes = vec![0; READ_BYTES];
        let count = self.0.read(&mut bytes).map_err(|_| HubError::Dropped)?;
        bytes.truncate(count);
        Ok((count > 0).then_some(bytes))
    }
}
