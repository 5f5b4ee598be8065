//! Whether a command is fit to be a check: it must not rewrite files, or wait.

use paqad_engine::util::text::join;

/// Words of a command that rewrites files, waits, or is npm's "no test specified".
const UNSAFE_WORDS: &str = "--apply --autocorrect --fix --in-place --interactive --ui --update --update-snapshots \
    --updateSnapshot --watch --watchAll --write -u autoflake nodemon open phpcbf rector specified tidy watch";
/// Programs that do so unless they are given one of the words that follow.
const UNSAFE_WITHOUT: &[(&str, &[&str])] = &[
    ("ng test", &["--watch=false", "--no-watch"]),
    ("karma start", &["--single-run"]),
    ("php-cs-fixer", &["--dry-run", "check"]),
    ("pint", &["--test"]),
    ("gts fix", &[]),
    ("fmt", &["--check"]),
    ("black", &["--check", "--diff"]),
    ("isort", &["--check", "--check-only", "--diff"]),
    ("ruff format", &["--check", "--diff"]),
    ("mix format", &["--check-formatted"]),
    ("dotnet format", &["--verify-no-changes"]),
    ("pre-commit", &[]),
];
/// For these, `-w` is `--write` or `--watch`.
const UNSAFE_WITH_W: &str = "ava gofmt gofumpt goimports mocha prettier shfmt tsc";
/// Words of a command that needs more than the project: the network, a container, or root.
const NEEDS_MORE: &str = "audit curl deploy docker docker-compose download get install kubectl outdated podman publish sudo wget";
/// Words of a command that writes what another check may be reading.
const BUILDS: &str =
    "build clean compile del generate lerna make nx rimraf rm rollup tsup turbo webpack";

pub(super) fn words(command: &str) -> impl Iterator<Item = &str> {
    command
        .split(|c: char| c.is_whitespace() || "\"';&|()".contains(c))
        .filter(|word| !word.is_empty())
}

fn has(command: &str, wanted: &str) -> bool {
    words(command).any(|word| word == wanted || word.strip_suffix("=true") == Some(wanted))
}

fn has_any(command: &str, list: &str) -> bool {
    list.split(' ').any(|wanted| has(command, wanted))
}

/// Whether a command, as it is written, neither rewrites files nor waits.
pub(super) fn is_safe_unattended(command: &str) -> bool {
    if command.trim().is_empty() || has_any(command, UNSAFE_WORDS) {
        return false;
    }
    if has(command, "-w") && has_any(command, UNSAFE_WITH_W) {
        return false;
    }
    let base_names = words(command).filter_map(|word| word.rsplit('/').next());
    let padded = format!(" {} ", join(base_names, " "));
    for (program, safe_options) in UNSAFE_WITHOUT {
        if padded.contains(&format!(" {program} "))
            && !safe_options.iter().any(|option| has(command, option))
        {
            return false;
        }
    }
    true
}

/// Whether it is likely to work in the sandbox with no grant.
pub(super) fn is_self_contained(command: &str) -> bool {
    !has_any(command, NEEDS_MORE)
}

pub(super) fn builds(command: &str) -> bool {
    has_any(command, BUILDS) || has(command, "tsc") && !has(command, "--noEmit")
}
