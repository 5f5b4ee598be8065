//! How a copy of Paqad arrived, which decides whether and how it may be replaced.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use paqad_engine::util::files;
use serde::{Deserialize, Serialize};

use crate::machine::Machine;
use crate::release::Channel;

const FORMAT: u32 = 1;

/// Who put a copy where it is.
#[derive(Debug)]
pub enum Origin {
    /// One of Paqad's installers. It updates itself.
    Installer(InstallRecord),
    /// Homebrew, which must also do the updating.
    Homebrew(Keg),
    /// A build from source, or a copy made by hand. It is never replaced.
    Other,
}

impl Origin {
    /// The origin of the program at `path`.
    pub fn of(machine: &Machine, path: &Path) -> anyhow::Result<Self> {
        let Ok(real) = dunce::canonicalize(path) else { return Ok(Self::Other) };
        if let Some(keg) = Keg::holding(&real) {
            return Ok(Self::Homebrew(keg));
        }
        let stable = machine.program();
        let is_stable =
            !stable.is_symlink() && dunce::canonicalize(&stable).is_ok_and(|stable| stable == real);
        if is_stable && let Some(record) = InstallRecord::read(machine)? {
            return Ok(Self::Installer(record));
        }
        Ok(Self::Other)
    }
}

/// Who removes the program and its `PATH` entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Owner {
    /// `paqad self uninstall`.
    Paqad,
    /// Windows Installer.
    WindowsInstaller,
}

/// `~/.paqad-ai/install.json`. No project setting or environment variable overrides it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct InstallRecord {
    format: u32,
    /// Who removes it.
    pub owner: Owner,
    /// Where its updates come from.
    pub channel: Channel,
}

impl InstallRecord {
    pub(crate) fn new(owner: Owner, channel: Channel) -> Self {
        Self { format: FORMAT, owner, channel }
    }

    pub(crate) fn path(machine: &Machine) -> PathBuf {
        machine.paqad_home().join("install.json")
    }

    fn read(machine: &Machine) -> anyhow::Result<Option<Self>> {
        let path = Self::path(machine);
        let Some(text) = files::read_text(&path)? else { return Ok(None) };
        let record: Self = serde_json::from_str(&text)
            .with_context(|| format!("{} is damaged; install Paqad again", path.display()))?;
        ensure!(
            record.format == FORMAT,
            "{} is a newer Paqad's; install Paqad again",
            path.display()
        );
        Ok(Some(record))
    }

    pub(crate) fn save(&self, machine: &Machine) -> anyhow::Result<()> {
        let text = serde_json::to_string_pretty(self)? + "\n";
        Ok(files::write(&Self::path(machine), text.as_bytes())?)
    }
}

/// One version's folder in Homebrew's cellar: `<prefix>/Cellar/<name>/<version>`.
#[derive(Debug)]
pub struct Keg {
    prefix: PathBuf,
    name: String,
    folder: PathBuf,
}

impl Keg {
    /// The keg of a program at `<prefix>/Cellar/<name>/<version>/<folder>/<file>`.
    pub(crate) fn holding(program: &Path) -> Option<Self> {
        let folder = program.parent()?.parent()?;
        let rack = folder.parent()?;
        let cellar = rack.parent()?;
        if !cellar.ends_with("Cellar") {
            return None;
        }
        Some(Self {
            prefix: cellar.parent()?.to_owned(),
            name: rack.file_name()?.to_str()?.to_owned(),
            folder: folder.to_owned(),
        })
    }

    /// A symlink to the program that survives an upgrade, at which Homebrew deletes the keg.
    pub(crate) fn stable_path(&self, program: &Path) -> PathBuf {
        let in_bin = Path::new("bin").join(program.file_name().unwrap_or_default());
        let by_formula = self.prefix.join("opt").join(&self.name).join(&in_bin);
        if by_formula.exists() { by_formula } else { self.prefix.join(in_bin) }
    }

    /// The formula's name, with its tap, so that no other of the same name is upgraded.
    pub fn formula(&self) -> String {
        let receipt = files::read_text(&self.folder.join("INSTALL_RECEIPT.json"))
            .ok()
            .flatten()
            .unwrap_or_default();
        let receipt: serde_json::Value = serde_json::from_str(&receipt).unwrap_or_default();
        match receipt["source"]["tap"].as_str() {
            Some(tap) => format!("{tap}/{}", self.name),
            None => self.name.clone(),
        }
    }

    /// The `brew` that owns this cellar, which a hook's `PATH` may lack.
    pub(crate) fn brew(&self) -> PathBuf {
        let brew = self.prefix.join("bin/brew");
        if brew.exists() { brew } else { "brew".into() }
    }

    /// The channel that the formula put in the keg.
    pub(crate) fn channel(&self) -> anyhow::Result<Option<Channel>> {
        super::channel_in(&self.folder.join("libexec"))
    }
}
