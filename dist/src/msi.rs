//! The Windows installer, built with msitools.

use std::process::Command;

use anyhow::{Context, ensure};
use paqad_engine::files;
use paqad_installer::release::archive::Files;
use semver::Version;

use crate::build::{is_installed, output_of};

/// The MSI for a Windows archive's contents, or why there can be none.
pub(crate) fn build(
    version: &Version,
    contents: &Files,
) -> anyhow::Result<Result<Vec<u8>, String>> {
    if !version.pre.is_empty()
        || version.major > 255
        || version.minor > 255
        || version.patch > 65_535
    {
        return Ok(Err(format!("Windows Installer cannot number version {version}")));
    }
    // Older versions abort on the element that sets PATH.
    let is_recent = || {
        output_of(Command::new("wixl").arg("--version")).is_ok_and(|found| {
            format!("{found}.0")
                .parse()
                .is_ok_and(|found: Version| found >= Version::new(0, 106, 0))
        })
    };
    if !is_installed("wixl") || !is_installed("msibuild") || !is_recent() {
        return Ok(Err("it needs wixl and msibuild from msitools 0.106 or later".to_owned()));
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
    Ok(Ok(fs_err::read(folder.path().join("paqad.msi"))?))
}
