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
    if !has_msitools() {
        return Ok(Msi::LeftOut(
            "it needs wixl, msibuild and msiinfo from msitools 0.106 or later".to_owned(),
        ));
    }

    let folder = tempfile::tempdir()?;
    for (name, bytes) in contents {
        files::write(&folder.path().join(name), bytes)?;
    }
    files::write(&folder.path().join("paqad.wxs"), include_bytes!("../../wix/paqad.wxs"))?;
    let alias = contents
        .keys()
        .find(|name| name.starts_with("paqad-ai."))
        .context("the archive has no alias")?;
    let run = |program: &str, arguments: &[&str]| {
        output_of(Command::new(program).args(arguments).current_dir(folder.path()))
    };
    let number = format!("Version={}.{}.{}", version.major, version.minor, version.patch);
    let alias = format!("Alias={alias}");
    run("wixl", &["-a", "x64", "-D", &number, "-D", &alias, "-o", "paqad.msi", "paqad.wxs"])?;
    // wixl has `Permanent` backwards, and would leave the entry behind at removal.
    run("msibuild", &["paqad.msi", "-q", "UPDATE Environment SET Name='=-PATH'"])?;
    ensure!(
        run("msiinfo", &["export", "paqad.msi", "Environment"])?.contains("=-PATH"),
        "the MSI would not remove its PATH entry"
    );
    Ok(Msi::Built(fs_err::read(folder.path().join("paqad.msi"))?))
}

/// Versions before 0.106 abort on the element that sets PATH.
fn has_msitools() -> bool {
    if !["wixl", "msibuild", "msiinfo"].into_iter().all(is_installed) {
        return false;
    }
    let Ok(printed) = output_of(Command::new("wixl").arg("--version")) else { return false };
    // It prints only a major and a minor number.
    Version::parse(&format!("{printed}.0")).is_ok_and(|found| found >= Version::new(0, 106, 0))
}
