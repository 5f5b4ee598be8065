//! The installer's top-level modules have no import cycle.
#![expect(clippy::unwrap_used, reason = "a failed step is a failed test")]

use std::path::{Path, PathBuf};

/// Lowest first. A module may import only those before it.
const LAYERS: &[&str] = &[
    "sys",
    "scope",
    "templates",
    "release",
    "machine",
    "diagnosis",
    "stack",
    "program",
    "hosts",
    "detect",
    "migration",
    "managed",
    "update",
    "install",
    "doctor",
];
/// What `lib.rs` itself defines. Its re-exports are for other crates.
const ROOT_ITEMS: &[&str] = &["checkpoint", "fuzz", "version"];

fn files_in(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    path.read_dir().unwrap().flat_map(|entry| files_in(&entry.unwrap().path())).collect()
}

/// The first segment of each path that starts at the crate's root, also in `crate::{a, b::C}`.
fn imported_names(source: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for rest in source.split("crate::").skip(1) {
        match rest.strip_prefix('{') {
            Some(group) => {
                let paths = group.split('}').next().unwrap().trim().split_terminator(',');
                names.extend(paths.map(first_segment));
            }
            None => names.push(first_segment(rest)),
        }
    }
    names
}

fn first_segment(path: &str) -> &str {
    path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
}

#[test]
fn each_module_imports_only_lower_ones() {
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("src").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let Some(layer) = LAYERS.iter().position(|name| *name == module) else {
            panic!("add `{module}` to LAYERS");
        };
        for file in files_in(&path) {
            for name in imported_names(&std::fs::read_to_string(&file).unwrap()) {
                assert!(
                    LAYERS[..=layer].contains(&name) || ROOT_ITEMS.contains(&name),
                    "{} imports `crate::{name}`, which is not a module below `{module}`",
                    file.display()
                );
            }
        }
    }
}
