//! Trims the start-up of an ordinary build on Linux, which is most of what a hook costs.

use std::env::var;
use std::process::{Command, Stdio};

fn main() {
    println!("cargo::rerun-if-changed=cli/build.rs");
    println!("cargo::rerun-if-changed=dist/hot-code.ld");
    let is =
        |key: &str, value: &str| var(key).is_ok_and(|set| set.split(',').any(|part| part == value));
    if is("CARGO_CFG_TARGET_OS", "linux")
        && is("CARGO_CFG_TARGET_ENV", "gnu")
        && !is("CARGO_CFG_TARGET_FEATURE", "crt-static")
    {
        // A position-independent program has thousands of pointers to patch before it starts.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // One shared library fewer to find and map.
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
        let order =
            format!("-Wl,-T,{}/dist/hot-code.ld", var("CARGO_MANIFEST_DIR").unwrap_or_default());
        if is("PROFILE", "release") && linker_takes(&order) == Some(true) {
            println!("cargo::rustc-link-arg-bin=paqad={order}");
        }
    }
}

/// Tries it on an empty program. Not every linker reads such a script: mold does not.
fn linker_takes(argument: &str) -> Option<bool> {
    let folder = var("OUT_DIR").ok()?;
    std::fs::write(format!("{folder}/empty.rs"), "fn main() {}").ok()?;
    let mut rustc = Command::new(var("RUSTC").ok()?);
    rustc.args(["empty.rs", "--target", &var("TARGET").ok()?, &format!("-Clink-arg={argument}")]);
    rustc.args(var("CARGO_ENCODED_RUSTFLAGS").ok()?.split_terminator('\x1f'));
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    Some(rustc.current_dir(folder).stderr(Stdio::null()).status().ok()?.success())
}
