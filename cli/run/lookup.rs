//! Looks programs up as the check's shell will: on its `PATH`, or from its folder.

use paqad_engine::util::text::lists;
use std::path::{Path, PathBuf};

use super::environment::Environment;
use super::line;

/// What `sh` or `cmd` does itself.
const BUILTINS: &str = ": [ [[ } alias break chdir cls continue copy del dir done echo erase esac exit false \
    fi for getopts hash kill local md mkdir move popd printf pushd pwd rd read rem ren return rmdir set shift \
    test trap true type ulimit umask unset wait";
/// After one of these, the line may have other programs and functions in reach.
const UNKNOWN_AFTER: &str = ". eval export source";

/// The system whose rules apply. It is a value so that both can be tested anywhere.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    Unix,
    Windows,
}

#[derive(Debug, Clone)]
pub struct Lookup {
    pub system: System,
    pub folder: PathBuf,
    pub search_path: Vec<PathBuf>,
    /// The folder of programs in the project's virtual environment, which is also first on the path.
    pub virtualenv: Option<PathBuf>,
}

impl Lookup {
    pub fn new(environment: &Environment, folder: &Path) -> Self {
        Self {
            system: if cfg!(windows) { System::Windows } else { System::Unix },
            folder: folder.to_owned(),
            search_path: environment.search_path(),
            virtualenv: environment.virtualenv.clone(),
        }
    }

    /// The file that the shell would start for this name.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        if name.contains(['/', '\\']) {
            return self.find_in(&self.folder, name);
        }
        let here = (self.system == System::Windows).then_some(&self.folder);
        here.into_iter()
            .chain(&self.search_path)
            .find_map(|folder| self.find_in(&self.folder.join(folder), name))
    }

    pub fn find_in(&self, folder: &Path, name: &str) -> Option<PathBuf> {
        if self.system == System::Unix {
            return Some(folder.join(name)).filter(|path| is_executable(path));
        }
        let name = name.replace('\\', "/");
        let extensions = [".com", ".exe", ".bat", ".cmd"];
        let has_one =
            extensions.iter().any(|extension| name.to_ascii_lowercase().ends_with(extension));
        let mut paths = extensions.iter().map(|extension| {
            folder.join(if has_one { name.clone() } else { format!("{name}{extension}") })
        });
        // An app's alias, such as the Store's Python, has no metadata but that of a link.
        paths.find(|path| path.symlink_metadata().is_ok_and(|file| !file.is_dir()))
    }

    /// Each command whose program is known, with the lookup that holds there.
    pub fn walk<'l>(&self, line: &'l str) -> Vec<(Self, line::SimpleCommand<'l>)> {
        let (mut found, mut here) = (Vec::new(), self.clone());
        for command in line::commands(line) {
            let program = command.words[0].text;
            if program == "cd" {
                let target = command.words.last().and_then(line::Word::literal);
                let Some(target) = target else { break };
                here.folder.push(target);
            } else if lists(UNKNOWN_AFTER, program) {
                break;
            } else if !lists(BUILTINS, program) && command.words[0].literal().is_some() {
                found.push((here.clone(), command));
            }
        }
        found
    }

    /// The programs that the line names and that are not there, in their order.
    pub fn missing(&self, line: &str) -> Vec<String> {
        let mut missing = Vec::new();
        for (here, command) in self.walk(line) {
            let name = command.words[0].literal().unwrap_or_default();
            if here.find(name).is_none() {
                missing.push(name.to_owned());
            }
        }
        missing
    }
}

#[cfg(unix)]
fn is_executable(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
}

#[cfg(not(unix))]
fn is_executable(path: &Path) -> bool {
    path.is_file()
}
