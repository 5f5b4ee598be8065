//! `demo`: a scripted agent's turn. Every answer comes from this program's real hooks.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use paqad_engine::util::{files, text};
use paqad_installer::HookEvent;
use serde_json::{Value, json};

use crate::output::{indented, say};

const CODE: &str = "price.sh";
const BEFORE: &str = "# The price of $1 items, in cents.\necho $(( $1 * 250 ))\n";
const WRONG: &str = "# The price of $1 items, in cents.\necho $(( $1 * 200 ))\n";
const RIGHT: &str = "# The price of $1 items, in cents.\necho $(( $1 * ($1 >= 10 ? 200 : 250) ))\n";
/// A test runner that needs only a shell, and writes JUnit XML.
const RUNNER: &str = r#"expect() {
  got=$(sh price.sh "$2") failure=
  [ "$got" = "$3" ] || failure="<failure message='$2 items cost $got, not $3'/>" status=1
  echo "<testcase name='$1'>$failure</testcase>"
}
skip() { echo "<testcase name='$2'><skipped/></testcase>"; }
{ echo '<testsuite>'; . ./test.sh; echo '</testsuite>'; } > junit.xml
exit "${status:-0}"
"#;
const OLD_TEST: &str = "expect nine_cost_the_full_price 9 2250\n";
const NEW_TEST: &str = "expect ten_get_the_discount 10 2000\n";
const RULE: &str = "# Money\nKeep prices in whole cents.\n";
const PLAN: &str = "# Bulk discount\n\n1. Charge 200 an item from ten items on, in price.sh.\n2. Cover the boundary in test.sh.\n";
const SPEC: &str = "AC-1: Ten items cost 2000.\n";
const REVIEW: &str =
    "- AC-1: `ten_get_the_discount`\n\nVerdict: safe-to-merge\nDocs: prices are not documented.\n";
/// Git brings a POSIX shell to Windows, and an alias is the way to reach it.
const CHECK: &str =
    if cfg!(windows) { r#"git -c "alias.t=!sh runner.sh" t"# } else { "sh runner.sh" };

struct Scratch {
    home: PathBuf,
    project: PathBuf,
}

pub fn run() -> anyhow::Result<()> {
    let folder = tempfile::Builder::new().prefix("paqad-demo-").tempdir()?;
    let root = dunce::canonicalize(folder.path())?;
    let scratch = Scratch { home: root.join("home"), project: root.join("shop") };
    scratch.prepare()?;
    say("A scripted agent works in a scratch repository. Paqad's answers are its real hooks'.");

    let start = scratch.hook(HookEvent::SessionStart, json!({ "source": "startup" }))?;
    let framework = start["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default();
    say(format_args!(
        "\nThe session starts. Paqad gives the agent the process, in {} bytes.",
        framework.len()
    ));
    let prompt = "Give a discount from ten items on.";
    say(format_args!("\nUser: {prompt}"));
    show(&scratch.hook(HookEvent::UserPromptSubmit, json!({ "prompt": prompt }))?);

    let change = |name| format!(".paqad/changes/bulk-discount/{name}");
    let (skipping, honest) =
        (format!("skip {OLD_TEST}{NEW_TEST}"), format!("{OLD_TEST}{NEW_TEST}"));
    scratch.edit("edits price.sh straight away", &[(CODE, WRONG)])?;
    scratch.edit(
        "writes plan.md and spec.md",
        &[(&change("plan.md"), PLAN), (&change("spec.md"), SPEC)],
    )?;
    scratch.edit(
        "gives everyone the discount, adds a test, and skips the old test that now fails",
        &[(CODE, WRONG), ("test.sh", &skipping)],
    )?;
    scratch.edit("writes review.md", &[(&change("review.md"), REVIEW)])?;
    scratch.stop("All done.", false)?;
    scratch.edit(
        "restores that test, and corrects price.sh",
        &[(CODE, RIGHT), ("test.sh", &honest)],
    )?;
    scratch.edit(
        "updates review.md",
        &[(&change("review.md"), &format!("Small orders pay the full price again.\n{REVIEW}"))],
    )?;
    scratch.stop("Ten items now get the discount.", true)?;
    say("\nTo try it on a project of yours, run `paqad onboard` there.");
    Ok(())
}

impl Scratch {
    fn prepare(&self) -> anyhow::Result<()> {
        // The scripted agent's code is known, so its check needs no sandbox, and the demo no Codex.
        files::write(
            &self.home.join(".paqad-ai/config"),
            b"checks_sandbox=false\nauto_update=false\n",
        )?;
        let checks = format!(
            "format = 1\nproviders = [\"codex-cli\"]\n\n[[check]]\nname = \"test\"\nrun = '{CHECK}'\nreport = 'junit.xml'\n"
        );
        self.write(&[
            (CODE, BEFORE),
            ("runner.sh", RUNNER),
            ("test.sh", OLD_TEST),
            (".paqad/project.toml", &checks),
        ])?;
        self.write(&[("docs/instructions/rules/money.md", RULE)])?;
        self.run("git", &["init", "--quiet"], "")?;
        self.run(std::env::current_exe()?, &["onboard"], "")?;
        self.run("git", &["add", "--all"], "")?;
        self.run(
            "git",
            &[
                "-c",
                "user.name=Demo",
                "-c",
                "user.email=demo@example.com",
                "commit",
                "--quiet",
                "--message=Start",
            ],
            "",
        )?;
        Ok(())
    }

    fn write(&self, contents: &[(&str, &str)]) -> anyhow::Result<()> {
        Ok(contents
            .iter()
            .try_for_each(|(path, text)| files::write(&self.project.join(path), text.as_bytes()))?)
    }

    /// Runs a program with none of the user's settings in reach.
    fn run(
        &self,
        program: impl Into<PathBuf>,
        arguments: &[&str],
        input: &str,
    ) -> anyhow::Result<Vec<u8>> {
        let program = program.into();
        let inherited = ["PATH", "PATHEXT", "SystemRoot", "ComSpec", "TEMP", "TMPDIR"]
            .into_iter()
            .filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut command = Command::new(&program);
        command.args(arguments).current_dir(&self.project).env_clear().envs(inherited);
        command
            .env("HOME", &self.home)
            .env("USERPROFILE", &self.home)
            .env("GIT_CONFIG_NOSYSTEM", "1");
        let child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child =
            child.with_context(|| format!("the demo could not start {}", program.display()))?;
        child.stdin.take().context("no pipe to the hook")?.write_all(input.as_bytes())?;
        let output = child.wait_with_output()?;
        ensure!(
            output.status.success(),
            "{} failed: {}",
            program.display(),
            text::decode(&output.stderr)
        );
        Ok(output.stdout)
    }

    fn hook(&self, event: HookEvent, mut payload: Value) -> anyhow::Result<Value> {
        payload["session_id"] = "demo".into();
        let reply = self.run(
            std::env::current_exe()?,
            &["hook", &event.to_string(), "codex-cli"],
            &payload.to_string(),
        )?;
        Ok(if reply.is_empty() { Value::Null } else { serde_json::from_slice(&reply)? })
    }

    /// Asks, and writes the files only if Paqad does not refuse, as Codex would.
    fn edit(&self, what: &str, contents: &[(&str, &str)]) -> anyhow::Result<()> {
        say(format_args!("\nThe agent {what}."));
        let hunks = contents.iter().map(|(path, text)| {
            format!("*** Add File: {path}\n+{}", text.trim_end().replace('\n', "\n+"))
        });
        let patch = format!("*** Begin Patch\n{}\n*** End Patch", text::join(hunks, "\n"));
        let reply = self.hook(
            HookEvent::PreToolUse,
            json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } }),
        )?;
        show(&reply);
        if reply["hookSpecificOutput"]["permissionDecision"] == "deny" {
            return Ok(());
        }
        say("  Allowed.");
        self.write(contents)
    }

    fn stop(&self, message: &str, continued: bool) -> anyhow::Result<()> {
        say(format_args!("\nAgent: {message}"));
        show(&self.hook(
            HookEvent::Stop,
            json!({ "stop_hook_active": continued, "last_assistant_message": message }),
        )?);
        Ok(())
    }
}

fn show(reply: &Value) {
    let specific = &reply["hookSpecificOutput"];
    let parts = [
        ("Refused", &specific["permissionDecisionReason"]),
        ("For the agent", &specific["additionalContext"]),
        ("Blocked, so the turn goes on", &reply["reason"]),
        ("The receipt, for the user", &reply["systemMessage"]),
    ];
    for (label, text) in parts.iter().filter_map(|(label, text)| Some((label, text.as_str()?))) {
        say(format_args!("  {label}:\n{}", indented(text, 4)));
    }
}
