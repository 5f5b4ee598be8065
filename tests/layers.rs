//! The engine and the installer have no import cycle: each top-level module imports only lower ones.

use std::path::{Path, PathBuf};

/// Lowest first, as in `docs/architecture.md`.
const ENGINE: &str =
    "error util model state git shell project change work verify report gates hooks";
const INSTALLER: &str = "sys scope templates release machine diagnosis stack program hosts detect \
    migration managed update install doctor";

fn files_in(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    path.read_dir().unwrap().flat_map(|entry| files_in(&entry.unwrap().path())).collect()
}

/// The first segment of each path that starts with `prefix`, also in `crate::{a, b::C}`.
fn imported_names<'a>(source: &'a str, prefix: &str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rest in source.split(prefix).skip(1) {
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

/// `root_items` are what `lib.rs` gives to all of its modules.
fn assert_layered(package: &str, layers: &str, root_items: &[&str]) {
    let layers: Vec<_> = layers.split(' ').collect();
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join(package).join("src");
    for entry in sources.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if module == "lib" {
            continue;
        }
        let Some(layer) = layers.iter().position(|name| *name == module) else {
            panic!("add `{module}` to the layers of {package}");
        };
        for file in files_in(&path) {
            let source = std::fs::read_to_string(&file).unwrap();
            let mut names = imported_names(&source, "crate::");
            // `super` leads to the crate's root from a module's top file, and when it is repeated.
            let is_top = file == path || file == path.join("mod.rs");
            let relative =
                imported_names(&source, if is_top { "super::" } else { "super::super::" });
            names.extend(relative.into_iter().filter(|name| layers.contains(name)));
            for name in names {
                assert!(
                    layers[..=layer].contains(&name) || root_items.contains(&name),
                    "{} imports `crate::{name}`, which is not a module below `{module}`",
                    file.display()
                );
            }
        }
    }
}

#[test]
fn the_engine_imports_only_downward() {
    assert_layered("engine", ENGINE, &["Error", "Problem", "Result", "fuzz"]);
}

#[test]
fn the_installer_imports_only_downward() {
    assert_layered("installer", INSTALLER, &["checkpoint", "fuzz", "version"]);
}
