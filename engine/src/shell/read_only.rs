//! Programs that plainly write no file. When in doubt, one is not listed.

use super::{Invocation, Syntax};

const ALWAYS: &[&str] = &[
    ":",
    "[",
    "basename",
    "cat",
    "cksum",
    "cmp",
    "column",
    "comm",
    "command",
    "cut",
    "date",
    "df",
    "diff",
    "dirname",
    "du",
    "echo",
    "egrep",
    "env",
    "exit",
    "expr",
    "false",
    "fgrep",
    "file",
    "fold",
    "grep",
    "head",
    "hexdump",
    "hostname",
    "id",
    "jq",
    "ls",
    "md5sum",
    "nl",
    "nproc",
    "od",
    "paste",
    "printenv",
    "printf",
    "ps",
    "pwd",
    "readlink",
    "realpath",
    "return",
    "rev",
    "seq",
    "set",
    "sha1sum",
    "sha256sum",
    "shasum",
    "sleep",
    "stat",
    "strings",
    "tac",
    "tail",
    "test",
    "tr",
    "true",
    "type",
    "uname",
    "wait",
    "wc",
    "which",
    "whoami",
];

const GIT: &[&str] = &[
    "blame",
    "cat-file",
    "check-ignore",
    "describe",
    "diff",
    "diff-tree",
    "for-each-ref",
    "grep",
    "fetch",
    "log",
    "ls-files",
    "ls-tree",
    "merge-base",
    "reflog",
    "remote",
    "rev-list",
    "rev-parse",
    "shortlog",
    "show",
    "show-ref",
    "status",
    "branch",
    "tag",
];

/// Git's own options, before its subcommand.
pub(super) const GIT_OPTIONS: Syntax = Syntax::leading("-C -c --git-dir --work-tree --namespace");

pub(super) fn is_read_only(invocation: &Invocation) -> bool {
    let arguments = invocation.arguments();
    let mentions = |texts: &[&str]| {
        arguments.iter().any(|word| texts.iter().any(|text| word.text().contains(text)))
    };
    // A script of the project's could bear any name.
    let program = invocation.words.first().map_or("", |word| word.text());
    let is_the_systems =
        !program.contains('/') || program.starts_with("/usr/") || program.starts_with("/bin/");
    match invocation.name() {
        // `decision create` writes nothing but its own file.
        "paqad" | "paqad-ai" => {
            let options = Syntax::mixed("-C").split(arguments);
            let (command, rest) = options.subcommand();
            matches!(command, "status" | "log" | "doctor" | "intake" | "policy")
                && !options.has("--fix")
                || rest.first().is_some_and(|word| matches!(word.text(), "list" | "get" | "create"))
        }
        _ if !is_the_systems => false,
        _ if matches!(arguments, [only] if only.text() == "--version") => true,
        "git" => {
            GIT.contains(&GIT_OPTIONS.split(arguments).subcommand().0) && !mentions(&["--output"])
        }
        "rg" => !mentions(&["--pre"]),
        "find" => !mentions(&["-delete", "-fprint", "-fls"]),
        "awk" | "gawk" => !mentions(&[">", "system", "|", "inplace", "-f"]),
        "sed" => {
            !Syntax::mixed("-e -f -l -i?").split(arguments).has("-i -f --in-place --file")
                && !mentions(&["w ", "/e"])
        }
        "sort" | "tree" => !Syntax::mixed("-k -t -L -I -P").split(arguments).has("-o --output"),
        "uniq" | "xxd" => Syntax::mixed("-f -s -w -l -c").split(arguments).operands.len() < 2,
        name => ALWAYS.contains(&name),
    }
}
