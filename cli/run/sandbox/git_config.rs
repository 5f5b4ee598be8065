//! What the sandbox needs to know of git's config files, without the cost of starting git.

use std::path::{Path, PathBuf};

use paqad_engine::project::Project;
use paqad_engine::util::{files, text};
use paqad_installer::Machine;

/// The user's, the repository's and its submodules', and those that they include.
pub fn files(machine: &Machine, project: &Project) -> Vec<PathBuf> {
    let (home, repository) = (machine.home(), &project.repository);
    let mut found = vec![home.join(".gitconfig"), machine.config_home.join("git/config")];
    found.extend(std::env::var_os("GIT_CONFIG_GLOBAL").map(PathBuf::from));
    found.push(repository.common_dir().join("config"));
    for path in values(&repository.top.join(".gitmodules"), "path") {
        found.push(repository.common_dir().join("modules").join(path).join("config"));
    }
    for file in found.clone() {
        for included in values(&file, "path") {
            found.push(match included.strip_prefix("~/") {
                Some(from_home) => home.join(from_home),
                None => file.with_file_name("").join(included),
            });
        }
    }
    found.retain(|path| path.is_file());
    found
}

/// The values of a key in a file of git's config format, in whichever section.
pub fn values(file: &Path, key: &str) -> Vec<String> {
    let text = files::read_text(file).ok().flatten().unwrap_or_default();
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    let wanted = pairs.filter(|(name, _)| name.trim().eq_ignore_ascii_case(key));
    wanted.map(|(_, value)| value.trim().trim_matches('"').to_owned()).collect()
}

/// Whether one of these files has git sign commits or tags (`commit.gpgSign`).
pub fn signs(files: &[PathBuf]) -> bool {
    let mut settings = files.iter().flat_map(|file| values(file, "gpgsign"));
    settings.any(|value| text::parse_bool(&value) != Some(false))
}
