//! What kind of work a path is.

use crate::project::rules;
use crate::util::glob;
use crate::util::glob::Glob;
use crate::util::paths::RelPath;

/// What a change to a path needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// All the stages.
    Feature,
    /// Only the checks.
    Lockfile,
    /// Nothing, and it satisfies the documentation stage.
    Docs,
    /// Nothing.
    Free,
}

impl Kind {
    pub(crate) fn needs_checks(self) -> bool {
        matches!(self, Self::Feature | Self::Lockfile)
    }
}

const SOURCE: &[&str] = &[
    "astro", "bash", "bat", "c", "cc", "cjs", "clj", "cpp", "cs", "cts", "cxx", "dart", "erl",
    "ex", "exs", "fs", "go", "groovy", "h", "hpp", "hs", "java", "jl", "js", "jsx", "kt", "kts",
    "lua", "m", "mjs", "ml", "mts", "php", "pl", "ps1", "py", "r", "rb", "rs", "scala", "sh",
    "sql", "svelte", "swift", "tf", "ts", "tsx", "vue", "zig",
];
const PROSE: &[&str] = &["adoc", "asciidoc", "markdown", "md", "mdx", "rst"];
const FRONT_MATTER: &[&str] = &[
    "authors",
    "changelog",
    "changes",
    "code_of_conduct",
    "contributing",
    "contributors",
    "copying",
    "copyright",
    "history",
    "licence",
    "license",
    "maintainers",
    "news",
    "notice",
    "readme",
    "security",
    "unlicense",
];
const LOCKFILES: &[&str] = &[
    "bun.lockb",
    "go.sum",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "packages.lock.json",
    "pnpm-lock.yaml",
];
const STRAY_NAMES: &[&str] = &[
    ".coverage",
    ".ds_store",
    ".gitkeep",
    "coverage.out",
    "coverage.xml",
    "junit.xml",
    "lcov.info",
    "nohup.out",
    "report.xml",
];
const STRAY_EXTENSIONS: &[&str] = &["bak", "log", "orig", "pid", "pyc", "rej", "swp", "tmp"];
const STRAY_TOP_FOLDERS: &[&str] = &["coverage", "htmlcov", "logs", "tmp"];
/// Words in the name of a top-level text file that holds some command's input or output.
const STRAY_WORDS: &[&str] = &[
    "body", "commit", "message", "msg", "notes", "scratch", "diff", "err", "errors", "log", "out",
    "output", "report", "result", "results", "stderr", "stdout", "temp", "tmp",
];
const STRAY_FOLDERS: &[&str] = &["__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"];

pub(crate) fn is_source(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        SOURCE.iter().any(|known| known.eq_ignore_ascii_case(extension))
    })
}

/// Judges paths by name alone. Whether git ignores one is the caller's question.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Classifier<'a> {
    pub(crate) exempt: &'a [Glob],
    /// The rules' programs, which are policy rather than work.
    pub(crate) scripts: &'a [RelPath],
    pub(crate) host_folders: &'a [&'a str],
}

impl Classifier<'_> {
    pub(crate) fn kind(&self, path: &RelPath) -> Kind {
        match self.by_name(path) {
            Kind::Feature | Kind::Lockfile
                if glob::any(self.exempt, path) || self.scripts.contains(path) =>
            {
                Kind::Free
            }
            kind => kind,
        }
    }

    fn by_name(&self, path: &RelPath) -> Kind {
        let lower = path.as_str().to_ascii_lowercase();
        let (folder, name) = lower.rsplit_once('/').unwrap_or(("", &lower));
        if folder.split('/').any(|part| matches!(part, "node_modules" | ".venv"))
            || folder.starts_with(".paqad/scripts")
        {
            return Kind::Free;
        }
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
        let tooling = folder.split('/').any(|part| {
            part == ".paqad"
                || part == ".git"
                || self.host_folders.contains(&part)
                || STRAY_FOLDERS.contains(&part)
        });
        let ignore_file = name.starts_with('.') && name.ends_with("ignore");
        let stray = STRAY_NAMES.contains(&name)
            || STRAY_EXTENSIONS.contains(&extension)
            || STRAY_TOP_FOLDERS.contains(&folder.split('/').next().unwrap_or_default())
            || folder.is_empty()
                && matches!(extension, "txt" | "diff" | "patch")
                && (extension != "txt"
                    || stem.split(['_', '-', '.']).any(|word| STRAY_WORDS.contains(&word)));
        let front_matter = folder.is_empty()
            && matches!(extension, "" | "txt")
            && FRONT_MATTER.contains(&stem.split('-').next().unwrap_or(stem));

        if SOURCE.contains(&extension) {
            Kind::Feature
        } else if tooling || ignore_file || stray || folder.starts_with(rules::FOLDER) {
            Kind::Free
        } else if PROSE.contains(&extension)
            || front_matter
            || folder.split('/').next() == Some("docs")
        {
            Kind::Docs
        } else if extension == "lock" || LOCKFILES.contains(&name) {
            Kind::Lockfile
        } else {
            Kind::Feature
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_judged_by_what_they_are() {
        let exempt = [Glob::try_from("scripts/**".to_owned()).unwrap()];
        let classifier = Classifier { exempt: &exempt, scripts: &[], host_folders: &[".codex"] };
        let cases: [(Kind, &[&str]); 4] = [
            (
                Kind::Feature,
                &[
                    "src/a.rs",
                    "docs/conf.py",
                    "license.js",
                    "requirements.txt",
                    "src/LICENSE",
                    "docsite/a.html",
                    ".github/workflows/ci.yml",
                    ".paqad/changes/x/a.py",
                ],
            ),
            (
                Kind::Docs,
                &["README", "Readme.txt", "LICENSE-MIT", "src/NOTES.MD", "docs/a.png", "a.rst"],
            ),
            (Kind::Lockfile, &["Cargo.lock", "web/package-lock.json", "go.sum"]),
            (
                Kind::Free,
                &[
                    ".paqad/changes/x/plan.md",
                    "app/.paqad/changes/x/plan.md",
                    ".codex/mcp.json",
                    ".gitignore",
                    "test.log",
                    "test_output.txt",
                    "node_modules/a/b.js",
                    "report.xml",
                    "scripts/a.py",
                    "docs/instructions/rules/a.md",
                ],
            ),
        ];
        for (kind, paths) in cases {
            for path in paths {
                assert_eq!(classifier.kind(&RelPath::new(*path)), kind, "{path}");
            }
        }
    }
}
