//! Shell quoting.

/// `word`, safe in sh, bash, zsh and fish.
pub(crate) fn posix_word(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).map(String::from).unwrap_or_default()
}

/// What starts the program at `path` in PowerShell. A plain Windows path is left bare, since then
/// `cmd` can start it too.
pub(crate) fn powershell_program(path: &str) -> String {
    if path.contains(":\\")
        && path.chars().all(|c| c.is_ascii_alphanumeric() || ":\\._-".contains(c))
    {
        return path.to_owned();
    }
    // PowerShell takes the typographic single quotes for quotes as well.
    let doubled: String = path
        .chars()
        .flat_map(|c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 }))
        .collect();
    format!("& '{doubled}'")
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
