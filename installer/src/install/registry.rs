//! Paqad's folder on the user's `PATH` in the Windows registry.
//!
//! The value is read without expanding its `%VARIABLES%`, and written back with the type it had.

use anyhow::Context;
use windows_registry::{CURRENT_USER, Type};

use crate::machine::Machine;

const NOT_FOUND: i32 = 0x8007_0002_u32.cast_signed();

pub(super) fn add(machine: &Machine) -> Vec<anyhow::Result<String>> {
    edit(machine, |path, folder| match path {
        _ if path.split(';').any(|entry| is_same(entry, folder)) => path.to_owned(),
        "" => folder.to_owned(),
        _ => format!("{folder};{path}"),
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
    let attempt = || {
        let key = CURRENT_USER.create("Environment")?;
        let (kind, before) = match key.get_type("Path") {
            Err(error) if error.code().0 == NOT_FOUND => (Type::ExpandString, String::new()),
            kind => (kind?, key.get_string("Path")?),
        };
        let after = change(&before, &machine.paqad_home().join("bin").to_string_lossy());
        match kind {
            _ if after == before => return Ok(None),
            _ if after.is_empty() => key.remove_value("Path")?,
            Type::String => key.set_string("Path", &after)?,
            _ => key.set_expand_string("Path", &after)?,
        }
        anyhow::Ok(Some("your user environment".to_owned()))
    };
    attempt().context("your PATH was left as it is").transpose().into_iter().collect()
}
