//! HTTP for the hub. The client blocks, so each request has a thread.

use std::io::Read;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};

use futures::channel::oneshot;
use headroom::hub::{Body, Hub, HubError, PATIENCE, Reply, Request, is_same_origin, resolve};

use crate::paths::in_home;

const MAX_REDIRECTS: usize = 10;
const READ_BYTES: usize = 64 << 10;

/// The client can limit only a whole body's time, and a slow connection is not a stall. So a thread reads, and this waits for it.
pub struct Stream(Option<Receiver<Result<Vec<u8>, HubError>>>);

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// The mirror that llama.cpp would use (`common_get_model_endpoint`).
pub fn endpoint() -> Option<String> {
    variable("MODEL_ENDPOINT").or_else(|| variable("HF_ENDPOINT"))
}

/// What `hf auth login` has stored (`HF_TOKEN_PATH` in `huggingface_hub`).
fn stored_token() -> Option<String> {
    let path = |name| variable(name).map(|path| PathBuf::from(in_home(&path)));
    let cache = || path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let home = || path("HF_HOME").or_else(|| Some(cache()?.join("huggingface")));
    let file = path("HF_TOKEN_PATH").or_else(|| Some(home()?.join("token")))?;
    std::fs::read_to_string(file).ok()
}

pub fn hub() -> Result<Hub, HubError> {
    let is_on = |value: String| ["1", "ON", "YES", "TRUE"].contains(&&*value.to_uppercase());
    // `hf` knows nothing of MODEL_ENDPOINT, so its login was not given for that host.
    let may_use_login = variable("MODEL_ENDPOINT").is_none()
        && !variable("HF_HUB_DISABLE_IMPLICIT_TOKEN").is_some_and(is_on);
    let token = variable("HF_TOKEN").or_else(|| may_use_login.then(stored_token)?);
    Hub::new(&endpoint().unwrap_or_default(), &token.unwrap_or_default())
}

static AGENT: LazyLock<ureq::Agent> = LazyLock::new(|| {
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
        .timeout_resolve(Some(PATIENCE));
    config.build().into()
});

pub async fn in_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    let (sender, receiver) = oneshot::channel();
    std::thread::spawn(move || sender.send(work()).ok());
    receiver
        .await
        .expect("the thread ends only after it has sent")
}

/// Redirects are followed here, as the client's own rule for the token ignores the port.
pub fn get(request: Request) -> Result<(Reply, Stream), HubError> {
    let mut url = resolve(&request.url, "")?;
    for _ in 0..MAX_REDIRECTS {
        let mut call = AGENT.get(&url);
        if let Some(range) = &request.range {
            call = call.header("range", range);
        }
        if let Some(token) = &request.authorization
            && is_same_origin(&url, &request.url)
        {
            call = call.header("authorization", token);
        }
        let response = call.call().map_err(|error| match error {
            ureq::Error::Io(error) if is_dropped(&error) => HubError::Dropped,
            ureq::Error::Timeout(_) => HubError::Stalled,
            error => HubError::Offline(error.to_string()),
        })?;
        let header = |name: &str| Some(response.headers().get(name)?.to_str().ok()?.to_string());
        match header("location") {
            Some(target) if response.status().is_redirection() => url = resolve(&url, &target)?,
            _ => {
                let reply = Reply::new(response.status().as_u16(), &header);
                return Ok((reply, Stream::of(response.into_body().into_reader())));
            }
        }
    }
    Err(HubError::BadReply("it redirects without end"))
}

fn is_dropped(error: &std::io::Error) -> bool {
    use std::io::ErrorKind::*;
    matches!(
        error.kind(),
        UnexpectedEof | ConnectionReset | ConnectionAborted | BrokenPipe
    )
}

impl Stream {
    fn of(mut body: impl Read + Send + 'static) -> Self {
        let (sender, receiver) = sync_channel(0);
        std::thread::spawn(move || {
            loop {
                let mut bytes = vec![0; READ_BYTES];
                let piece = match body.read(&mut bytes) {
                    Ok(0) => return,
                    Ok(count) => Ok(bytes[..count].to_vec()),
                    Err(_) => Err(HubError::Dropped),
                };
                if sender.send(piece).is_err() {
                    return;
                }
            }
        });
        Self(Some(receiver))
    }
}

impl Body for Stream {
    async fn next_bytes(&mut self) -> Result<Option<Vec<u8>>, HubError> {
        let receiver = self.0.take().ok_or(HubError::Dropped)?;
        let piece;
        (piece, self.0) = in_thread(|| (receiver.recv_timeout(PATIENCE), Some(receiver))).await;
        match piece {
            Ok(piece) => piece.map(Some),
            Err(RecvTimeoutError::Disconnected) => Ok(None),
            Err(RecvTimeoutError::Timeout) => Err(HubError::Stalled),
        }
    }
}
