//! What kind of writing a command line does: none, git's moving of content, or anything at all.

use std::path::{Path, PathBuf};

use super::{Invocation, Reading, Syntax};
use crate::model::tool::Effect;
use crate::util::paths;
use crate::util::text::lists;

/// Programs that plainly write no file. When in doubt, one is not listed.
const READERS: &str = ": [ basename cat cksum cmp column comm command cut date df diff dirname du \
    echo egrep env exit expr false fgrep file fold grep head hexdump hostname id jq ls md5sum nl \
    nproc od paste printenv printf ps pwd readlink realpath return rev seq set sha1sum sha256sum \
    shasum sleep stat strings tac tail test tr true type uname wait wc which whoami";

const GIT_READS: &str = "blame branch cat-file check-ignore cherry count-objects describe diff \
    diff-tree fetch for-each-ref grep help log ls-files ls-remote ls-tree merge-base name-rev \
    range-diff reflog remote rev-list rev-parse shortlog show show-ref status tag version";
const GIT_RECORDS: &str = "add config gc init notes prune push repack update-index";
const GIT_BRINGS: &str = "bisect checkout cherry-pick clean clone merge pull rebase reset restore \
    revert sparse-checkout stash submodule switch worktree";
/// With these the agent chooses the new content itself.
const GIT_EDITS: &str = "am apply mv rm";
const JJ_READS: &str = "bookmark config diff evolog help log root show st status version";

/// Git's own options, before its subcommand.
pub(super) const GIT_OPTIONS: Syntax = Syntax::leading("-C -c --git-dir --work-tree --namespace");

/// What one program does to the work tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Reads,
    /// It changes git's own data, and no file.
    Records,
    /// It moves `HEAD`, and may run hooks that format files.
    Commits,
    /// It replaces files with content from commits or stashes.
    Brings,
    Writes,
    BringsAndWrites,
}

/// What a whole line does to the work tree.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Effects {
    pub(crate) effect: Effect,
    /// Whether git is about to commit or replace files, which wipes the traces of who wrote them.
    pub(crate) moves_content: bool,
}

impl Reading {
    /// What the line does to the project at `root`.
    pub(crate) fn effects(&self, root: &Path) -> Effects {
        let roles: Vec<_> = self.invocations.iter().map(role).collect();
        let has = |wanted: &[Role]| roles.iter().any(|role| wanted.contains(role));
        let is_discarded = |path: PathBuf| {
            path.starts_with("/dev")
                || (path.starts_with("/tmp") && !paths::real_near(root, &path).starts_with(root))
        };
        let redirects_output = !self.redirections.iter().all(|redirection| {
            redirection.target.path_from(redirection.folder.as_deref()).is_some_and(is_discarded)
        });
        let writes =
            self.is_partial || redirects_output || has(&[Role::Writes, Role::BringsAndWrites]);
        let brings = has(&[Role::Brings, Role::BringsAndWrites]);
        let effect = match (writes, brings) {
            (true, true) => Effect::GitAndScript,
            (true, false) => Effect::Script,
            (false, _) if roles.iter().all(|&role| role == Role::Reads) => Effect::Nothing,
            (false, _) => Effect::Git,
        };
        Effects { effect, moves_content: brings || has(&[Role::Commits]) }
    }

    /// The folders in which its programs work, as far as they are known.
    pub(crate) fn folders(&self) -> Vec<PathBuf> {
        let mut folders: Vec<_> = self.invocations.iter().filter_map(working_folder).collect();
        folders.sort();
        folders.dedup();
        folders
    }
}

/// Where the program works, after git's `-C`.
pub(super) fn working_folder(invocation: &Invocation) -> Option<PathBuf> {
    let mut folder = invocation.folder.clone();
    if invocation.name() == "git" {
        for word in GIT_OPTIONS.split(invocation.arguments()).values("-C") {
            folder = word.path_from(folder.as_deref());
        }
    }
    folder
}

fn role(invocation: &Invocation) -> Role {
    let arguments = invocation.arguments();
    // A script of the project's could bear any name.
    let program = invocation.words.first().map_or("", |word| word.text());
    let is_the_systems =
        !program.contains('/') || program.starts_with("/usr/") || program.starts_with("/bin/");
    match invocation.name() {
        "paqad" | "paqad-ai" if paqad_only_reads(invocation) => Role::Reads,
        "git" if is_the_systems || program.ends_with("/bin/git") => git_role(invocation),
        "jj" if is_the_systems || program.ends_with("/bin/jj") => jj_role(invocation),
        _ if !is_the_systems => Role::Writes,
        "gh" => gh_role(invocation),
        _ if matches!(arguments, [only] if only.text() == "--version") => Role::Reads,
        _ if only_reads(invocation) => Role::Reads,
        _ => Role::Writes,
    }
}

fn mentions(invocation: &Invocation, texts: &[&str]) -> bool {
    invocation.arguments().iter().any(|word| texts.iter().any(|text| word.text().contains(text)))
}

fn git_role(invocation: &Invocation) -> Role {
    let global = GIT_OPTIONS.split(invocation.arguments());
    let (subcommand, rest) = global.subcommand();
    let options = Syntax::mixed("-m -b -B -e").split(rest);
    match (subcommand, options.subcommand().0) {
        ("", _) | ("stash" | "worktree", "list" | "show") | ("submodule", "status") => Role::Reads,
        ("clean", _) if options.has("-n --dry-run") => Role::Reads,
        ("bisect", "run") | ("submodule", "foreach") => Role::BringsAndWrites,
        ("rebase", _) if options.has("-x --exec") => Role::BringsAndWrites,
        ("commit", _) => Role::Commits,
        _ if lists(GIT_READS, subcommand) && !mentions(invocation, &["--output"]) => Role::Reads,
        _ if lists(GIT_RECORDS, subcommand) => Role::Records,
        _ if lists(GIT_BRINGS, subcommand) => Role::Brings,
        _ if lists(GIT_EDITS, subcommand) || lists(GIT_READS, subcommand) => Role::Writes,
        // An alias or an extension may do either.
        _ => Role::BringsAndWrites,
    }
}

fn jj_role(invocation: &Invocation) -> Role {
    match Syntax::leading("-R --repository").split(invocation.arguments()).subcommand().0 {
        "fix" | "run" | "util" => Role::BringsAndWrites,
        subcommand if lists(JJ_READS, subcommand) => Role::Records,
        _ => Role::Brings,
    }
}

fn gh_role(invocation: &Invocation) -> Role {
    let operands = Syntax::mixed("-R --repo").split(invocation.arguments()).operands;
    match operands.get(1).map(super::Word::text) {
        Some("checkout" | "merge" | "sync" | "clone" | "develop") => Role::Brings,
        Some("view" | "list" | "status" | "diff" | "checks") => Role::Reads,
        _ => Role::Writes,
    }
}

/// `decision create` writes nothing but its own file.
fn paqad_only_reads(invocation: &Invocation) -> bool {
    let options = Syntax::mixed("-C").split(invocation.arguments());
    let (command, rest) = options.subcommand();
    let shows = matches!(command, "status" | "log" | "doctor" | "intake" | "policy" | "explain");
    (shows && !options.has("--fix"))
        || rest.first().is_some_and(|word| matches!(word.text(), "list" | "get" | "create"))
}

fn only_reads(invocation: &Invocation) -> bool {
    let split = |valued| Syntax::mixed(valued).split(invocation.arguments());
    match invocation.name() {
        "rg" => !mentions(invocation, &["--pre"]),
        "find" => !mentions(invocation, &["-delete", "-fprint", "-fls"]),
        "awk" | "gawk" => !mentions(invocation, &[">", "system", "|", "inplace", "-f"]),
        "sed" => {
            !split("-e -f -l -i?").has("-i -f --in-place --file")
                && !mentions(invocation, &["w ", "/e"])
        }
        "sort" | "tree" => !split("-k -t -L -I -P").has("-o --output"),
        "uniq" | "xxd" => split("-f -s -w -l -c").operands.len() < 2,
        name => lists(READERS, name),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn git_is_told_from_what_writes() {
        for (line, effect, moves_content) in [
            ("git status && git stash list | head", Effect::Nothing, false),
            ("git add -A && git push", Effect::Git, false),
            ("git commit -m 'a' && git pull --rebase", Effect::Git, true),
            ("jj new main; gh pr checkout 7", Effect::Git, true),
            ("cargo fmt && git commit -am a", Effect::Script, true),
            ("git show a:b > b; git apply c", Effect::Script, false),
            ("git stash; make; git stash pop", Effect::GitAndScript, true),
            ("git rebase -x make main", Effect::GitAndScript, true),
            ("git sync", Effect::GitAndScript, true),
        ] {
            let root = Path::new("/project");
            let effects = crate::shell::read(line, root, root).unwrap().effects(root);
            assert_eq!(effects, Effects { effect, moves_content }, "{line}");
        }
    }
}
