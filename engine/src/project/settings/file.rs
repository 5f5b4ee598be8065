//! The `key=value` format.

use std::ops::Range;

use super::{Key, Value};

/// One line of a settings file.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Line<'a> {
    Blank,
    Malformed,
    /// `span` is where the value stands in the line, with its quotes.
    Assignment {
        name: &'a str,
        value: &'a str,
        span: Range<usize>,
    },
}

pub(super) fn parse_line(line: &str) -> Line<'_> {
    let content = line.trim_start_matches('\u{feff}').trim();
    if content.is_empty() || content.starts_with('#') {
        return Line::Blank;
    }
    let Some((name, rest)) = line.split_once('=') else { return Line::Malformed };
    let name = name.trim_start_matches('\u{feff}').trim();
    let name = name.strip_prefix("export ").unwrap_or(name).trim();

    let rest = rest.trim_end_matches(['\r', '\n']);
    let quoted = ['"', '\'']
        .iter()
        .find_map(|&quote| rest.trim_start().strip_prefix(quote)?.split_once(quote))
        .filter(|(_, after)| after.trim_start().chars().next().is_none_or(|next| next == '#'));
    let uncommented =
        rest.split(" #").next().and_then(|value| value.split("\t#").next()).unwrap_or(rest);
    let (value, length) = match quoted {
        Some((value, _)) => (value, value.len() + 2),
        None => (uncommented.trim(), uncommented.trim().len()),
    };
    let start =
        line.find('=').unwrap_or_default() + 1 + uncommented.len() - uncommented.trim_start().len();
    Line::Assignment { name, value, span: start..start + length }
}

/// `text` with `key` set to `value`, and every other byte as it was.
pub fn assign(text: &str, key: Key, value: &Value) -> String {
    let mut found = false;
    let mut result = String::new();
    for line in text.split_inclusive('\n') {
        let mut edited = line.to_owned();
        if let Line::Assignment { name, span, .. } = parse_line(line)
            && name.parse() == Ok(key)
        {
            // Without quotes before it, a comment needs a space.
            let gap = if line[span.end..].starts_with([' ', '\t', '\r', '\n'])
                || span.end == line.len()
            {
                ""
            } else {
                " "
            };
            edited.replace_range(span, &format!("{value}{gap}"));
            found = true;
        }
        result.push_str(&edited);
    }
    if found {
        return result;
    }
    let end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { end };
    format!("{text}{gap}{key}={value}{end}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::fuzz::config(5000))]

        #[test]
        fn an_assignment_is_read_back_and_changes_no_other_line(
            text in "(paqad_enable|PAQAD_ENABLE|export |other|yes|[=='\"#\t \r\n\né\u{feff}\u{a0}]){0,14}",
        ) {
            let is_its = |line: &&str| matches!(parse_line(line), Line::Assignment { name, .. } if name.parse() == Ok(Key::PaqadEnable));
            let after = assign(&text, Key::PaqadEnable, &Value::Switch(false));
            let (own, others): (Vec<_>, Vec<_>) = after.lines().partition(is_its);
            let is_set = |line: &&str| matches!(parse_line(line), Line::Assignment { value: "false", .. });
            prop_assert!(!own.is_empty() && own.iter().all(is_set), "{after:?}");
            let trimmed = |line: &str| line.trim_end_matches('\r').to_owned();
            prop_assert!(others.into_iter().map(trimmed).eq(text.lines().filter(|line| !is_its(line)).map(trimmed)));
            prop_assert_eq!(assign(&after, Key::PaqadEnable, &Value::Switch(false)), after.clone());
        }
    }

    #[test]
    fn assigning_keeps_everything_else() {
        for (before, after) in [
            ("", "paqad_enable=false\n"),
            ("other=1", "other=1\npaqad_enable=false\n"),
            ("# paqad_enable=true\r\n", "# paqad_enable=true\r\npaqad_enable=false\r\n"),
            (
                "\u{feff}export PAQAD_ENABLE = \"yes\" # why\r\nx=é\r\n",
                "\u{feff}export PAQAD_ENABLE = false # why\r\nx=é\r\n",
            ),
            ("paqad_enable='yes'# why", "paqad_enable=false # why"),
            ("paqad_enable=''junk", "paqad_enable=false"),
            ("paqad_enable= # why\n", "paqad_enable=false # why\n"),
        ] {
            assert_eq!(assign(before, Key::PaqadEnable, &Value::Switch(false)), after);
        }
    }
}
