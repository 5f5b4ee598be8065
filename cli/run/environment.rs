//! The environment variables of a check: those of the agent's shell, with the project's virtual
//! environment (venv) first on `PATH`.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use paqad_engine::project::Project;
use paqad_engine::util::secrets::{self, Secrets};
use paqad_engine::util::{files, text};
use paqad_installer::Machine;
use paqad_installer::rights::VariableRules;

use super::lookup::Lookup;
use super::script::quoted;

pub type Variables = BTreeMap<OsString, OsString>;

/// `CI` makes test runners run once rather than watch.
const FIXED: [(&str, &str); 2] = [("CI", "true"), ("NO_COLOR", "1")];
/// What a shell or a sandbox sets for itself, and a check must not take from another's.
const SHELLS_OWN: &str = "_ HOME OLDPWD PS1 PWD SHLVL TMPDIR";
/// The names that are taken first where a folder has several virtual environments.
const USUAL_VIRTUALENVS: [&str; 4] = [".venv", "venv", "env", ".env"];
/// Separates the variables from whatever a start-up file prints.
const MARK: &str = "paqad-variables";

#[derive(Debug, Clone, Default)]
pub struct Environment {
    /// The hook's own variables, less those that the agent does not get.
    pub inherited: Variables,
    /// What comes on top. The agent may have had a hand in these, so no process outside a sandbox gets them.
    pub added: Variables,
    /// The names of those of `added` that Paqad itself has set, and that even a filter must let through.
    pub own: BTreeSet<OsString>,
    /// The folder of programs in the project's virtual environment.
    pub virtualenv: Option<PathBuf>,
}

/// This process's variables. Windows takes their names in any letter case.
pub fn own_variables() -> Variables {
    let name = |name: OsString| if cfg!(windows) { name.to_ascii_uppercase() } else { name };
    env::vars_os().map(|(key, value)| (name(key), value)).collect()
}

impl Environment {
    pub fn inherited(rules: &VariableRules) -> Self {
        let mut inherited = own_variables();
        inherited.retain(|name, _| rules.lets_through(&name.to_string_lossy()));
        let added = rules.set.iter().map(|(name, value)| (name.into(), value.into())).collect();
        Self { inherited, added, ..Self::default() }
    }

    pub fn all(&self) -> Variables {
        let mut all = self.inherited.clone();
        all.extend(self.added.clone());
        all
    }

    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsString> {
        self.added.get(name.as_ref()).or_else(|| self.inherited.get(name.as_ref()))
    }

    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.own.insert(name.as_ref().to_owned());
        self.added.insert(name.as_ref().to_owned(), value.as_ref().to_owned());
    }

    pub fn search_path(&self) -> Vec<PathBuf> {
        self.get("PATH").map_or_default(|path| env::split_paths(path).collect())
    }

    pub fn set_search_path(&mut self, folders: Vec<PathBuf>) {
        let mut seen = BTreeSet::new();
        if let Ok(path) =
            env::join_paths(folders.into_iter().filter(|folder| seen.insert(folder.clone())))
        {
            self.added.insert("PATH".into(), path);
        }
    }

    /// Adds what a login shell has. The host's own values stay, and its own folders stay first on `PATH`.
    pub fn fill_in(&mut self, mut login: Variables, rules: &VariableRules) {
        if let Some(path) = login.remove(OsStr::new("PATH")) {
            let (system, own): (Vec<_>, _) =
                self.search_path().into_iter().partition(|folder| is_system_folder(folder));
            self.set_search_path([own, env::split_paths(&path).collect(), system].concat());
        }
        login.retain(|name, _| self.get(name).is_none());
        self.take_over(login, rules);
    }

    /// Takes each variable that a script has set or changed.
    pub fn take_over(&mut self, found: Variables, rules: &VariableRules) {
        for (name, value) in found {
            let is_wanted = !SHELLS_OWN.split(' ').any(|own| name == own)
                && rules.lets_through(&name.to_string_lossy());
            if is_wanted && self.get(&name) != Some(&value) {
                self.added.insert(name, value);
            }
        }
    }

    /// The environment for a job that runs in `folder`. A virtual environment that is active stays so.
    pub fn for_folder(mut self, project: &Project, folder: &Path) -> Self {
        for (name, value) in FIXED {
            self.set(name, value);
        }
        if self.get("VIRTUAL_ENV").is_none_or(|active| active.is_empty()) {
            // Another worktree's would import that worktree's code.
            let mut folders =
                folder.ancestors().take_while(|above| above.starts_with(&project.repository.top));
            self.virtualenv = folders.find_map(virtualenv_in);
        }
        if let Some(programs) = self.virtualenv.clone() {
            self.set_search_path([vec![programs], self.search_path()].concat());
        }
        self
    }

    /// The values that must not be shown: of these variables, of the hook's, and of the project's `.env` files.
    pub fn secrets(&self, project: &Project, folder: &Path) -> Secrets {
        let lossy = |(name, value): (OsString, OsString)| {
            (name.to_string_lossy().into(), value.to_string_lossy().into())
        };
        let mut variables: Vec<(String, String)> =
            env::vars_os().chain(self.added.clone()).map(lossy).collect();
        for folder in [&project.root, folder] {
            for name in [".env", ".env.local", ".env.test", ".env.test.local", ".envrc"] {
                let text = project.read_text(folder.join(name)).ok().flatten().unwrap_or_default();
                variables.extend(secrets::dotenv_variables(&text));
            }
        }
        Secrets::among(variables)
    }
}

/// The folder of programs of a virtual environment, or of a conda environment, that lies directly in `folder`.
fn virtualenv_in(folder: &Path) -> Option<PathBuf> {
    let names = files::names(folder).unwrap_or_default();
    let candidates = USUAL_VIRTUALENVS.into_iter().chain(names.iter().map(String::as_str));
    let mut roots = candidates.map(|name| folder.join(name));
    let root =
        roots.find(|root| root.join("pyvenv.cfg").exists() || root.join("conda-meta").exists())?;
    Some(root.join(if cfg!(windows) { "Scripts" } else { "bin" }))
}

fn is_system_folder(folder: &Path) -> bool {
    ["/bin", "/sbin", "/snap", "/usr"].iter().any(|system| folder.starts_with(system))
}

/// Whether `PATH` is as a desktop gives it to an app, with no shell's profile in it. Codex adds two
/// folders of its own.
pub fn has_bare_path(machine: &Machine) -> bool {
    env::split_paths(&machine.search_path).all(|folder| {
        is_system_folder(&folder)
            || folder.starts_with(&machine.environment.codex_home)
            || folder.ends_with("codex-path")
    })
}

pub fn login_shell(machine: &Machine) -> PathBuf {
    let mut shells = [&*machine.login_shell, Path::new("/bin/bash")].into_iter();
    shells.find(|shell| shell.is_file()).unwrap_or(Path::new("/bin/sh")).to_owned()
}

fn printing_variables() -> String {
    format!("printf '\\0{MARK}\\0'; /usr/bin/env -0")
}

/// Prints the variables of an interactive login shell. Bash reads `.bashrc` there only if a profile says so.
pub fn login_script(shell: &Path) -> String {
    let first = if shell.ends_with("bash") { "[ ! -r ~/.bashrc ] || . ~/.bashrc; " } else { "" };
    let script = quoted(&format!("{first}{}", printing_variables()));
    format!("exec {} -l -i -c {script}", quoted(&shell.to_string_lossy()))
}

/// Prints the variables after these scripts have been sourced. They are written for Bash or Zsh.
pub fn sourcing_script(scripts: &[PathBuf], environment: &Environment) -> Option<String> {
    if scripts.is_empty() || cfg!(windows) {
        return None;
    }
    let sourcing = scripts.iter().map(|path| format!(". {}", quoted(&path.to_string_lossy())));
    let script = text::join(sourcing.chain([printing_variables()]), "\n");
    let shell = if Lookup::new(environment, Path::new("/")).find("bash").is_some() {
        "bash"
    } else {
        "/bin/sh"
    };
    Some(format!("exec {shell} -c {}", quoted(&script)))
}

/// Reads what those scripts print.
pub fn parse(answer: &[u8]) -> Variables {
    let answer = String::from_utf8_lossy(answer);
    let entries = answer
        .split('\0')
        .skip_while(|entry| *entry != MARK)
        .filter_map(|entry| entry.split_once('='));
    entries.map(|(name, value)| (name.into(), value.into())).collect()
}
