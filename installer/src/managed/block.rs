//! A marked block in a file that is otherwise the user's.

use std::ops::Range;

use anyhow::{bail, ensure};
use paqad_engine::util::text;

use crate::sys::text_file::with_line_ends_of;

/// The lines around a block, and where a new block goes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Markers {
    start: &'static str,
    end: &'static str,
    /// In Markdown a new block goes at the top, and fenced code holds no marker. In other files it
    /// goes at the bottom.
    is_markdown: bool,
    /// Whether the block takes the line ends of the file.
    may_use_crlf: bool,
}

impl Markers {
    /// At the top, because hosts cut long instruction files short.
    pub(crate) const ENTRY: Self = Self {
        start: "<!-- >>> paqad-ai managed entry stub (do not edit between markers) >>> -->",
        end: "<!-- <<< paqad-ai managed entry stub <<< -->",
        is_markdown: true,
        may_use_crlf: true,
    };
    /// For ignore files. At the bottom, because a later line wins.
    pub(crate) const IGNORE: Self = Self {
        start: "# >>> paqad-ai managed (do not edit between markers) >>>",
        end: "# <<< paqad-ai managed <<<",
        is_markdown: false,
        may_use_crlf: true,
    };
    /// For a shell's start-up file, where a carriage return is a syntax error.
    #[cfg(any(unix, test))]
    pub(crate) const PROFILE: Self = Self { may_use_crlf: false, ..Self::IGNORE };

    /// `file` with `lines` in its block.
    pub(crate) fn place(self, lines: &str, file: &str) -> anyhow::Result<String> {
        let (mark, body) = text::split_mark(file);
        let starts = self.marker_lines(body, self.start);
        let ends = self.marker_lines(body, self.end);
        let placed = match (&starts[..], &ends[..]) {
            ([], []) => self.with_new_block(lines, body),
            ([start], [end]) if start.end <= end.start => {
                let lines = with_line_ends_of(&body[start.clone()], lines);
                format!("{}{lines}{}", &body[..start.end], &body[end.start..])
            }
            _ => {
                let last_marker = starts.iter().chain(&ends).map(|marker| marker.start).max();
                let line = text::line_of(body, last_marker.unwrap_or_default());
                bail!(
                    "line {line}: Paqad's markers are not one pair; leave one `{}` with one `{}` \
                     after it, or neither",
                    self.start,
                    self.end
                )
            }
        };
        ensure!(
            self.find(&placed).is_some(),
            "Paqad's markers are not one pair outside the front matter and fenced code; move \
             them, or remove both"
        );
        Ok(format!("{mark}{placed}"))
    }

    /// `body` with a block added, and a blank line between the two.
    fn with_new_block(self, lines: &str, body: &str) -> String {
        let block = format!("{}\n{lines}{}\n", self.start, self.end);
        if body.is_empty() {
            return block;
        }
        let model = if self.may_use_crlf { body } else { "" };
        if self.is_markdown {
            let (front_matter, rest) = body.split_at(front_matter_end(body));
            let block = with_line_ends_of(model, &format!("{block}\n"));
            format!("{front_matter}{block}{rest}")
        } else {
            let block = with_line_ends_of(model, &format!("\n{block}"));
            format!("{body}{block}")
        }
    }

    /// The byte range of each line that is this marker. In Markdown, one in fenced code is an example.
    fn marker_lines(self, body: &str, marker: &str) -> Vec<Range<usize>> {
        let mut found = lines_equal_to(body, marker);
        if !self.is_markdown {
            return found;
        }
        let mut fences = lines_where(body, |line| line.trim_start().starts_with("```"));
        let text_start = front_matter_end(body);
        fences.retain(|fence| fence.start >= text_start);
        found.retain(|line| {
            let fences_above = fences.partition_point(|fence| fence.start < line.start);
            // A fence that is never closed hides nothing.
            fences_above % 2 == 0 || fences_above == fences.len()
        });
        found
    }

    /// The byte ranges of the two markers' lines, if there is one block.
    fn find(self, body: &str) -> Option<[Range<usize>; 2]> {
        let starts = self.marker_lines(body, self.start);
        let ends = self.marker_lines(body, self.end);
        match (&starts[..], &ends[..]) {
            ([start], [end]) if start.end <= end.start => Some([start.clone(), end.clone()]),
            _ => None,
        }
    }

    /// The lines in the block.
    pub(crate) fn inside(self, file: &str) -> Option<&str> {
        let (_, body) = text::split_mark(file);
        self.find(body).map(|[start, end]| &body[start.end..end.start])
    }

    /// `file` as it was before a block was placed in it. One with no block is unchanged.
    pub(crate) fn remove(self, file: &str) -> String {
        let (mark, body) = text::split_mark(file);
        let Some([start, end]) = self.find(body) else { return file.to_owned() };
        let (mut before, mut after) = (&body[..start.start], &body[end.end..]);
        let line_end = with_line_ends_of(&body[start], "\n");
        if self.is_markdown {
            after = after.strip_prefix(&line_end).unwrap_or(after);
        } else if let Some(trimmed) = before.strip_suffix(&line_end) {
            // Lines that were added below must not join a last line that had no line end.
            if after.is_empty() || trimmed.ends_with('\n') {
                before = trimmed;
            }
        }
        format!("{mark}{before}{after}")
    }
}

/// The byte range of each line that says just `wanted`, with its line end.
fn lines_equal_to(body: &str, wanted: &str) -> Vec<Range<usize>> {
    lines_where(body, |line| line.trim() == wanted)
}

fn lines_where(body: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Range<usize>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    for line in body.split_inclusive('\n') {
        if is_wanted(line) {
            ranges.push(start..start + line.len());
        }
        start += line.len();
    }
    ranges
}

/// Front matter counts only at the very top, so the block goes after it.
fn front_matter_end(body: &str) -> usize {
    match &lines_equal_to(body, "---")[..] {
        [open, close, ..] if open.start == 0 && body[..close.end].ends_with('\n') => close.end,
        _ => 0,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzz::config(5000))]

        #[test]
        fn a_block_is_placed_once_and_costs_no_byte(file in "\u{feff}?(<\n|>\n|---\n|```\n|---|```|[<>aé \n]|\r\n){0,10}") {
            for markers in [Markers::ENTRY, Markers::IGNORE, Markers::PROFILE] {
                let markers = Markers { start: "<", end: ">", ..markers };
                let Ok(placed) = markers.place("x\n", &file) else { continue };
                prop_assert_eq!(markers.inside(&placed).map(str::trim_end), Some("x"), "{:?}", placed);
                prop_assert_eq!(&markers.place("x\n", &placed).unwrap(), &placed);
                prop_assert_eq!(markers.remove(&placed), markers.remove(&file));
            }
        }
    }

    #[test]
    fn removing_a_block_gives_back_the_bytes() {
        for file in ["", "a", "a\n", "a\n\n", "a\r\nb", "\u{feff}a\r\n"] {
            assert_eq!(
                Markers::PROFILE.remove(&Markers::PROFILE.place("x\n", file).unwrap()),
                file
            );
        }
        assert_eq!(
            Markers::PROFILE.remove(&(Markers::PROFILE.place("x\n", "a").unwrap() + "b\n")),
            "a\nb\n"
        );
    }

    #[test]
    fn the_block_is_added_once_and_the_rest_is_kept() {
        let markers = Markers { start: "<", end: ">", ..Markers::ENTRY };
        for (before, after) in [
            ("", "<\nx\n>\n"),
            ("```\n<\nexample\n>\n```\n", "<\nx\n>\n\n```\n<\nexample\n>\n```\n"),
            ("\u{feff}# Mine\r\nno end", "\u{feff}<\r\nx\r\n>\r\n\r\n# Mine\r\nno end"),
            ("---\na: 1\n---\ntext\n", "---\na: 1\n---\n<\nx\n>\n\ntext\n"),
            ("above\n < \nold\nlines\n>\nbelow", "above\n < \nx\n>\nbelow"),
        ] {
            assert_eq!(markers.place("x\n", before).unwrap(), after);
            assert_eq!(markers.place("x\n", after).unwrap(), after);
        }
        for broken in ["a\n<\nmine\n", "a\n>\n<\n", "<\n>\n<\n>\n", "---\n```\n<\n---\n>\n```\n"] {
            assert!(markers.place("x\n", broken).unwrap_err().to_string().contains("not one pair"));
        }
    }
}
