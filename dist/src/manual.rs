//! The man page.

use clap_mangen::roff::{Roff, roman};
use semver::Version;

/// Each command's help is a section, so that the one page refers to no others.
pub(crate) fn page(version: &Version) -> anyhow::Result<Vec<u8>> {
    let mut page = Vec::new();
    let manual = clap_mangen::Man::new(paqad::command()).source(format!("paqad {version}"));
    manual.render_title(&mut page)?;
    manual.render_name_section(&mut page)?;
    manual.render_synopsis_section(&mut page)?;
    manual.render_options_section(&mut page)?;
    for (name, help) in paqad::helps() {
        let mut section = Roff::new();
        section
            .control("SH", [name.as_str()])
            .control("nf", [])
            .text([roman(help)])
            .control("fi", []);
        section.to_writer(&mut page)?;
    }
    Ok(page)
}
