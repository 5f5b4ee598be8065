//! Hashes of an output's words, by which a failure is compared with one on the old code. Lines would not
//! do, since where they wrap depends on the length of the project's path.

use std::path::Path;

use paqad_engine::util::digest::ShortHash;

use crate::run::excerpt::is_aside;

const SIZE_LIMIT: usize = 2 << 20;
const TIME_UNITS: [&str; 5] = ["ms", "s", "sec", "secs", "seconds"];

/// An output that is too long to compare is like no other.
pub(super) fn of(
    output: Option<&str>,
    root: &Path,
    is_paqads: impl Fn(&str) -> bool,
) -> Vec<ShortHash> {
    let root = root.to_string_lossy();
    let Some(output) = output.filter(|output| output.len() <= SIZE_LIMIT) else {
        return vec![ShortHash::of(&*root)];
    };
    let output = output.replace(&*root, "");
    let lines = output.lines().filter(|line| !is_paqads(line) && !is_aside(&line.to_lowercase()));
    lines.flat_map(steady_words).map(ShortHash::of).collect()
}

/// The words without their times, positions and addresses. A count or a value stays.
fn steady_words(line: &str) -> Vec<String> {
    let words: Vec<_> = line.split_whitespace().collect();
    let mut steady = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let is_number = word.trim_matches([',', '.', '(', ')']).parse::<i64>().is_ok();
        let is_position =
            index > 0 && words[index - 1] == "line" || words.get(index + 1) == Some(&"|");
        let is_time = words.get(index + 1).is_some_and(|next| TIME_UNITS.contains(next));
        let keeps_digits = is_number && !is_position && !is_time;
        let kept: String = word
            .chars()
            .filter(|c| c.is_alphabetic() || keeps_digits && c.is_ascii_digit())
            .collect();
        if !kept.is_empty() {
            steady.push(kept);
        }
    }
    steady
}
