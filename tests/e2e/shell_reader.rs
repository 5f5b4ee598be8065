//! The shell reader against real Bash, and against noise.

use std::collections::BTreeSet;
use std::path::Path;

use paqad_engine::shell;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, TestRunner};

use crate::support::{Outcome, World};

fn runner(cases: u32) -> TestRunner {
    TestRunner::new(Config { max_shrink_iters: 300, ..crate::support::fuzz::config(cases) })
}

/// Each stub logs where it ran, its name, `$E` and its arguments, in one write.
const STUB: &str = r#"line="$PWD|${0##*/}|${E-}"; for a in "$@"; do line="$line|$a"; done; printf '%s\0' "$line" >> "$LOG""#;
const PRELUDE: &str = "v='a  b'; w=-m; n=; arr=(x 'y z'); f() { two \"$1\" \"${@}\"; }; ";

fn word() -> impl Strategy<Value = String> {
    let pieces = select(vec![
        "a",
        "-m",
        "--k=v",
        "é",
        "x#y",
        "'s q'",
        "'\"$v\"'",
        "''",
        "\"\"",
        "\"d q\"",
        r#""a\"b\$c\d""#,
        r"\ ",
        r"\'",
        r"\\",
        "$'t\\tq\\''",
        "$v",
        "\"$v\"",
        "${w}",
        "$n",
        "\"$n\"",
        "\"${arr[@]}\"",
        "${arr[1]}",
        "\"${arr[*]}\"",
        "${n:-d e}",
        "\"${v:-d}\"",
        "{p,q}",
        "$(echo s t)",
        "\"$(echo 's  t')\"",
        "`echo b`",
        "\"it's\"",
        "'a\nb'",
        "c\\\nd",
        "'; rm x'",
        "\"(\"",
    ]);
    prop::collection::vec(pieces, 1..3)
        .prop_map(|pieces| {
            pieces
                .iter()
                .map(|piece| {
                    if matches!(*piece, "$v" | "$n") {
                        format!("{piece}''")
                    } else {
                        (*piece).to_owned()
                    }
                })
                .collect::<String>()
        })
        .boxed()
        .prop_union(select(vec!["$v".to_owned(), "$n".to_owned(), "~/h".to_owned()]).boxed())
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// Lines in which every command runs, since the reader follows every branch.
fn line() -> impl Strategy<Value = String> {
    let prefix = select(vec![
        "",
        "",
        "E=1 ",
        "env E=2 ",
        "nice -n 1 ",
        "timeout -k 1 9 ",
        "command ",
        "E=3 env -u E nohup ",
        "stdbuf -o0 setsid -w ",
    ]);
    let suffix = select(vec![
        "",
        "",
        " > out",
        " 2>&1",
        " >> ../log.txt",
        " 2> 'e r'",
        " < /dev/null",
        " <<< \"$v\"",
        " &> both",
    ]);
    let simple = (
        prefix,
        select(vec!["one", "two", "'one'", "t\\wo"]),
        prop::collection::vec(word(), 0..3),
        suffix,
    )
        .prop_map(|(prefix, program, words, suffix)| {
            format!("{prefix}{program} {}{suffix}", words.join(" "))
        });
    let call = word().prop_map(|word| format!("f {word}"));
    prop_oneof![4 => simple, 1 => call].prop_recursive(3, 8, 2, |inner| {
        let joined = (
            inner.clone(),
            select(vec!["; ", " && ", " | ", "\n", " # a 'comment $(one)\n"]),
            inner.clone(),
        )
            .prop_map(|(a, joint, b)| format!("{{ {a}; }}{joint}{b}"));
        let wrapped = (inner, 0..12).prop_map(|(line, form)| match form {
            0 => format!("( {line} )"),
            1 => format!("(cd ../other && {line})"),
            2 => format!("if true; then {line}; fi"),
            3 => format!("(for w in 1 '2 3'; do {line}; done)"),
            4 => format!("case x in x) {line};; esac"),
            5 => format!("bash -c {}", quoted(&format!("{PRELUDE}{line}"))),
            6 => format!("eval {}", quoted(&line)),
            7 => format!(": \"$( {line}\n)\""),
            8 => format!("(export E=4; {line})"),
            9 => format!("{{ one <<'EOF'\ntwo $(two 'no\nEOF\n{line}; }}"),
            10 => format!("{{ one <<EOF\ndon't \"$(two in doc)\n\\$(two no)\nEOF\n{line}; }}"),
            _ => format!("(v=changed; {line})"),
        });
        prop_oneof![joined, wrapped]
    })
}

#[test]
#[ignore = "needs Bash, and GNU's and util-linux's wrappers"]
fn the_reader_sees_the_programs_arguments_and_files_that_bash_does() {
    let world = World::new();
    for name in ["one", "two"] {
        world.stub(name, STUB);
    }
    let log = world.base.join("calls");
    let outcome = runner(400).run(&line(), |line| {
        let line = format!("{PRELUDE}{line}");
        _ = std::fs::remove_dir_all(world.root.join("play"));
        let (here, _) = (world.at("play/here").with("LOG", &log), world.at("play/other"));
        world.write(&log, "");
        let ran = Outcome::of(here.command("bash").args(["-c", &line]), b"");
        prop_assert_eq!((ran.code, ran.stderr.as_str()), (Some(0), ""));
        let mut expected: Vec<_> =
            world.read(&log).split_terminator('\0').map(str::to_owned).collect();
        expected.sort();

        let reading = shell::read(&line, &here.root, &world.home).unwrap();
        let describe = |call: &shell::Invocation| {
            let start = [
                call.folder.as_ref().unwrap().display().to_string(),
                call.name().to_owned(),
                call.environment.get("E").map_or_default(ToString::to_string),
            ];
            start
                .into_iter()
                .chain(call.arguments().iter().map(ToString::to_string))
                .collect::<Vec<_>>()
                .join("|")
        };
        let mut seen: Vec<_> = reading
            .invocations
            .iter()
            .filter(|call| matches!(call.name(), "one" | "two"))
            .map(describe)
            .collect();
        seen.sort();
        prop_assert_eq!(seen, expected);
        prop_assert_eq!(
            reading.writes().into_iter().map(|edit| edit.path).collect::<BTreeSet<_>>(),
            world.snapshot("play").into_keys().collect::<BTreeSet<_>>()
        );
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// Pieces of Bash, between `¦`.
const NOISE: &str = "$(¦)¦(¦((¦))¦$((¦${¦}¦{¦`¦'¦\"¦\\¦\n¦ ¦ ¦;¦&&¦|¦&¦<¦>¦>>¦<<¦<<<¦<(¦[[ ¦ ]]¦[¦]¦=¦=(¦+=¦a¦\
    é¦$¦$'¦$a¦$@¦#¦*¦~¦,¦:-¦-¦--¦-c¦-é¦-i¦EOF¦\0¦if ¦then ¦fi¦for ¦ in ¦do ¦done¦case ¦esac¦\
    f()¦eval ¦bash ¦env ¦sed ¦printf ¦%s¦cd ¦cp ¦git ¦xargs ¦npx ¦find ¦-exec ¦codex ¦\
    export ¦shift¦set ¦patch ¦node ¦run ¦<<'EOF'\n¦\nEOF\n¦<<-¦{a,b}¦$\"¦\\x¦\\u¦!¦@(¦;;¦\
    while ¦function ¦rsync ¦mv ¦rm ¦tee ¦apply ¦-S¦-name ¦{}¦+¦/¦..¦1¦\r¦\t¦su ¦flock ¦mise ¦\
    exec ¦direnv ¦$1¦${a[¦echo ";

#[test]
fn no_input_makes_the_reader_panic() {
    let tokens = select(NOISE.split('¦').collect::<Vec<_>>());
    let outcome = runner(20_000).run(&prop::collection::vec(tokens, 0..24), |tokens| {
        let nowhere = Path::new("/nowhere");
        if let Ok(reading) = shell::read(&tokens.concat(), nowhere, nowhere) {
            prop_assert!(reading.writes().iter().all(|edit| edit.path.is_absolute()));
            prop_assert!(
                paqad_engine::gates::codex_flags::overrides(&reading, nowhere).len()
                    <= reading.invocations.len()
            );
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
