//! The page's end of the line to its worker.

use futures::StreamExt;
use futures::channel::mpsc;
use gloo::worker::{HandlerId, Spawnable, WorkerBridge, WorkerScope};
use leptos::prelude::*;

use crate::protocol::JsCodec;
use crate::protocol::messages::{Reply, Request};

/// The worker as the page sees it. gloo takes the types of the messages from this, and runs none of it.
pub struct Planner;

impl gloo::worker::Worker for Planner {
    type Message = ();
    type Input = Request;
    type Output = Reply;

    fn create(_: &WorkerScope<Self>) -> Self {
        Self
    }

    fn update(&mut self, _: &WorkerScope<Self>, (): ()) {}

    fn received(&mut self, _: &WorkerScope<Self>, _: Request, _: HandlerId) {}
}

#[derive(Clone, Copy)]
pub struct Worker {
    bridge: StoredValue<WorkerBridge<Planner>, LocalStorage>,
}

/// The replies to one request. Dropping it ignores those that are still to come.
pub struct Replies {
    _bridge: WorkerBridge<Planner>,
    receiver: mpsc::UnboundedReceiver<Reply>,
}

impl Replies {
    pub async fn next(&mut self) -> Option<Reply> {
        self.receiver.next().await
    }
}

impl Worker {
    pub fn start() -> Self {
        // The build writes where this release's worker is. It has a loader of its own, as the content security
        // policy forbids the `blob:` that gloo would make.
        let script = document()
            .query_selector("script[data-planner]")
            .ok()
            .flatten();
        let loader = script
            .and_then(|script| script.get_attribute("data-planner"))
            .expect("the build names the worker");
        let bridge = Planner::spawner()
            .encoding::<JsCodec>()
            .with_loader(true)
            .spawn(&loader);
        Self {
            bridge: StoredValue::new_local(bridge),
        }
    }

    /// For a request that has no reply.
    pub fn tell(self, request: Request) {
        self.bridge.read_value().send(request);
    }

    pub fn ask(self, request: Request) -> Replies {
        let (sender, receiver) = mpsc::unbounded();
        let bridge = self.line(move |reply| drop(sender.unbounded_send(reply)));
        bridge.send(request);
        Replies {
            _bridge: bridge,
            receiver,
        }
    }

    /// A line of its own, on which every reply goes to `receive`.
    pub fn line(self, receive: impl Fn(Reply) + 'static) -> WorkerBridge<Planner> {
        self.bridge.read_value().fork(Some(receive))
    }
}
