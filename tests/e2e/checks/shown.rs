//! What the user and the agent are shown of the checks, and what they are not.

use super::receipt;
use crate::support::{Agent, World, has, lacks};

#[test]
fn a_secret_is_masked_wherever_output_is_shown_or_stored() {
    let token = format!("ghp_{}", "dummy0".repeat(6));
    let world = World::onboarded().with("DB_PASSWORD", "dummy-one").with("OTHER", &token);
    world.write(".gitignore", ".env\n");
    world.write(".env", "# Local\r\nexport API_KEY=\"dummy-two\"\r\n");
    let script = r#"echo "error: postgres://app:$DB_PASSWORD@db/x $OTHER"; cat .env
        printf 'error: %0389d%s\n' 0 "$DB_PASSWORD"; printf '\033[1m%s\033[0m\n' "$DB_PASSWORD"
        echo '-----BEGIN PRIVATE KEY-----'; seq 100 | sed "s/^/$(echo dum)my0000000000000000000000/"; echo '-----END PRIVATE KEY-----'; echo last; grep -q one src/app.txt"#;
    world.write("t.sh", script);
    world.write(
        "rule.sh",
        r#"echo "{\"findings\":[{\"file\":\"a\",\"message\":\"found $DB_PASSWORD\"}]}""#,
    );
    world.write("docs/instructions/rules/own.md", "# Own\n<!-- check: sh rule.sh -->");
    world.set_check("sh t.sh");
    world.git(&["switch", "--quiet", "--create", "work"]);
    let agent = Agent::planned(&world);
    agent.develop("two");
    let mut said = vec![agent.stop().refused().to_owned(), agent.stop_again().notice().to_owned()];
    has(&said[0], &["postgres://app:[masked]@db/x [masked]", "\nlast"]);
    has(&said[1], &["found [masked]"]);
    for arguments in
        [&["verify"][..], &["verify", "--json"], &["status", "--json"], &["log", "--json"]]
    {
        said.push(world.paqad(arguments).stdout);
    }
    world.commit();
    said.push(world.paqad(&["verify", "--base", "main", "--markdown"]).failed());
    said.push(world.sh("grep -r dumm .git/paqad || true"));
    lacks(&said.concat(), "dumm");
}

#[test]
fn the_user_hears_once_when_a_switch_brings_other_commands() {
    let world = World::onboarded();
    world.set_check("sh old.sh");
    world.git(&["switch", "--quiet", "--create", "other"]);
    world.write("docs/instructions/rules/own.md", "# Own\n<!-- check: sh rule.sh -->");
    world.set_check("sh new.sh");
    world.git(&["switch", "--quiet", "main"]);
    let agent = Agent::at_work(&world, "a");
    agent.shell("git switch --quiet other").allowed();
    agent.stop().silent();
    let answer = Agent::new(&world, "b").prompt("Go.");
    has(answer.notice(), &["New: `sh new.sh`, `sh rule.sh`. Gone: `sh old.sh`."]);
    lacks(answer.allowed(), "new.sh");
    agent.prompt("Go on.").silent();
}

#[test]
fn a_key_of_a_newer_paqad_is_a_warning_and_the_checks_run() {
    let world = World::onboarded();
    world.set_project(
        "later = 1\r\n[[check]]\r\nname = 'a'\r\nrun = 'true'\r\nretries = { most = 2 }\r\n",
    );
    let agent = Agent::planned(&world);
    agent.develop("two");
    let warnings =
        ["project.toml:3: the unknown key `later`", "project.toml:7: the unknown key `retries`"];
    has(
        agent.stop().notice(),
        &[&["Checks pass, not proven", "[pass] check a"][..], &warnings].concat(),
    );
    has(&world.doctor("Project"), &warnings);
}

#[test]
fn a_pass_shows_no_output() {
    let world = World::onboarded();
    receipt(&world, "codex-cli", "echo chat$((1 + 1))ter");
    lacks(&world.paqad(&["verify", "--json"]).ok(), "chat2ter");
}
