//! Keeps the part of an output that explains a failure: the first errors, and the end.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Mutex, PoisonError};

use paqad_engine::util::secrets::{MASK, Secrets};
use paqad_engine::util::text;

/// Past either of these, only the end of the output is looked at, so that reading never holds a check up.
const SCANNED_BYTES: u64 = 32 << 20;
const SCANNED_LINES: usize = 250_000;
/// No test results are read from a longer output.
const WHOLE_LIMIT: usize = 16 << 20;
/// A longer line is taken in pieces. It is also how much of the end is looked at.
const PIECE: u64 = 64 << 10;
const ERRORS_LIMIT: usize = 2000;
const TAIL_LIMIT: usize = 1600;
const LINE_LIMIT: usize = 400;
/// How much of a line is held until it is masked. A secret that a cut has halved would not be found.
const UNMASKED_LIMIT: usize = 8 << 10;
/// The lines kept after one that names an error.
const CONTEXT: usize = 6;
const ERROR_WORDS: [&str; 7] =
    ["error", "fail", "panic", "assert", "exception", "traceback", "not ok"];

#[derive(Debug, Default)]
pub struct Excerpt {
    announcement: Option<&'static str>,
    pub announced: bool,
    is_in_private_key: bool,
    count: usize,
    errors: Lines,
    context_left: usize,
    tail: Lines,
    /// The output as it came, for the test results in it.
    whole: Vec<u8>,
    is_too_long: bool,
}

/// Keeps what is read through it.
struct Recorder<'a, R> {
    output: R,
    excerpt: &'a Mutex<Excerpt>,
}

impl<R: Read> Read for Recorder<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.output.read(buffer)?;
        let mut excerpt = self.excerpt.lock().unwrap_or_else(PoisonError::into_inner);
        excerpt.is_too_long |= excerpt.whole.len() + length > WHOLE_LIMIT;
        if excerpt.is_too_long {
            excerpt.whole = Vec::new();
        } else {
            excerpt.whole.extend_from_slice(&buffer[..length]);
        }
        Ok(length)
    }
}

/// Lines with their numbers, and their total size.
#[derive(Debug, Default)]
struct Lines(VecDeque<(usize, String)>, usize);

impl Lines {
    fn push(&mut self, number: usize, line: String) {
        self.1 += shown_size(&line);
        self.0.push_back((number, line));
    }
}

fn shown_size(line: &str) -> usize {
    line.len().min(LINE_LIMIT) + 1
}

impl Excerpt {
    pub fn new(announcement: Option<&'static str>) -> Self {
        Self { announcement, ..Self::default() }
    }

    fn push(&mut self, raw: &[u8]) {
        let whole = String::from_utf8_lossy(raw);
        let whole = whole.trim_end();
        if !self.announced && Some(whole) == self.announcement {
            *self =
                Self { announced: true, whole: std::mem::take(&mut self.whole), ..Self::default() };
            return;
        }
        let mut line = anstream::adapter::strip_str(&text::clip(whole, UNMASKED_LIMIT)).to_string();
        // The lines of a PEM block are kept or dropped one by one, so they cannot be masked later.
        if let Some(start) = line.find("-----BEGIN ").filter(|_| line.contains("PRIVATE KEY")) {
            self.is_in_private_key = !line.contains("-----END ");
            line.replace_range(start.., MASK);
        } else if self.is_in_private_key {
            self.is_in_private_key = !line.contains("-----END ");
            let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
            if line.split(|c| !is_base64(c)).any(|word| word.len() >= 20) {
                return;
            }
        }
        let lower = text::clip(&line, LINE_LIMIT).to_ascii_lowercase();
        self.count += 1;
        if self.errors.1 < ERRORS_LIMIT {
            if ERROR_WORDS.iter().any(|word| lower.contains(word)) && !is_aside(&lower) {
                self.context_left = CONTEXT + 1;
            }
            if let Some(left) = self.context_left.checked_sub(1) {
                self.context_left = left;
                self.errors.push(self.count, line.clone());
            }
        }
        self.tail.push(self.count, line);
        while self.tail.1 > TAIL_LIMIT {
            self.tail.1 -=
                self.tail.0.pop_front().map_or(self.tail.1, |(_, line)| shown_size(&line));
        }
    }

    /// All of the output, without its colours. `None` if it was too long to keep.
    pub fn whole(&self) -> Option<String> {
        (!self.is_too_long).then(|| {
            anstream::adapter::strip_str(&String::from_utf8_lossy(&self.whole)).to_string()
        })
    }

    /// The kept lines in order and masked, with a mark where some were left out.
    pub fn text(&self, secrets: &Secrets) -> String {
        let (mut kept, mut last) = (Vec::new(), 0);
        let tail_start = self.tail.0.front().map_or(usize::MAX, |(number, _)| *number);
        for (number, line) in
            self.errors.0.iter().filter(|(number, _)| *number < tail_start).chain(&self.tail.0)
        {
            if *number > last + 1 {
                kept.push("…".to_owned());
            }
            kept.push(text::clip(&secrets.mask(line), LINE_LIMIT).into_owned());
            last = *number;
        }
        kept.join("\n").trim().to_owned()
    }
}

/// Takes in an output to its end. The excerpt is shared, since that end may never come.
pub fn read(output: impl Read, excerpt: &Mutex<Excerpt>) {
    let output = Recorder { output, excerpt };
    let excerpt = || excerpt.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut reader, mut piece) = (BufReader::new(output).take(SCANNED_BYTES), Vec::new());
    for _ in 0..SCANNED_LINES {
        piece.clear();
        if !reader.by_ref().take(PIECE).read_until(b'\n', &mut piece).is_ok_and(|read| read > 0) {
            break;
        }
        excerpt().push(&piece);
    }
    let (mut rest, mut pieces) = (reader.into_inner(), VecDeque::from([Vec::new()]));
    loop {
        let mut piece = Vec::new();
        if !rest.by_ref().take(PIECE).read_to_end(&mut piece).is_ok_and(|read| read > 0) {
            break;
        }
        pieces.push_back(piece);
        if pieces.len() > 2 {
            pieces.pop_front();
            excerpt().count += 1;
        }
    }
    let end = Vec::from(pieces).concat();
    end.split_inclusive(|&byte| byte == b'\n').for_each(|line| excerpt().push(line));
}

/// A warning or a test that passed, whatever words it holds.
pub fn is_aside(line: &str) -> bool {
    let line = line.trim_start();
    [
        "ok ",
        "✓",
        "✔",
        "pass ",
        "--- pass",
        "=== run",
        "warn",
        "npm warn",
        "compiling ",
        "checking ",
        "finished `",
    ]
    .iter()
    .any(|start| line.starts_with(start))
        || line.ends_with("... ok")
        || line.contains(" passed ") && line.ends_with("%]")
        || line.contains("warning:")
        || line.contains(" 0 failed")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_in_the_middle_of_much_output_is_kept() {
        let mut excerpt = Excerpt::new(Some("go"));
        let noise = || (0..5000).map(|n| format!("test handles_error_{n} ... ok"));
        let middle =
            ["\u{1b}[31mthread panicked at src/a.rs:7\u{1b}[0m", "  left: 1"].map(String::from);
        for line in ["error in the wrapper".to_owned(), "go".to_owned()]
            .into_iter()
            .chain(noise())
            .chain(middle)
            .chain(noise())
        {
            excerpt.push(line.as_bytes());
        }
        let text = excerpt.text(&Secrets::default());
        assert!(
            text.starts_with("…\nthread panicked at src/a.rs:7\n  left: 1\n")
                && text.ends_with("4999 ... ok"),
            "{text}"
        );
        assert!(text.len() < 4000 && excerpt.announced);
    }
}
