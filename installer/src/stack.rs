//! What a project is built with, and the checks that its maintainers would run.

use paqad_engine::project::Project;
use paqad_engine::project_file::Check;
use strum::{Display, VariantArray};

use crate::templates::template;

/// A language and its tools.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Stack {
    /// Cargo.
    Rust,
    /// A `package.json`.
    Node,
    /// Python.
    Python,
    /// A Go module.
    Go,
}

/// A check's name and command.
type Found = Vec<(&'static str, String)>;

/// The files at a project's root. One that cannot be read says nothing about the stack.
struct Root<'a>(&'a Project);

impl Root<'_> {
    fn has(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.0.root.join(name).exists())
    }

    fn text(&self, name: &str) -> String {
        self.0.read_text(name).ok().flatten().unwrap_or_default()
    }
}

impl Stack {
    /// The stacks whose manifests lie at the project's root.
    pub fn detect(project: &Project) -> Vec<Self> {
        Self::VARIANTS
            .iter()
            .copied()
            .filter(|stack| Root(project).has(stack.manifests()))
            .collect()
    }

    fn manifests(self) -> &'static [&'static str] {
        match self {
            Self::Rust => &["Cargo.toml"],
            Self::Node => &["package.json"],
            Self::Python => &[
                "pyproject.toml",
                "setup.py",
                "setup.cfg",
                "requirements.txt",
                "requirements-dev.txt",
                "Pipfile",
                "pytest.ini",
                "tox.ini",
            ],
            Self::Go => &["go.mod"],
        }
    }

    pub(crate) fn starter_rule(self) -> &'static str {
        match self {
            Self::Rust => template!("rules/rust.md"),
            Self::Node => template!("rules/node.md"),
            Self::Python => template!("rules/python.md"),
            Self::Go => template!("rules/go.md"),
        }
    }

    /// An MCP server worth a look, and what it gives an agent.
    pub(crate) fn mcp_suggestion(self) -> (&'static str, &'static str) {
        match self {
            Self::Go => ("gopls", "navigation and diagnostics"),
            Self::Rust | Self::Node | Self::Python => ("context7", "library documentation"),
        }
    }
}

/// The checks for these stacks. None rewrites files or waits for input.
pub(crate) fn checks(project: &Project, stacks: &[Stack]) -> Vec<Check> {
    let root = Root(project);
    let of = |&stack: &Stack| {
        let found = match stack {
            Stack::Rust => rust(&root),
            Stack::Node => node(&root),
            Stack::Python => python(&root),
            Stack::Go => {
                vec![("vet", "go vet ./...".to_owned()), ("test", "go test ./...".to_owned())]
            }
        };
        found.into_iter().map(move |(name, run)| {
            let name = if stacks.len() > 1 { format!("{stack}-{name}") } else { name.to_owned() };
            Check { name, run, dir: None, paths: Vec::new(), timeout: None }
        })
    };
    stacks.iter().flat_map(of).collect()
}

/// Only what the project is set up for: a linter that it has never passed would block every turn.
fn rust(root: &Root<'_>) -> Found {
    let lints = root.has(&["clippy.toml", ".clippy.toml"])
        || root.text("Cargo.toml").contains("lints.clippy]");
    [
        ("format", "cargo fmt --all --check", root.has(&["rustfmt.toml", ".rustfmt.toml"])),
        ("lint", "cargo clippy --workspace --all-targets", lints),
        ("test", "cargo test --workspace", true),
    ]
    .into_iter()
    .filter(|(.., wanted)| *wanted)
    .map(|(name, run, _)| (name, run.to_owned()))
    .collect()
}

fn node(root: &Root<'_>) -> Found {
    let package: serde_json::Value =
        serde_json::from_str(&root.text("package.json")).unwrap_or_default();
    let declared = package["packageManager"].as_str().and_then(|value| value.split('@').next());
    let managers = [
        ("pnpm", &["pnpm-lock.yaml"][..]),
        ("yarn", &["yarn.lock"]),
        ("bun", &["bun.lock", "bun.lockb"]),
        ("npm", &[]),
    ];
    let manager = managers.iter().find(|(name, locks)| {
        declared.map_or_else(|| root.has(locks), |declared| declared == *name)
    });
    let manager = manager.map_or("npm", |(name, _)| name);

    let usable = |script: &&str| {
        let unfit = ["--fix", "--write", "--watch", "--watchAll", "-u", "--updateSnapshot"];
        let is_fit = |body: &str| {
            !body.trim().is_empty()
                && !body.contains("no test specified")
                && !body.split_whitespace().any(|word| unfit.contains(&word))
        };
        package["scripts"][script].as_str().is_some_and(is_fit)
    };
    [
        ("lint", &["lint"][..]),
        ("types", &["typecheck", "type-check", "check-types"]),
        ("test", &["test"]),
    ]
    .into_iter()
    .filter_map(|(name, scripts)| {
        let script = scripts.iter().copied().find(usable)?;
        // `bun test` is Bun's own runner, not the script.
        Some((
            name,
            if script == "test" && manager != "bun" {
                format!("{manager} test")
            } else {
                format!("{manager} run {script}")
            },
        ))
    })
    .collect()
}

fn python(root: &Root<'_>) -> Found {
    let settings: String = Stack::Python.manifests().iter().map(|name| root.text(name)).collect();
    let managers = [
        ("uv.lock", "uv run"),
        ("poetry.lock", "poetry run"),
        ("pdm.lock", "pdm run"),
        ("Pipfile.lock", "pipenv run"),
    ];
    let python = match managers.iter().find(|(lock, _)| root.has(&[lock])) {
        Some((_, runner)) => format!("{runner} python"),
        None if root.has(&[".venv/bin/python"]) => ".venv/bin/python".to_owned(),
        None => if cfg!(windows) { "python" } else { "python3" }.to_owned(),
    };

    let mut found = Found::new();
    if settings.contains("[tool.ruff") || root.has(&["ruff.toml", ".ruff.toml"]) {
        found.push(("lint", format!("{python} -m ruff check --no-fix .")));
    }
    let folder = ["tests", "test"].into_iter().find(|folder| root.has(&[folder])).unwrap_or(".");
    let uses_pytest =
        settings.contains("pytest") || root.has(&["conftest.py", "tests/conftest.py"]);
    let tests = python_tests(root, folder, if folder == "." { 0 } else { 4 });
    if !uses_pytest && !tests.is_empty() && tests.iter().all(|&found_by_unittest| found_by_unittest)
    {
        let top = if root.has(&[&format!("{folder}/__init__.py")]) { " -t ." } else { "" };
        found.push(("test", format!("{python} -m unittest discover -s {folder}{top}")));
    } else if uses_pytest || !tests.is_empty() {
        found.push(("test", format!("{python} -m pytest")));
    }
    found
}

/// For each test file, down to `depth` folders, whether unittest would run all of it. It passes in
/// silence over plain functions, and over folders that are not packages.
fn python_tests(root: &Root<'_>, folder: &str, depth: usize) -> Vec<bool> {
    let examine = |name: String| {
        let path = format!("{folder}/{name}");
        match name.strip_suffix(".py") {
            Some(stem) if stem.starts_with("test") || stem.ends_with("_test") => {
                let source = root.text(&path);
                vec![
                    stem.starts_with("test")
                        && source.contains("TestCase")
                        && !source.contains("\ndef test")
                        && !source.contains("pytest"),
                ]
            }
            None if depth > 0 && !name.contains('.') => {
                let is_package = root.has(&[&format!("{path}/__init__.py")]);
                python_tests(root, &path, depth - 1)
                    .into_iter()
                    .map(|found| found && is_package)
                    .collect()
            }
            _ => Vec::new(),
        }
    };
    root.0.names(folder).unwrap_or_default().into_iter().flat_map(examine).collect()
}
