//! Shell quoting.

/// `word`, quoted for sh, bash, zsh and fish.
pub(crate) fn posix_word(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).map_or_default(String::from)
}

/// What starts the program at `path` in PowerShell. A plain Windows path is left bare, since then
/// `cmd` can start it too.
pub(crate) fn powershell_program(path: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ":\\._-".contains(c);
    if path.contains(":\\") && path.chars().all(is_plain) {
        return path.to_owned();
    }
    let mut escaped = String::new();
    for c in path.chars() {
        // A quote is escaped by doubling it. PowerShell takes typographic ones for quotes as well.
        if "'‘’‚‛".contains(c) {
            escaped.push(c);
        }
        escaped.push(c);
    }
    format!("& '{escaped}'")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_paths_are_quoted_only_when_they_must_be() {
        assert_eq!(
            powershell_program(r"C:\Users\dev\.paqad-ai\bin\paqad.exe"),
            r"C:\Users\dev\.paqad-ai\bin\paqad.exe"
        );
        assert_eq!(powershell_program(r"C:\it's ’$x\paqad.exe"), r"& 'C:\it''s ’’$x\paqad.exe'");
    }
}
