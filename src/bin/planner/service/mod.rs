//! Serves the page's requests.
//!
//! A function that is marked `wasm_split` is fetched when it is first called, as the first answer does not need it.

mod answering;
mod choosing;
mod comparing;
mod fetch;
mod pasting;
mod plans;
mod reading;
mod remote;
mod session;

use std::rc::Rc;

use gloo::worker::{HandlerId, Worker, WorkerScope};
use wasm_bindgen_futures::spawn_local;
use wasm_split_helpers::SplitLoaderError;

use crate::protocol::messages::{Reply, Request};
use session::Session;

type Loaded<T> = Result<T, SplitLoaderError>;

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
            if serve(&session, request, &reply).await.is_err() {
                reply(Reply::Unloaded);
            }
        });
    }
}

async fn serve(session: &Session, request: Request, reply: &dyn Fn(Reply)) -> Loaded<()> {
    match request {
        Request::Open { fragment, paths } => reply(session::open(session, &fragment, paths).await?),
        Request::Hold { start, files } => session.hold(start, files),
        Request::Read(order) => reading::read(session, order, reply).await?,
        Request::Cancel => session.cancel_reading(),
        Request::Ask(question) => answering::answer(session, *question, reply).await?,
        Request::Paste(text) => reply(pasting::read_machine(&text).await?),
        Request::Measure(text, scenario) => {
            reply(pasting::measure(session, &text, &scenario).await?)
        }
        Request::TakeLog(scenario) => reply(pasting::take_log(scenario).await?),
        Request::WriteComparison(format, scenario) => {
            reply(comparing::write(session, format, &scenario).await?)
        }
    }
    Ok(())
}
