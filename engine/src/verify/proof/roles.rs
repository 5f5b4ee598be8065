//! What a file is to the tests, by its path.

use crate::util::language::is_source;
use crate::util::paths::RelPath;
use crate::util::text::lists;
use crate::util::text::words_of_name;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// What is tested, and all else.
    Source,
    /// A file that a runner collects tests from.
    Test,
    /// A helper, a fixture or a snapshot.
    Support,
    /// It says which tests run and how, and nothing else.
    Settings,
    /// It says how the project is built, and some of it may say how it is checked.
    Manifest,
}

const TEST_FOLDERS: &str = "__tests__ e2e integration_test spec specs t test tests";
const SUPPORT_FOLDERS: &str =
    "__fixtures__ __mocks__ __snapshots__ fixtures golden snapshots test_data testdata";
/// Among tests, a file or folder with one of these words in its name holds none.
const SUPPORT_WORDS: &str =
    "common factories fixture helper helpers mocks setup support util utils";
const SUPPORT_NAMES: &str =
    "{conftest.py,*.{ambr,golden,snap},{jest,vitest,test}[.-]setup.*,setupTests.*}";
const SETTINGS: &str = "{.coveragerc,.mocharc*,.nycrc*,.rspec,{,.}pytest.{ini,toml},tox.{ini,toml},noxfile.py,\
    {ava,jest,playwright,vitest}.{config,workspace}.*,karma.conf.*,nextest.toml,phpunit*.xml*,dart_test.yaml,*.runsettings}";
const MANIFESTS: &str = "{package.json,composer.json,deno.json,pyproject.toml,setup.cfg,Cargo.toml,go.mod,pom.xml,\
    build.gradle,build.gradle.kts,{GNUm,M,m}akefile,{J,j,.j}ustfile,Taskfile.{yml,yaml}}";
/// The packages that these name are installed in one place, which a copy of the old code shares.
const INSTALLED_FROM: &str = "{package-lock.json,pnpm-lock.yaml,yarn.lock,bun.lock*,{uv,poetry,pdm,Pipfile,composer}.lock,requirements*.txt}";
const LINT_SETTINGS: &str = "{.eslint*,eslint.config.*,.flake8,.golangci.*,.pylintrc,.rubocop*.yml,.swiftlint.yml,biome.json*,\
    {,.}{clippy,ruff}.toml,{,.}mypy.ini,phpstan*.neon*,pyrightconfig.json,tsconfig*.json,analysis_options.yaml}";

pub(crate) fn of(path: &RelPath) -> Role {
    let name = path.name();
    let folders: Vec<_> = path.as_str().split('/').rev().skip(1).collect();
    // .NET keeps its tests in projects such as `Shop.Tests`.
    let is_test_folder =
        |folder: &&str| lists(TEST_FOLDERS, &folder.to_lowercase()) || folder.ends_with("Tests");
    let depth_in_tests = folders.iter().position(is_test_folder);
    let is_data = folders.iter().any(|folder| lists(SUPPORT_FOLDERS, folder));
    if depth_in_tests.is_none() && fast_glob::glob_match(MANIFESTS, name) && !is_data {
        Role::Manifest
    } else if fast_glob::glob_match(SETTINGS, name) {
        Role::Settings
    } else if is_data || fast_glob::glob_match(SUPPORT_NAMES, name) {
        Role::Support
    } else if is_named_like_a_test(name) {
        Role::Test
    } else if let Some(depth) = depth_in_tests {
        if is_collected_by_its_folder(name, &folders[..depth]) { Role::Test } else { Role::Support }
    } else {
        Role::Source
    }
}

fn is_named_like_a_test(name: &str) -> bool {
    let Some((stem, extension)) = name.rsplit_once('.').filter(|_| is_source(name)) else {
        return false;
    };
    if extension == "go" {
        return stem.ends_with("_test");
    }
    let endings = [".test", ".spec", "_test", "_tests", "_spec", "-test", "Test", "Tests"];
    matches!(stem, "test" | "tests")
        || stem.starts_with("test_")
        || endings.iter().any(|ending| stem.ends_with(ending))
}

/// Mocha, `node --test` and Cargo take every file in a folder of tests. `between` are the folders below that.
fn is_collected_by_its_folder(name: &str, between: &[&str]) -> bool {
    let is_support = |name: &str| words_of_name(name).iter().any(|word| lists(SUPPORT_WORDS, word));
    fast_glob::glob_match("*.{js,cjs,mjs,jsx,ts,cts,mts,tsx,rs,sh}", name)
        && !is_support(name)
        && !between.iter().any(|folder| is_support(folder))
}

pub(super) fn names_installed_packages(path: &RelPath) -> bool {
    fast_glob::glob_match(INSTALLED_FROM, path.name())
}

pub(crate) fn is_lint_settings(path: &RelPath) -> bool {
    fast_glob::glob_match(LINT_SETTINGS, path.name())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_known_by_each_stacks_custom() {
        for (role, paths) in [
            (
                Role::Test,
                "test_a.py a/b_test.go src/a.spec.tsx test/app.js tests/it.rs src/a/tests.rs spec/a_spec.rb src/test/ATest.java test.sh",
            ),
            (
                Role::Support,
                "conftest.py tests/base.py test/support/a.js test/utils.js a/testdata/x_test.go src/__snapshots__/a.snap tests/a/package.json",
            ),
            (Role::Settings, "pytest.ini web/jest.config.ts .mocharc.yml .config/nextest.toml"),
            (Role::Manifest, "package.json a/Makefile pyproject.toml"),
            (
                Role::Source,
                "src/testing.py latest.js contest.go test_helpers.go src/spec.rs README.md",
            ),
        ] {
            for path in paths.split(' ') {
                assert_eq!(of(&RelPath::new(path)), role, "{path}");
            }
        }
    }
}
