//! HTTP for the hub, by `fetch`. The browser follows redirects, and drops the token at another origin.

use std::pin::pin;
use std::time::Duration;

use futures::StreamExt;
use futures::future::{Either, select};
use gloo::net::http::{Method, RequestBuilder};
use gloo::timers::future::sleep;
use headroom::hub::{Body, Http, HubError, PATIENCE, Reply, Request};
use js_sys::Uint8Array;
use wasm_streams::ReadableStream;
use wasm_streams::readable::IntoStream;
use web_sys::{AbortSignal, ReferrerPolicy, RequestCache, RequestCredentials, RequestMode};

/// Its signal cancels every request.
pub struct Fetch(pub AbortSignal);

/// Dropping the stream cancels the transfer.
pub struct Chunks(Option<IntoStream<'static>>);

async fn unless_stalled<T>(work: impl Future<Output = T>) -> Result<T, HubError> {
    match select(pin!(work), sleep(PATIENCE)).await {
        Either::Left((outcome, _)) => Ok(outcome),
        Either::Right(_) => Err(HubError::Stalled),
    }
}

impl Fetch {
    fn request(&self, url: &str) -> RequestBuilder {
        RequestBuilder::new(url)
            .abort_signal(Some(&self.0))
            .credentials(RequestCredentials::Omit)
            .referrer_policy(ReferrerPolicy::NoReferrer)
    }

    /// `fetch` fails alike for every cause. A server that answers a request whose answer is not read is up.
    async fn explain_failure(&self, url: &str) -> HubError {
        match self
            .request(url)
            .method(Method::HEAD)
            .mode(RequestMode::NoCors)
            .send()
            .await
        {
            _ if self.0.aborted() => HubError::Cancelled,
            Ok(_) => HubError::Cors,
            Err(_) => HubError::Offline("the browser got no answer".into()),
        }
    }
}

impl Http for Fetch {
    type Body = Chunks;

    async fn wait(&self, time: Duration) {
        sleep(time).await;
    }

    async fn get(&self, request: Request) -> Result<(Reply, Chunks), HubError> {
        let mut call = self.request(&request.url);
        if let Some(range) = &request.range {
            call = call.header("range", range).cache(RequestCache::NoStore);
        }
        if let Some(authorization) = &request.authorization {
            call = call.header("authorization", authorization);
        }
        let Ok(response) = unless_stalled(call.send()).await? else {
            return Err(unless_stalled(self.explain_failure(&request.url)).await?);
        };
        let reply = Reply::new(response.status(), &|name| response.headers().get(name));
        Ok((
            reply,
            Chunks(
                response
                    .body()
                    .map(|body| ReadableStream::from_raw(body).into_stream()),
            ),
        ))
    }
}

impl Body for Chunks {
    async fn next_bytes(&mut self) -> Result<Option<Vec<u8>>, HubError> {
        let Some(stream) = &mut self.0 else {
            return Ok(None);
        };
        let chunk = unless_stalled(stream.next())
            .await?
            .transpose()
            .map_err(|_| HubError::Dropped)?;
        Ok(chunk.map(|chunk| Uint8Array::new(&chunk).to_vec()))
    }
}
