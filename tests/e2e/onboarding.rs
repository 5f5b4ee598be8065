//! `onboard`, `join` and `update`.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{Agent, Outcome, PAQAD, World, has, lacks};

const HOOKS: &str = ".codex/hooks.json";

fn hooks(world: &World) -> Value {
    serde_json::from_str(&world.read(HOOKS)).unwrap()
}

/// Runs a stored command as Codex does.
fn run_stored(world: &World) -> String {
    let command = hooks(world)["hooks"]["SessionStart"][0]["hooks"][0]["command"]
        .as_str()
        .unwrap()
        .to_owned();
    Outcome::of(
        world.command("/bin/sh").env("PATH", "/nowhere").args(["-c", &command]),
        Agent::new(world, "a").payload(json!({})).as_bytes(),
    )
    .ok()
}

#[test]
fn onboarding_writes_the_files_once() {
    let world = World::new();
    world.write("Cargo.toml", "");
    let before = world.snapshot("..");
    has(
        &world.paqad(&["onboard", "--dry-run"]).ok(),
        &["create  AGENTS.md", "nothing was written"],
    );
    assert_eq!(world.snapshot(".."), before);

    has(
        &world.paqad(&["onboard", "--providers", "codex-cli", "--yes"]).ok(),
        &["cargo test", "commit", "/hooks", "paqad doctor"],
    );
    world.commit();
    let expected = ".codex/.gitignore .codex/cache.json .codex/mcp.json .codex/memory.json .paqad/.gitignore .paqad/configs/.config.policy \
                    .paqad/framework-path.txt .paqad/project.toml AGENTS.md Cargo.toml docs/instructions/rules/general.md docs/instructions/rules/rust.md ";
    assert_eq!(world.git(&["ls-files"]).replace('\n', " "), expected);
    for name in ["cache", "hooks", "mcp", "memory", "settings.hooks"] {
        assert!(
            serde_json::from_str::<Value>(&world.read(format!(".codex/{name}.json")))
                .unwrap()
                .is_object()
        );
    }
    for path in world.git(&["ls-files"]).lines() {
        lacks(&world.read(path), "paqad-test-");
        lacks(&world.read(path), "{{");
    }
    let helpers = world.snapshot(world.home.join(".codex/agents"));
    assert_eq!(helpers.len(), 6);
    for path in helpers.keys() {
        let helper: toml::Table = world.read(path).parse().unwrap();
        assert_eq!(
            helper.keys().collect::<Vec<_>>(),
            ["description", "developer_instructions", "name"]
        );
        assert_eq!(helper["name"].as_str(), path.file_stem().unwrap().to_str());
    }
    has(&world.read(world.home.join(".paqad-ai/current/AGENT-BOOTSTRAP.md")), &["plan.md"]);

    fs::remove_file(world.root.join("docs/instructions/rules/rust.md")).unwrap();
    let before = world.snapshot("..");
    for command in ["onboard", "join", "update"] {
        has(&world.at("docs").paqad(&[command]).ok(), &["up to date"]);
    }
    assert_eq!(world.snapshot(".."), before);
    has(&run_stored(&world), &["how work is done here"]);
}

#[test]
fn the_users_text_and_hooks_keep_their_bytes_and_places() {
    let world = World::new();
    let theirs = r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "guard é"}]}"#;
    world.write(HOOKS, format!("\u{feff}{{\r\n\t\"description\": \"mine\",\r\n\t\"hooks\": {{\r\n\t\t\"PreToolUse\": [\r\n\t\t\t{theirs}\r\n\t\t]\r\n\t}}\r\n}}"));
    world.write("notes/agents.md", "# Ours\r\n\r\nKeep this.");
    fs::set_permissions(world.root.join("notes/agents.md"), fs::Permissions::from_mode(0o600))
        .unwrap();
    symlink("notes/agents.md", world.root.join("AGENTS.md")).unwrap();
    world.paqad(&["onboard"]).ok();

    assert!(world.read("notes/agents.md").ends_with("<<< -->\r\n\r\n# Ours\r\n\r\nKeep this."));
    assert!(world.root.join("AGENTS.md").is_symlink());
    assert_eq!(
        fs::metadata(world.root.join("AGENTS.md")).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert!(world.read(HOOKS).starts_with(&format!("{{\r\n\t\"description\": \"mine\",\r\n\t\"hooks\": {{\r\n\t\t\"PreToolUse\": [\r\n\t\t\t{theirs},\r\n")));

    let mut wired = hooks(&world);
    wired["hooks"]["PreToolUse"]
        .as_array_mut()
        .unwrap()
        .push(serde_json::from_str(theirs).unwrap());
    let mut moved = wired.clone();
    moved["hooks"]["PreToolUse"][1]["hooks"][0]["command"] =
        "/old/home/paqad hook pre-tool-use codex-cli".into();
    world.write(HOOKS, moved.to_string());
    world.paqad(&["join"]).ok();
    assert_eq!(hooks(&world), wired);
}

#[test]
fn a_file_that_cannot_be_edited_stops_everything() {
    let cases: [(&str, &[u8], &str); 7] = [
        (HOOKS, b"{\n\"hooks\": {\"Stop\": [", "line 2"),
        (HOOKS, b"{\n  // mine\n  \"hooks\": {}\n}", "line 2"),
        (HOOKS, b"{\"hooks\": {},}", "trailing comma"),
        (HOOKS, b"{\"hooks\": {\"Stop\": 1}}", "`hooks.Stop` must be a list"),
        (HOOKS, b"{\"hooks\": {}, \"hooks\": {}}", "same key twice"),
        ("AGENTS.md", b"caf\xe9", "not UTF-8"),
        (".paqad/project.toml", b"format = 1\nproviders = [", "project.toml:2"),
    ];
    for (path, content, cause) in cases {
        let world = World::new();
        world.write(path, content);
        let before = world.snapshot("..");
        has(&world.paqad(&["onboard"]).failed(), &["nothing was written", path, cause]);
        assert!(world.snapshot("..") == before, "{cause}");
    }
}

#[test]
fn onboarding_needs_a_repository_and_stays_inside_it() {
    let world = World::new();
    has(&world.at("../plain").paqad(&["onboard"]).failed(), &["git init"]);
    world.write("../outside.md", "theirs");
    symlink("../outside.md", world.root.join("AGENTS.md")).unwrap();
    has(&world.paqad(&["onboard"]).failed(), &["leads out of the project"]);
    assert_eq!(world.read("../outside.md"), "theirs");
    has(
        &world.paqad(&["onboard", "--providers", "vim"]).stderr,
        &["`vim` is not a provider", "codex-cli"],
    );
}

#[test]
fn join_sets_up_a_clone_and_leaves_git_clean() {
    let world = World::onboarded();
    world.git(&[
        "-c",
        "core.autocrlf=true",
        "clone",
        "--quiet",
        "--config",
        "core.autocrlf=true",
        ".",
        "../clone",
    ]);
    let teammate = world
        .at("../clone")
        .with("HOME", world.at("../teammate").root)
        .with("CODEX_HOME", world.base.join("codex"));
    has(&teammate.doctor("Codex hooks wired"), &["fail", "paqad join"]);
    teammate.paqad(&["join"]).ok();
    assert_eq!(teammate.git(&["status", "--porcelain"]), "");
    assert!(teammate.exists("../codex/agents/paqad-review.toml"));
    has(&teammate.doctor("Managed files"), &["pass"]);
    has(&run_stored(&teammate), &["teammate/.paqad-ai/bin/paqad"]);
}

#[test]
fn a_worktree_uses_the_main_checkouts_hooks_and_its_own_state() {
    let world = World::onboarded();
    world.git(&["worktree", "add", "--quiet", "../linked"]);
    fs::remove_file(world.root.join(HOOKS)).unwrap();
    let linked = world.at("../linked");
    linked.paqad(&["join"]).ok();
    assert!(world.exists(HOOKS) && !linked.exists(HOOKS));
    let agent = Agent::planned(&linked);
    agent.develop("two");
    has(agent.stop().notice(), &["Checks pass, not proven"]);
    assert!(
        world.exists(".git/worktrees/linked/paqad/ledger.jsonl")
            && !world.exists(".git/paqad/ledger.jsonl")
    );
}

#[test]
fn a_committed_hook_file_gets_no_path_of_this_machine() {
    let world = World::new();
    world.write(HOOKS, "{}");
    world.commit();
    world.paqad(&["onboard"]).ok();
    lacks(&world.read(HOOKS), "paqad-test-");
    has(&run_stored(&world), &["how work is done here"]);
}

#[test]
fn update_renews_what_is_paqads_and_keeps_what_was_edited() {
    let world = World::onboarded();
    let helper = |stage: &str| world.home.join(format!(".codex/agents/paqad-{stage}.toml"));
    let (current, wiring) = (world.read(helper("planning")), world.read(HOOKS));
    let stamp = paqad_engine::util::digest::ShortHash::of("# {{stamp}}\nname = 'older'\n");
    world.write(helper("planning"), format!("# paqad-stamp:{stamp}\nname = 'older'\n"));
    let edited = world.read(helper("review")) + "model = 'mine'\n";
    world.write(helper("review"), &edited);
    world.write(
        "AGENTS.md",
        world.read("AGENTS.md").replace("This project uses", "An older text about"),
    );
    world.commit();

    assert_eq!(world.paqad(&["update", "--silent"]).ok(), "");
    assert_eq!(world.git(&["status", "--porcelain"]), "");
    assert_eq!((world.read(helper("planning")), world.read(helper("review"))), (current, edited));
    has(
        &world.paqad(&["update"]).ok(),
        &["update  AGENTS.md", "keep    ~/.codex/agents/paqad-review.toml"],
    );
    assert_eq!(world.read(HOOKS), wiring);
}

#[test]
fn the_npm_packages_link_is_not_written_through() {
    let world = World::new();
    world.write("../package/AGENT-BOOTSTRAP.md", "npm's");
    fs::create_dir(world.home.join(".paqad-ai")).unwrap();
    symlink(world.base.join("package"), world.home.join(".paqad-ai/current")).unwrap();
    world.paqad(&["onboard"]).ok();
    assert_eq!(world.read("../package/AGENT-BOOTSTRAP.md"), "npm's");
    has(&world.read(world.home.join(".paqad-ai/current/AGENT-BOOTSTRAP.md")), &["plan.md"]);
}

#[test]
fn a_project_that_git_would_ignore_is_pointed_out() {
    let world = World::new();
    world.write(".gitignore", ".*\n");
    has(&world.paqad(&["onboard"]).stderr, &["git ignores .paqad/"]);
    has(&world.doctor("Project"), &["warn", "git ignores .paqad/"]);
}

#[test]
fn a_dry_run_shows_the_lines_that_would_change() {
    let world = World::new();
    world.write("AGENTS.md", "Mine.\n");
    has(
        &world.paqad(&["onboard", "--dry-run"]).ok(),
        &["--- a/AGENTS.md\n+++ b/AGENTS.md\n", "\n+This project uses Paqad", "\n Mine."],
    );
    assert!(!world.exists(".git/paqad") && !world.exists(".paqad"));
}

#[test]
fn agents_without_hooks_get_an_entry_file() {
    let world = World::new();
    world.write(".github/copilot-instructions.md", "Ours.\n");
    let providers = "cursor,github-copilot,windsurf,continue,junie,aider,aiassistant,antigravity";
    has(
        &world.paqad(&["onboard", "--providers", providers]).ok(),
        &["verify --base", ".aider.conf.yml"],
    );
    for path in ".cursor/rules/paqad.mdc .github/copilot-instructions.md .windsurfrules .continue/rules/paqad.md .junie/AGENTS.md CONVENTIONS.md .aiassistant/rules/guidelines.md ANTIGRAVITY.md".split(' ') {
        has(&world.read(path), &["framework-path.txt"]);
    }
    assert!(world.read(".cursor/rules/paqad.mdc").starts_with("---\n") && !world.exists(".codex"));
    has(&world.read(".cursor/rules/paqad.mdc"), &["alwaysApply: true\n---\n<!--"]);
    world.paqad(&["doctor"]).ok();
}

#[test]
#[ignore = "needs util-linux's script"]
fn a_terminal_gets_a_tick_list() {
    let typed = |keys: &str| {
        let world = World::new();
        world.write("CLAUDE.md", "Ours.\n");
        let mut script = world.command("script");
        script.env("TERM", "xterm").env("PAQAD", PAQAD).args([
            "-qec",
            r#""$PAQAD" onboard"#,
            "/dev/null",
        ]);
        has(&Outcome::of(&mut script, keys.as_bytes()).stdout, &["[x] claude-code", "[ ] cursor"]);
        world
    };
    has(&typed("jjj \n").read(".paqad/project.toml"), &[r#"["claude-code", "cursor"]"#]);
    assert!(!typed("q").exists(".paqad"));
}

#[test]
fn settings_that_the_user_links_to_their_dotfiles_stay_linked() {
    let world = World::new();
    let (settings, dotfile) =
        (".claude/settings.local.json", world.home.join("dotfiles/claude.json"));
    world.write(&dotfile, "{\"model\": \"é’\"}\n");
    fs::set_permissions(&dotfile, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&dotfile, world.home.join("between")).unwrap();
    symlink(world.home.join("between"), world.at(".claude").root.join("settings.local.json"))
        .unwrap();
    world.paqad(&["onboard", "--providers", "claude-code"]).ok();
    has(&world.read(&dotfile), &["é’", "session-start"]);
    assert!(world.root.join(settings).is_symlink() && world.home.join("between").is_symlink());
    assert_eq!(fs::metadata(&dotfile).unwrap().permissions().mode() & 0o777, 0o600);

    world.git(&["add", "--force", settings]);
    has(&world.paqad(&["onboard"]).failed(), &["leads out of the project"]);
}

#[test]
fn a_link_that_git_checked_out_as_a_file_is_left_alone() {
    let world = World::new();
    world.write("AGENTS.md", "Ours.\n");
    symlink("AGENTS.md", world.root.join("CLAUDE.md")).unwrap();
    world.commit();
    world.git(&["clone", "--quiet", "--config", "core.symlinks=false", ".", "../clone"]);
    let clone = world.at("../clone");
    has(&clone.paqad(&["onboard", "--providers", "codex-cli,claude-code"]).ok(), &["left alone"]);
    assert_eq!(clone.read("CLAUDE.md"), "AGENTS.md");

    world.paqad(&["onboard", "--providers", "codex-cli,claude-code"]).ok();
    assert_eq!(world.read("AGENTS.md").matches("This project uses Paqad").count(), 1);
    assert!(world.root.join("CLAUDE.md").is_symlink());
}

#[test]
fn doctor_fix_restores_what_is_paqads_and_nothing_else() {
    let world = World::onboarded();
    let (wiring, helper) = (world.read(HOOKS), world.home.join(".codex/agents/paqad-review.toml"));
    world.write(HOOKS, "{}\n");
    world.write(&helper, "name = 'mine'");
    fs::remove_file(world.home.join(".paqad-ai/bin/paqad")).unwrap();
    world.paqad(&["doctor"]).failed();
    let fixed = world.paqad(&["doctor", "--fix", "--json"]);
    has(&fixed.stderr, &["fixed: .codex/hooks.json"]);
    serde_json::from_str::<Value>(&fixed.ok()).unwrap();
    assert_eq!((world.read(HOOKS), world.read(helper)), (wiring, "name = 'mine'".to_owned()));

    world.write(HOOKS, "{");
    has(&world.paqad(&["doctor", "--fix"]).failed(), &["nothing was written"]);
}
