//! What a project is built with, and the checks that its maintainers would run.

mod catalog;
mod checks;
mod folder;
mod packages;
mod python;
mod scripts;

pub(crate) use catalog::Stack;
pub(crate) use checks::adapt;
use packages::Package;
use paqad_engine::project::Project;
use paqad_engine::project::config::Check;

/// A project's packages.
pub(crate) struct DetectedPackages<'a> {
    catalog: &'a [Stack],
    packages: Vec<Package<'a>>,
}

impl<'a> DetectedPackages<'a> {
    /// Searches for packages of these stacks.
    pub(crate) fn find(project: &'a Project, catalog: &'a [Stack]) -> Self {
        let packages =
            if catalog.is_empty() { Vec::new() } else { packages::find(project, catalog) };
        Self { catalog, packages }
    }

    /// The languages and frameworks that are in use, each once.
    pub(crate) fn stacks(&self) -> Vec<Stack> {
        let in_use = |stack: &Stack| {
            let own: Vec<_> =
                self.packages.iter().filter(|package| package.stack.name == stack.name).collect();
            let frameworks = stack.frameworks.iter().filter(|framework| {
                own.iter().any(|package| package.folder.shows(&framework.when))
            });
            own.first().map(|_| stack).into_iter().chain(frameworks).cloned().collect::<Vec<_>>()
        };
        self.catalog.iter().flat_map(in_use).collect()
    }

    /// The checks of each package. None rewrites files or waits for input.
    pub(crate) fn checks(&self) -> Vec<Check> {
        checks::of(&self.packages)
    }
}

/// Every language and framework that can be detected.
pub(crate) fn known() -> anyhow::Result<Vec<Stack>> {
    Ok(Stack::all()?
        .into_iter()
        .flat_map(|stack| stack.frameworks.clone().into_iter().chain([stack]))
        .collect())
}
