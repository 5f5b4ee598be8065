//! Builds the program as a release ships it: with no library to find at run time, and no path of
//! the machine that built it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};
use paqad_engine::util::text;
use semver::Version;
use strum::VariantArray;

use crate::Target;
use crate::target::System;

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
    let mut same_machine =
        Target::VARIANTS.iter().copied().filter(|target| target.machine() == host.machine());
    Ok(same_machine.find(|&target| has_standard_library(target)).unwrap_or(host))
}

/// Builds `paqad`, with `paqad-ai` beside it, and gives its path.
pub fn build(target: Target, version: &Version) -> anyhow::Result<PathBuf> {
    let source =
        Path::new(env!("CARGO_MANIFEST_DIR")).parent().context("the workspace has no root")?;
    let sysroot = PathBuf::from(rustc(&["sysroot"])?);
    let cargo_home = std::env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cargo")));
    let private = [(source, "/paqad"), (&sysroot, "/rust")]
        .into_iter()
        .chain(cargo_home.as_deref().map(|home| (home, "/cargo")));
    let mut flags: Vec<_> = private
        .map(|(path, name)| format!("--remap-path-prefix={}={name}", path.display()))
        .collect();
    flags.extend(
        match target.system() {
            // At a fixed address there are no pointers to patch at each start.
            System::Linux => &["-Ctarget-feature=+crt-static", "-Crelocation-model=static"][..],
            System::Windows => &["-Ctarget-feature=+crt-static"],
            System::Darwin => &[],
        }
        .iter()
        .map(|&flag| flag.to_owned()),
    );

    if target.system() == System::Linux {
        // Most of a hook's time is page faults, and this puts its code on a quarter of the pages.
        let order = format!("-Clink-arg={}", source.join("dist/hot-code.ld").display());
        flags.extend([
            "-Csymbol-mangling-version=v0".to_owned(),
            "-Clink-arg=-T".to_owned(),
            order,
        ]);
    }

    // Zig brings a C compiler and a linker for the Unix targets, where it is installed.
    let with_zig =
        target != host()? && target.system() != System::Windows && is_installed("cargo-zigbuild");
    let mut cargo = Command::new(if with_zig { "cargo-zigbuild" } else { "cargo" });
    cargo.args([
        "build",
        "--release",
        "--locked",
        "--package=paqad",
        "--message-format=json-render-diagnostics",
    ]);
    cargo
        .arg(format!("--target={target}"))
        .current_dir(source)
        .env("MACOSX_DEPLOYMENT_TARGET", "11.0");
    if !has_standard_library(target) {
        ensure!(
            sysroot.join("lib/rustlib/src").is_dir(),
            "this toolchain has no {target}; run `rustup target add {target}`"
        );
        cargo.arg("-Zbuild-std=std,panic_abort").env("RUSTC_BOOTSTRAP", "1");
        flags.extend(
            (target.system() == System::Linux).then(|| "-Clink-self-contained=no".to_owned()),
        );
    }
    if version.to_string() != env!("CARGO_PKG_VERSION") {
        cargo.env("PAQAD_BUILD_VERSION", version.to_string());
    }

    let messages = output_of(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f")))?;
    let mut artifacts =
        messages.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let program = artifacts.find_map(|message| {
        message["executable"]
            .as_str()
            .filter(|_| message["target"]["name"] == "paqad")
            .map(PathBuf::from)
    });
    program.context("cargo built no `paqad`")
}
