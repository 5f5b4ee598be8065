//! Which sandbox a Codex conversation has, and the environment of its commands.

use std::fs::File;
use std::io::{BufRead, BufReader};

use paqad_engine::util::paths;
use serde_json::Value;

use super::config::Config;
use crate::hosts::rights::{
    AgentRights, Confinement, PathPattern, RightsContext, VariableRules, items, strings,
};

/// What `shell_environment_policy.inherit = "core"` keeps.
const CORE_VARIABLES: &str = "HOME LANG LC_* LOGNAME PATH SHELL TEMP TMP TMPDIR USER USERNAME \
    APPDATA COMSPEC LOCALAPPDATA PATHEXT PROGRAM* SYSTEM* USERPROFILE WINDIR";

pub(super) fn read(context: RightsContext<'_>) -> AgentRights {
    let config = Config::load(context.machine).unwrap_or_default();
    let config = config.settings();
    let mut rights = match turn_context(context) {
        Some(turn) => of_turn(&turn, context),
        None => of_config(config),
    };
    // The default profile needs no option, so Codex chooses just as it does for the agent.
    if let Confinement::CodexProfile(name) = &mut rights.confinement {
        name.take_if(|name| config["default_permissions"] == **name);
    }
    rights.variables = variable_rules(&config["shell_environment_policy"]);
    rights
}

/// What Codex recorded of the latest turn. Only this tells of `--sandbox`, or of a change made with
/// `/permissions`. It is taken only from Codex's own folder, which a confined agent cannot write.
fn turn_context(context: RightsContext<'_>) -> Option<Value> {
    let path = paths::real(context.session.transcript.as_ref()?);
    if !path.starts_with(paths::real(&context.machine.environment.codex_home)) {
        return None;
    }
    let mut latest = None;
    for line in BufReader::new(File::open(path).ok()?).split(b'\n') {
        let line = line.ok()?;
        // A row's type is near its start, and most rows are long and of no interest.
        let start = String::from_utf8_lossy(&line[..line.len().min(120)]);
        if start.contains(r#""type":"turn_context""#) {
            latest = Some(line);
        }
    }
    let turn = serde_json::from_slice::<Value>(&latest?).ok()?["payload"].take();
    turn["permission_profile"].is_object().then_some(turn)
}

fn of_turn(turn: &Value, context: RightsContext<'_>) -> AgentRights {
    let profile = &turn["permission_profile"];
    let mut denied = Vec::new();
    for entry in items(&profile["file_system"]["entries"]).filter(|entry| entry["access"] == "deny")
    {
        if let Some(path) = entry["path"]["path"].as_str().or(entry["path"]["pattern"].as_str()) {
            denied.push(PathPattern::new(path, None, context.machine.home()));
        }
    }
    let confinement = if profile["type"] == "disabled" {
        Confinement::Unconfined
    } else {
        by_profile(&turn["active_permission_profile"]["id"])
    };
    AgentRights {
        confinement,
        has_network: profile["network"] == "enabled",
        denied,
        ..AgentRights::default()
    }
}

/// Where both are set, Codex takes `sandbox_mode` and not the profile.
fn of_config(config: &Value) -> AgentRights {
    let confinement = match config["sandbox_mode"].as_str() {
        Some("danger-full-access") => Confinement::Unconfined,
        Some(_) => Confinement::CodexWorkspace,
        None => by_profile(&config["default_permissions"]),
    };
    let has_network = config["sandbox_workspace_write"]["network_access"] == true;
    AgentRights { confinement, has_network, ..AgentRights::default() }
}

/// The names of Codex's own profiles start with a colon.
fn by_profile(name: &Value) -> Confinement {
    match name.as_str() {
        Some(":danger-full-access") => Confinement::Unconfined,
        Some(name) if !name.starts_with(':') => Confinement::CodexProfile(Some(name.to_owned())),
        _ => Confinement::CodexWorkspace,
    }
}

fn variable_rules(policy: &Value) -> VariableRules {
    let list = |key: &str| strings(&policy[key]).map(str::to_owned).collect::<Vec<_>>();
    let mut rules = VariableRules { excluded: list("exclude"), ..VariableRules::default() };
    if policy["ignore_default_excludes"] == false {
        rules.excluded.extend(["*KEY*", "*SECRET*", "*TOKEN*"].map(str::to_owned));
    }
    if policy["inherit"] == "core" || policy["inherit"] == "none" {
        rules.included.push(CORE_VARIABLES.split_whitespace().map(str::to_owned).collect());
    }
    let only = list("include_only");
    if !only.is_empty() {
        rules.included.push(only);
    }
    for (name, value) in policy["set"].as_object().into_iter().flatten() {
        rules.set.extend(value.as_str().map(|value| (name.clone(), value.to_owned())));
    }
    rules
}
