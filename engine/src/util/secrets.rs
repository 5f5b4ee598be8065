//! Masks (redacts) secrets in text that is shown or stored.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::{Captures, Match, Regex};

use super::text;
use super::text::lists;

/// What stands in a secret's place.
pub const MASK: &str = "[masked]";
/// A shorter value, such as `test`, would turn up in ordinary words.
const MIN_LENGTH: usize = 6;

/// Endings of a word that mark a name as a secret's, as in `PGPASSWORD`.
const SECRET_ENDINGS: &str =
    "apikey credential credentials passphrase passwd password passwords secret secrets token";
/// Words that do so only on their own.
const SECRET_WORDS: &str = "auth cookie dsn key keys pass pat pw pwd";
/// A name that ends in one of these says where a secret is used, or how many there may be.
const PLAIN_LAST_WORDS: &str = "domain enabled helper host method port provider timeout ttl type";
/// Values that keep no secret, and that error messages need.
const PLACEHOLDERS: &str = "127.0.0.1 example localhost password postgres secret testing";

/// Text that is a secret by its shape. The group that matches is the secret itself.
static SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x-u)
          ://[[:word:].%+~-]*: ( (?u:[^\x00-\x20/\x22\\])+ ) @                       # a URL's password
        | ://[[:word:].%+~-]+: ( [0-9]* [[:alpha:]+] [[:word:]+/=%.-]* ) @         # one with a slash
        | https?:// ( [[:word:].%~-]{16,} ) @                                      # a token as its user
        | https?:// [[:word:].:-]+ /t/ ( [[:word:]-]{16,} )                        # conda
        | (?i:authorization) [[:punct:]\ ]{1,8} (?i:bearer|basic|token)\ ( [[:word:].+/=~-]{8,} )
        | \b ( (?: gh[pousr]_ | npm_ | pypi- | hf_ | dckr_pat_ | shpat_ ) [[:alnum:]]{20} [[:word:]-]* )
        | \b ( (?: github_pat_ | glpat- | sk- | [sr]k_live_ | [sr]k_test_ | xox[abeprs]- | AIza ) [[:word:]-]{20,} )
        | \b ( (?: AKIA | ASIA ) [0-9A-Z]{16} ) \b                                 # AWS
        | \b ( eyJ [[:word:]-]{8,} \. eyJ [[:word:]-]{8,} \. [[:word:]-]{8,} )     # JSON Web Token
        ",
    )
});

/// A setting with its value: `name = value`, `name: value`, `<name>value` or `key="name" value="…`.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x) (?<name> [[:word:].-]+ )
        (?: > ( [^\r\n<]* )
          | (?: "?\ value= | "?[\ \t]*[:=][\ \t]* )
            (?: "( [^\r\n"]* ) | '( [^\r\n']* ) | ( (?: \\\r?\n | [^\r\n] )* ) ) )"#,
    )
});

/// A variable in a `.env` file. A quoted value may have several lines.
static DOTENV: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xmR) ^[\ \t]* (?: export\ + )? (?<name> [[:word:].-]+ ) [\ \t]*=[\ \t]*
        (?: "( [^"]* )" | '( [^']* )' | ( .*? ) (?: [\ \t]+\#.* )? $ )"#,
    )
});

#[expect(clippy::unwrap_used, reason = "the patterns are constants, and tested")]
fn pattern(source: &str) -> Regex {
    Regex::new(source).unwrap()
}

/// Each pattern has one group for each form of the value, after any other.
fn value_of<'a>(found: &Captures<'a>) -> Match<'a> {
    found.iter().flatten().last().unwrap_or_else(|| found.get_match())
}

/// Whether a variable or setting of this name is likely to hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    // Bundler names a server's credentials after the server, with `__` for each dot.
    if let Some((first, _)) = name.strip_prefix("BUNDLE_").and_then(|rest| rest.split_once("__")) {
        return !matches!(first, "BUILD" | "LOCAL" | "MIRROR");
    }
    let is_secret = |word: &String| {
        let word = word.trim_end_matches(|c: char| c.is_ascii_digit());
        lists(SECRET_WORDS, word) || SECRET_ENDINGS.split(' ').any(|ending| word.ends_with(ending))
    };
    let words = text::words_of_name(name);
    words.iter().any(is_secret) && !words.last().is_some_and(|last| lists(PLAIN_LAST_WORDS, last))
}

/// The names and values in a `.env` file.
pub fn dotenv_variables(text: &str) -> impl Iterator<Item = (String, String)> {
    DOTENV
        .captures_iter(text)
        .map(|found| (found["name"].to_owned(), value_of(&found).as_str().to_owned()))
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
            let is_plain = || lists(PLACEHOLDERS, &value) || path.is_absolute() && path.exists();
            if is_secret_name(&name) && !is_plain() {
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
        let masked = |found: &Captures<'_>| {
            let (whole, secret) = (found.get_match(), value_of(found));
            [&text[whole.start()..secret.start()], MASK, &text[secret.end()..whole.end()]].concat()
        };
        SHAPES.replace_all(&text, masked).into_owned()
    }
}

/// A tool's settings file without its secrets. The mask is a bare word, or 0 for a number, so the file stays valid.
pub fn mask_settings(text: &str) -> String {
    let mut masked = String::new();
    let (mut copied, mut searched) = (0, 0);
    while let Some(setting) = SETTING.captures_at(text, searched) {
        let Some(name) = setting.name("name") else { break };
        let value = value_of(&setting);
        // A value may hold a setting, as in `//host:8080/:_authToken=…`.
        searched = name.end();
        let held = value.as_str().trim();
        let is_no_secret = held.is_empty()
            || held.starts_with(['$', '[', '{'])
            || text::parse_bool(held).is_some();
        if is_secret_name(name.as_str()) && !is_no_secret && name.as_str() != "key" {
            let mask = if held.parse::<f64>().is_ok() { "0" } else { MASK };
            masked.extend([&text[copied..value.start()], mask]);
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
            "secretKey",
            "API_KEYS",
            "DB_PASSWORD2",
            "npmAuthIdent",
            "BUNDLE_GEMS__EXAMPLE__TEST",
        ] {
            assert!(is_secret_name(name), "{name}");
        }
        for name in [
            "PATH",
            "GIT_AUTHOR_NAME",
            "TOKENIZERS_PARALLELISM",
            "KEYBOARD",
            "PASSENGER_ENV",
            "AUTH_HOST",
            "MAX_TOKENS",
            "BUNDLE_BUILD__PG",
        ] {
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
            ("E_KEY", "password"),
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
            ("wrong password".to_owned(), "wrong password"),
            (
                "amqp://a:p@ss@db/@x redis://a:b/c@db".to_owned(),
                "amqp://a:[masked]@db/@x redis://a:[masked]@db",
            ),
            (format!("map[Authorization:[Bearer {tail}]]"), "map[Authorization:[Bearer [masked]]]"),
            (format!("'authorization' => 'Basic {tail}'"), "'authorization' => 'Basic [masked]'"),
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
    fn a_dotenv_file_is_read_with_its_quotes_and_comments() {
        let text = "# A=0\r\nexport A=\"a #1\" # b\r\nB = b#2 # c\r\nC='c\nd'\nD=\n";
        let found: Vec<_> =
            dotenv_variables(text).map(|(name, value)| format!("{name}:{value}")).collect();
        assert_eq!(found, ["A:a #1", "B:b#2", "C:c\nd", "D:"]);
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
            ("url = https://0123456789abcdef@git.test/r", "url = https://masked@git.test/r"),
            ("- https://c.test/t/ab-0123456789abcdef/x", "- https://c.test/t/masked/x"),
            ("signingKey=a\\\r\n  b\"c\r\nCACHE_KEY = 3", "signingKey=masked\r\nCACHE_KEY = 0"),
            ("\turl = https://me:b@git.test/r", "\turl = https://me:masked@git.test/r"),
        ] {
            assert_eq!(mask_settings(text), expected);
        }
    }
}
