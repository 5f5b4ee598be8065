//! All that is printed for people. Text from files and agents cannot steer the terminal.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use serde::{Serialize, Serializer};

/// A result, on standard output.
pub fn say(text: impl Display) {
    say_all([text]);
}

/// Any number of results, each on its own line.
pub fn say_all(lines: impl IntoIterator<Item = impl Display>) {
    let mut out = BufWriter::new(io::stdout().lock());
    // A closed pipe means that the reader has what it wanted.
    _ = lines.into_iter().try_for_each(|line| writeln!(out, "{}", harmless(&line.to_string())));
}

/// A remark or an error, on standard error.
pub fn note(text: impl Display) {
    _ = writeln!(io::stderr().lock(), "{}", harmless(&text.to_string()));
}

/// Data, on standard output.
pub fn json(value: &impl Serialize) -> anyhow::Result<()> {
    _ = writeln!(io::stdout().lock(), "{}", serde_json::to_string_pretty(value)?);
    Ok(())
}

/// A list of any length, on standard output.
pub fn json_list(items: impl Iterator<Item = impl Serialize>) {
    let mut out = BufWriter::new(io::stdout().lock());
    _ = serde_json::Serializer::pretty(&mut out).collect_seq(items);
    _ = writeln!(out);
}

/// `text` without control characters, or the marks that reverse the direction of what follows.
pub fn harmless(text: &str) -> String {
    let steers = |c: char| {
        c.is_control() && c != '\n' && c != '\t'
            || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace("\r\n", "\n").replace(steers, "\u{fffd}")
}

/// `text` with each line indented.
pub fn indented(text: &str, by: usize) -> String {
    paqad_engine::util::text::join(
        text.lines()
            .map(|line| if line.is_empty() { String::new() } else { format!("{:by$}{line}", "") }),
        "\n",
    )
}
