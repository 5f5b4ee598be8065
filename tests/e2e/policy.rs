//! The Codex invocation policy.

use serde_json::{Value, json};

use crate::support::{Agent, Outcome, PAQAD, World, has};

fn is_refused(world: &World, command: &str) -> bool {
    let outcome = world.paqad(&["policy", "check", command]);
    assert!(
        matches!(outcome.code, Some(0 | 2)) && outcome.stdout.is_empty(),
        "{command}: {outcome:?}"
    );
    outcome.code == Some(2)
}

#[test]
fn every_labelled_command_is_judged_right() {
    let world = World::new();
    let cases: Vec<Value> = include_str!("../fixtures/codex-policy.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let wrong: Vec<_> = cases
        .iter()
        .filter(|case| {
            is_refused(&world, case["command"].as_str().unwrap()) != (case["expect"] == "block")
        })
        .map(|case| &case["command"])
        .collect();
    assert_eq!((cases.len(), wrong), (187, Vec::<&Value>::new()));
}

#[test]
fn other_commands_of_the_same_kinds_are_too() {
    let world = World::new();
    world.write(world.home.join(".codex/big.config.toml"), "model = 'big'");
    world.write(world.home.join(".codex/calm.config.toml"), "sandbox_mode = 'read-only'");
    let refused = [
        "/usr/local/bin/codex e -m x",
        r"co\dex exec --mo'del' x",
        "codex exec -c=model=x",
        "codex -p big exec go",
        "codex exec --profile=big",
        "codex --local-provider ollama",
        "codex exec {--model,x}",
        "setpriv --reuid 1000 --clear-groups nice -n 5 ionice -c2 taskset -c 0-3 codex -m x",
        "sudo -E A=1 -- codex -m x",
        "env -S 'codex exec -m x' go",
        "flock /tmp/l -c 'codex -m x'",
        "su dev -c 'codex -m x'",
        "exec codex -m x",
        "! codex -m x",
        "coproc codex -m x",
        "run() { codex exec \"$@\"; }; run -m x",
        "set -- -m x; codex \"$@\"",
        "F='-m x'; codex exec $F",
        "a=(codex); a+=(exec -m x); \"${a[@]}\"",
        "a=(\n  exec # the subcommand\n  --model x\n); codex \"${a[@]}\"",
        "for f in --json --oss; do codex exec $f; done",
        "echo 'codex -m x' | bash",
        "bash -o pipefail -ec \"sh -c 'codex -m x'\"",
        "bash <<< 'codex -m x'",
        "echo \"${x:-$(codex -m x)}\"",
        "[[ -n $(codex -m x) ]]",
        "echo $(( $(codex -m x) + 1 ))",
        "trap 'codex -m x' EXIT",
        "${CODEX:-codex} exec -m x",
        "`which codex` -m x",
        "npm exec -- codex -m x",
        "npx -c 'codex -m x'",
        "bunx @openai/codex@0.1 -m x",
        "yarn codex -m x",
        "mise exec node@22 -- codex -m x",
        "direnv exec . codex -m x",
        "codex exec ${M:+--model \"$M\"} go",
        "C=$(find /p -name codex-companion.mjs | head -1); node \"$C\" task --model x",
        "node \"$(paqad policy companion)\" task --effort high",
        "C=~/p/codex-companion.mjs; node \"$C\" task -m x",
        "node \"${CLAUDE_PLUGIN_ROOT}/scripts/codex-companion.mjs\" task --model x",
        "CODEX_FLAG_OVERRIDE=1; codex -m x",
        "(export CODEX_FLAG_OVERRIDE=1); codex -m x",
        "export CODEX_FLAG_OVERRIDE=1; unset CODEX_FLAG_OVERRIDE; codex -m x",
        "CODEX_FLAG_OVERRIDE=1 env -u CODEX_FLAG_OVERRIDE codex -m x",
        "CODEX_FLAG_OVERRIDE=1 echo \"$(codex -m x)\"",
        "codex exec 'CODEX_FLAG_OVERRIDE=1' -m x",
        "codex exec plugin -m x",
        "codex -C sandbox exec go -m x",
    ];
    let allowed = [
        "codex -p calm exec go",
        "codex -p missing exec go",
        "CODEX_HOME=/elsewhere codex -p big",
        "codex exec -c model_providers.a.request_max_retries=1 -c profiles.x.model=y",
        "codex exec --enable x --ephemeral --env y",
        "codex exec '- a list item'",
        "codex exec \"$UNKNOWN\"",
        "codex mcp add x python -m y",
        "codex -c a=b sandbox -- node -e 1",
        "codex plugin add x -m market",
        "env CODEX_FLAG_OVERRIDE=1 codex -m x",
        "CODEX_FLAG_OVERRIDE=1; export CODEX_FLAG_OVERRIDE; (codex -m x)",
        "f() { codex -m x; }",
        "F='-m x'; F=; codex exec $F",
        "F='-m x'; codex exec \"see $F\"",
        "sudo -u codex ls -m",
        "timeout 5 grep codex -m 1",
        "ssh host codex -m x",
        "bash script.sh codex -m x",
        "bash -c 'echo \"$@\"' _ codex -m x",
        "xargs -I codex echo codex -m x",
        "find . -name codex -exec grep -m 1 x {} +",
        "node --check codex-companion.mjs -m",
    ];
    let wrong: Vec<_> = refused
        .iter()
        .filter(|command| !is_refused(&world, command))
        .chain(allowed.iter().filter(|command| is_refused(&world, command)))
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn check_is_a_hook_of_its_own() {
    let world = World::new().at("..");
    let feed =
        |input: &str| Outcome::of(world.command(PAQAD).args(["policy", "check"]), input.as_bytes());
    let payload = |tool| {
        json!({ "tool_name": tool, "tool_input": { "command": "codex exec --effort high" } })
            .to_string()
    };
    let refusal = feed(&payload("Bash"));
    assert_eq!(refusal.code, Some(2));
    has(&refusal.stderr, &["`--effort`", "config.toml", "CODEX_FLAG_OVERRIDE=1"]);
    assert_eq!(
        [
            feed(&payload("apply_patch")).code,
            feed("").code,
            feed("{\"cut").code,
            feed("codex -m x").code
        ],
        [Some(0), Some(0), Some(0), Some(2)]
    );
    assert_eq!(world.paqad(&["policy", "check", "codex", "exec", "-m", "x"]).code, Some(2));
    world.paqad(&["policy", "check", "codex", "exec", "is; codex -m right?"]).ok();
}

#[test]
fn the_gate_follows_its_mode_and_logs_the_opt_out() {
    let world = World::onboarded();
    let agent = Agent::at_work(
        &world.with("CODEX_FLAG_OVERRIDE", "1").with("PAQAD_CODEX_POLICY", "off"),
        "a",
    );
    has(agent.tool("Bash", "codex -c model=x").refused(), &["`-c model`"]);
    agent.tool("Bash", "CODEX_FLAG_OVERRIDE=1 codex -m x").silent();
    assert_eq!(world.rows("codex-override")[0]["selector"], "-m");
    world.set_team("codex_policy=warn");
    agent.prompt("Go on.");
    has(agent.tool("Bash", "codex -m x").allowed(), &["would have refused", "`-m`"]);
    world.set_team("codex_policy=off");
    agent.prompt("Go on.");
    agent.tool("Bash", "codex -m x").silent();
}

#[test]
fn audit_compares_the_model_and_never_the_effort() {
    let world = World::onboarded();
    has(&world.paqad(&["policy", "audit"]).ok(), &["nothing is pinned"]);
    world.write(
        "docs/infrastructure/codex-config-policy.toml",
        "\u{feff}model = 'a'\r\nmodel_reasoning_effort = 'low'\r\n",
    );
    has(&world.at("src").paqad(&["policy", "audit"]).failed(), &["pins a", "no model"]);
    world.write(world.home.join(".codex/config.toml"), "model = 'b'");
    has(&world.doctor("Codex model policy"), &["fail", "pins a", "has b"]);
    world.write(
        world.home.join(".codex/config.toml"),
        "model = 'a'\nmodel_reasoning_effort = 'high'",
    );
    world.paqad(&["policy", "audit"]).ok();
}

#[test]
fn the_companion_is_the_installed_or_newest_one_and_skills_are_checked() {
    let world = World::onboarded();
    has(&world.paqad(&["policy", "companion"]).failed(), &["install the Codex plugin"]);
    let plugin =
        |version: &str| world.home.join(".claude/plugins/cache/openai/codex").join(version);
    let script = |version| plugin(version).join("scripts/codex-companion.mjs");
    for version in ["1.10.0", "1.9.0"] {
        world.write(script(version), "");
    }
    assert_eq!(
        world.paqad(&["policy", "companion"]).ok().trim_end(),
        script("1.10.0").to_str().unwrap()
    );
    world.write(
        world.home.join(".claude/plugins/installed_plugins.json"),
        json!({ "plugins": { "codex@openai": [{ "installPath": plugin("1.9.0") }] } }).to_string(),
    );
    assert_eq!(
        world.paqad(&["policy", "companion"]).ok().trim_end(),
        script("1.9.0").to_str().unwrap()
    );

    let good = "Never run `codex exec -m x`.\n```sh\nnode \"$(paqad policy companion)\" task <prompt>\n```\n";
    world.write(".claude/skills/good/SKILL.md", good);
    has(&world.doctor("Skills that call Codex"), &["pass"]);
    let bad = "node ${CLAUDE_PLUGIN_ROOT}/scripts/codex-companion.mjs\nRun `node ~/gone/codex-companion.mjs task`.\ncodex exec <prompt> \\\n  --model x\n";
    world.write(".claude/skills/bad/SKILL.md", bad);
    has(
        &world.doctor("Skills that call Codex"),
        &[
            "warn",
            "bad/SKILL.md:1: CLAUDE_PLUGIN_ROOT",
            "gone/codex-companion.mjs is not there",
            "bad/SKILL.md:3: `--model`",
        ],
    );
}
