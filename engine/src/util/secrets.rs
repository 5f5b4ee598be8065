//! Masks (redacts) secrets in text that is shown or stored.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::Regex;

/// What stands in a secret's place.
pub const MASK: &str = "[masked]";
/// A shorter value, such as `test`, would turn up in ordinary words.
const MIN_LENGTH: usize = 6;

/// Endings of a word that mark a name as a secret's, as in `PGPASSWORD`.
const SECRET_ENDINGS: &str =
    "apikey credential credentials passphrase passwd password secret token";
/// Words that do so only on their own.
const SECRET_WORDS: &str = "auth cookie dsn key pass pat pw pwd";

/// Text that is a secret by its shape. What the group `keep` matches comes before the secret.
static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
          (?<keep> ://[[:word:].%+~-]*: ) (?u:[^\x00-\x20@/\x22\\])+ (?<after> @ )  # a URL's password
        | (?<header> (?i:authorization)['\x22]?[:=]\ ?['\x22]?(?i:bearer|basic|token)\ ) [[:word:].+/=~-]{8,}
        | \b (?: gh[pousr]_ | github_pat_ | glpat- | npm_ | pypi- | hf_ | dckr_pat_ | shpat_ ) [[:alnum:]]{20} [[:word:]-]*
        | \b (?: github_pat_ | glpat- | sk- | [sr]k_live_ | [sr]k_test_ | xox[abeprs]- | AIza ) [[:word:]-]{20,}
        | \b (?: AKIA | ASIA ) [0-9A-Z]{16} \b                                     # AWS
        | \b eyJ [[:word:]-]{8,} \. eyJ [[:word:]-]{8,} \. [[:word:]-]{8,}         # JSON Web Token
        ",
    )
});

/// A setting with its value: `name = value`, `name: value`, `<name>value` or `key="name" value="…`.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?<name>[[:word:].-]+)(?:"? value=|"?[ \t]*[:=][ \t]*|>)["']?(?<value>[^\r\n"'<]*)"#)
});

#[expect(clippy::unwrap_used, reason = "the patterns are constants, and tested")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).unwrap()
}

/// Whether a variable or setting of this name is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_secret = |word: &str| {
        SECRET_WORDS.split(' ').any(|known| known == word)
            || SECRET_ENDINGS.split(' ').any(|ending| word.ends_with(ending))
    };
    name.split(['_', '-', '.']).any(is_secret)
}

/// The secret values that are known, longest first, since one may hold another.
#[derive(Debug, Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// Takes the values of those variables that look secret. Output is read by the line, so each line of
    /// a value counts on its own.
    pub fn among(variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut values = Vec::new();
        for (name, value) in variables {
            // `PWD` and `SSH_AUTH_SOCK` hold paths, which an error message needs.
            let path = std::path::Path::new(&value);
            if is_secret_name(&name) && !(path.is_absolute() && path.exists()) {
                let lines = value.lines().map(str::trim).filter(|line| line.len() >= MIN_LENGTH);
                values.extend(lines.map(str::to_owned));
            }
        }
        values.sort_by_key(|value| Reverse(value.len()));
        Self(values)
    }

    /// `text` without these values, and without anything that has a secret's shape.
    pub fn mask(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for value in &self.0 {
            text = text.replace(value, MASK);
        }
        SHAPES.replace_all(&text, format!("${{keep}}${{header}}{MASK}${{after}}")).into_owned()
    }
}

/// A tool's settings file without its secrets. The mask is a bare word, which is valid in every format.
pub fn mask_settings(text: &str) -> String {
    let mut masked = String::new();
    let (mut copied, mut searched) = (0, 0);
    while let Some(setting) = SETTING.captures_at(text, searched) {
        let (Some(name), Some(value)) = (setting.name("name"), setting.name("value")) else {
            break;
        };
        // A value may hold a setting, as in `//host:8080/:_authToken=…`.
        searched = name.end();
        let held = value.as_str().trim();
        let is_no_secret = held.is_empty()
            || held.starts_with(['$', '[', '{'])
            || super::text::parse_bool(held).is_some();
        if is_secret_name(name.as_str())
            && !is_no_secret
            && !matches!(name.as_str(), "key" | "credential-provider")
        {
            masked.extend([&text[copied..value.start()], MASK]);
            (copied, searched) = (value.end(), value.end());
        }
    }
    masked.push_str(&text[copied..]);
    Secrets::default().mask(&masked).replace(MASK, "masked")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_by_their_words() {
        for name in [
            "DB_PASSWORD",
            "PGPASSWORD",
            "AWS_SECRET_ACCESS_KEY",
            "npm_config__authToken",
            "GH_PAT",
        ] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in
            ["PATH", "GIT_AUTHOR_NAME", "TOKENIZERS_PARALLELISM", "KEYBOARD", "PASSENGER_ENV"]
        {
            assert!(!is_secret_name(name), "{name}");
        }
    }

    #[test]
    fn values_and_shapes_are_masked_and_the_rest_stays() {
        let variables = [
            ("A_KEY", "abcdef"),
            ("B_KEY", "abcdefgh\nsecond line"),
            ("C_KEY", "test"),
            ("D", "visible"),
        ];
        let secrets =
            Secrets::among(variables.map(|(name, value)| (name.to_owned(), value.to_owned())));
        let tail = "0aB".repeat(12);
        for (text, expected) in [
            ("abcdefgh, abcdef; second line".to_owned(), "[masked], [masked]; [masked]"),
            (
                "a test is visible at http://a:80/b@c".to_owned(),
                "a test is visible at http://a:80/b@c",
            ),
            ("postgres://app:p%40ss@db/x".to_owned(), "postgres://app:[masked]@db/x"),
            (
                format!("ghp_{tail} sk-ant-{tail} task-{}", "a".repeat(20)),
                "[masked] [masked] task-aaaaaaaaaaaaaaaaaaaa",
            ),
            (
                format!("\"Authorization\": \"Bearer {tail}\""),
                "\"Authorization\": \"Bearer [masked]\"",
            ),
            (format!("id=AKIA{}.", "A1".repeat(8)), "id=[masked]."),
            ("npm_config_update_notifier_is_off".to_owned(), "npm_config_update_notifier_is_off"),
        ] {
            assert_eq!(secrets.mask(&text), expected);
        }
    }

    #[test]
    fn a_settings_file_keeps_all_but_its_secrets() {
        for (text, expected) in [
            (
                "registry=https://r.test/\r\n//r.test:8/:_authToken=abc\r\n",
                "registry=https://r.test/\r\n//r.test:8/:_authToken=masked\r\n",
            ),
            ("always-auth=true\n_auth=${NPM_AUTH}", "always-auth=true\n_auth=${NPM_AUTH}"),
            ("<id>a</id><password>b c</password>", "<id>a</id><password>masked</password>"),
            (
                "<add key=\"ClearTextPassword\" value=\"b\" />",
                "<add key=\"ClearTextPassword\" value=\"masked\" />",
            ),
            (
                "npmAuthToken: 'b'\nsigning.password = c\nheap=2g",
                "npmAuthToken: 'masked'\nsigning.password = masked\nheap=2g",
            ),
            ("\turl = https://me:b@git.test/r", "\turl = https://me:masked@git.test/r"),
        ] {
            assert_eq!(mask_settings(text), expected);
        }
    }
}
