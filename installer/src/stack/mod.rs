//! What a project is built with, and the checks that its maintainers would run.

mod catalog;
mod checks;
mod choice;
mod evidence;
mod folder;
mod monorepo;
mod packages;
mod python;
mod safety;
mod scripts;
mod targets;
mod workflows;

pub(crate) use catalog::{Catalog, Stack};
pub(crate) use choice::as_check_command;
use packages::Package;
use paqad_engine::project::Project;
use paqad_engine::project::config::Check;

/// A project's packages.
pub(crate) struct DetectedPackages<'a> {
    project: &'a Project,
    catalog: &'a Catalog,
    packages: Vec<Package<'a>>,
}

impl<'a> DetectedPackages<'a> {
    /// Searches for packages of these stacks.
    pub(crate) fn find(project: &'a Project, catalog: &'a Catalog) -> Self {
        let stacks = &catalog.stacks;
        let packages = if stacks.is_empty() { Vec::new() } else { packages::find(project, stacks) };
        Self { project, catalog, packages }
    }

    /// The languages and frameworks that are in use, each once.
    pub(crate) fn stacks(&self) -> Vec<Stack> {
        let mut in_use = Vec::new();
        for stack in &self.catalog.stacks {
            let packages: Vec<_> =
                self.packages.iter().filter(|package| package.stack.name == stack.name).collect();
            if packages.is_empty() {
                continue;
            }
            in_use.push(stack.clone());
            for framework in &stack.frameworks {
                if packages.iter().any(|package| package.folder.meets_any(&framework.when)) {
                    in_use.push(framework.clone());
                }
            }
        }
        in_use
    }

    /// The checks of each package. None rewrites files or waits for input.
    pub(crate) fn checks(&self) -> Vec<Check> {
        checks::for_packages(self.project, self.catalog, &self.packages)
    }
}

/// Every language and framework that can be detected.
pub(crate) fn known() -> anyhow::Result<Vec<Stack>> {
    let mut known = Vec::new();
    for stack in Catalog::load()?.stacks {
        known.extend(stack.frameworks.clone());
        known.push(stack);
    }
    Ok(known)
}
