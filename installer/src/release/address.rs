//! Where a release is served.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize};
use url::{Host, Url};

/// A folder's URL: HTTPS, or HTTP on loopback. It holds nothing that needs quoting in a script.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(String);

impl Address {
    /// The URL of a file in the folder.
    pub fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.0)
    }

    /// Whether a request that began at `first` may be redirected to `next`.
    pub(crate) fn allows_redirect(first: &Url, next: &Url) -> bool {
        match next.scheme() {
            "https" => true,
            "http" => is_loopback(first) && is_loopback(next),
            _ => false,
        }
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

impl FromStr for Address {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        let url = Url::parse(text).with_context(|| format!("`{text}` is not a URL"))?;
        ensure!(
            Self::allows_redirect(&url, &url),
            "`{text}` must use HTTPS; plain HTTP is only for loopback"
        );
        let is_plain =
            url.as_str().chars().all(|c| c.is_ascii_alphanumeric() || "-._~:/%+[]".contains(c));
        ensure!(
            is_plain,
            "`{text}` must have no password, query or fragment, and other punctuation must be percent-encoded"
        );
        let folder = url.as_str().trim_end_matches(&format!("/{}", super::MANIFEST_FILE));
        Ok(Self(folder.trim_end_matches('/').to_owned()))
    }
}

impl TryFrom<String> for Address {
    type Error = anyhow::Error;

    fn try_from(text: String) -> anyhow::Result<Self> {
        text.parse()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_https_or_loopback_and_nothing_to_quote() {
        for good in [
            "https://a.example/r/",
            "https://a.example/r/manifest.json",
            "http://127.0.0.1:8/r",
            "http://[::1]/r",
            "http://localhost/r",
        ] {
            assert!(good.parse::<Address>().unwrap().file("x").ends_with("/r/x"), "{good}");
        }
        for bad in [
            "http://a.example",
            "http://127.0.0.1.a.example",
            "file:///r",
            "https://u:p@a.example",
            "https://a.example/$x'",
            "a.example",
        ] {
            assert!(bad.parse::<Address>().is_err(), "{bad}");
        }
    }

    #[test]
    fn a_redirect_never_drops_to_plain_http() {
        let may = |first: &str, next: &str| {
            Address::allows_redirect(&first.parse().unwrap(), &next.parse().unwrap())
        };
        assert!(
            may("https://a.example", "https://b.example")
                && may("http://localhost", "http://127.0.0.1:9")
        );
        assert!(
            !may("https://a.example", "http://a.example")
                && !may("https://a.example", "http://localhost")
        );
        assert!(!may("http://localhost", "http://a.example"));
    }
}
