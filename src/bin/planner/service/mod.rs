//! The worker, and the messages that it takes and gives. The page includes this module for their types.

mod answering;
mod choosing;
mod comparing;
mod fetch;
pub mod messages;
mod reading;
mod session;

use std::rc::Rc;

use gloo::worker::{Codec, HandlerId, Worker, WorkerScope};
use headroom::pasted::{Log, read_paste};
use headroom::report::PasteReport;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;

use messages::{Reply, Request};
use session::Session;

/// Turns a panic into an error that reaches the window with its message, where `boot.js` shows it.
pub fn throw_on_panic() {
    std::panic::set_hook(Box::new(|panic| {
        wasm_bindgen::throw_str(&panic.to_string())
    }));
}

/// Sends messages as JavaScript values, as a `File` cannot be turned into bytes.
pub struct StructuredClone;

impl Codec for StructuredClone {
    fn encode<I: Serialize>(input: I) -> JsValue {
        // An absurd header can give a size that no JavaScript number holds.
        let serializer =
            serde_wasm_bindgen::Serializer::new().serialize_large_number_types_as_bigints(true);
        input
            .serialize(&serializer)
            .expect("every message is serializable")
    }

    fn decode<O: for<'de> Deserialize<'de>>(input: JsValue) -> O {
        serde_wasm_bindgen::from_value(input).expect("the page and its worker are of one release")
    }
}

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
        let reply = move |reply| scope.respond(asker, reply);
        match request {
            Request::Open { fragment, paths } => {
                reply(Reply::Opened(session.open(&fragment, paths).map(Box::new)))
            }
            Request::Read(order) => spawn_local(reading::read(session, order, reply)),
            Request::Cancel => session.cancel_reading(),
            Request::Ask(question) => spawn_local(answering::answer(session, *question, reply)),
            Request::Paste(text) => {
                let report = read_paste(&text).map(|found| PasteReport::of(&found));
                reply(Reply::Pasted(report.map_err(|error| error.to_string())));
            }
            Request::Measure(text, scenario) => {
                reply(Reply::Measured(session.calibrate(&text, &scenario)))
            }
            Request::TakeLog(mut scenario) => {
                if let Ok(log) = Log::read(&scenario.command) {
                    scenario.take_log(&log);
                }
                reply(Reply::LogTaken(scenario));
            }
            Request::WriteComparison(format, scenario) => {
                reply(Reply::Written(session.comparing.borrow().write(
                    format,
                    &scenario,
                    &session.library.borrow(),
                )));
            }
        }
    }
}
