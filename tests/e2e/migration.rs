//! Moving over from the npm Paqad.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{Agent, World, has, lacks};

const RULE: &str = "docs/instructions/rules/general.md";
const BLOCK: [&str; 2] =
    ["# >>> paqad-ai managed (do not edit between markers) >>>", "# <<< paqad-ai managed <<<"];

fn group(command: &str) -> Value {
    json!({ "hooks": [{ "type": "command", "command": command }] })
}

fn npm_project() -> World {
    let world = World::new();
    let script = |name: &str| group(&format!("node \"/moved/home/hooks/{name}\" pre-mutation"));
    let hooks = json!({ "PreToolUse": [script("agent-entry-gate.mjs"), group("guard"), script("capability-gate.mjs")], "Stop": [script("verification-record.sh")] });
    let profile = "commands:\r\n  test: npm test -- --silent\r\n  lint: npm run lint\r\n  format: npm run format # rewrites\r\n  typecheck: 'make types'\r\n";
    let map = format!(
        "rules:\n  - id: RL-1\n    source: {RULE}\n    scripts:\n      - path: .paqad/scripts/rules/a b.mjs\n      - path: .paqad/scripts/rules/gone.mjs\n"
    );
    for (path, text) in [
        (".paqad/framework-path.txt", "~/.paqad-ai/current\n"),
        (".paqad/onboarding-manifest.json", r#"{"providers":["codex-cli","aider"]}"#),
        (".paqad/project-profile.yaml", profile),
        (
            ".paqad/.gitignore",
            &format!("{}\n.config\nsecrets.env\ncache/\n{}\n", BLOCK[0], BLOCK[1]),
        ),
        (".paqad/secrets.env", "KEY=1"),
        (
            ".paqad/configs/.config.policy",
            "export rule_compliance='strict' # ours\nrag_enabled=true\n",
        ),
        (
            ".paqad/decisions/resolved/D-01.json",
            r#"{"title":"Which?","options":[{"option_key":"a","label":"A"}],"chosen":"a"}"#,
        ),
        (".paqad/scripts/rules/a b.mjs", ""),
        (RULE, "# Rules\r\n- No secrets. <!-- @rule RL-1 -->"),
        ("docs/instructions/rules/rule-script-map.yml", &map),
        (
            "AGENTS.md",
            "# Codex Entry Framework\n\nOpen `.paqad/framework-path.txt`, and\nfollow it.\nWe put this here.\n\n**Fallback:** go on.\n\nAdapter:\ncodex-cli\n\n## Ours\n",
        ),
        (
            "CLAUDE.md",
            "Above.\n<!-- >>> paqad-ai managed entry stub (do not edit between markers) >>> -->\nold\n<!-- <<< paqad-ai managed entry stub <<< -->\nBelow.\n",
        ),
        (".codex/hooks.json", &json!({ "hooks": hooks }).to_string()),
        (".codex/cache.json", r#"{"enabled":true,"differential_refresh":true}"#),
        (
            ".claude/settings.json",
            &json!({ "permissions": { "allow": ["Bash(ls)"] }, "hooks": hooks }).to_string(),
        ),
        (
            ".git/hooks/post-commit",
            "#!/bin/sh\necho before\n# paqad-ai delivery-link (v1)\nif true; then paqad-ai delivery-link commit; fi\necho after\n",
        ),
        (
            "package.json",
            r#"{"scripts":{"test":"jest","lint":"eslint --fix .","format":"prettier --write ."}}"#,
        ),
        ("pnpm-lock.yaml", ""),
        ("../package/AGENT-BOOTSTRAP.md", "npm's"),
    ] {
        world.write(path, text);
    }
    world.write(world.home.join(".codex/agents/paqad-review.toml"), "name = 'npm'");
    symlink(
        world.base.join("package"),
        world.at(world.home.join(".paqad-ai")).root.join("current"),
    )
    .unwrap();
    world.commit();
    world
}

#[test]
fn one_onboard_carries_everything_over() {
    let world = npm_project();
    has(
        &world.paqad(&["onboard"]).ok(),
        &[
            "rag_enabled",
            "format (`npm run format`)",
            "gone.mjs",
            "project-profile.yaml",
            "`paqad onboard` in each",
        ],
    );
    has(&world.doctor("Project"), &["codex-cli, claude-code, aider"]);
    assert_eq!(world.check_commands(), "pnpm test -- --silent; make types");
    has(&world.doctor("Managed files"), &["pass"]);
    has(&world.paqad(&["config", "get", "rule_compliance"]).ok(), &["strict"]);
    has(&world.paqad(&["decision", "list"]).ok(), &["Which?"]);
    assert_eq!(
        world.read(RULE),
        "# Rules\r\n- No secrets. <!-- @rule RL-1 -->\r\n<!-- check: node '.paqad/scripts/rules/a b.mjs' -->\r\n"
    );
    assert!(world.read("AGENTS.md").ends_with("<<< -->\n\nWe put this here.\n\n## Ours\n"));
    lacks(&world.read("AGENTS.md"), "Fallback");
    has(&world.read("CLAUDE.md"), &["Above.\n<!--", "Model Roles", "-->\nBelow.\n"]);
    assert_eq!(world.read(".git/hooks/post-commit"), "#!/bin/sh\necho before\necho after\n");
    lacks(&world.git(&["status", "--porcelain"]), "secrets.env");

    let read = |path| serde_json::from_str::<Value>(&world.read(path)).unwrap();
    assert_eq!(
        read(".claude/settings.json"),
        json!({ "permissions": { "allow": ["Bash(ls)"] }, "hooks": { "PreToolUse": [group("guard")] } })
    );
    assert_eq!(read(".codex/hooks.json")["hooks"]["PreToolUse"][1], group("guard"));
    lacks(&world.read(".codex/hooks.json"), "/moved/home");
    Agent::at_work(&world, "a").edit(&[("src/a.ts", "x")]).refused();

    let once = world.snapshot("..");
    has(&world.paqad(&["onboard"]).ok(), &["up to date"]);
    assert_eq!(world.snapshot(".."), once);
}

#[test]
fn the_npm_packages_files_in_the_home_come_back_on_uninstall() {
    let world = npm_project();
    let before = world.snapshot(&world.home);
    world.paqad(&["onboard"]).ok();
    has(&world.read(world.home.join(".codex/agents/paqad-review.toml")), &["Verdict"]);
    assert_eq!(world.read("../package/AGENT-BOOTSTRAP.md"), "npm's");
    world.paqad(&["self", "uninstall"]).ok();
    assert_eq!(world.snapshot(&world.home), before);
}

#[test]
fn a_hook_of_the_users_with_a_like_name_or_more_to_it_stays() {
    let world = npm_project();
    let groups = [
        "./.claude/hooks/silent-update.sh",
        "node /h/hooks/verification-record.mjs && ./notify.sh",
    ]
    .map(group);
    let settings = json!({ "hooks": { "Stop": groups } }).to_string();
    world.write(".claude/settings.json", &settings);
    world.paqad(&["onboard"]).ok();
    assert_eq!(world.read(".claude/settings.json"), settings);
}

#[test]
fn a_profile_that_does_not_parse_is_named_and_nothing_is_written() {
    let world = npm_project();
    world.write(".paqad/project-profile.yaml", "a: 1\ncommands: [");
    let before = world.snapshot("..");
    has(&world.paqad(&["onboard"]).failed(), &["project-profile.yaml:"]);
    assert_eq!(world.snapshot(".."), before);
}
