//! Programs whose job is to run another: wrappers, shells and package runners.

use super::{Input, Invocation, Options, Syntax, Word, find};

/// What running a program comes to.
pub(super) enum Launch {
    /// It does its own work.
    Itself(Invocation),
    /// It runs this.
    Program(Invocation),
    /// It runs this text in a new shell, with these as `$1` and on.
    Script { source: Word, arguments: Vec<Word>, by: Invocation },
}

impl Launch {
    /// A script with no arguments.
    fn script(source: &Word, by: &Invocation) -> Self {
        Self::Script { source: source.clone(), arguments: Vec::new(), by: by.clone() }
    }
}

/// A wrapper's name, its options that take a value, and the operands of its own before the program.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("busybox", "", 0),
    ("caffeinate", "-t -w", 0),
    ("cgexec", "-g", 0),
    ("chronic", "", 0),
    ("chrt", "-T -P -D --sched-runtime --sched-period --sched-deadline", 1),
    ("cross-env", "", 0),
    ("doas", "-u -C", 0),
    ("env", "-u -C -S -a --unset --chdir --split-string --argv0", 0),
    ("exec", "-a", 0),
    ("fakeroot", "-l -s -i -b --lib --faked", 0),
    ("firejail", "", 0),
    ("flock", "-w -E --wait --timeout --conflict-exit-code", 1),
    ("gtimeout", "-k -s --kill-after --signal", 1),
    ("ionice", "-c -n --class --classdata", 0),
    ("ltrace", "-o -e -s -u", 0),
    ("nice", "-n --adjustment", 0),
    ("nohup", "", 0),
    ("nsenter", "-t -S -G --target --setuid --setgid", 0),
    ("numactl", "-C -N -m -i -p --physcpubind --cpunodebind --membind --interleave --preferred", 0),
    ("prlimit", "-o --output", 0),
    ("proxychains", "-f", 0),
    ("proxychains4", "-f", 0),
    ("rlwrap", "-f -H -s -C", 0),
    ("setarch", "", 1),
    (
        "setpriv",
        "--reuid --regid --ruid --rgid --euid --egid --groups --inh-caps --ambient-caps \
         --bounding-set --securebits --pdeathsig --selinux-label --apparmor-profile",
        0,
    ),
    ("setsid", "", 0),
    ("stdbuf", "-i -o -e --input --output --error", 0),
    ("strace", "-o -e -s -u -E -a -P -I -b -X", 0),
    (
        "sudo",
        "-u -g -C -D -h -p -R -r -T -t -U --user --group --chdir --host --prompt --role --type --close-from",
        0,
    ),
    (
        "systemd-run",
        "-u -p -E -M --unit --property --setenv --slice --description --uid --gid --working-directory",
        0,
    ),
    ("taskset", "", 1),
    ("time", "-o -f --output --format", 0),
    ("timeout", "-k -s --kill-after --signal", 1),
    ("unbuffer", "", 0),
    (
        "unshare",
        "-S -G -R -w --setuid --setgid --root --wd --propagation --map-user --map-group",
        0,
    ),
    ("xvfb-run", "-n -s -f -e -p -w --server-num --server-args", 0),
];

/// Programs that run another through one of these subcommands.
const RUNNERS: &[(&str, &[&str])] = &[
    ("bun", &["x"]),
    ("bundle", &["exec"]),
    ("npm", &["exec", "x"]),
    ("pipenv", &["run"]),
    ("pnpm", &["dlx", "exec"]),
    ("poetry", &["run"]),
    ("uv", &["run"]),
    ("volta", &["run"]),
    ("yarn", &["dlx", "exec"]),
];
const RUNNER_OPTIONS: Syntax =
    Syntax::leading("-p -c --package --call --registry --cache --with --python --node");
/// With these a runner works in some other folder.
const RUNNER_PLACES: Syntax = Syntax::leading(
    "-C -F -w --dir --filter --workspace --prefix --cwd --directory --project --package",
);

pub(super) fn unwrap(invocation: Invocation) -> Vec<Launch> {
    let (name, arguments) = (invocation.name(), invocation.arguments());
    let runs = |words: &[Word]| Invocation { words: words.to_vec(), ..invocation.clone() };
    let script = |source: &Word| Launch::script(source, &invocation);
    let launch = match name {
        "bash" | "sh" | "dash" | "zsh" | "ksh" | "ash" => shell(&invocation),
        "su" | "runuser" | "script" | "nix-shell" => {
            let options = Syntax::mixed("-c -u -g -s --command --run --user").split(arguments);
            let direct = (name == "runuser" && options.has("-u --user"))
                .then(|| Launch::Program(runs(&options.operands)));
            options.value("-c --command --run").map(script).or(direct)
        }
        "watch" => {
            Some(script(&Word::join(&Syntax::leading("-n --interval").split(arguments).operands)))
        }
        "xargs" | "parallel" => for_each_input(&invocation),
        "find" => return for_each_found(&invocation),
        "mise" | "direnv" => {
            let own = match (name, Syntax::leading("").split(arguments).subcommand().0) {
                ("mise", "exec" | "x") => arguments.iter().position(|word| word.text() == "--"),
                ("direnv", "exec") => Some(1),
                _ => None,
            };
            own.and_then(|last| arguments.get(last + 1..)).map(|words| Launch::Program(runs(words)))
        }
        "npx" | "bunx" | "pnpx" => package(&invocation, arguments),
        "node" | "bun" | "deno" | "tsx" => script_file(name, arguments)
            .map(|words| Launch::Program(runs(&words)))
            .or_else(|| runner(&invocation)),
        _ => runner(&invocation).or_else(|| wrapper(&invocation)),
    };
    vec![launch.unwrap_or(Launch::Itself(invocation))]
}

fn for_each_input(invocation: &Invocation) -> Option<Launch> {
    let syntax = Syntax::leading(
        "-a -d -E -I -L -n -P -s -j -i? -e? -l? --arg-file --delimiter --max-args --max-procs \
         --max-chars --jobs",
    );
    let options = syntax.split(invocation.arguments());
    let item = match &invocation.input {
        Input::Text(found) if found.is_pattern && !options.has("-a --arg-file") => found.clone(),
        _ => Word::unknown(),
    };
    let placeholder = options.value("-I -i --replace").map_or("{}", Word::text);
    let mut words: Vec<_> = options
        .operands
        .iter()
        .take_while(|word| !word.text().starts_with(":::"))
        .map(|word| filled(word, placeholder, &item))
        .collect();
    if let ([line], "parallel") = (&words[..], invocation.name()) {
        return Some(Launch::script(line, invocation));
    }
    words.first()?;
    if !options.has("-I -i --replace") {
        words.push(item);
    }
    Some(Launch::Program(Invocation { words, input: Input::Unknown, ..invocation.clone() }))
}

fn for_each_found(invocation: &Invocation) -> Vec<Launch> {
    let (mut found, mut launches) = (find::patterns(invocation), Vec::new());
    for part in invocation.arguments().split(|word| matches!(word.text(), ";" | "+")) {
        let Some(start) = part.iter().position(|word| find::ACTIONS.contains(&word.text())) else {
            continue;
        };
        let folder =
            if part[start].text().ends_with("dir") { None } else { invocation.folder.clone() };
        // Each action is a test for those after it.
        for item in found.take().unwrap_or_else(|| vec![Word::unknown()]) {
            launches.push(Launch::Program(Invocation {
                words: part[start + 1..].iter().map(|word| filled(word, "{}", &item)).collect(),
                folder: folder.clone(),
                environment: invocation.environment.clone(),
                input: Input::Unknown,
            }));
        }
    }
    launches.push(Launch::Itself(invocation.clone()));
    launches
}

/// A pattern stands for its files only as a word of its own.
fn filled(word: &Word, placeholder: &str, item: &Word) -> Word {
    match placeholder {
        "" => word.clone(),
        _ if word.text() == placeholder => item.clone(),
        _ => Word::new(word.text().replace(placeholder, Word::unknown().text())),
    }
}

fn shell(invocation: &Invocation) -> Option<Launch> {
    let arguments: Vec<_> = invocation
        .arguments()
        .iter()
        .map(|word| {
            if matches!(word.text(), "+o" | "+O" | "+e" | "+x") {
                Word::new(word.text().replace('+', "-"))
            } else {
                word.clone()
            }
        })
        .collect();
    let options = Syntax::leading("-o -O --rcfile --init-file").split(&arguments);
    let (source, arguments) = match (&invocation.input, &options.operands[..]) {
        _ if options.has("-n") => return None,
        (_, [source, rest @ ..]) if options.has("-c") => {
            (source, rest.get(1..).unwrap_or_default())
        }
        (Input::Text(source), rest)
            if options.has("-s") || rest.iter().all(|word| word.text() == "-") =>
        {
            (source, rest)
        }
        _ => return None,
    };
    let input = if options.has("-c") { invocation.input.clone() } else { Input::Unknown };
    Some(Launch::Script {
        source: source.clone(),
        arguments: arguments.to_vec(),
        by: Invocation { input, ..invocation.clone() },
    })
}

/// The script that a JavaScript runtime is given, and its arguments.
fn script_file(runtime: &str, arguments: &[Word]) -> Option<Vec<Word>> {
    let syntax = Syntax::leading(
        "-r -C --require --import --loader --experimental-loader --conditions --env-file --title",
    );
    let is_run = runtime != "node" && arguments.first().is_some_and(|word| word.text() == "run");
    let options = syntax.split(&arguments[usize::from(is_run)..]);
    let is_file = options.subcommand().0.contains(['/', '.']);
    (is_file && !options.has("-e -p -c --eval --print --check --test")).then_some(options.operands)
}

/// `npx [options] PACKAGE[@version] ARGUMENTS`, and its like.
fn package(invocation: &Invocation, arguments: &[Word]) -> Option<Launch> {
    let options = RUNNER_OPTIONS.split(arguments);
    if let Some(source) = options.value("-c --call") {
        return Some(Launch::script(source, invocation));
    }
    let (name, rest) = options.subcommand();
    let unversioned = name
        .rsplit_once('@')
        .filter(|(package, version)| !package.is_empty() && !version.contains('/'))
        .map_or(name, |(package, _)| package);
    let rest = if rest.first().is_some_and(|word| word.text() == "--") && invocation.name() == "npm"
    {
        &rest[1..]
    } else {
        rest
    };
    (!name.is_empty()).then(|| {
        Launch::Program(Invocation {
            words: [&[Word::new(unversioned)], rest].concat(),
            ..invocation.clone()
        })
    })
}

fn runner(invocation: &Invocation) -> Option<Launch> {
    let (_, subcommands) = RUNNERS.iter().find(|(name, _)| *name == invocation.name())?;
    let options = RUNNER_PLACES.split(invocation.arguments());
    let moves =
        options.has("-C -F -w -r --dir --filter --workspace --prefix --cwd --directory --project");
    let folder = if moves { None } else { invocation.folder.clone() };
    let invocation = Invocation { folder, ..invocation.clone() };
    match options.subcommand() {
        (subcommand, rest) if subcommands.contains(&subcommand) => package(&invocation, rest),
        // These run an installed package's program by its bare name.
        ("codex", _) if matches!(invocation.name(), "pnpm" | "yarn" | "bun") => {
            package(&invocation, &options.operands)
        }
        _ => None,
    }
}

fn wrapper(invocation: &Invocation) -> Option<Launch> {
    let name = invocation.name();
    let (_, valued, own) = WRAPPERS.iter().find(|(wrapper, ..)| *wrapper == name)?;
    let options = Syntax::leading(valued).split(invocation.arguments());
    let runs_nothing = match name {
        "sudo" => options.has("-l -e -v -V --list --edit"),
        "taskset" | "chrt" | "ionice" | "prlimit" => options.has("-p --pid"),
        _ => false,
    };
    if runs_nothing {
        return None;
    }
    let mut words = options.operands.get(*own..)?;
    let mut inner = invocation.clone();
    if name == "env" {
        words = apply_env(&options, words, &mut inner);
    }
    let folder_options = match name {
        "env" => "-C --chdir",
        "sudo" => "-D --chdir",
        _ => "--chdir --wd --working-directory",
    };
    if let Some(folder) = options.value(folder_options) {
        inner.folder = folder.path_from(inner.folder.as_deref());
    }
    while matches!(name, "env" | "sudo" | "cross-env")
        && let Some((variable, value)) = words.first().and_then(|word| word.text().split_once('='))
    {
        inner.environment.insert(variable.to_owned(), Word::new(value));
        words = &words[1..];
    }
    Some(match (words, options.value("-S --split-string")) {
        (_, Some(line)) if name == "env" => Launch::Script {
            source: Word::new(format!("env {} \"$@\"", line.text())),
            arguments: words.to_vec(),
            by: inner,
        },
        ([option, source], _) if name == "flock" && matches!(option.text(), "-c" | "--command") => {
            Launch::script(source, &inner)
        }
        ([], _) => return None,
        ([end, rest @ ..], _) if end.text() == "--" => {
            Launch::Program(Invocation { words: rest.to_vec(), ..inner })
        }
        _ => Launch::Program(Invocation { words: words.to_vec(), ..inner }),
    })
}

/// Takes away the variables that `env` is told to, and gives its remaining operands.
fn apply_env<'a>(options: &Options, operands: &'a [Word], inner: &mut Invocation) -> &'a [Word] {
    let has_dash = operands.first().is_some_and(|word| word.text() == "-");
    if has_dash || options.has("-i --ignore-environment") {
        inner.environment.clear();
    }
    for name in options.values("-u --unset") {
        inner.environment.remove(name.text());
    }
    &operands[usize::from(has_dash)..]
}
