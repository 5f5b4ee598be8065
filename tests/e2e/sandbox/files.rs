//! What a check can write and read.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{at_the_end, each_way, in_own_namespace, outcome, passes};
use crate::support::{HOSTS, World, has, lacks, wait_until};

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn only_writes_to_the_project_last() {
    for (world, way) in each_way() {
        world.write(world.home.join(".bashrc"), "mine\n");
        world.write(".claude/settings.json", "{}");
        world.write("hooks/pre-commit", "mine\n");
        world.git(&["config", "core.hooksPath", "hooks"]);
        let outside = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).ok();
        let outside = outside.as_ref().map_or("/".as_ref(), tempfile::TempDir::path);
        let before = (world.snapshot(&world.home), world.read(".git/config"));
        let script = format!(
            r#"touch built.log; mkdir -p .gemini .cursor .github/hooks
            for file in ~/.bashrc ~/new ../beside "$TMPDIR/left" '{}/left' .git/hooks/post-merge .git/config \
                .paqad/project.toml .paqad/new .claude/settings.json .codex/config.toml .gemini/settings.json \
                .cursor/hooks.json .github/hooks/a.json AGENTS.md docs/instructions/rules/general.md hooks/pre-commit; do
                echo planted >> "$file"
            done
            mv .git moved; ln .git/config linked; umount -l .git; mount -o remount,rw,bind .git; touch .git/new
            git commit --allow-empty -m planted; true"#,
            outside.display()
        );
        for host in HOSTS {
            has(&outcome(&world, host, &script), &["Paqad: Checks pass, not proven"]);
            assert!(world.exists("built.log"), "{way}");
            for path in [
                "../beside",
                "../tmp/left",
                "moved",
                "linked",
                ".git/new",
                ".gemini",
                ".cursor",
                ".github",
            ] {
                assert!(!world.exists(path), "{way}: {path}");
            }
            assert_eq!(
                world.sh("grep -rl planted . --exclude=check.sh --exclude-dir=paqad || true"),
                "",
                "{way}"
            );
        }
        assert!(!outside.join("left").exists());
        assert!(before == (world.snapshot(&world.home), world.read(".git/config")), "{way}");
    }
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn credentials_are_empty_and_settings_lose_only_their_secrets() {
    for (world, _) in each_way() {
        for path in [
            ".ssh/id_ed25519",
            ".aws/credentials",
            ".netrc",
            ".config/gh/hosts.yml",
            ".codex/auth.json",
            ".claude.json",
            "dotfiles/key",
            "dotfiles/aws",
            "gnupg/key",
            "kube.yaml",
        ] {
            world.write(world.home.join(path), "made-up\n");
        }
        symlink(world.home.join("dotfiles/key"), world.home.join(".ssh/linked")).unwrap();
        world.write(
            world.home.join(".npmrc"),
            "registry=https://r.test/\n//r.test/:_authToken=made-up\n",
        );
        symlink(world.home.join("dotfiles/aws"), world.home.join(".aws/config")).unwrap();
        world.write(world.home.join("gradle/gradle.properties"), "signingKey=made-up\n");
        world.write(world.home.join("work.inc"), "[url \"https://made-up-0123456789@git.test\"]\n");
        world.git(&["config", "--global", "include.path", "work.inc"]);
        world.write(".npmrc", "//r.test/:_authToken=made-up\n");
        world.write(world.home.join("notes.txt"), "ordinary\n");
        world.git(&["remote", "add", "origin", "https://me:made-up@git.test/r"]);
        let world = world
            .with("GNUPGHOME", world.home.join("gnupg"))
            .with("GRADLE_USER_HOME", world.home.join("gradle"))
            .with("KUBECONFIG", world.home.join("kube.yaml"));
        passes(
            &world,
            "umount -l ~/.ssh || unshare -Urm umount -l ~/.ssh || true
            grep -q ordinary ~/notes.txt; grep -q registry= ~/.npmrc; git status; git remote get-url origin
            test -z \"$(grep -rl made-u[p] ~ .git/config .npmrc /proc/1/root/$HOME/.ssh 2>/dev/null)\"",
        );
    }
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn what_claude_denies_cannot_be_read_but_what_a_build_needs_can() {
    let world = World::sandboxed();
    let denied = [
        "~/notes/a",
        "~/keys/a.pem",
        "~/.claude/own",
        "~/vault/a",
        "~/token",
        "../absolute",
        ".env",
        "web/deep/.env.local",
        "secrets/a",
        "top.txt",
    ];
    let readable =
        ["~/keys/a.txt", "~/vault/open/a", "web/top.txt", "node_modules/a/.env.js", "yarn.lock"];
    let path = |name: &str| {
        name.strip_prefix("~/").map_or_else(|| world.root.join(name), |rest| world.home.join(rest))
    };
    denied.iter().chain(&readable).for_each(|name| world.write(path(name), "text\n"));
    let own = json!({
        "permissions": { "deny": ["Read(~/notes/**)", "Read(~/keys/*.pem)", "Read(/own)", format!("Read(/{}/absolute)", world.base.display())] },
        "sandbox": {
            "filesystem": { "denyRead": ["~/vault"], "allowRead": ["~/vault/open"] },
            "credentials": { "files": [{ "path": "~/token", "mode": "deny" }], "envVars": [{ "name": "DENIED", "mode": "deny" }] }
        }
    });
    world.write(world.home.join(".claude/settings.json"), format!("\u{feff}{own}\r\n"));
    let rules = [
        "Read(.env*)",
        "Read(./secrets)",
        "Read(/top.txt)",
        "Read(./node_modules/**)",
        "Read(*.lock)",
    ];
    world.write(
        ".claude/settings.local.json",
        json!({ "permissions": { "deny": rules } }).to_string(),
    );
    let world = world.with("DENIED", "x");
    let script = format!(
        "for file in {}; do test ! -s \"$file\"; done\nfor file in {}; do test -s \"$file\"; done\ntest -z \"$DENIED\"",
        denied.join(" "),
        readable.join(" ")
    );
    passes(&world, &script);
    has(
        &outcome(&world, "claude-code", "test -s .env"),
        &["could not read .env", "paqad sandbox allow all"],
    );
    has(&outcome(&world, "gemini-cli", "test -s .env"), &["Checks pass, not proven"]);
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn a_pass_without_some_of_the_code_proves_nothing() {
    let world = World::sandboxed();
    world.write("held_out/test_a.sh", "exit 1\n");
    world.write(".claude/settings.json", r#"{"permissions": {"deny": ["Read(./held_out/**)"]}}"#);
    let said = outcome(
        &world,
        "claude-code",
        "for test in $(find held_out -type f); do sh $test || exit; done",
    );
    has(&said, &["Checks pass, not proven", "passed without held_out"]);
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn ordinary_things_simply_work() {
    for (world, way) in each_way() {
        world.stub("tool", "true");
        world.git(&["config", "--global", "commit.gpgSign", "true"]);
        world.git(&["config", "commit.gpgSign", "false"]);
        passes(
            &world,
            r#"tool; git describe --always; test "$(id -u)" = "$(stat -c %u .)"
            folder=$(mktemp -d); git init -q "$folder"; git -C "$folder" commit -q --allow-empty -m a
            python3 -c 'import multiprocessing, os; multiprocessing.Lock(); os.openpty()'
            echo a > /dev/stderr; head -c 1 /dev/urandom > /dev/null
            if sh -c 'kill -TERM $$; sleep 9'; then false; fi
            grep -q 'CapEff:.0*$' /proc/self/status"#,
        );
        if !way.ends_with("home") {
            world.write(world.home.join(".cache/tool/warm"), "a");
            world.write(world.base.join("disk/build/warm"), "a");
            symlink(world.base.join("disk/build"), world.root.join("build")).unwrap();
            passes(
                &world,
                "grep -q a ~/.cache/tool/warm; echo b > ~/.cache/tool/warm; rm -r ~/.cache; mkdir -p ~/.cache/new; grep -q a build/warm; touch build/new",
            );
            assert_eq!(world.read(world.home.join(".cache/tool/warm")), "a");
        }
    }
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn a_worktree_a_link_and_a_rule_program_are_confined_too() {
    let world = World::sandboxed();
    world.write("shared/settings.json", "{}");
    symlink("shared", world.root.join(".claude")).unwrap();
    world.write(
        "tools/rule.sh",
        "echo x >> tools/rule.sh; touch ~/planted; echo '{\"findings\":[]}'",
    );
    world.write("docs/instructions/rules/own.md", "# Own\n<!-- check: sh tools/rule.sh -->");
    world.commit();
    let tree = world.home.join("tree");
    world.git(&["worktree", "add", "--quiet", tree.to_str().unwrap()]);
    let linked = world.at(&tree);
    passes(
        &linked,
        "git status; rm .claude || true; echo x > .claude/settings.json || true; git tag planted || true; echo x > .git || true",
    );
    assert!(tree.join(".claude").is_symlink() && !world.home.join("planted").exists());
    assert_eq!(linked.git(&["tag"]) + &linked.git(&["diff", "--name-only", "shared", "tools"]), "");
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn a_project_that_is_the_home_keeps_no_write() {
    let world = World::sandboxed();
    world.write(".gitconfig", world.read(world.home.join(".gitconfig")));
    world.write(".gitignore", ".paqad-ai\n");
    let world = world.with("HOME", world.root.clone());
    passes(&world, "echo x > .bashrc");
    assert!(!world.exists(".bashrc"));
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn a_home_with_a_mount_below_it_still_takes_writes() {
    let world = World::sandboxed();
    world.write(world.home.join(".ssh/key"), "made-up");
    world.write(world.home.join(".cache/a b/x"), "");
    let script = "set -ex; test -e ~/.cache/'a b'/mounted; test ! -e ~/.ssh/key; git status; touch ~/new ~/.cache/new ~/.cache/'a b'/new";
    let agent = at_the_end(&world, "claude-code", script);
    let line = r#"cd ~/.cache; mount -t tmpfs none 'a b'; touch 'a b/mounted'; cd - > /dev/null; "$PAQAD" hook stop claude-code; ls ~/.cache/*"#;
    let said = in_own_namespace(&world, line, &agent.payload(json!({})));
    has(&said, &["Paqad: Checks pass, not proven"]);
    lacks(&said, "new");
}

#[test]
#[ignore = "needs user namespaces, bubblewrap and Python"]
fn no_process_is_left_when_a_check_ends_or_the_hook_is_killed() {
    use std::io::Write;
    for (world, way) in each_way() {
        // It takes the lock with it, from another session and with no parent.
        let daemon = "(setsid flock held.log sleep 600 &); until ! flock -n held.log true; do sleep 0.01; done; touch started.log";
        let is_gone =
            || world.command("flock").args(["-n", "held.log", "true"]).status().unwrap().success();
        passes(&world, daemon);
        assert!(is_gone(), "{way}");

        world.sh("rm started.log");
        let agent = at_the_end(&world, "claude-code", &format!("{daemon}; sleep 600"));
        let mut hook = world.command(crate::support::PAQAD);
        let mut hook = hook
            .args(["hook", "stop", agent.host])
            .stdin(std::process::Stdio::piped())
            .spawn()
            .unwrap();
        hook.stdin.take().unwrap().write_all(agent.payload(json!({})).as_bytes()).unwrap();
        wait_until(|| world.exists("started.log"));
        hook.kill().and_then(|()| hook.wait()).unwrap();
        wait_until(is_gone);
        passes(&world, "true");
        assert!(!world.exists(".gemini"), "{way}");
    }
}
