//! One target's archive. It is reproducible: no time, owner or order varies.

use std::io::{Cursor, Write};
use std::path::Path;

use clap_complete::Shell;
use paqad_engine::util::files;
use paqad_installer::release::archive::Files;
use paqad_installer::release::{self, Channel};

use crate::target::System;
use crate::{Target, manual};

/// For a Windows program that comes without the `paqad-ai.exe` that a build puts beside it.
const FORWARDING_SCRIPT: &str = "@\"%~dp0paqad.exe\" %*\r\n";
/// 1980-01-01, the earliest time that every archiver accepts.
const MODIFIED_TIME: u64 = 315_532_800;

pub(crate) fn contents(target: Target, program: &Path, channel: &Channel) -> anyhow::Result<Files> {
    let mut contents = Files::new();
    let mut add = |name: &str, bytes: Vec<u8>| contents.insert(name.to_owned(), bytes);
    add("LICENSE", include_bytes!("../../LICENSE").into());
    add(release::CHANNEL_FILE, serde_json::to_vec_pretty(channel)?);
    if target.system() == System::Windows {
        add("paqad.exe", fs_err::read(program)?);
        match files::optional(fs_err::read(program.with_file_name("paqad-ai.exe")))? {
            Some(alias) => add("paqad-ai.exe", alias),
            None => add("paqad-ai.cmd", FORWARDING_SCRIPT.into()),
        };
    } else {
        add("paqad", fs_err::read(program)?);
    }
    for (shell, name) in
        [Shell::Bash, Shell::Zsh, Shell::Fish].into_iter().zip(release::COMPLETIONS)
    {
        let mut script = Vec::new();
        clap_complete::generate(shell, &mut paqad::command(), "paqad", &mut script);
        add(name, script);
    }
    add(release::MAN_PAGE, manual::page(&channel.as_of)?);
    Ok(contents)
}

/// The archive's extension and bytes.
pub(crate) fn pack(target: Target, contents: &Files) -> anyhow::Result<(&'static str, Vec<u8>)> {
    let mode = |name: &str| {
        if matches!(name, "paqad" | "paqad.exe" | "paqad-ai.exe") { 0o755 } else { 0o644 }
    };
    if target.system() == System::Windows {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        let options =
            zip::write::SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
        for (name, bytes) in contents {
            archive.start_file(name, options.unix_permissions(mode(name)))?;
            archive.write_all(bytes)?;
        }
        return Ok(("zip", archive.finish()?.into_inner()));
    }
    let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
        Vec::new(),
        flate2::Compression::default(),
    ));
    for (name, bytes) in contents {
        let mut header = tar::Header::new_ustar();
        header.set_size(bytes.len() as u64);
        header.set_mode(mode(name));
        header.set_mtime(MODIFIED_TIME);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, name, &bytes[..])?;
    }
    Ok(("tar.gz", archive.into_inner()?.finish()?))
}
