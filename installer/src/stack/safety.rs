//! Whether a command is fit to be a check: it must not rewrite files, or wait.

use paqad_engine::util::text::{join, words_of_name};

/// Words of a command that rewrites files, waits, or is npm's "no test specified".
const UNSAFE_WORDS: &str = "autoflake nodemon open phpcbf rector specified tidy watch";
/// A long option does so if one of these is a word of its name, as in `--snapshot-update`.
const UNSAFE_OPTION_WORDS: &str = "accept apply autocorrect bless correct fix inplace interactive overwrite place update watch write";
/// Options that do so only for these programs. A short one counts in a group too, as in `-lw`.
const UNSAFE_OPTIONS: &[(&str, &str)] = &[
    ("-w", "ava buf gofmt gofumpt goimports mocha prettier shfmt tsc vitest"),
    ("-u", "ava bun craco jest npm playwright pnpm react-scripts vitest yarn"),
    ("--ui", "playwright vitest"),
    ("-a", "rubocop"),
    ("-A", "rubocop"),
    ("-x", "rubocop"),
    ("-i", "autopep8 clang-format cmake-format sed swift-format yapf"),
    ("-F", "ktlint"),
];
/// Programs that do so unless they are given one of the words that follow.
const UNSAFE_WITHOUT: &[(&str, &[&str])] = &[
    ("ng test", &["--watch=false", "--no-watch"]),
    ("karma start", &["--single-run"]),
    ("php-cs-fixer", &["--dry-run", "check"]),
    ("pint", &["--test"]),
    ("gts fix", &[]),
    ("vue-cli-service lint", &["--no-fix"]),
    ("fmt", &["--check", "-check"]),
    ("rustfmt", &["--check"]),
    ("stylua", &["--check"]),
    ("swiftformat", &["--lint", "--dryrun"]),
    ("dart format", &["--output=none", "none"]),
    ("black", &["--check", "--diff"]),
    ("isort", &["--check", "--check-only", "--diff"]),
    ("ruff format", &["--check", "--diff"]),
    ("mix format", &["--check-formatted"]),
    ("dotnet format", &["--verify-no-changes"]),
    ("pre-commit", &[]),
];
/// Words of a command that needs more than the project: the network, a container, or root.
const NEEDS_MORE: &str = "audit curl deploy docker docker-compose download get install kubectl outdated podman publish sudo wget";
/// Commands that install dependencies, in other words than `install`.
const INSTALLERS: [&str; 3] = ["npm ci", "npm i", "uv sync"];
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

/// The simple commands of a script, less its comments.
fn steps(script: &str) -> Vec<String> {
    let joined = script.replace("\r\n", "\n").replace("\\\n", " ");
    let lines = joined.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.flat_map(|line| line.split([';', '&', '|'])).map(str::to_owned).collect()
}

/// Whether these words stand side by side in the command. A program may have a path before it.
fn names(command: &str, phrase: &str) -> bool {
    let base_names = words(command).filter_map(|word| word.rsplit('/').next());
    format!(" {} ", join(base_names, " ")).contains(&format!(" {phrase} "))
}

/// Whether a script, as it is written, neither rewrites files nor waits.
pub(super) fn is_safe_unattended(script: &str) -> bool {
    !script.trim().is_empty() && steps(script).iter().all(|step| is_safe_step(step))
}

fn is_safe_step(step: &str) -> bool {
    if has_any(step, UNSAFE_WORDS) || words(step).any(is_unsafe_long_option) {
        return false;
    }
    for (option, programs) in UNSAFE_OPTIONS {
        let is_given = words(step).any(|word| word == *option || is_in_group(option, word));
        if is_given && programs.split(' ').any(|program| names(step, program)) {
            return false;
        }
    }
    for (program, safe_options) in UNSAFE_WITHOUT {
        if names(step, program) && !safe_options.iter().any(|option| has(step, option)) {
            return false;
        }
    }
    true
}

fn is_unsafe_long_option(word: &str) -> bool {
    let Some(option) = word.strip_prefix("--") else { return false };
    let (name, value) = option.split_once('=').unwrap_or((option, ""));
    let is_turned_off = name.starts_with("no-") || value == "false";
    let is_unsafe = |part: &String| UNSAFE_OPTION_WORDS.split(' ').any(|known| known == part);
    !is_turned_off && words_of_name(name).iter().any(is_unsafe)
}

/// Whether `word` is a group of short options, with this one among them.
fn is_in_group(option: &str, word: &str) -> bool {
    let (Some(letter), Some(group)) = (option.strip_prefix('-'), word.strip_prefix('-')) else {
        return false;
    };
    group.len() <= 3 && !group.starts_with('-') && group.contains(letter)
}

/// Whether it is likely to work in the sandbox with no grant.
pub(super) fn is_self_contained(script: &str) -> bool {
    let installs = |step: &str| INSTALLERS.iter().any(|installer| names(step, installer));
    !steps(script).iter().any(|step| has_any(step, NEEDS_MORE) || installs(step))
}

pub(super) fn builds(command: &str) -> bool {
    has_any(command, BUILDS) || has(command, "tsc") && !has(command, "--noEmit")
}
