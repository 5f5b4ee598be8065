//! The manual says what the program does. `PAQAD_TEST_BLESS=1` writes the generated pages anew.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use paqad_engine::project::settings::{Key, Layer, Value};
use strum::{EnumMessage, VariantArray};

use crate::support::{World, has};

const GENERATED: &str = "<!-- Generated: PAQAD_TEST_BLESS=1 cargo test --test e2e manual -->";

fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

#[track_caller]
fn is_current(page: &str, title: &str, body: &str) {
    let expected = format!("# {title}\n\n{GENERATED}\n\n{body}");
    if std::env::var_os("PAQAD_TEST_BLESS").is_some() {
        fs::write(source(page), &expected).unwrap();
    }
    let found = fs::read_to_string(source(page)).unwrap_or_default();
    assert!(found == expected, "{page} is stale; write it anew with `PAQAD_TEST_BLESS=1`");
}

#[test]
fn the_command_reference_is_current() {
    let mut body =
        "Every command takes `-C DIR`, to run as if started there, and `--help`.\n".to_owned();
    for (name, help) in paqad::helps() {
        write!(body, "\n## {name}\n\n```text\n{help}\n```\n").unwrap();
    }
    is_current("docs/reference/commands.md", "Commands", &body);
}

#[test]
fn the_settings_reference_is_current() {
    let mut body =
        "[Settings and files](../settings.md) says where they are set, and what a floor is.\n"
            .to_owned();
    for key in Key::VARIANTS {
        let about = key.get_documentation().unwrap().trim_end();
        let (default, takes) = (key.default_value(), key.takes());
        let place = match (key.only_layer(), &default) {
            (Some(Layer::Home), _) => "Read only from `~/.paqad-ai/config`.".to_owned(),
            (Some(_), _) => "Read only from the team's files.".to_owned(),
            (None, Value::Mode(_)) => {
                format!("The variable is `{}`. The team's value is a floor.", key.variable())
            }
            (None, _) => format!("The variable is `{}`.", key.variable()),
        };
        write!(
            body,
            "\n## {key}\n\n{about}\n\nIt takes {takes}; the default is `{default}`. {place}\n"
        )
        .unwrap();
    }
    is_current("docs/reference/settings.md", "Settings", &body);
}

#[test]
fn the_readmes_transcripts_are_the_demos() {
    let squeezed = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let demo = squeezed(&World::new().paqad(&["demo"]).ok());
    let readme = fs::read_to_string(source("README.md")).unwrap();
    let transcripts: Vec<_> = readme
        .split("```text")
        .skip(1)
        .map(|rest| squeezed(rest.split("```").next().unwrap()))
        .collect();
    assert!(transcripts.len() >= 2);
    has(&demo, &transcripts.iter().map(String::as_str).collect::<Vec<_>>());
}

#[test]
fn every_link_leads_to_a_heading_and_the_readme_to_every_page() {
    let below = |folder| fs::read_dir(source(folder)).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<_> =
        below("docs").chain(below("docs/reference")).filter(|path| path.is_file()).collect();
    let readme = fs::read_to_string(source("README.md")).unwrap();
    let anchor = |line: &str| {
        let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
        Some(
            title
                .replace(' ', "-")
                .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), ""),
        )
    };
    for page in &pages {
        has(&readme, &[&format!("({})", page.strip_prefix(source("")).unwrap().display())]);
    }
    for page in pages.into_iter().chain([source("README.md")]) {
        for link in fs::read_to_string(&page)
            .unwrap()
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = fs::read_to_string(if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            });
            let has_heading = |text: String| {
                heading.is_empty() || text.lines().filter_map(anchor).any(|found| found == heading)
            };
            assert!(
                link.contains("://") || target.is_ok_and(has_heading),
                "{}: {link}",
                page.display()
            );
        }
    }
}
