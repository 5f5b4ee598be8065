//! The install scripts and the formula, stamped with one release's addresses and hashes.
//!
//! An address, a version and a hash hold no character that needs escaping in any of their languages.

use paqad_installer::release::{Asset, Manifest};
use paqad_installer::templates::fill;

use crate::Target;
use crate::target::{Processor, System};

/// Each file's name and text. `archives` has at most one for each kind of machine.
pub(crate) fn all(
    manifest: &Manifest,
    archives: &[(Target, Asset)],
) -> [(&'static str, String); 3] {
    [
        ("install.sh", shell_script(manifest, archives)),
        ("install.ps1", powershell_script(manifest, archives)),
        ("paqad.rb", formula(manifest, archives)),
    ]
}

fn shell_script(manifest: &Manifest, archives: &[(Target, Asset)]) -> String {
    let mut rows = Vec::new();
    for system in [System::Linux, System::Darwin] {
        for (processor, asset) in for_system(archives, system) {
            rows.push(format!("{system}-{processor} {} {}", asset.name, asset.sha256));
        }
    }
    render(include_str!("../install.sh"), manifest, &[("archives", &rows.join("\n"))])
}

fn powershell_script(manifest: &Manifest, archives: &[(Target, Asset)]) -> String {
    let (name, sha256) = match for_system(archives, System::Windows).next() {
        Some((_, asset)) => (asset.name.as_str(), asset.sha256.to_string()),
        None => ("", String::new()),
    };
    render(include_str!("../install.ps1"), manifest, &[("archive", name), ("sha256", &sha256)])
}

fn formula(manifest: &Manifest, archives: &[(Target, Asset)]) -> String {
    let mut system_blocks = Vec::new();
    for (system, name) in [(System::Darwin, "macos"), (System::Linux, "linux")] {
        let mut blocks = Vec::new();
        for (processor, asset) in for_system(archives, system) {
            blocks.push(format!(
                "    on_{processor} do\n      url \"{}\"\n      sha256 \"{}\"\n    end",
                manifest.assets_url.file(&asset.name),
                asset.sha256
            ));
        }
        if !blocks.is_empty() {
            system_blocks.push(format!("  on_{name} do\n{}\n  end", blocks.join("\n")));
        }
    }
    let template = include_str!("../../homebrew/paqad.rb");
    render(template, manifest, &[("archives", &system_blocks.join("\n\n"))])
}

fn for_system(
    archives: &[(Target, Asset)],
    system: System,
) -> impl Iterator<Item = (Processor, &Asset)> {
    archives
        .iter()
        .filter(move |(target, _)| target.system() == system)
        .map(|(target, asset)| (target.processor(), asset))
}

/// Fills in the release's version and addresses, and the template's own `extra` values.
fn render(template: &str, manifest: &Manifest, extra: &[(&str, &str)]) -> String {
    let version = manifest.version.to_string();
    let url = manifest.url.to_string();
    let assets_url = manifest.assets_url.to_string();
    let mut values =
        vec![("version", version.as_str()), ("url", &url), ("assets_url", &assets_url)];
    values.extend(extra);
    fill(template, &values)
}
