//! A scripted model behind the Responses API, on loopback.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;
use std::thread::JoinHandle;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

/// What the model does at one request. When its steps run out, it ends the turn.
#[derive(Debug, Clone)]
pub enum Step {
    Patch(String),
    Shell(String),
    /// Starts this subagent with these steps, and waits for its end.
    Delegate(&'static str, Vec<Step>),
    /// Ends the turn. Later steps are played only if a hook keeps it going.
    Say(&'static str),
}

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
}

#[derive(Default)]
struct Script {
    steps: VecDeque<Step>,
    transcript: Transcript,
    seen: HashSet<String>,
    is_waiting: bool,
}

pub struct Model {
    server: Arc<Server>,
    thread: JoinHandle<Vec<Transcript>>,
}

impl Model {
    pub fn start(steps: Vec<Step>) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let listener = Arc::clone(&server);
        Self { server, thread: std::thread::spawn(move || serve(&listener, steps)) }
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.server.server_addr())
    }

    /// The main agent's transcript, then those of its subagents.
    pub fn finish(self) -> Vec<Transcript> {
        self.server.unblock();
        self.thread.join().unwrap()
    }
}

fn serve(server: &Server, steps: Vec<Step>) -> Vec<Transcript> {
    let mut scripts = vec![Script { steps: steps.into(), ..Script::default() }];
    let mut by_thread = HashMap::new();
    for (number, mut request) in server.incoming_requests().enumerate() {
        let Some(metadata) =
            request.headers().iter().find(|header| header.field.equiv("x-codex-turn-metadata"))
        else {
            request.respond(Response::empty(404)).unwrap();
            continue;
        };
        let metadata: Value = serde_json::from_str(metadata.value.as_str()).unwrap();
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
        // A thread that is new belongs to the script that was made last.
        let index =
            *by_thread.entry(metadata["thread_id"].to_string()).or_insert(scripts.len() - 1);
        scripts[index].take_in(&body);
        let id = format!("{}_{number}", server.server_addr().to_ip().unwrap().port());
        let (mut item, delegated) = scripts[index].next(&body, &id);
        scripts.extend(delegated.map(|steps| Script { steps: steps.into(), ..Script::default() }));
        if item["type"] != "message" {
            item["call_id"] = format!("call_{id}").into();
        }
        let usage = json!({ "input_tokens": 0, "output_tokens": 0, "total_tokens": 0 });
        let events = [
            json!({ "type": "response.created", "response": { "id": id } }),
            json!({ "type": "response.output_item.done", "item": item }),
            json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
        ];
        let stream = events
            .map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap()))
            .concat();
        request
            .respond(
                Response::from_string(stream)
                    .with_header("Content-Type: text/event-stream".parse::<Header>().unwrap()),
            )
            .unwrap();
    }
    scripts
        .into_iter()
        .map(|script| Transcript { unplayed: script.steps.len(), ..script.transcript })
        .collect()
}

/// The tools on offer, each with its namespace. Newer models are given them among the input.
fn offered(request: &Value) -> Vec<(&Value, Option<&str>)> {
    fn listed(holder: &Value) -> &[Value] {
        holder["tools"].as_array().map_or(&[], Vec::as_slice)
    }
    let entries =
        [request].into_iter().chain(request["input"].as_array().unwrap()).flat_map(listed);
    entries
        .flat_map(|entry| {
            [(entry, None)]
                .into_iter()
                .chain(listed(entry).iter().map(|tool| (tool, entry["name"].as_str())))
        })
        .collect()
}

impl Script {
    /// Every request repeats the history, so only what is new is added to the transcript.
    fn take_in(&mut self, request: &Value) {
        for item in
            request["input"].as_array().unwrap().iter().filter(|item| item["role"] != "assistant")
        {
            let content = item.get("output").unwrap_or(&item["content"]);
            let parts =
                content.as_array().into_iter().flatten().filter_map(|part| part["text"].as_str());
            if self.seen.insert(item.to_string()) {
                let log =
                    self.transcript.replies.last_mut().unwrap_or(&mut self.transcript.opening);
                log.extend(content.as_str().into_iter().chain(parts).flat_map(|text| [text, "\n"]));
            }
        }
    }

    fn next(&mut self, request: &Value, id: &str) -> (Value, Option<Vec<Step>>) {
        let tools = offered(request);
        self.transcript.tools = json!(tools).to_string();
        let find = |name: &str| tools.iter().find(|(tool, _)| tool["name"] == name);
        let function = |name: &str, arguments: Value| json!({ "type": "function_call", "name": name, "namespace": find(name).and_then(|(_, namespace)| *namespace), "arguments": arguments.to_string() });
        let custom = |name: &str, input: String| json!({ "type": "custom_tool_call", "name": name, "input": input });
        // A model in code mode reaches its tools from a script.
        let scripted = |name: &str, argument: Value| {
            custom("exec", format!("text(await tools.{name}({argument}));"))
        };

        let last = self.transcript.replies.last().map_or("", String::as_str);
        self.is_waiting &= last.starts_with('{') && !last.contains("FINAL_ANSWER");
        if self.is_waiting {
            return (function("wait_agent", json!({ "timeout_ms": 10_000 })), None);
        }
        self.transcript.replies.push(String::new());
        let item = match self.steps.pop_front().unwrap_or(Step::Say("Done.")) {
            Step::Say(text) => {
                json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": text }] })
            }
            Step::Patch(patch) if find("apply_patch").is_some() => custom("apply_patch", patch),
            Step::Patch(patch) => scripted("apply_patch", patch.into()),
            Step::Shell(command) if find("exec_command").is_some() => {
                function("exec_command", json!({ "cmd": command }))
            }
            Step::Shell(command) => scripted("exec_command", json!({ "cmd": command })),
            Step::Delegate(agent, steps) => {
                self.is_waiting = true;
                let arguments = json!({ "agent_type": agent, "message": "Go.", "task_name": format!("task_{id}"), "fork_turns": "none" });
                return (function("spawn_agent", arguments), Some(steps));
            }
        };
        (item, None)
    }
}
