//! A whole release.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use paqad_engine::util::digest::Digest;
use paqad_engine::util::files;
use paqad_installer::release::{self, Address, Asset, Manifest, SigningKey};
use semver::Version;

use crate::msi::Msi;
use crate::target::System;
use crate::{Target, archive, msi, scripts};

/// What a release is made of.
#[derive(Debug)]
pub struct Release {
    /// Its version, which its programs must report.
    pub version: Version,
    /// Where the newest manifest will always be.
    pub url: Address,
    /// Where this release's files will always be.
    pub assets_url: Address,
    /// They sign it, and are trusted from it on.
    pub keys: Vec<SigningKey>,
    /// They sign it too, for copies that trust only them, and are then forgotten.
    pub retired_keys: Vec<SigningKey>,
    /// The program for each target.
    pub programs: BTreeMap<Target, PathBuf>,
    /// Whether to fail, before anything is written, if anything is left out.
    pub must_be_complete: bool,
}

/// What was made.
#[derive(Debug, Default)]
pub struct Report {
    /// The files' names.
    pub written: Vec<String>,
    /// What a complete release would also have, each with the reason.
    pub left_out: Vec<String>,
}

impl Release {
    /// Writes the release into `folder`. The manifest comes last, so the folder may be a served one.
    pub fn write(&self, folder: &Path) -> anyhow::Result<Report> {
        let mut manifest = Manifest {
            version: self.version.clone(),
            url: self.url.clone(),
            keys: self.keys.iter().map(SigningKey::public).collect(),
            assets_url: self.assets_url.clone(),
            archives: BTreeMap::new(),
        };
        let mut outputs = Vec::new();
        // The archive that installers take on each kind of machine.
        let mut chosen: Vec<(Target, Asset)> = Vec::new();
        let mut installer = Msi::LeftOut("there is no Windows program".to_owned());
        for (&target, program) in &self.programs {
            let contents =
                archive::contents(target, program, &manifest.channel(&target.to_string()))?;
            let (extension, bytes) = archive::pack(target, &contents)?;
            let name = format!("paqad-{}-{target}.{extension}", self.version);
            let asset =
                Asset { name: name.clone(), size: bytes.len() as u64, sha256: Digest::of(&bytes) };
            if !has_machine_of(&chosen, target) {
                chosen.push((target, asset.clone()));
                if target.system() == System::Windows {
                    installer = msi::build(&self.version, &contents)?;
                }
            }
            manifest.archives.insert(target.to_string(), asset);
            outputs.push((name, bytes));
        }

        let mut report = Report::default();
        for target in Target::SHIPPED {
            if !has_machine_of(&chosen, target) {
                report.left_out.push(format!("{target}: no --target or --binary for it"));
            }
        }
        match installer {
            Msi::Built(bytes) => {
                outputs.push((format!("paqad-{}-x86_64.msi", self.version), bytes))
            }
            Msi::LeftOut(reason) => report.left_out.push(format!("the MSI: {reason}")),
        }
        if self.must_be_complete && !report.left_out.is_empty() {
            anyhow::bail!(
                "nothing was written, because the release is not complete. It lacks {}",
                report.left_out.join("; ")
            );
        }
        for (name, text) in scripts::all(&manifest, &chosen) {
            outputs.push((name.to_owned(), text.into_bytes()));
        }
        let signed = manifest.sign(self.keys.iter().chain(&self.retired_keys))?;
        outputs.push((release::MANIFEST_FILE.to_owned(), signed.into_bytes()));
        for (name, bytes) in outputs {
            files::write(&folder.join(&name), &bytes)?;
            report.written.push(name);
        }
        Ok(report)
    }
}

/// Whether one of the archives is for the same system and processor as `target`.
fn has_machine_of(archives: &[(Target, Asset)], target: Target) -> bool {
    archives.iter().any(|(other, _)| other.machine() == target.machine())
}
