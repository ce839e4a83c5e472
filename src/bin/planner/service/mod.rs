//! Serves the page's requests.

mod answering;
mod choosing;
mod comparing;
mod fetch;
mod pasting;
mod reading;
mod remote;
mod session;

use std::rc::Rc;

use gloo::worker::{HandlerId, Worker, WorkerScope};
use wasm_bindgen_futures::spawn_local;

use crate::protocol::messages::{Reply, Request};
use session::Session;

pub struct Planner(Rc<Session>);

impl Worker for Planner {
    type Message = ();
    type Input = Request;
    type Output = Reply;

    fn create(_: &WorkerScope<Self>) -> Self {
        Self(Rc::default())
    }

    fn update(&mut self, _: &WorkerScope<Self>, (): ()) {}

    fn received(&mut self, scope: &WorkerScope<Self>, request: Request, asker: HandlerId) {
        let (session, scope) = (Rc::clone(&self.0), scope.clone());
        spawn_local(async move {
            let reply = |reply| scope.respond(asker, reply);
            serve(&session, request, &reply).await;
        });
    }
}

async fn serve(session: &Session, request: Request, reply: &dyn Fn(Reply)) {
    match request {
        Request::Open { fragment, paths } => {
            reply(Reply::Opened(session.open(&fragment, paths).map(Box::new)))
        }
        Request::Hold { start, files } => session.hold(start, files),
        Request::Read(order) => reading::read(session, order, reply).await,
        Request::Cancel => session.cancel_reading(),
        Request::Ask(question) => answering::answer(session, *question, reply).await,
        Request::Paste(text) => reply(pasting::read_machine(&text)),
        Request::Measure(text, scenario) => reply(pasting::measure(session, &text, &scenario)),
        Request::TakeLog(scenario) => reply(pasting::take_log(scenario)),
        Request::WriteComparison(format, scenario) => {
            reply(comparing::write(session, format, &scenario))
        }
    }
}
