//! The Windows installer, built with msitools.

use std::process::Command;

use anyhow::{Context, ensure};
use paqad_engine::util::files;
use paqad_installer::release::archive::Files;
use semver::Version;

use crate::build::{is_installed, output_of};

pub(crate) enum Msi {
    Built(Vec<u8>),
    /// With the reason.
    LeftOut(String),
}

/// The MSI for a Windows archive's contents.
pub(crate) fn build(version: &Version, contents: &Files) -> anyhow::Result<Msi> {
    if !version.pre.is_empty()
        || version.major > 255
        || version.minor > 255
        || version.patch > 65_535
    {
        return Ok(Msi::LeftOut(format!("Windows Installer cannot number version {version}")));
    }
    // Older versions abort on the element that sets PATH.
    let is_recent = || {
        output_of(Command::new("wixl").arg("--version")).is_ok_and(|found| {
            format!("{found}.0")
                .parse()
                .is_ok_and(|found: Version| found >= Version::new(0, 106, 0))
        })
    };
    if !["wixl", "msibuild", "msiinfo"].into_iter().all(is_installed) || !is_recent() {
        return Ok(Msi::LeftOut(
            "it needs wixl, msibuild and msiinfo from msitools 0.106 or later".to_owned(),
        ));
    }

    let folder = tempfile::tempdir()?;
    for (name, bytes) in contents
        .iter()
        .map(|(name, bytes)| (name.as_str(), &bytes[..]))
        .chain([("paqad.wxs", &include_bytes!("../../wix/paqad.wxs")[..])])
    {
        files::write(&folder.path().join(name), bytes)?;
    }
    let alias = contents
        .keys()
        .find(|name| name.starts_with("paqad-ai."))
        .context("the archive has no alias")?;
    let run = |program: &str, arguments: &[&str]| {
        output_of(Command::new(program).args(arguments).current_dir(folder.path()))
    };
    let number = format!("Version={}.{}.{}", version.major, version.minor, version.patch);
    run(
        "wixl",
        &[
            "-a",
            "x64",
            "-D",
            &number,
            "-D",
            &format!("Alias={alias}"),
            "-o",
            "paqad.msi",
            "paqad.wxs",
        ],
    )?;
    // wixl has `Permanent` backwards, and would leave the entry behind at removal.
    run("msibuild", &["paqad.msi", "-q", "UPDATE Environment SET Name='=-PATH'"])?;
    ensure!(
        run("msiinfo", &["export", "paqad.msi", "Environment"])?.contains("=-PATH"),
        "the MSI would not remove its PATH entry"
    );
    Ok(Msi::Built(fs_err::read(folder.path().join("paqad.msi"))?))
}
