//! The hosts' protected files: those that an agent may not change, or not in Paqad's part.
//!
//! A file's fingerprint is the text that stands for its protected part. It is hashed into stored
//! state and compared at the end of the turn, perhaps by a newer Paqad, so it must never change.

use std::path::PathBuf;

use paqad_engine::model::stage::Stage;
use paqad_engine::project::Project;
use paqad_engine::project::protection::{Extent, Guarded};
use strum::VariantArray;

use super::Host;
use super::hook_file::HookFormat;
use crate::machine::Machine;

/// The protected files of every host, in use or not, since one agent could switch off another's hooks.
pub fn files(project: &Project, machine: &Machine) -> Vec<Guarded> {
    let mut files = Vec::new();
    for host in Host::VARIANTS {
        let spec = host.spec();
        files.push(hook_settings(host.hook_file(project), spec.hook_format()));
        files.extend(spec.protected_files(project, machine));
        if let Some(helpers) = spec.helper_format() {
            for &stage in Stage::VARIANTS {
                let path = (helpers.path)(machine, stage);
                files.push(Guarded { path, extent: Extent::Managed });
            }
        }
    }
    files
}

/// A file of which only the part that `fingerprint` gives is protected.
pub(super) fn part(path: PathBuf, fingerprint: impl Fn(&str) -> String + 'static) -> Guarded {
    Guarded { path, extent: Extent::Part(Box::new(fingerprint)) }
}

/// A file that can hold hooks, or the switches that turn them off.
pub(super) fn hook_settings(path: PathBuf, format: &'static dyn HookFormat) -> Guarded {
    part(path, |text| format.fingerprint(text))
}
