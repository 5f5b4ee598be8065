//! Shell commands at the edit gates.

use crate::support::{Agent, PLAN, SPEC, World, has};

fn project() -> World {
    let world = World::onboarded();
    let files = [
        "src/lib.rs",
        "Cargo.toml",
        "package.json",
        "package-lock.json",
        "README.md",
        "docs/guide.md",
        "target/debug/incremental/a.rs",
        "node_modules/a/index.js",
        "dist/a.js",
        "test.log",
    ];
    for path in files {
        world.write(path, "x\n");
    }
    world.write("fix.patch", "--- a/src/lib.rs\n+++ b/src/lib.rs\n@@ -1 +1 @@\n-x\n+y\n");
    world.write(".gitignore", "/target\n/dist/\n.env\n");
    world.commit();
    world
}

#[test]
fn everyday_commands_draw_no_refusal_while_the_gate_is_closed() {
    let world = project();
    let agent = Agent::at_work(&world, "a");
    let commands: Vec<_> = include_str!("../fixtures/everyday-commands.txt")
        .lines()
        .map(|line| line.replace('⏎', "\n"))
        .collect();
    let refused: Vec<_> = commands
        .iter()
        .filter_map(|command| Some((command, agent.tool("Bash", command).reason()?.to_owned())))
        .collect();
    assert!(commands.len() > 300 && refused.is_empty(), "{refused:#?}");
    has(&world.doctor("Hook faults"), &["pass"]);
}

#[test]
fn a_visible_write_is_refused_like_an_edit() {
    let world = project();
    let agent = Agent::at_work(&world, "a");
    let commands = [
        "echo x > src/lib.rs",
        "echo x >> Cargo.toml",
        "echo x > config.json",
        "python3 gen.py > main.py",
        "make 2> src/errors.rs",
        ": >| src/lib.rs",
        "cat > src/new.rs <<'EOF'\nx\nEOF",
        "{ echo a; echo b; } > src/new.rs",
        "echo x | sudo tee -a src/lib.rs >/dev/null",
        "sed -i s/a/b/ src/lib.rs",
        "sed -Ei.bak -e s/a/b/ README.md src/lib.rs",
        "sed --in-place s/a/b/ src/*.rs",
        "sed -i '' s/a/b/ Cargo.toml",
        "perl -0pi -e s/a/b/ src/lib.rs",
        "awk -i inplace 1 src/lib.rs",
        "sort -o src/app.txt src/app.txt",
        "cp /tmp/a.rs src/",
        "cp -t src README.md /tmp/a.rs",
        "cp -r src copy",
        "cp \"$(mktemp)\" src/lib.rs",
        "mv src/lib.rs /tmp",
        "mv README.md src/readme.rs",
        "rm src/lib.rs",
        "find src -name '*.rs' -exec sed -i s/a/b/ {} +",
        "find . -type f -name '*.rs' -print0 | sort | xargs -0 perl -pi -e s/a/b/",
        "find src -name '*.rs' -delete",
        "for f in $(find src -name '*.rs'); do echo x >> \"$f\"; done",
        "cd \"$(git rev-parse --show-toplevel)\" && echo x > src/lib.rs",
        "cat fix.patch | git apply",
        "yq -i .a=1 package.json",
        "rm -rf src",
        "rm src/{a,lib}.rs",
        "touch src/new.rs",
        "truncate -s 0 src/lib.rs",
        "ln -s lib.rs src/link.rs",
        "install -m 644 /tmp/a src/a.rs",
        "dd if=/tmp/a of=src/lib.rs",
        "curl -sSo src/lib.rs localhost",
        "git mv src/lib.rs src/b.rs",
        "git -C src rm lib.rs",
        "git apply fix.patch",
        "patch -p1 < fix.patch",
        "patch src/lib.rs /tmp/p",
        "cat > /tmp/p.diff <<'EOF'\n--- /dev/null\n+++ b/src/new.rs\nEOF\ngit apply /tmp/p.diff",
        "ls; apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: src/new.rs\n+x\n*** End Patch\nEOF",
        "cd docs && echo x > ../src/lib.rs",
        "cd src; (cd /tmp); echo x > app.txt",
        "f=src/lib.rs; echo x > \"$f\"",
        "echo x > \"$PWD/src/lib.rs\"",
        "for f in src/*.rs; do sed -i s/a/b/ \"$f\"; done",
        "bash -c 'timeout 5 tee src/lib.rs'",
        "echo $(rm src/lib.rs)",
        r"echo 'see C:\temp' > src/lib.rs",
        r"printf 'Wait .\n' > src/lib.rs",
        &format!("cat > src/new.rs <<'EOF'\n{}EOF", "x = '(';\n".repeat(40)),
        "[[ -n a &&\n -n b ]]; echo x > src/lib.rs",
        "cd docs && git -C .. apply fix.patch",
        "cd docs && patch -d .. -p1 -i fix.patch",
        "find docs src -name '*.rs' -exec sed -i s/a/b/ {} +",
        "cd docs && rsync -a ../dist/ ../",
    ];
    let missed: Vec<_> = commands
        .iter()
        .filter(|command| {
            !agent.tool("Bash", command).reason().is_some_and(|reason| reason.contains("plan.md"))
        })
        .collect();
    assert!(missed.is_empty(), "{missed:#?}");

    agent.edit(&[PLAN, SPEC]).allowed();
    for command in commands {
        agent.tool("Bash", command).silent();
    }
}

#[test]
fn a_command_can_write_the_plan_and_its_text_meets_the_rules() {
    let world = project();
    world.write("docs/instructions/rules/general.md", "<!-- forbid: dbg! -->");
    world.set_team("rule_compliance=strict");
    let agent = Agent::at_work(&world, "a");
    let line = "d=.paqad/changes/x; mkdir -p $d\ncat > $d/plan.md <<EOF\n# X\n- do\nEOF\nprintf '%s\\n' 'AC-1: y' > $d/spec.md";
    has(agent.shell(line).allowed(), &["forbid: dbg!"]);
    has(agent.tool("Bash", "echo 'dbg!(a)' >> src/lib.rs").refused(), &["break a rule"]);
    agent.tool("Bash", "sed -i '/dbg!/d' src/lib.rs").silent();
}

#[test]
fn a_turn_of_plainly_read_only_commands_is_not_blamed() {
    for (command, is_blamed) in [
        ("git diff | grep -n x; cat src/*.rs > /dev/null; sed -n 1p README.md", false),
        ("cat a | python3", true),
        ("sed -n 'w b' a", true),
        ("./cat a", true),
    ] {
        let world = project();
        let agent = Agent::at_work(&world, "a");
        agent.tool("Bash", command).silent();
        world.write("src/lib.rs", "saved from an editor");
        assert_eq!(agent.stop().reason().is_some(), is_blamed, "{command}");
    }
}

#[test]
fn a_command_past_the_limits_is_let_through_and_logged() {
    let world = project();
    let agent = Agent::at_work(&world, "a");
    for (command, logged) in [
        (format!("rm src/lib.rs #{}", "x".repeat(300_000)), "longer than 256 KB"),
        (format!("echo {}{}", "$(".repeat(200), ")".repeat(200)), "nests more than 32"),
        (format!("[[ {} ]]", "(".repeat(10_000)), "nests more than 32"),
        ("f() { f; }; f".to_owned(), "nests more than 32"),
        (format!("a=x; {}", "a=$a$a; ".repeat(40)), "too involved"),
    ] {
        agent.tool("Bash", &command).silent();
        has(&world.doctor("Hook faults"), &["warn: 1 ", logged]);
        std::fs::remove_file(world.root.join(".git/paqad/faults.jsonl")).unwrap();
    }
    agent
        .tool(
            "Bash",
            &format!("cat > src/big.rs <<'EOF'\n{}EOF", "fn f() { g((1, 2)); }\n".repeat(5000)),
        )
        .refused();
}
