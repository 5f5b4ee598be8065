//! Writes one setting, in the file of its layer.

use std::path::PathBuf;

use anyhow::{Context, bail};
use paqad_engine::project::settings::{Key, Layer, Value};
use paqad_engine::project::{Project, settings};
use paqad_engine::util::paths::RelPath;
use paqad_engine::util::{files, paths};

use super::TEAM_SETTINGS;
use crate::machine::Machine;
use crate::sys::text_file::read_exactly;

/// Sets `key`, keeps every other byte of the file, and gives the file's path.
pub fn set(
    project: Option<&Project>,
    machine: &Machine,
    layer: Layer,
    key: Key,
    value: &Value,
) -> anyhow::Result<PathBuf> {
    let project = || {
        project.context("this folder is in no Paqad project; run `paqad onboard`, or use --global")
    };
    let path = match layer {
        Layer::Home => paths::real(&machine.environment.home_settings()),
        Layer::Local => project()?.locate(settings::LOCAL_FILE)?,
        Layer::Team => {
            let project = project()?;
            // The last file overrules the others.
            let last = settings::team_files(project)?.pop();
            project.locate(last.unwrap_or(RelPath::new(TEAM_SETTINGS)))?
        }
        Layer::Environment => {
            bail!("Paqad cannot set {key} in the environment; export it in your shell")
        }
    };
    let before = read_exactly(&path)?.unwrap_or_default();
    let after = settings::assign(&before, key, value);
    if after != before {
        files::write(&path, after.as_bytes())?;
    }
    machine.record_user_writes(std::slice::from_ref(&path));
    Ok(path)
}
