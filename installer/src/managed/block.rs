//! A marked block in a file that is otherwise the user's.

use anyhow::{bail, ensure};
use paqad_engine::util::text;

use crate::sys::text_file::with_line_ends_of;

/// The lines around a block, and where a new block goes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Markers {
    start: &'static str,
    end: &'static str,
    /// There the block goes at the top, and fenced code is no marker. Elsewhere it goes at the bottom.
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
    /// The same in a shell's start-up file, where a carriage return is a syntax error.
    #[cfg(any(unix, test))]
    pub(crate) const PROFILE: Self = Self { may_use_crlf: false, ..Self::IGNORE };

    /// `file` with `lines` in its block.
    pub(crate) fn place(self, lines: &str, file: &str) -> anyhow::Result<String> {
        let (mark, body) = text::split_mark(file);
        let new = |text: &str| with_line_ends_of(if self.may_use_crlf { body } else { "" }, text);
        let block = format!("{}\n{lines}{}\n", self.start, self.end);
        let (before, middle, after) = match (
            &self.lines(body, self.start)[..],
            &self.lines(body, self.end)[..],
        ) {
            ([], []) if body.is_empty() => ("", block, ""),
            ([], []) if self.is_markdown => {
                let (before, after) = body.split_at(front_matter_end(body));
                (before, new(&format!("{block}\n")), after)
            }
            ([], []) => (body, new(&format!("\n{block}")), ""),
            ([start], [end]) if start.end <= end.start => (
                &body[..start.end],
                with_line_ends_of(&body[start.clone()], lines),
                &body[end.start..],
            ),
            (starts, ends) => {
                let line = starts
                    .iter()
                    .chain(ends)
                    .map(|marker| text::line_of(body, marker.start))
                    .max()
                    .unwrap_or(1);
                bail!(
                    "line {line}: Paqad's markers are not one pair; leave one `{}` with one `{}` \
                     after it, or neither",
                    self.start,
                    self.end
                )
            }
        };
        let placed = format!("{before}{middle}{after}");
        ensure!(
            self.find(&placed).is_some(),
            "Paqad's markers are not one pair outside the front matter and fenced code; move \
             them, or remove both"
        );
        Ok(format!("{mark}{placed}"))
    }

    /// Where a marker stands. In Markdown, one in fenced code is an example.
    fn lines(self, body: &str, marker: &str) -> Vec<std::ops::Range<usize>> {
        let is_fence = |line: &str| self.is_markdown && line.trim_start().starts_with("```");
        let mut fences = lines_where(body, is_fence);
        let text_start = front_matter_end(body);
        fences.retain(|fence| fence.start >= text_start);
        let mut found = lines_equal_to(body, marker);
        // A fence that is never closed hides nothing.
        found.retain(|line| {
            let above = fences.partition_point(|fence| fence.start < line.start);
            above % 2 == 0 || above == fences.len()
        });
        found
    }

    /// Where the two markers' lines are, if there is one block.
    fn find(self, body: &str) -> Option<[std::ops::Range<usize>; 2]> {
        match (&self.lines(body, self.start)[..], &self.lines(body, self.end)[..]) {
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
        } else {
            // Lines that were added below must not join a last line that had no end.
            let trimmed = before.strip_suffix(&line_end);
            before =
                trimmed.filter(|rest| after.is_empty() || rest.ends_with('\n')).unwrap_or(before);
        }
        format!("{mark}{before}{after}")
    }
}

/// Where each line that says just `wanted` lies, with its line end.
fn lines_equal_to(body: &str, wanted: &str) -> Vec<std::ops::Range<usize>> {
    lines_where(body, |line| line.trim() == wanted)
}

fn lines_where(body: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<std::ops::Range<usize>> {
    let mut end = 0;
    let spans = body.split_inclusive('\n').filter_map(|line| {
        end += line.len();
        is_wanted(line).then_some(end - line.len()..end)
    });
    spans.collect()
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
