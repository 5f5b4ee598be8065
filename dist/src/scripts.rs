//! The install scripts and the formula, stamped with one release's addresses and hashes.
//!
//! An address, a version and a hash hold no character that any of their languages would act on.

use paqad_engine::util::text::join;
use paqad_installer::release::{Asset, Manifest};
use paqad_installer::templates::fill;

use crate::Target;
use crate::target::System;

/// Each file's name and text. `chosen` has at most one archive for each kind of machine.
pub(crate) fn all(manifest: &Manifest, chosen: &[(Target, Asset)]) -> [(&'static str, String); 3] {
    let on = |system| {
        chosen
            .iter()
            .filter(move |(target, _)| target.system() == system)
            .map(|(target, asset)| (target.machine().1, asset))
    };
    let (version, url, assets) =
        (manifest.version.to_string(), manifest.url.to_string(), manifest.assets_url.to_string());
    let stamp = |template, own: &[(&str, &str)]| {
        fill(
            template,
            &[&[("version", &*version), ("url", &url), ("assets_url", &assets)], own].concat(),
        )
    };

    let rows = [System::Linux, System::Darwin].map(|system| {
        on(system).map(move |(processor, asset)| {
            format!("{system}-{processor} {} {}", asset.name, asset.sha256)
        })
    });
    let windows = on(System::Windows)
        .map(|(_, asset)| (asset.name.clone(), asset.sha256.to_string()))
        .next()
        .unwrap_or_default();
    let blocks = [(System::Darwin, "macos"), (System::Linux, "linux")].into_iter().filter_map(
        |(system, name)| {
            let block = |(processor, asset): (_, &Asset)| {
                format!(
                    "    on_{processor} do\n      url \"{}\"\n      sha256 \"{}\"\n    end",
                    manifest.assets_url.file(&asset.name),
                    asset.sha256
                )
            };
            on(system)
                .next()
                .map(|_| format!("  on_{name} do\n{}\n  end", join(on(system).map(block), "\n")))
        },
    );
    [
        (
            "install.sh",
            stamp(
                include_str!("../install.sh"),
                &[("archives", &join(rows.into_iter().flatten(), "\n"))],
            ),
        ),
        (
            "install.ps1",
            stamp(
                include_str!("../install.ps1"),
                &[("archive", &windows.0), ("sha256", &windows.1)],
            ),
        ),
        (
            "paqad.rb",
            stamp(include_str!("../../homebrew/paqad.rb"), &[("archives", &join(blocks, "\n\n"))]),
        ),
    ]
}
