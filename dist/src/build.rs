//! Builds the program as a release ships it: statically linked, position-independent, and with no
//! path of the machine that built it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use paqad_engine::util::text;
use semver::Version;
use strum::VariantArray;

use crate::target::System;
use crate::{Target, elf};

/// What a command prints, trimmed. Its errors go to the terminal.
pub(crate) fn output_of(command: &mut Command) -> anyhow::Result<String> {
    let name = command.get_program().display().to_string();
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("`{name}` could not be started"))?;
    ensure!(output.status.success(), "`{name}` failed ({})", output.status);
    Ok(text::decode(&output.stdout).trim().to_owned())
}

pub(crate) fn is_installed(program: &str) -> bool {
    Command::new(program).arg("--help").output().is_ok()
}

fn rustc(what: &[&str]) -> anyhow::Result<String> {
    output_of(Command::new("rustc").arg("--print").args(what))
}

fn has_standard_library(target: Target) -> bool {
    rustc(&["target-libdir", "--target", &target.to_string()])
        .is_ok_and(|folder| Path::new(&folder).is_dir())
}

fn host() -> anyhow::Result<Target> {
    Target::named(&rustc(&["host-tuple"])?)
        .context("this machine is not one that Paqad is released for")
}

/// The best target for this machine that its toolchain has.
pub fn this_machine() -> anyhow::Result<Target> {
    let host = host()?;
    // Some of the libraries are in C, which needs a compiler for musl too.
    if !is_installed("cargo-zigbuild") && !is_installed("musl-gcc") {
        return Ok(host);
    }
    let mut same_machine =
        Target::VARIANTS.iter().copied().filter(|target| target.machine() == host.machine());
    Ok(same_machine.find(|&target| has_standard_library(target)).unwrap_or(host))
}

/// Builds `paqad`, with `paqad-ai` beside it, and gives its path. A Linux program that does not come
/// out as a static PIE is an error.
pub fn build(target: Target, version: &Version) -> anyhow::Result<PathBuf> {
    let messages = output_of(&mut cargo_command(target, version)?)?;
    let program = built_program(&messages).context("cargo built no `paqad`")?;
    if target.system() == System::Linux {
        elf::ensure_static_pie(&fs_err::read(&program)?).with_context(|| {
            format!(
                "{} is not a static position-independent executable (install cargo-zigbuild, and \
                 build the musl target)",
                program.display()
            )
        })?;
    }
    Ok(program)
}

fn cargo_command(target: Target, version: &Version) -> anyhow::Result<Command> {
    let source =
        Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("the workspace has no root")?;
    let sysroot = PathBuf::from(rustc(&["sysroot"])?);
    let system = target.system();
    // Zig brings a C compiler and a linker for the Unix targets, where it is installed.
    let with_zig = target != host()? && system != System::Windows && is_installed("cargo-zigbuild");

    let mut flags = remap_path_flags(source, &sysroot);
    match system {
        System::Linux | System::Windows => flags.push("-Ctarget-feature=+crt-static".to_owned()),
        System::Darwin => {}
    }
    if with_zig && system == System::Linux {
        // Zig ignores the `-static-pie` that rustc passes on x86_64, and on Arm rustc passes none.
        flags.push("-Clink-arg=-pie".to_owned());
    }

    let mut cargo = Command::new(if with_zig { "cargo-zigbuild" } else { "cargo" });
    cargo
        .args(["build", "--release", "--locked", "--package=paqad"])
        .arg("--message-format=json-render-diagnostics")
        .arg(format!("--target={target}"))
        .current_dir(source)
        .env("MACOSX_DEPLOYMENT_TARGET", "11.0");
    if !has_standard_library(target) {
        ensure!(
            sysroot.join("lib/rustlib/src").is_dir(),
            "this toolchain has no {target}; run `rustup target add {target}`"
        );
        cargo.arg("-Zbuild-std=std,panic_abort").env("RUSTC_BOOTSTRAP", "1");
        if system == System::Linux {
            // `rust-src` has no C start-up files (crt1.o), so the linker must bring its own.
            flags.push("-Clink-self-contained=no".to_owned());
        }
    }
    if version.to_string() != env!("CARGO_PKG_VERSION") {
        cargo.env("PAQAD_BUILD_VERSION", version.to_string());
    }
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    Ok(cargo)
}

/// The rustc flags that keep this machine's paths out of panic messages.
fn remap_path_flags(source: &Path, sysroot: &Path) -> Vec<String> {
    let remap = |path: &Path, name: &str| format!("--remap-path-prefix={}={name}", path.display());
    let mut flags = vec![remap(source, "/paqad"), remap(sysroot, "/rust")];
    if let Some(cargo_home) = std::env::var_os("CARGO_HOME") {
        flags.push(remap(Path::new(&cargo_home), "/cargo"));
    } else if let Some(home) = std::env::home_dir() {
        flags.push(remap(&home.join(".cargo"), "/cargo"));
    }
    flags
}

/// The path of `paqad` in cargo's JSON messages.
fn built_program(messages: &str) -> Option<PathBuf> {
    for line in messages.lines() {
        let Ok(message) = serde_json::from_str::<serde_json::Value>(line) else { continue };
        if message["target"]["name"] == "paqad"
            && let Some(path) = message["executable"].as_str()
        {
            return Some(path.into());
        }
    }
    None
}
