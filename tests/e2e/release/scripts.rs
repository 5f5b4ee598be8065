//! `install.sh` and `install.ps1`, as users run them.

use std::os::unix::fs::symlink;

use paqad_dist::Target;
use serde_json::{Value, json};

use super::publisher::{CURRENT, Publisher, TARGET, built, later, relabelled};
use crate::codex::driver::Codex;
use crate::support::{Agent, Outcome, PAQAD, World, has, patch};

fn run(world: &World, line: &str) -> Outcome {
    Outcome::of(world.command("/bin/sh").args(["-c", line]), b"")
}

/// A machine with BusyBox's programs and nothing else: no curl, and its own wget, tar and sha256sum.
fn with_only_busybox(world: &World) -> World {
    let folder = world.at("../busybox").root;
    run(world, "busybox --install -s ../busybox").ok();
    world.with("PATH", folder)
}

fn publish_shipped(publisher: &Publisher, version: &str) {
    publisher.publish(&publisher.release_of(
        version,
        TARGET,
        &relabelled(&built("PAQAD_LINUX_BIN"), version),
    ));
}

#[test]
#[ignore = "needs the shipped build, the Codex CLI, dash and BusyBox"]
fn from_curl_to_a_silent_update_in_a_real_codex_session() {
    for shell in ["dash", "busybox sh"] {
        let publisher = Publisher::new();
        let world = &publisher.world;
        publish_shipped(&publisher, CURRENT);
        run(world, &format!("curl -fsSL {}/install.sh | {shell}", publisher.server.url)).ok();
        run(world, ". ~/.profile && paqad-ai onboard --providers codex-cli").ok();
        world.commit();
        let codex = Codex::approved(world);

        publish_shipped(&publisher, &later('8'));
        codex.run(vec![]);
        publisher.wait_for_updaters();
        assert_eq!((publisher.version(), publisher.has_new_helpers()), (later('8'), true));
        assert_eq!(world.git(&["status", "--porcelain"]), "");
        let hooks = codex.hooks();
        assert_eq!(
            hooks["hooks"]
                .as_array()
                .unwrap()
                .iter()
                .map(|hook| &hook["trustStatus"])
                .collect::<Vec<_>>(),
            ["trusted"; 10]
        );
        let report = publisher.paqad(&["doctor"]).ok();
        has(
            &report,
            &[
                "[pass] Codex hooks approved",
                "[pass] Managed files",
                "[pass] Updates",
                "[pass] Hook faults",
            ],
        );
    }
}

#[test]
#[ignore = "needs the shipped build, BusyBox, wget, bash, zsh and fish"]
fn the_script_works_with_wget_and_puts_paqad_on_path_once() {
    let publisher = Publisher::new();
    let world = &publisher.world;
    publish_shipped(&publisher, CURRENT);
    let (minimal, install) =
        (with_only_busybox(world), format!("wget -qO- {}/install.sh | sh", publisher.server.url));
    run(&minimal, &format!("{install} -s -- --no-modify-path")).ok();
    std::fs::remove_file(world.base.join("busybox/wget")).unwrap();
    symlink(run(world, "command -v wget").ok().trim(), world.base.join("busybox/wget")).unwrap();
    run(&minimal.with("PAQAD_NO_MODIFY_PATH", "1"), &install).ok();
    assert_eq!(
        paqad_engine::util::files::names(&world.home).unwrap(),
        [".codex", ".gitconfig", ".paqad-ai"]
    );

    run(world, &format!("{install} && {install}")).ok();
    for shell in ["bash -lc", "bash -ic", "zsh -c", "fish -c"] {
        // Without a locale, fish misreads the accent in the home's path.
        let shown = run(
            &world.with("LANG", "C.UTF-8"),
            &format!("{shell} 'paqad --version && printenv PATH'"),
        )
        .ok();
        assert_eq!(
            (shown.contains(CURRENT), shown.matches(".paqad-ai/bin").count()),
            (true, 1),
            "{shell}: {shown}"
        );
    }
    has(&run(world, "bash -lc 'man -w paqad'").ok(), &["paqad.1"]);
}

#[test]
#[ignore = "needs curl, dash and BusyBox"]
fn the_script_installs_nothing_unless_all_is_well() {
    let publisher = Publisher::new();
    let world = &publisher.world;
    publisher.publish(&publisher.release_of(CURRENT, TARGET, b"#!/bin/sh\ntouch \"$HOME/ran\"\n"));
    let script = world.read(publisher.folder.join("install.sh"));
    let before = world.snapshot(&world.home);
    let feed = |world: &World, script: &[u8]| Outcome::of(&mut world.command("/bin/dash"), script);

    for length in (0..script.trim_end().len())
        .rev()
        .enumerate()
        .filter(|(back, _)| *back < 40 || back % 23 == 0)
        .map(|(_, length)| length)
    {
        feed(world, &script.as_bytes()[..length]);
    }
    assert_eq!(publisher.server.asked(""), 0);

    let minimal = with_only_busybox(world);
    std::fs::remove_file(world.base.join("busybox/sha256sum")).unwrap();
    has(&feed(&minimal, script.as_bytes()).failed(), &["cannot be checked"]);
    let archive = world
        .snapshot(&publisher.folder)
        .into_keys()
        .find(|path| path.extension().unwrap() == "gz")
        .unwrap();
    world.write(&archive, "something else");
    has(&feed(world, script.as_bytes()).failed(), &["SHA-256"]);
    std::fs::remove_file(archive).unwrap();
    has(&feed(world, script.as_bytes()).failed(), &["could not download"]);
    world.stub("uname", "echo Plan9");
    has(&feed(world, script.as_bytes()).failed(), &["no build for Plan9"]);
    assert_eq!(paqad_engine::util::files::names(&world.home).unwrap().len(), before.len());
}

#[test]
#[ignore = "needs curl"]
fn the_script_picks_the_archive_for_the_machine() {
    let publisher = Publisher::new();
    let mut release = publisher.small_release(CURRENT);
    let program = release.programs.pop_first().unwrap().1;
    release.programs = [
        Target::LinuxIntelGnu,
        Target::LinuxArm,
        Target::LinuxArmGnu,
        Target::MacIntel,
        Target::MacArm,
    ]
    .map(|target| (target, program.clone()))
    .into();
    publisher.publish(&release);
    for (system, processor, is_translated, target) in [
        ("Linux", "x86_64", 0, Target::LinuxIntelGnu),
        ("Linux", "aarch64", 0, Target::LinuxArm),
        ("Darwin", "x86_64", 0, Target::MacIntel),
        ("Darwin", "x86_64", 1, Target::MacArm),
    ] {
        publisher
            .world
            .stub("uname", &format!(r#"[ "$1" = -s ] && echo {system} || echo {processor}"#));
        publisher.world.stub("sysctl", &format!("echo {is_translated}"));
        run(&publisher.world, "sh ../served/install.sh").ok();
        assert_eq!(publisher.server.asked(&target.to_string()), 1, "{target}");
    }
}

#[test]
#[ignore = "needs the shipped build, curl and Python"]
fn the_release_workflows_rehearsal_passes() {
    let publisher = Publisher::new();
    let url: paqad_installer::release::Address = "http://127.0.0.1:8765".parse().unwrap();
    let release =
        publisher.release_of(CURRENT, TARGET, &std::fs::read(built("PAQAD_LINUX_BIN")).unwrap());
    publisher.publish(&paqad_dist::Release { assets_url: url.clone(), url, ..release });
    let mut rehearsal =
        publisher.world.command(concat!(env!("CARGO_MANIFEST_DIR"), "/dist/rehearse.sh"));
    has(
        &Outcome::of(rehearsal.arg(&publisher.folder).arg(CURRENT), b"").ok(),
        &["Safe to merge", "Removed Paqad"],
    );
}

fn powershell(world: &World, command: &str, input: &str) -> Outcome {
    let quiet = world
        .with("POWERSHELL_TELEMETRY_OPTOUT", "1")
        .with("POWERSHELL_UPDATECHECK", "Off")
        .with("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    Outcome::of(quiet.command("pwsh").args(["-NoProfile", "-Command", command]), input.as_bytes())
}

/// The Linux program stands in for the Windows one, which `wine.rs` covers.
#[test]
#[ignore = "needs PowerShell"]
fn the_powershell_script_and_the_stored_windows_command_run() {
    let publisher = Publisher::new();
    let world = &publisher.world;
    publisher.publish(&publisher.release_of(
        CURRENT,
        Target::Windows,
        &std::fs::read(PAQAD).unwrap(),
    ));
    let script = world.read(publisher.folder.join("install.ps1"));
    assert!(script.is_ascii(), "Windows PowerShell would read it in the local code page");
    world.write("../served/altered.ps1", script.replace("$sha256 = '", "$sha256 = '0"));
    has(&powershell(world, "& ../served/altered.ps1", "").failed(), &["SHA-256"]);
    assert!(!world.exists(publisher.program()));

    powershell(world, "& ../served/install.ps1 -NoModifyPath", "").ok();
    assert!(world.exists(publisher.program()) && !world.exists(world.home.join(".profile")));
    let shown = powershell(
        world,
        &format!("irm {}/install.ps1 | iex; $ErrorActionPreference", publisher.server.url),
        "",
    )
    .ok();
    has(&shown, &["Added it to PATH", "Continue"]);

    publisher.paqad(&["onboard"]).ok();
    let hooks: Value = serde_json::from_str(&world.read(".codex/hooks.json")).unwrap();
    let payload = Agent::new(world, "a").payload(
        json!({ "tool_name": "apply_patch", "tool_input": { "command": patch(&[("a.rs", "x")]) } }),
    );
    let stored = hooks["hooks"]["PreToolUse"][0]["hooks"][0]["commandWindows"].as_str().unwrap();
    has(&powershell(world, stored, &payload).ok(), &[r#""permissionDecision":"deny""#]);
}
