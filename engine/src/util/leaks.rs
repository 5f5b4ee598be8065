//! Whether a line of a file is likely to hold a real secret. Masking may err towards too much; this may not.

use super::secrets::is_secret_name;

/// How the tokens of well-known services start.
const PREFIXES: [&str; 20] = [
    "AIza",
    "AKIA",
    "ASIA",
    "dckr_pat_",
    "gho_",
    "ghp_",
    "ghr_",
    "ghs_",
    "ghu_",
    "github_pat_",
    "glpat-",
    "hf_",
    "npm_",
    "pypi-",
    "rk_live_",
    "shpat_",
    "sk-",
    "sk_live_",
    "xoxb-",
    "xoxp-",
];
const MIN_LENGTH: usize = 20;

fn is_in_token(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_-+/".contains(c)
}

/// Whether a word looks drawn by chance, rather than chosen as an example or a name.
fn looks_random(word: &str) -> bool {
    let longest_run = word.split(['_', '-']).map(str::len).max().unwrap_or_default();
    let distinct: std::collections::BTreeSet<_> = word.bytes().collect();
    word.len() >= MIN_LENGTH
        && longest_run >= 12
        && distinct.len() >= 10
        && word.contains(|c: char| c.is_ascii_digit())
        && !["example", "xxxx", "dummy", "placeholder"]
            .iter()
            .any(|sign| word.to_lowercase().contains(sign))
}

/// Whether the line has a service's token, or the start of a private key's body.
pub(crate) fn has_key(previous_line: &str, line: &str) -> bool {
    let opens_key = |line: &str| line.contains("-----BEGIN ") && line.contains("PRIVATE KEY");
    let is_key_body = opens_key(previous_line) || opens_key(line);
    line.split(|c| !is_in_token(c)).filter(|word| word.len() >= MIN_LENGTH).any(|word| {
        let is_token = |part: &str| {
            PREFIXES.iter().any(|prefix| part.starts_with(prefix)) && looks_random(part)
        };
        is_key_body && word.len() >= 40 || word.split('/').any(is_token)
    })
}

/// Whether the line gives a long random value to a name such as `api_key`.
pub(crate) fn assigns_secret(line: &str) -> bool {
    let Some((before, after)) = line.split_once('=').or_else(|| line.split_once(':')) else {
        return false;
    };
    let value = after.trim().trim_end_matches([',', ';']);
    let unquoted = value.trim_matches(['"', '\'']).trim_end_matches('=');
    // Hashes are in one letter case, and so are most names.
    let is_mixed = unquoted.contains(char::is_uppercase) && unquoted.contains(char::is_lowercase);
    let is_literal = value != unquoted || !line.contains(' ');
    let is_named_so = || {
        before.split([' ', '"', '\'', ':']).any(|name| {
            is_secret_name(name)
                && !name.eq_ignore_ascii_case("key")
                && !name.to_lowercase().contains("pub")
        })
    };
    is_literal
        && is_mixed
        && unquoted.chars().all(is_in_token)
        && looks_random(unquoted)
        && is_named_so()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_looks_real_is_a_secret() {
        let random = "q7Lm2Xv9Rt4Bn8Kc3Wd6Hs1Zp5Fj0GyAe4Ui7Oo2";
        let begin = concat!("-----BEGIN RSA ", "PRIVATE KEY-----");
        let is_secret =
            |previous: &str, line: &str| has_key(previous, line) || assigns_secret(line);
        for line in [
            format!("f('ghp_{random}')"),
            format!("apiKey: \"{random}\","),
            format!("DB_PASSWORD={random}"),
            format!("k = '{begin}\\n{random}'"),
        ] {
            assert!(is_secret("", &line), "{line}");
        }
        assert!(is_secret(begin, random));
        for line in [
            random.to_owned(),
            format!("publicKey = '{random}'"),
            format!("integrity = '{random}'"),
            format!("if line == '{begin}':"),
            format!("token = 'ghp_{}'", "x".repeat(36)),
            concat!("AKIA", "IOSFODNN7EXAMPLE").to_owned(),
            "class=\"sk-fading-circle-12-of-the-spinner\"".to_owned(),
            "token = readTokenFromEnvironment2;".to_owned(),
        ] {
            assert!(!is_secret("", &line), "{line}");
        }
    }
}
