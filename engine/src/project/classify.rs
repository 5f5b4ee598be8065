//! What a change to a path needs: all the stages, only the checks, or nothing.

use strum::Display;

use crate::model::edit::Operation;
use crate::util::glob::{self, Glob};
use crate::util::language::is_source;
use crate::util::layout;
use crate::util::paths::RelPath;
use crate::util::text::lists;

/// What a change to a path needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// All the stages.
    Feature,
    /// Only the checks.
    ChecksOnly,
    /// Only the checks whose `paths` name it. It satisfies the documentation stage.
    Docs,
    /// Only the checks whose `paths` name it.
    Exempt,
    /// Nothing.
    Free,
}

impl Kind {
    pub(crate) fn needs_checks(self) -> bool {
        matches!(self, Self::Feature | Self::ChecksOnly)
    }
}

/// How a file came to be in the work tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Git tracks it, so somebody means to keep it.
    Tracked,
    /// It is untracked, and an edit named it.
    Authored,
    /// It is untracked, and turned up while a command ran.
    ByProduct,
}

impl Origin {
    /// For a new file that a command line names. One whose text the line does not show is its output.
    pub(crate) fn of_command_write(operation: Operation) -> Self {
        if operation == Operation::Unseen { Self::ByProduct } else { Self::Authored }
    }
}

/// What a path is taken for. `paqad explain` shows these texts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display)]
pub(crate) enum Category {
    #[strum(to_string = "source code")]
    Source,
    #[strum(to_string = "a file of the project that is neither docs nor tooling")]
    Other,
    #[strum(to_string = "a lockfile")]
    Lockfile,
    #[strum(to_string = "data for the tests")]
    TestData,
    #[strum(to_string = "a tool's ignore file")]
    ToolIgnoreFile,
    #[strum(to_string = "named like a tool's output, but tracked by git")]
    TrackedOutput,
    #[strum(to_string = "a new file that a command left, of a kind that is not written by hand")]
    Generated,
    #[strum(to_string = "documentation")]
    Docs,
    #[strum(to_string = "matched by `exempt` in project.toml")]
    Exempt,
    #[strum(to_string = "one of Paqad's, git's or an agent's own files")]
    Tooling,
    #[strum(to_string = "an installed package")]
    Installed,
    #[strum(to_string = "a tool's output or cache")]
    Leftover,
}

impl Category {
    pub(crate) fn kind(self) -> Kind {
        match self {
            Self::Source | Self::Other => Kind::Feature,
            Self::Lockfile
            | Self::TestData
            | Self::ToolIgnoreFile
            | Self::TrackedOutput
            | Self::Generated => Kind::ChecksOnly,
            Self::Docs => Kind::Docs,
            Self::Exempt => Kind::Exempt,
            Self::Tooling | Self::Installed | Self::Leftover => Kind::Free,
        }
    }
}

const PROSE: &str = "adoc asciidoc markdown md mdx rst";
const FRONT_MATTER: &str = "authors changelog changes code_of_conduct contributing contributors \
    copying copyright history licence license maintainers news notice readme security unlicense";
const LOCKFILES: &str =
    "bun.lockb go.sum npm-shrinkwrap.json package-lock.json packages.lock.json pnpm-lock.yaml";
const TEST_FOLDERS: &str = "__fixtures__ __snapshots__ __tests__ e2e expected fixture fixtures \
    golden snapshots test test_data testdata tests";

const OUTPUT_NAMES: &str = ".coverage .ds_store .eslintcache .gitkeep coverage.xml desktop.ini \
    junit.xml lcov.info nul report.xml thumbs.db";
const OUTPUT_EXTENSIONS: &str = "bak log orig out pid pyc rej stackdump swp tmp tsbuildinfo";
const OUTPUT_TOP_FOLDERS: &str = "coverage htmlcov logs tmp";
const CACHE_FOLDERS: &str = "__pycache__ .mypy_cache .pytest_cache .ruff_cache";
/// Words in the name of a top-level file that holds some command's input or output.
const OUTPUT_WORDS: &str = "body commit diff err errors log message msg notes out output report \
    result results scratch stderr stdout temp tmp";
/// Words in the name of a top-level folder that commands fill.
const BUILD_WORDS: &str =
    "artifacts bak build cache coverage dist old out output report reports results target";

/// The formats that people write by hand, besides source code.
const HAND_WRITTEN: &str = "cfg cmake conf css gradle graphql html ini json jsonc less mk \
    properties proto scss toml txt xml yaml yml";
/// Hidden folders that hold the project's own configuration. Others belong to a tool.
const HIDDEN_CONFIG_FOLDERS: &str =
    ".cargo .ci .circleci .config .devcontainer .github .gitlab .husky";

fn has_word(list: &str, name: &str) -> bool {
    name.split(['_', '-', '.']).any(|word| lists(list, word))
}

/// A path in lower case, taken apart.
struct Parts<'a> {
    folder: &'a str,
    top_folder: &'a str,
    name: &'a str,
    stem: &'a str,
    extension: &'a str,
}

impl<'a> Parts<'a> {
    fn new(path: &'a str) -> Self {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let top_folder = folder.split('/').next().unwrap_or_default();
        Self { folder, top_folder, name, stem, extension }
    }

    fn is_in(&self, folders: &str) -> bool {
        self.folder.split('/').any(|part| lists(folders, part))
    }

    fn is_named_like_output(&self) -> bool {
        let is_loose_text = self.folder.is_empty()
            && match self.extension {
                "diff" | "patch" => true,
                "txt" => has_word(OUTPUT_WORDS, self.stem),
                _ => false,
            };
        is_loose_text
            || lists(OUTPUT_NAMES, self.name)
            || lists(OUTPUT_EXTENSIONS, self.extension)
            || lists(OUTPUT_TOP_FOLDERS, self.top_folder)
            || self.is_in(CACHE_FOLDERS)
    }

    fn is_docs(&self) -> bool {
        let is_front_matter = self.folder.is_empty()
            && matches!(self.extension, "" | "txt")
            && lists(FRONT_MATTER, self.stem.split('-').next().unwrap_or_default());
        is_front_matter || lists(PROSE, self.extension) || self.top_folder == "docs"
    }

    /// Whether it lies where tools put what they make.
    fn is_in_output_folder(&self) -> bool {
        let is_a_tools = |part: &str| part.starts_with('.') && !lists(HIDDEN_CONFIG_FOLDERS, part);
        has_word(BUILD_WORDS, self.top_folder) || self.folder.split('/').any(is_a_tools)
    }
}

/// Whether the path lies in a folder where tools put what they make.
pub(crate) fn is_in_output_folder(path: &RelPath) -> bool {
    Parts::new(&path.as_str().to_ascii_lowercase()).is_in_output_folder()
}

/// Judges paths by their name and origin. Whether git ignores one is the caller's question.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Classifier<'a> {
    pub(crate) exempt: &'a [Glob],
    /// The rules' programs, which are policy rather than work.
    pub(crate) scripts: &'a [RelPath],
    pub(crate) host_folders: &'a [&'a str],
}

impl Classifier<'_> {
    pub(crate) fn kind(&self, path: &RelPath, origin: Origin) -> Kind {
        self.category(path, origin).kind()
    }

    pub(crate) fn category(&self, path: &RelPath, origin: Origin) -> Category {
        if self.scripts.contains(path) {
            return Category::Tooling;
        }
        let lower = path.as_str().to_ascii_lowercase();
        let parts = Parts::new(&lower);
        let mut category = self.by_name(&parts, origin);
        if origin == Origin::ByProduct {
            category = as_by_product(&parts, category);
        }
        if category.kind().needs_checks() && glob::any(self.exempt, path) {
            return Category::Exempt;
        }
        category
    }

    fn by_name(&self, parts: &Parts<'_>, origin: Origin) -> Category {
        let is_tooling =
            |part| part == layout::PAQAD || part == ".git" || self.host_folders.contains(&part);
        if parts.is_in("node_modules .venv") {
            Category::Installed
        } else if parts.folder.starts_with(layout::SCRIPTS) {
            Category::Tooling
        } else if is_source(parts.name) {
            Category::Source
        } else if parts.folder.split('/').any(is_tooling)
            || parts.folder.starts_with(layout::RULES)
            || matches!(parts.name, ".gitignore" | ".gitkeep")
        {
            Category::Tooling
        } else if parts.name.starts_with('.') && parts.name.ends_with("ignore") {
            Category::ToolIgnoreFile
        } else if parts.is_named_like_output() {
            match origin {
                Origin::Tracked => Category::TrackedOutput,
                Origin::Authored if parts.is_in(TEST_FOLDERS) => Category::TestData,
                Origin::Authored | Origin::ByProduct => Category::Leftover,
            }
        } else if parts.is_docs() {
            let is_test_data =
                parts.is_in(TEST_FOLDERS) && parts.stem != "readme" && parts.top_folder != "docs";
            if is_test_data { Category::TestData } else { Category::Docs }
        } else if parts.extension == "lock" || lists(LOCKFILES, parts.name) {
            Category::Lockfile
        } else {
            Category::Other
        }
    }
}

/// Commands leave all sorts of files behind, and no list of their names would be complete. So a new
/// file that nobody named needs a plan only if it is of a kind that people write, in a place where they
/// keep such files. In doubt it still gets the checks.
fn as_by_product(parts: &Parts<'_>, category: Category) -> Category {
    let is_loose_output = parts.folder.is_empty() && has_word(OUTPUT_WORDS, parts.stem);
    let is_hand_written = !parts.name.starts_with('.')
        && (lists(HAND_WRITTEN, parts.extension) || parts.name.ends_with("file"));
    match category {
        Category::Source if parts.is_in_output_folder() => Category::Generated,
        Category::Other | Category::Docs if parts.is_in_output_folder() => Category::Leftover,
        Category::Other if is_loose_output => Category::Leftover,
        Category::Other if !is_hand_written => Category::Generated,
        category => category,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(origin: Origin, kind: Kind, paths: &str) {
        let exempt = [Glob::try_from("scripts/**".to_owned()).unwrap()];
        let classifier = Classifier { exempt: &exempt, scripts: &[], host_folders: &[".codex"] };
        for path in paths.split_whitespace() {
            assert_eq!(classifier.kind(&RelPath::new(path), origin), kind, "{path}");
        }
    }

    #[test]
    fn paths_are_judged_by_what_they_are() {
        for origin in [Origin::Tracked, Origin::Authored] {
            let features = "src/a.rs docs/conf.py license.js requirements.txt src/LICENSE \
                docsite/a.html .github/workflows/ci.yml .paqad/changes/x/a.py build/a.json";
            check(origin, Kind::Feature, features);
            let docs =
                "README Readme.txt LICENSE-MIT src/NOTES.MD docs/a.png a.rst tests/README.md";
            check(origin, Kind::Docs, docs);
            let checked = "Cargo.lock web/package-lock.json go.sum .eslintignore \
                tests/fixtures/report.xml tests/expected/out.md";
            check(origin, Kind::ChecksOnly, checked);
            check(origin, Kind::Exempt, "scripts/a.py");
            let free = ".paqad/changes/x/plan.md app/.paqad/changes/x/plan.md .codex/mcp.json \
                .gitignore node_modules/a/b.js docs/instructions/rules/a.md";
            check(origin, Kind::Free, free);
        }
    }

    #[test]
    fn output_matters_only_once_git_tracks_it() {
        let paths = "test.log test_output.txt report.xml tmp/a.json";
        check(Origin::Authored, Kind::Free, paths);
        check(Origin::Tracked, Kind::ChecksOnly, paths);
    }

    #[test]
    fn what_a_command_leaves_needs_a_plan_only_if_people_write_such_files() {
        let features = "src/a.py src/a.json Dockerfile .github/workflows/a.yml src/reports/a.py";
        check(Origin::ByProduct, Kind::Feature, features);
        check(Origin::ByProduct, Kind::ChecksOnly, "dump.rdb src/a.nim .env dist.old/a.js");
        let free = "test-results/.last-run.json .playwright-mcp/page.png .idea/workspace.xml \
            tsconfig.tsbuildinfo .eslintcache cover.out reports/pytest.txt results.json Thumbs.db";
        check(Origin::ByProduct, Kind::Free, free);
    }
}
