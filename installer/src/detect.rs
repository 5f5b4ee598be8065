//! Reads a [`Machine`] from the environment. It runs on every tool call, so it opens no file.

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;

use anyhow::Context;
use paqad_engine::project::settings::Environment;
use strum::VariantArray;

use crate::hosts::{Host, codex};
use crate::machine::Machine;

impl Machine {
    /// Reads the environment.
    pub fn detect() -> anyhow::Result<Self> {
        let home = home_folder()
            .filter(|home| home.is_absolute())
            .context("the home folder is unknown; set HOME")?;
        // This is the folder as git and fish find it. `BaseDirs::config_dir` is another on macOS and
        // Windows, and ignores a relative XDG_CONFIG_HOME.
        let config_home = folder_in("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
        let host_homes = host_homes();
        Ok(Self {
            zsh_home: folder_in("ZDOTDIR").unwrap_or_else(|| home.clone()),
            login_shell: env::var_os("SHELL").unwrap_or_default().into(),
            is_agent_shell: is_agent_shell(),
            search_path: env::var_os("PATH").unwrap_or_default(),
            version: crate::version().parse()?,
            environment: Environment {
                variables: paqad_variables(),
                codex_home: codex::home(&host_homes, &home),
                default_ignore_file: config_home.join("git/ignore"),
                home,
            },
            config_home,
            host_homes,
        })
    }
}

/// `HOME`, or else the user's entry in the password database.
#[cfg(unix)]
fn home_folder() -> Option<PathBuf> {
    Some(directories::BaseDirs::new()?.home_dir().to_owned())
}

/// `USERPROFILE`, or else the user's profile folder. `directories` ignores that variable.
#[cfg(windows)]
fn home_folder() -> Option<PathBuf> {
    env::home_dir()
}

/// The folder that an environment variable names, made absolute. An empty one counts as unset.
fn folder_in(variable: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(variable)?).ok()
}

fn host_homes() -> BTreeMap<&'static str, PathBuf> {
    let mut homes = BTreeMap::new();
    for host in Host::VARIANTS {
        let variable = host.spec().home_variable();
        if let Some(folder) = folder_in(variable) {
            homes.insert(variable, folder);
        }
    }
    homes
}

fn is_agent_shell() -> bool {
    let mut variables = Host::VARIANTS.iter().flat_map(|host| host.spec().agent_shell_variables());
    variables.any(|name| env::var_os(name).is_some_and(|value| !value.is_empty()))
}

fn paqad_variables() -> BTreeMap<String, String> {
    let mut variables = BTreeMap::new();
    for (name, value) in env::vars_os() {
        if name.as_encoded_bytes().starts_with(b"PAQAD_") {
            variables.insert(name.to_string_lossy().into(), value.to_string_lossy().into());
        }
    }
    variables
}
