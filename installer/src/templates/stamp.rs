//! The mark by which a generated file shows that nobody has edited it: a hash of the rest of it.

use paqad_engine::util::digest::ShortHash;

const PLACEHOLDER: &str = "{{stamp}}";
pub(crate) const LABEL: &str = "paqad-stamp:";

/// `text` with its first `{{stamp}}` filled in.
pub(crate) fn apply(text: &str) -> String {
    text.replacen(PLACEHOLDER, &format!("{LABEL}{}", ShortHash::of(text)), 1)
}

/// Whether the file is as some version of Paqad wrote it. Git may have changed its line ends.
pub(crate) fn is_intact(file: &str) -> bool {
    let file = file.replace("\r\n", "\n");
    let Some((before, after)) = file.split_once(LABEL) else { return false };
    let rest = after.trim_start_matches(|c: char| c.is_ascii_hexdigit());
    apply(&format!("{before}{PLACEHOLDER}{rest}")) == file
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_edit_but_line_ends_breaks_the_stamp() {
        let file = apply("# {{stamp}}\nname = 1\n");
        assert!(is_intact(&file) && is_intact(&file.replace('\n', "\r\n")));
        assert!(
            !is_intact(&file.replace("= 1", "= 2"))
                && !is_intact(&format!("{file}\n"))
                && !is_intact("name = 1\n")
        );
    }
}
