//! A scripted model behind the Responses API, on loopback.

use std::collections::{HashMap, HashSet, VecDeque};

use serde_json::{Value, json};

use crate::support::model::{Model, Transcript};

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

#[derive(Default)]
struct Script {
    steps: VecDeque<Step>,
    transcript: Transcript,
    seen: HashSet<String>,
    is_waiting: bool,
}

/// The main agent's script, then those of its subagents.
#[derive(Default)]
pub struct Scripts {
    all: Vec<Script>,
    by_thread: HashMap<String, usize>,
    requests: usize,
}

pub fn start(steps: Vec<Step>) -> Model<Scripts> {
    Model::start(
        Scripts {
            all: vec![Script { steps: steps.into(), ..Script::default() }],
            ..Scripts::default()
        },
        Scripts::answer,
    )
}

impl Scripts {
    fn answer(&mut self, request: &tiny_http::Request, body: &Value) -> Option<Vec<Value>> {
        let metadata =
            request.headers().iter().find(|header| header.field.equiv("x-codex-turn-metadata"))?;
        let metadata: Value = serde_json::from_str(metadata.value.as_str()).unwrap();
        // A thread that is new belongs to the script that was made last.
        let index =
            *self.by_thread.entry(metadata["thread_id"].to_string()).or_insert(self.all.len() - 1);
        self.all[index].take_in(body);
        self.requests += 1;
        let id = format!("{}_{}", request.remote_addr()?.port(), self.requests);
        let (mut item, delegated) = self.all[index].next(body, &id);
        self.all.extend(delegated.map(|steps| Script { steps: steps.into(), ..Script::default() }));
        if item["type"] != "message" {
            item["call_id"] = format!("call_{id}").into();
        }
        let usage = json!({ "input_tokens": 0, "output_tokens": 0, "total_tokens": 0 });
        Some(vec![
            json!({ "type": "response.created", "response": { "id": id } }),
            json!({ "type": "response.output_item.done", "item": item }),
            json!({ "type": "response.completed", "response": { "id": id, "usage": usage } }),
        ])
    }

    pub fn transcripts(self) -> Vec<Transcript> {
        self.all
            .into_iter()
            .map(|script| Transcript { unplayed: script.steps.len(), ..script.transcript })
            .collect()
    }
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
            if self.seen.insert(item.to_string()) {
                self.transcript.add(content);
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
