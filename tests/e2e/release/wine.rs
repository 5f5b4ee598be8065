//! The real Windows program and its MSI, under Wine.

use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use paqad_dist::Target;
use serde_json::json;

use super::publisher::{CURRENT, Publisher, built, later, relabelled};
use crate::support::{Outcome, World, has, lacks, patch, wait_until};

const PROGRAM: &str = r"C:\users\dev\.paqad-ai\bin\paqad.exe";
const ORIGINAL_PATH: &str = r"%SystemRoot%\tools;C:\mine";

struct Windows {
    publisher: Publisher,
    /// The project, with Wine's variables.
    world: World,
    /// The Windows user's home.
    home: PathBuf,
}

impl Windows {
    fn boot() -> Self {
        let publisher = Publisher::new();
        publisher.world.paqad(&["onboard"]).ok();
        let prefix = publisher.world.base.join("wine");
        let world = publisher
            .world
            .with("WINEPREFIX", &prefix)
            .with("WINEDEBUG", "-all")
            .with("USER", "dev")
            .with("LANG", "C.UTF-8");
        let world = world.with("WINEDLLOVERRIDES", "mscoree,mshtml=;winemenubuilder.exe=d");
        let windows = Self { home: prefix.join("drive_c/users/dev"), publisher, world };
        windows.run(&["wineboot", "--init"]);
        // Rust's standard library needs this one function, which Wine 8 has only under an older name.
        windows.world.write(
            "../random.def",
            "LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n",
        );
        let mut link = windows.world.command("x86_64-w64-mingw32-gcc");
        Outcome::of(
            link.args(["-shared", "../random.def", "-o"])
                .arg(prefix.join("drive_c/windows/system32/bcryptprimitives.dll")),
            b"",
        )
        .ok();
        windows.run(&[
            "reg",
            "add",
            r"HKCU\Environment",
            "/v",
            "Path",
            "/t",
            "REG_EXPAND_SZ",
            "/d",
            ORIGINAL_PATH,
            "/f",
        ]);
        windows
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.world.command("timeout");
        command.args(["180", "wine"]).args(arguments);
        command
    }

    fn run(&self, arguments: &[&str]) -> String {
        self.feed(arguments, "")
    }

    /// Through files, since Wine's own services keep the pipes of the program that started them.
    #[track_caller]
    fn feed(&self, arguments: &[&str], input: &str) -> String {
        let [mut given, mut log] = [(); 2].map(|()| tempfile::tempfile().unwrap());
        given.write_all(input.as_bytes()).and_then(|()| given.rewind()).unwrap();
        let status = self
            .command(arguments)
            .stdin(given)
            .stdout(log.try_clone().unwrap())
            .stderr(log.try_clone().unwrap())
            .status()
            .unwrap();
        let mut output = Vec::new();
        log.rewind().and_then(|()| log.read_to_end(&mut output)).unwrap();
        let output = String::from_utf8_lossy(&output).into_owned();
        assert!(status.success(), "{arguments:?}: {status}\n{output}");
        output
    }

    /// Gives the MSI's path.
    fn publish(&self, version: &str) -> String {
        let program = built("PAQAD_WINDOWS_BIN");
        let release =
            self.publisher.release_of(version, Target::WindowsGnu, &relabelled(&program, version));
        std::fs::copy(
            program.with_file_name("paqad-ai.exe"),
            release.programs[&Target::WindowsGnu].with_file_name("paqad-ai.exe"),
        )
        .unwrap();
        self.publisher.publish(&release);
        format!("Z:{}/paqad-{version}-x86_64.msi", self.publisher.folder.display())
            .replace('/', "\\")
    }

    fn search_path(&self) -> String {
        self.run(&["reg", "query", r"HKCU\Environment", "/v", "Path"])
    }

    fn helper(&self) -> String {
        std::fs::read_to_string(self.home.join(".codex/agents/paqad-planning.toml"))
            .unwrap_or_default()
    }

    fn hook(&self, event: &str, payload: &serde_json::Value) -> String {
        // Through `cmd`, as a stored command can be.
        self.feed(&["cmd", "/c", PROGRAM, "hook", event, "codex-cli"], &payload.to_string())
    }
}

impl Drop for Windows {
    /// Ends the Wine of this prefix, and no other.
    fn drop(&mut self) {
        for option in ["--kill", "--wait"] {
            _ = self.world.command("wineserver").arg(option).status();
        }
    }
}

#[test]
#[ignore = "needs the Windows build, Wine, MinGW and msitools"]
fn an_msi_install_refuses_updates_silently_upgrades_and_goes() {
    let windows = Windows::boot();
    let first = windows.publish(CURRENT);
    windows.run(&["msiexec", "/i", &first, "/qn"]);
    has(&windows.search_path(), &["REG_EXPAND_SZ", ORIGINAL_PATH, r"C:\users\dev\.paqad-ai\bin"]);
    has(&windows.helper(), &["You are the planning stage", &PROGRAM.replace('\\', "/")]);
    has(&windows.run(&[r"C:\users\dev\.paqad-ai\bin\paqad-ai.exe", "--version"]), &[CURRENT]);
    let edit = json!({ "session_id": "a", "tool_name": "apply_patch", "tool_input": { "command": patch(&[(r"src\a.rs", "x")]) } });
    has(
        &windows.hook("pre-tool-use", &edit),
        &[r#""permissionDecision":"deny""#, "src/a.rs", "plan.md"],
    );

    // This copy runs until its input ends.
    let mut waiting = windows
        .command(&[PROGRAM, "hook", "pre-tool-use", "codex-cli"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    windows.publish(&later('8'));
    let start = json!({ "session_id": "a", "source": "startup" });
    let held = windows.publisher.server.hold();
    // `find` ends only when the pipe closes, and that must be while the updater still waits.
    windows.world.write(
        "../start.cmd",
        format!("@{PROGRAM} hook session-start codex-cli | find \"additionalContext\"\r\n"),
    );
    has(
        &windows.feed(&["cmd", "/c", r"..\start.cmd"], &start.to_string()),
        &["how work is done here"],
    );
    drop(held);
    wait_until(|| windows.helper().contains("planning STAGE"));
    has(&windows.run(&[PROGRAM, "self", "update"]), &[&later('8'), "up to date"]);
    waiting.stdin.take().unwrap().write_all(edit.to_string().as_bytes()).unwrap();
    has(&String::from_utf8_lossy(&waiting.wait_with_output().unwrap().stdout), &["deny"]);

    let last = windows.publish(&later('9'));
    windows.run(&["msiexec", "/i", &last, "/qn"]);
    has(&windows.run(&[PROGRAM, "--version"]), &[&later('9')]);
    assert_eq!(windows.search_path().matches(".paqad-ai").count(), 1);
    assert!(!windows.command(&["msiexec", "/i", &first, "/qn"]).status().unwrap().success());

    windows.run(&["msiexec", "/x", &last, "/qn"]);
    lacks(&windows.search_path(), "paqad");
    has(&windows.search_path(), &["REG_EXPAND_SZ", ORIGINAL_PATH]);
    for folder in [".paqad-ai", ".codex"].map(|name| windows.home.join(name)) {
        assert!(!folder.exists(), "{:?}", windows.world.snapshot(folder).keys());
    }
}

#[test]
#[ignore = "needs the Windows build, Wine and MinGW"]
fn what_the_powershell_script_runs_keeps_path_as_it_was_and_can_be_undone() {
    let windows = Windows::boot();
    windows.publish(CURRENT);
    let name = format!("paqad-{CURRENT}-{}.zip", Target::WindowsGnu);
    for (path, bytes) in paqad_installer::release::archive::read(
        &name,
        &std::fs::read(windows.publisher.folder.join(&name)).unwrap(),
    )
    .unwrap()
    {
        windows.world.write(format!("../unpacked/{path}"), bytes);
    }
    let before = windows.search_path();
    for _ in 0..2 {
        windows.run(&["../unpacked/paqad.exe", "self", "install"]);
    }
    assert_eq!(
        windows.search_path(),
        before.replace(ORIGINAL_PATH, &format!(r"C:\users\dev\.paqad-ai\bin;{ORIGINAL_PATH}"))
    );

    windows.publish(&later('8'));
    has(&windows.run(&[PROGRAM, "self", "update"]), &["Updated Paqad"]);
    has(&windows.run(&[PROGRAM, "self", "rollback"]), &["Rolled back"]);
    has(&windows.hook("session-start", &json!({ "session_id": "a" })), &["how work is done here"]);
    windows.run(&[r"C:\users\dev\.paqad-ai\bin\paqad-ai.exe", "self", "uninstall"]);
    assert_eq!(windows.search_path(), before);
    assert!(
        !windows.home.join(".paqad-ai").exists(),
        "{:?}",
        windows.world.snapshot(windows.home.join(".paqad-ai")).keys()
    );
}
