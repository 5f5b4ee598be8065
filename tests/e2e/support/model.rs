//! A model's API on loopback, answered from a script.

use std::sync::Arc;
use std::thread::JoinHandle;

use serde_json::Value;
use tiny_http::{Header, Request, Response, Server};

/// What came back to one agent.
#[derive(Debug, Default)]
pub struct Transcript {
    /// The messages before its first step.
    pub opening: String,
    /// For each step played: the tool's output, and the messages that followed.
    pub replies: Vec<String>,
    /// The tools that it was offered, as JSON.
    pub tools: String,
    pub unplayed: usize,
}

impl Transcript {
    pub fn all(&self) -> String {
        format!("{}\n{}", self.opening, self.replies.join("\n"))
    }

    /// Adds every text within `value` to what followed the last step.
    pub fn add(&mut self, value: &Value) {
        match value {
            Value::String(text) => {
                self.replies.last_mut().unwrap_or(&mut self.opening).extend([text, "\n"])
            }
            Value::Array(items) => items.iter().for_each(|item| self.add(item)),
            Value::Object(fields) => fields.values().for_each(|field| self.add(field)),
            _ => {}
        }
    }
}

pub struct Model<S> {
    server: Arc<Server>,
    thread: JoinHandle<S>,
}

impl<S: Send + 'static> Model<S> {
    /// `answer` gives the events for a request, or none for a request that is not for the model.
    pub fn start(mut state: S, answer: fn(&mut S, &Request, &Value) -> Option<Vec<Value>>) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let listener = Arc::clone(&server);
        let thread = std::thread::spawn(move || {
            for mut request in listener.incoming_requests() {
                let body = serde_json::from_reader(request.as_reader()).unwrap_or_default();
                let frame = |event: &Value| {
                    format!(
                        "{}data: {event}\n\n",
                        event["type"].as_str().map_or_default(|kind| format!("event: {kind}\n"))
                    )
                };
                // A host may hang up on a request that it no longer needs.
                _ = match answer(&mut state, &request, &body) {
                    Some(events) => request.respond(
                        Response::from_string(events.iter().map(frame).collect::<String>())
                            .with_header(
                                "Content-Type: text/event-stream".parse::<Header>().unwrap(),
                            ),
                    ),
                    None => request.respond(Response::empty(404)),
                };
            }
            state
        });
        Self { server, thread }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub fn finish(self) -> S {
        self.server.unblock();
        self.thread.join().unwrap()
    }
}

/// The real CLI that this variable names, once it is certain that it can reach nothing but loopback.
pub fn host_program(variable: &str) -> std::path::PathBuf {
    let routes = std::fs::read_to_string("/proc/self/net/route").unwrap();
    assert!(
        routes.lines().count() <= 1,
        "run this through tests/isolated.sh, where there is only loopback"
    );
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} must name the host's CLI; see .ci/run"))
        .into()
}
