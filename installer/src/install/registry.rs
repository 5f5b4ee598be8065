//! Paqad's folder on the user's `PATH` in the Windows registry.
//!
//! The value is read without expanding its `%VARIABLES%`, and written back with the type it had.

use windows_registry::{CURRENT_USER, Type};

use crate::machine::Machine;

const NOT_FOUND: i32 = 0x8007_0002_u32.cast_signed();

pub(super) fn add(machine: &Machine) -> Vec<anyhow::Result<String>> {
    edit(machine, |path, folder| {
        if path.split(';').any(|entry| is_same(entry, folder)) {
            path.to_owned()
        } else if path.is_empty() {
            folder.to_owned()
        } else {
            format!("{folder};{path}")
        }
    })
}

pub(super) fn remove(machine: &Machine) -> Vec<anyhow::Result<String>> {
    edit(machine, |path, folder| {
        path.split(';').filter(|entry| !is_same(entry, folder)).collect::<Vec<_>>().join(";")
    })
}

fn is_same(entry: &str, folder: &str) -> bool {
    entry.trim_end_matches('\\').eq_ignore_ascii_case(folder)
}

fn edit(
    machine: &Machine,
    change: impl FnOnce(&str, &str) -> String,
) -> Vec<anyhow::Result<String>> {
    match rewrite(machine, change) {
        Ok(true) => vec![Ok("your user environment".to_owned())],
        Ok(false) => Vec::new(),
        Err(error) => vec![Err(error.context("your PATH was left as it is"))],
    }
}

/// Changes the value, and says whether it changed.
fn rewrite(machine: &Machine, change: impl FnOnce(&str, &str) -> String) -> anyhow::Result<bool> {
    let key = CURRENT_USER.create("Environment")?;
    let (kind, before) = match key.get_type("Path") {
        Ok(kind) => (kind, key.get_string("Path")?),
        Err(error) if error.code().0 == NOT_FOUND => (Type::ExpandString, String::new()),
        Err(error) => return Err(error.into()),
    };
    let after = change(&before, &machine.paqad_home().join("bin").to_string_lossy());
    if after == before {
        return Ok(false);
    }
    if after.is_empty() {
        key.remove_value("Path")?;
    } else if kind == Type::String {
        key.set_string("Path", &after)?;
    } else {
        key.set_expand_string("Path", &after)?;
    }
    Ok(true)
}
