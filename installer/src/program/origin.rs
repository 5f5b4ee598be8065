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
        Ok(if is_stable {
            InstallRecord::read(machine)?.map_or(Self::Other, Self::Installer)
        } else {
            Self::Other
        })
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

/// `~/.paqad-ai/install.json`. No project and no variable has a say in it.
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
        let record =
            files::read_text(&path)?.map(|text| serde_json::from_str::<Self>(&text)).transpose();
        let record = record
            .with_context(|| format!("{} is damaged; install Paqad again", path.display()))?;
        ensure!(
            record.as_ref().is_none_or(|record| record.format == FORMAT),
            "{} is a newer Paqad's; install Paqad again",
            path.display()
        );
        Ok(record)
    }

    pub(crate) fn save(&self, machine: &Machine) -> anyhow::Result<()> {
        Ok(files::write(
            &Self::path(machine),
            (serde_json::to_string_pretty(self)? + "\n").as_bytes(),
        )?)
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
    pub(crate) fn holding(program: &Path) -> Option<Self> {
        let [_, _, folder, rack, cellar, prefix] =
            program.ancestors().take(6).collect::<Vec<_>>()[..]
        else {
            return None;
        };
        let name = rack.file_name()?.to_str()?.to_owned();
        cellar.ends_with("Cellar").then(|| Self {
            prefix: prefix.to_owned(),
            name,
            folder: folder.to_owned(),
        })
    }

    /// A link that Homebrew moves on at each upgrade, when it deletes the keg itself.
    pub(crate) fn lasting_path(&self, program: &Path) -> PathBuf {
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
        receipt["source"]["tap"]
            .as_str()
            .map_or_else(|| self.name.clone(), |tap| format!("{tap}/{}", self.name))
    }

    /// The `brew` that owns this cellar, which a hook's `PATH` may lack.
    pub(crate) fn brew(&self) -> PathBuf {
        Some(self.prefix.join("bin/brew"))
            .filter(|brew| brew.exists())
            .unwrap_or_else(|| "brew".into())
    }

    /// The channel that the formula put in the keg.
    pub(crate) fn channel(&self) -> anyhow::Result<Option<Channel>> {
        super::channel_in(&self.folder.join("libexec"))
    }
}
