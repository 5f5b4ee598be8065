//! `verify --base`, as CI runs it.

use crate::support::{Outcome, PLAN, REVIEW, SPEC, World, has, lacks};

fn branch(world: &World, files: &[(&str, &str)]) {
    world.git(&["switch", "--quiet", "--force-create", "feature", "main"]);
    commit(world, files);
}

fn commit(world: &World, files: &[(&str, &str)]) {
    for (path, text) in files {
        world.write(path, text);
    }
    world.commit();
}

fn verify(world: &World) -> Outcome {
    world.paqad(&["verify", "--base", "main"])
}

#[test]
fn a_branch_needs_a_complete_change_of_its_own() {
    let world = World::onboarded();
    branch(&world, &[("README.md", "Docs.")]);
    has(&verify(&world).ok(), &["Nothing to verify"]);
    commit(&world, &[("src/app.txt", "two")]);
    has(
        &verify(&world.with("PAQAD_DISABLED", "1").with("PAQAD_STAGES_MODE", "off")).failed(),
        &["plan.md", "review.md"],
    );
    commit(&world, &[PLAN, SPEC, REVIEW, (".paqad/changes/abandoned/plan.md", PLAN.1)]);
    has(&verify(&world).ok(), &["Checks pass, not proven (demo)", "abandoned is not complete"]);
    commit(&world, &[("src/app.txt", "three")]);
    has(&verify(&world).inconclusive(), &["Inconclusive", "src/app.txt changed after the review"]);

    world.git(&["branch", "--force", "main"]);
    commit(&world, &[("src/app.txt", "four"), (PLAN.0, "# Demo\n- A typo mended.\n")]);
    has(&verify(&world).failed(), &["of earlier work"]);
    world.git(&["mv", ".paqad/changes/demo", ".paqad/changes/renamed"]);
    world.commit();
    has(&verify(&world).failed(), &["of earlier work"]);
}

#[test]
fn only_what_is_committed_counts_and_nothing_is_touched() {
    let world = World::onboarded();
    world.write(".gitignore", "installed/\n");
    world.write("installed/tool", "");
    world.set_check("test -e installed/tool && ! grep broken src/app.txt");
    branch(&world, &[("src/app.txt", "broken"), PLAN, SPEC]);
    world.write("src/app.txt", "mended");
    world.write(REVIEW.0, REVIEW.1);
    let before = (world.snapshot(".."), std::fs::read(world.root.join(".git/index")).unwrap());
    has(&verify(&world).failed(), &["[fail] check test", "[fail] review"]);
    assert_eq!(
        before,
        (world.snapshot(".."), std::fs::read(world.root.join(".git/index")).unwrap())
    );

    world.commit();
    world.write("src/app.txt", "broken");
    has(&verify(&world).ok(), &["Checks pass, not proven"]);
}

#[test]
fn the_policy_is_the_bases() {
    let world = World::onboarded();
    world.write("docs/instructions/rules/a.md", "<!-- check: sh tools/rule.sh -->");
    world.write("tools/rule.sh", r#"grep -q bad src/app.txt && echo '{"findings":[{"file":"src/app.txt","message":"bad"}]}' || echo '{"findings":[]}'"#);
    world.set_team("rule_compliance=strict");
    let loosened = [
        (".paqad/project.toml", "exempt = ['**']"),
        (".paqad/configs/.config.policy", "stages_mode=off\nrule_compliance=off"),
        ("tools/rule.sh", r#"echo '{"findings":[]}'"#),
    ];
    branch(&world, &loosened);
    has(&verify(&world).ok(), &["[warn] policy", "project.toml"]);
    commit(&world, &[("src/app.txt", "bad and broken")]);
    has(&verify(&world).failed(), &["[fail] planning", "[fail] check test", "[fail] rules"]);
}

#[test]
fn a_base_that_has_moved_on_or_has_no_policy_is_fine() {
    let world = World::new();
    commit(&world, &[("src/app.txt", "one")]);
    branch(&world, &[("src/app.txt", "two"), PLAN, SPEC, REVIEW]);
    world.paqad(&["onboard"]).ok();
    world.set_check("true");
    world.git(&["switch", "--quiet", "main"]);
    commit(&world, &[("src/theirs.rs", "x")]);
    world.git(&["switch", "--quiet", "--detach", "feature"]);
    has(&verify(&world).ok(), &["Checks pass, not proven", "main has none"]);
    has(
        &world.paqad(&["verify", "--base=--help"]).failed(),
        &["is not a commit here", "fetch-depth"],
    );
}

#[test]
fn the_markdown_receipt_has_everything_and_text_stays_text() {
    let world = World::onboarded();
    world.set_check("echo '``` error'; ! grep -q two src/app.txt");
    let decision = r#"{"title":"Keep <b>v1</b>?","options":[{"option_key":"a","label":"Keep it"}],"chosen":"a","rationale":"Ask @team\n# Now"}"#;
    let spec = (SPEC.0, "- **AC-1:** a | b works.\n\n### AC-7\nIt says two.\n");
    branch(
        &world,
        &[
            ("src/app.txt", "two"),
            PLAN,
            spec,
            REVIEW,
            (".paqad/decisions/resolved/D-1.json", decision),
        ],
    );
    let receipt = world.paqad(&["verify", "--base", "main", "--markdown"]).failed();
    has(
        &receipt,
        &[
            "## Paqad: Needs your attention",
            "| check test |",
            "- [x] planning",
            "- [ ] checks",
            "- AC-1: a \\| b works.",
            "- AC-7: It says two.",
        ],
    );
    has(&receipt, &["Keep \\<b\\>v1\\</b\\>? A: Keep it. Ask", "````text\n``` error\n````"]);
    lacks(&receipt, "@team");
    has(
        &world.paqad(&["verify", "--base", "main", "--json"]).stdout,
        &[r#""outcome": "needs-attention""#, "AC-7"],
    );
}

#[test]
fn a_temporary_checkout_has_the_tags_and_the_files_of_a_partial_clone() {
    let origin = World::onboarded();
    origin.set_check("git describe --tags");
    origin.git(&["tag", "--annotate", "--message=First", "v1"]);
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    branch(&origin, &[("src/app.txt", "two"), PLAN, SPEC, REVIEW]);
    origin.git(&["switch", "--quiet", "main"]);
    commit(&origin, &[("docs/instructions/rules/new.md", "# New")]);
    let address = format!("file://{}", origin.root.display());
    origin.git(&[
        "clone",
        "--quiet",
        "--filter=blob:none",
        "--branch=feature",
        &address,
        "../clone",
    ]);
    has(
        &origin.at("../clone").paqad(&["verify", "--base", "origin/main"]).ok(),
        &["Checks pass, not proven"],
    );
}

#[test]
fn installed_packages_cannot_pass_a_branch_with_code_that_is_not_committed() {
    let world = World::onboarded();
    world.write(".gitignore", "node_modules/\n");
    world.set_check("! grep broken node_modules/lib/a.js");
    std::fs::create_dir(world.root.join("node_modules")).unwrap();
    std::os::unix::fs::symlink("../src", world.root.join("node_modules/lib")).unwrap();
    branch(&world, &[("src/a.js", "broken"), PLAN, SPEC, REVIEW]);
    verify(&world).failed();
    world.write("src/a.js", "mended");
    has(&verify(&world).failed(), &["[fail] check test"]);
}
