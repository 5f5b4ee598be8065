//! The files that a line visibly writes: by a redirect, or as the operand of a known program.

use std::path::PathBuf;

use super::effect::GIT_OPTIONS;
use super::sample::{files_in, matching};
use super::{Input, Invocation, Reading, Syntax, Word, find};
use crate::model::edit::{FileEdit, Operation};
use crate::model::patch;
use crate::util::{files, language, layout};

#[derive(Default)]
struct Writes {
    edits: Vec<FileEdit>,
    /// Folders that the line makes before it copies into them.
    made: Vec<PathBuf>,
    folder: Option<PathBuf>,
}

/// What becomes of the files that are copied.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sources {
    Stay,
    Go,
}

pub(super) fn of(reading: &Reading) -> Vec<FileEdit> {
    let mut writes = Writes::default();
    for redirection in &reading.redirections {
        writes.folder.clone_from(&redirection.folder);
        writes.write(&redirection.target, redirection.text.as_ref(), redirection.appends);
    }
    for invocation in &reading.invocations {
        writes.folder.clone_from(&invocation.folder);
        writes.program(invocation);
    }
    writes.edits.retain(|edit| {
        !edit.path.starts_with("/dev")
            && !edit.path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("nul"))
    });
    writes.edits
}

impl Writes {
    fn program(&mut self, invocation: &Invocation) {
        let arguments = invocation.arguments();
        let split = |valued| Syntax::mixed(valued).split(arguments);
        if arguments.iter().any(|word| matches!(word.text(), "--help" | "--version" | "--dry-run"))
        {
            return;
        }
        match invocation.name() {
            "tee" | "sponge" => {
                let options = split("");
                let text = invocation.input.text();
                options
                    .operands
                    .iter()
                    .for_each(|file| self.write(file, text, options.has("-a --append")));
            }
            "sed" | "gsed" => self.in_place(
                Syntax::mixed("-e -f -l -i? --expression --file"),
                arguments,
                "-e -f --expression --file",
            ),
            "perl" | "ruby" => self.in_place(
                Syntax::leading("-e -E -I -r -i? -M? -m? -F? -x?"),
                arguments,
                "-e -E",
            ),
            "awk" | "gawk"
                if split("-i -v -F -f")
                    .value("-i")
                    .is_some_and(|library| library.text() == "inplace") =>
            {
                self.in_place(Syntax::mixed("-i -v -F -f"), arguments, "-f");
            }
            "truncate" | "shred" => self.change(&split("-s -r -n --size --reference").operands),
            "sort" => self.change(split("-o -k -t -S -T --output").values("-o --output")),
            "curl" => self.change(
                split("-o -H -d -X -u -A -w -e -F -b -c -m -x --output").values("-o --output"),
            ),
            "wget" => self.change(
                split("-O -o -P -U -T -t --output-document").values("-O --output-document"),
            ),
            "dd" => self.change(
                &arguments
                    .iter()
                    .filter_map(|word| word.text().strip_prefix("of="))
                    .map(Word::new)
                    .collect::<Vec<_>>(),
            ),
            "mkdir" => self.made.extend(self.paths(&split("-m --mode").operands)),
            // Touching a file that is there changes nothing in it.
            "touch" if !split("-d -r -t").has("-c --no-create") => {
                let new = self
                    .paths(&split("-d -r -t --date --reference").operands)
                    .into_iter()
                    .filter(|path| !path.exists());
                self.edits.extend(new.map(|path| FileEdit::new(path, Operation::Write)));
            }
            "yq" if split("").has("-i --inplace") => {
                self.change(split("").operands.iter().skip(1).next_back())
            }
            "find"
                if arguments.iter().any(|word| word.text() == "-delete")
                    && !arguments.iter().any(|word| find::ACTIONS.contains(&word.text())) =>
            {
                self.remove(&find::patterns(invocation).unwrap_or_default());
            }
            "rm" | "unlink" => self.remove(&split("").operands),
            "install" if split("-m -o -g -t").has("-d --directory") => {}
            "cp" | "ln" | "install" => self.copy(arguments, Sources::Stay),
            "mv" => self.copy(arguments, Sources::Go),
            "rsync"
                if !split("-e -f").has("-n")
                    && !arguments.iter().any(|word| word.text().contains(':')) =>
            {
                let mut operands =
                    split("-e -f --exclude --include --filter --exclude-from --files-from")
                        .operands;
                // To rsync, a source that ends in `/` is that folder's content.
                operands
                    .iter_mut()
                    .rev()
                    .skip(1)
                    .filter(|word| word.text().ends_with('/'))
                    .for_each(|word| word.push("."));
                self.copy(&operands, Sources::Stay);
            }
            "patch" => self.patch(invocation),
            "apply_patch" | "applypatch" => self.apply_patch(invocation),
            "git" => self.git(invocation),
            _ => {}
        }
    }

    fn patch(&mut self, invocation: &Invocation) {
        let options = Syntax::mixed("-p -i -d -o -r -F -z --strip --input --directory --output")
            .split(invocation.arguments());
        options.value("-d --directory").into_iter().for_each(|folder| self.enter(folder));
        let strip = options.value("-p --strip").and_then(|count| count.text().parse().ok());
        match options.value("-o --output").or(options.operands.first()) {
            Some(file) => self.change([file]),
            None => self.diff(options.value("-i --input"), invocation, strip),
        }
    }

    fn apply_patch(&mut self, invocation: &Invocation) {
        let given = invocation.arguments().first().and_then(Word::known).map(str::to_owned);
        let text = given.or_else(|| self.text(None, invocation));
        let edits =
            text.zip(self.folder.as_ref()).and_then(|(text, folder)| patch::read(&text, folder));
        self.edits.extend(edits.unwrap_or_default());
    }

    /// Content that git only brings back, by a checkout or a merge, is not an edit, unless it is
    /// some other version of the policy.
    fn git(&mut self, invocation: &Invocation) {
        let global = GIT_OPTIONS.split(invocation.arguments());
        global.values("-C").for_each(|folder| self.enter(folder));
        let (subcommand, rest) = global.subcommand();
        let options =
            Syntax::mixed("-p -C --directory --exclude --include --whitespace").split(rest);
        match subcommand {
            _ if options.has("-n --cached --check --directory --include --exclude")
                || global.has("--git-dir --work-tree") => {}
            "mv" => self.copy(rest, Sources::Go),
            "rm" => self.remove(&options.operands),
            "checkout" | "restore" => self.change(older_policy(subcommand, rest).iter()),
            "apply" if options.has("--apply") || !options.has("--stat --numstat --summary") => {
                let strip = options.value("-p").and_then(|count| count.text().parse().ok());
                self.diff(
                    options.operands.first().filter(|file| file.text() != "-"),
                    invocation,
                    strip.or(Some(1)),
                );
            }
            _ => {}
        }
    }

    fn enter(&mut self, folder: &Word) {
        self.folder = folder.path_from(self.folder.as_deref());
    }

    fn paths<'a>(&self, words: impl IntoIterator<Item = &'a Word>) -> Vec<PathBuf> {
        let of = |word: &Word| match word.path_from(self.folder.as_deref()) {
            _ if word.text() == "-" => Vec::new(),
            Some(pattern) if word.is_pattern => matching(&pattern),
            path => path.into_iter().collect(),
        };
        words.into_iter().flat_map(of).collect()
    }

    fn write(&mut self, file: &Word, text: Option<&Word>, appends: bool) {
        let text = text.filter(|text| !text.is_pattern);
        let operation = match text {
            None => Operation::Unseen,
            Some(_) if appends => Operation::Update,
            Some(_) => Operation::Write,
        };
        let added = text.map_or_default(Word::to_string);
        let edits = self
            .paths([file])
            .into_iter()
            .map(|path| FileEdit { added: added.clone(), ..FileEdit::new(path, operation) });
        self.edits.extend(edits);
    }

    fn change<'a>(&mut self, files: impl IntoIterator<Item = &'a Word>) {
        self.edits.extend(
            self.paths(files).into_iter().map(|path| FileEdit::new(path, Operation::Unseen)),
        );
    }

    /// The first operand is the script, unless an option gave that.
    fn in_place(&mut self, syntax: Syntax, arguments: &[Word], script_options: &str) {
        // BSD's `-i ''` would otherwise pass for an operand.
        let options = syntax.split(
            &arguments.iter().filter(|word| !word.text().is_empty()).cloned().collect::<Vec<_>>(),
        );
        if options.has("-i --in-place") {
            let files = options.operands.iter().skip(usize::from(!options.has(script_options)));
            // A script that is taken for a file must not be mistaken for work.
            let real = self
                .paths(files)
                .into_iter()
                .filter(|path| path.is_file() || language::is_source(&path.to_string_lossy()));
            self.edits.extend(real.map(|path| FileEdit::new(path, Operation::Unseen)));
        }
    }

    fn remove(&mut self, words: &[Word]) {
        for path in self.paths(words) {
            let inside = files_in(&path).into_iter().map(|file| path.join(file));
            self.edits.extend(
                inside.chain([path.clone()]).map(|path| FileEdit::new(path, Operation::Delete)),
            );
        }
    }

    fn copy(&mut self, arguments: &[Word], fate: Sources) {
        let options =
            Syntax::mixed("-t -S -m -o -g --target-directory --suffix --mode --owner --group")
                .split(arguments);
        let named_folder = options.value("-t --target-directory");
        let Some((target, sources)) = named_folder
            .map(|folder| (folder, &options.operands[..]))
            .or(options.operands.split_last())
        else {
            return;
        };
        if fate == Sources::Go {
            self.remove(sources);
        }
        if sources.is_empty() {
            return;
        }
        let Some(destination) = self.paths([target]).pop() else {
            return;
        };
        let is_folder = named_folder.is_some()
            || sources.len() > 1
            || target.text().ends_with('/')
            || destination.is_dir()
            || self.made.contains(&destination);
        let known = self.paths(sources);
        if known.is_empty() && !is_folder {
            self.edits.push(FileEdit::new(destination.clone(), Operation::Unseen));
        }
        for source in known {
            let into = is_folder
                && !options.has("-T --no-target-directory")
                && !sources.iter().any(|word| word.text().ends_with("/."));
            let copy = match source.file_name() {
                Some(name) if into => destination.join(name),
                _ => destination.clone(),
            };
            let written = if source.is_dir() {
                files_in(&source).into_iter().map(|file| copy.join(file)).collect()
            } else {
                vec![copy]
            };
            self.edits
                .extend(written.into_iter().map(|path| FileEdit::new(path, Operation::Unseen)));
        }
    }

    /// The text of `file`, or else of the program's input. An earlier redirect may have written it.
    fn text(&self, file: Option<&Word>, invocation: &Invocation) -> Option<String> {
        let path = match (file, &invocation.input) {
            (Some(file), _) => file.path_from(self.folder.as_deref())?,
            // The shell opens this one, before the program changes its folder.
            (None, Input::File(file)) => file.path_from(invocation.folder.as_deref())?,
            (None, input) => return input.text().map(Word::to_string),
        };
        match self.edits.iter().rfind(|edit| edit.path == path) {
            Some(edit) => (edit.operation == Operation::Write).then(|| edit.added.clone()),
            None => files::read_text(&path).ok()?,
        }
    }

    /// The files of a unified diff. With no `strip`, only the last part of each name counts.
    fn diff(&mut self, file: Option<&Word>, invocation: &Invocation, strip: Option<usize>) {
        let text = self.text(file, invocation).unwrap_or_default();
        let pairs = text
            .lines()
            .zip(text.lines().skip(1))
            .filter_map(|(old, new)| Some([old.strip_prefix("--- ")?, new.strip_prefix("+++ ")?]));
        for name in pairs
            .flatten()
            .filter_map(|name| name.split('\t').next())
            .filter(|name| *name != "/dev/null")
        {
            let name = name.trim_matches('"');
            let stripped = strip.map_or(name.rsplit('/').next(), |count| {
                name.splitn(count.saturating_add(1), '/').nth(count)
            });
            self.change(&stripped.map(Word::new));
        }
    }
}

/// The policy files that `git checkout` or `git restore` is to take from another commit than `HEAD`.
fn older_policy(subcommand: &str, arguments: &[Word]) -> Vec<Word> {
    let options = Syntax::mixed("-s --source -b -B").split(arguments);
    let is_policy = |word: &&Word| {
        let name = word.text().trim_start_matches("./");
        name.starts_with(layout::PAQAD) && !name.contains("changes")
            || name.starts_with(layout::RULES)
    };
    let first = options.operands.first().filter(|first| {
        subcommand == "checkout" && !is_policy(first) && !first.text().contains('.')
    });
    let is_older =
        options.value("-s --source").or(first).is_some_and(|source| source.text() != "HEAD");
    if !is_older {
        return Vec::new();
    }
    options.operands.iter().filter(is_policy).cloned().collect()
}
