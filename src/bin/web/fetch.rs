//! HTTP for the hub, by `fetch`. The browser follows redirects, and drops the token at another origin.

use headroom::hub::{Body, Http, HubError, Reply, Request};
use js_sys::Uint8Array;
use leptos::prelude::window;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    AbortSignal, Headers, ReadableStreamDefaultReader, ReferrerPolicy, RequestCache,
    RequestCredentials, RequestInit, RequestMode, Response,
};

use crate::browser::property;

/// Its signal cancels every request.
#[derive(Clone)]
pub struct Fetch(pub AbortSignal);

pub struct Stream(Option<ReadableStreamDefaultReader>, AbortSignal);

impl Fetch {
    fn options(&self) -> RequestInit {
        let options = RequestInit::new();
        options.set_signal(Some(&self.0));
        options.set_credentials(RequestCredentials::Omit);
        options.set_referrer_policy(ReferrerPolicy::NoReferrer);
        options
    }

    /// `fetch` fails alike for every cause. A server that answers a request whose answer is not read is up.
    async fn explain_failure(&self, url: &str) -> HubError {
        let options = self.options();
        options.set_method("HEAD");
        options.set_mode(RequestMode::NoCors);
        match JsFuture::from(window().fetch_with_str_and_init(url, &options)).await {
            _ if self.0.aborted() => HubError::Cancelled,
            Ok(_) => HubError::Cors,
            Err(_) => HubError::Offline("the browser got no answer".into()),
        }
    }
}

impl Http for Fetch {
    type Body = Stream;

    async fn get(&self, request: Request) -> Result<(Reply, Stream), HubError> {
        let (options, headers) = (self.options(), Headers::new().unwrap_throw());
        for (name, value) in [
            ("range", &request.range),
            ("authorization", &request.authorization),
        ] {
            value.as_ref().map(|value| headers.set(name, value));
        }
        options.set_headers(&headers);
        if request.range.is_some() {
            options.set_cache(RequestCache::NoStore);
        }
        let Ok(response) =
            JsFuture::from(window().fetch_with_str_and_init(&request.url, &options)).await
        else {
            return Err(self.explain_failure(&request.url).await);
        };
        let response: Response = response.unchecked_into();
        let reply = Reply::new(response.status(), response.url(), &|name| {
            response.headers().get(name).ok()?
        });
        Ok((
            reply,
            Stream(
                response
                    .body()
                    .map(|body| body.get_reader().unchecked_into()),
                self.0.clone(),
            ),
        ))
    }
}

impl Body for Stream {
    async fn next_bytes(&mut self) -> Result<Option<Vec<u8>>, HubError> {
        let Some(reader) = &self.0 else {
            return Ok(None);
        };
        let result = JsFuture::from(reader.read()).await;
        if result.is_err() {
            // A stream that has failed cannot be cancelled.
            self.0 = None;
        }
        let result = result.map_err(|_| {
            if self.1.aborted() {
                HubError::Cancelled
            } else {
                HubError::Dropped
            }
        })?;
        Ok(property(&result, "value")
            .dyn_ref::<Uint8Array>()
            .map(Uint8Array::to_vec))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if let Some(reader) = self.0.take() {
            let cancelled = JsFuture::from(reader.cancel());
            crate::browser::spawn(Box::pin(async { drop(cancelled.await) }));
        }
    }
}
