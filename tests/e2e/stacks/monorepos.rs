//! Projects of several packages.

use super::{expect, onboarded};
use crate::support::{Agent, PLAN, REVIEW, SPEC, has, lacks};

#[test]
fn a_monorepo_checks_the_packages_that_a_change_can_break() {
    let package = |name: &str, uses: &str| {
        format!(r#"{{"name":"{name}","dependencies":{{"{uses}":"*"}},"scripts":{{"test":"x"}}}}"#)
    };
    let world = onboarded(&[
        ("package.json", r#"{"scripts":{"test":"pnpm -r test"}}"#),
        ("pnpm-lock.yaml", ""),
        ("apps/web [new]/package.json", &package("web", "@a/ui")),
        ("packages/ui/package.json", &package("@a/ui", "react")),
        ("packages/cli/package.json", &package("cli", "other")),
        ("generated/package.json", &package("generated", "other")),
        (".gitignore", "generated/"),
        ("api/go.mod", ""),
    ]);
    has(&world.read("docs/instructions/rules/react.md"), &["# React"]);
    has(&world.read(".codex/mcp.json"), &["gopls", "playwright"]);
    world.write(world.home.join(".paqad-ai/config"), "checks_sandbox=false\n");
    world.stub("pnpm", r#"basename "$PWD" >> "$HOME/ran""#);
    world.commit();
    lacks(&world.read(".paqad/project.toml"), "generated");
    for (file, ran) in [
        ("packages/ui/a.ts", "web [new]\nui\n"),
        ("apps/web [new]/a.ts", "web [new]\n"),
        ("pnpm-lock.yaml", "web [new]\ncli\nui\n"),
    ] {
        world.write(world.home.join("ran"), "");
        let agent = Agent::at_work(&world, file);
        agent.edit(&[PLAN, SPEC]).allowed();
        agent.edit(&[(file, "x")]).allowed();
        agent.edit(&[(REVIEW.0, &format!("{}{file}", REVIEW.1))]).allowed();
        has(agent.stop().notice(), &["[pass] check"]);
        assert_eq!(world.read(world.home.join("ran")), ran);
        world.commit();
    }
}

#[test]
fn a_package_that_uses_very_many_others_is_always_checked() {
    let manifest = |number: usize| {
        let uses = format!(r#""dependencies": {{"p{}": "*"}}"#, number + 1);
        let text = format!(r#"{{"name": "p{number}", "scripts": {{"test": "jest"}}, {uses}}}"#);
        (format!("packages/p{number}/package.json"), text)
    };
    let files: Vec<_> = (0..200).map(manifest).collect();
    let world = onboarded(&files.iter().map(|(path, text)| (&**path, &**text)).collect::<Vec<_>>());
    let project: toml::Table = world.read(".paqad/project.toml").parse().unwrap();
    let paths = |folder: &str| {
        let check = project["check"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["dir"].as_str() == Some(folder));
        check.unwrap().get("paths").map(ToString::to_string)
    };
    assert_eq!(paths("packages/p198").unwrap(), r#"["/packages/p198", "/packages/p199"]"#);
    assert_eq!(paths("packages/p0"), None);
}

#[test]
fn turbo_and_nx_run_the_packages_since_they_build_first() {
    let member =
        ("apps/web/package.json", r#"{"scripts":{"test":"vitest","lint":"eslint --fix"}}"#);
    let root = ("package.json", r#"{"scripts":{"test":"turbo run test","lint":"turbo run lint"}}"#);
    let turbo = ("turbo.json", r#"{"tasks":{"test":{"dependsOn":["^build"]},"lint":{}}}"#);
    expect(&[
        (&[root, turbo, member], "npm test"),
        (&[("package.json", "{}"), turbo, member], "npx --no-install turbo run test"),
        (
            &[("package.json", "{}"), ("nx.json", "{}"), member],
            "npx --no-install nx run-many -t test",
        ),
    ]);
}

#[test]
fn a_workspace_says_which_packages_are_its_members() {
    let package = r#"{"scripts":{"test":"vitest"}}"#;
    let world = onboarded(&[
        ("package.json", "{}"),
        ("pnpm-workspace.yaml", "packages:\r\n  - 'libs/**' # All\r\n  - '!**/old/**'\r\n"),
        ("libs/a/b/c/deep/package.json", package),
        ("libs/old/package.json", package),
        ("stray/package.json", package),
        ("site/package.json", package),
        ("site/pnpm-lock.yaml", ""),
    ]);
    let file = world.read(".paqad/project.toml");
    let folders: Vec<_> = file.lines().filter(|line| line.starts_with("dir")).collect();
    assert_eq!(folders, [r#"dir = "site""#, r#"dir = "libs/a/b/c/deep""#]);
}
