//! Ticket references in a prompt.

use std::fmt;

use crate::util::markdown;

/// More than this many in one prompt is a list, not an assignment.
const MAX_TICKETS: usize = 5;

/// What looks like a project key, but names a standard, an algorithm or a label of Paqad's.
const NOT_PROJECTS: &[&str] = &[
    "AC", "AES", "AGPL", "ANSI", "ARM", "ASCII", "BASE", "BSD", "CC", "COVID", "CP", "CRC", "CVE",
    "CWE", "ECMA", "EC", "ES", "EUC", "FIPS", "GMT", "GPL", "GPT", "HMAC", "HTML", "HTTP", "IEC",
    "IEEE", "IPV", "ISO", "JDK", "JSR", "KOI8", "LATIN", "LGPL", "MD", "MIT", "MPEG", "MPL", "PEP",
    "PKCS", "RFC", "RS", "RSA", "SHA", "SHA2", "SHA3", "SOC", "SSL", "TLS", "TOP", "UCS", "USB",
    "UTC", "UTF", "UUID", "WCAG", "WIN", "WINDOWS", "X86",
];

/// Words after which `#2` counts something or is a colour.
const NOT_BEFORE_NUMBER: &[&str] = &[
    "attempt",
    "background",
    "border",
    "color",
    "colour",
    "criterion",
    "fill",
    "item",
    "line",
    "number",
    "option",
    "point",
    "priority",
    "question",
    "row",
    "rule",
    "solid",
    "step",
    "stroke",
    "test",
];

/// A reference to a ticket. It holds only characters that are plain in a URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ticket {
    /// `#123`, `owner/repo#123`, or the address of an issue on GitHub.
    GitHub {
        /// `owner/repo`, if it is not the project's own.
        repository: Option<String>,
        /// The issue's number.
        number: u32,
    },
    /// A key such as `PROJ-123`, or an address in another tracker.
    Other(String),
}

impl Ticket {
    /// Reads one reference.
    pub fn parse(word: &str) -> Option<Self> {
        if !word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:#?=&%".contains(&byte)) {
            return None;
        }
        if let Some(address) =
            word.strip_prefix("https://").or_else(|| word.strip_prefix("http://"))
        {
            let parts: Vec<_> = address.split(['?', '#']).next()?.split('/').collect();
            if let ["github.com" | "www.github.com", owner, name, "issues", digits, ..] = parts[..]
            {
                return Self::github(&format!("{owner}/{name}"), digits);
            }
            let is_ticket = |pair: &[&str]| {
                matches!(pair[0], "issues" | "issue" | "browse")
                    && (number(pair[1]).is_some() || is_key(pair[1]))
            };
            return parts
                .windows(2)
                .any(is_ticket)
                .then(|| Self::Other(word.split(['?', '#']).take(1).collect()));
        }
        match word.split_once('#') {
            Some((repository, digits)) => Self::github(repository, digits),
            None => is_key(word).then(|| Self::Other(word.to_owned())),
        }
    }

    fn github(repository: &str, digits: &str) -> Option<Self> {
        let is_name = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && !part.contains(['/', ':', '?', '=', '&', '%'])
        };
        let repository = match repository.split_once('/') {
            Some((owner, name)) if is_name(owner) && is_name(name) => Some(repository.to_owned()),
            None if repository.is_empty() => None,
            _ => return None,
        };
        Some(Self::GitHub { repository, number: number(digits)? })
    }
}

impl fmt::Display for Ticket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::GitHub { repository, number } => {
                write!(f, "{}#{number}", repository.as_deref().unwrap_or_default())
            }
            Self::Other(reference) => f.write_str(reference),
        }
    }
}

fn number(digits: &str) -> Option<u32> {
    if digits.starts_with(|c: char| matches!(c, '1'..='9')) { digits.parse().ok() } else { None }
}

fn is_key(word: &str) -> bool {
    word.split_once('-').is_some_and(|(project, digits)| {
        (2..=10).contains(&project.len())
            && project.starts_with(|c: char| c.is_ascii_uppercase())
            && project.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
            && !NOT_PROJECTS.contains(&project)
            && number(digits).is_some()
    })
}

/// The distinct tickets that a prompt mentions outside fenced code.
pub(crate) fn mentioned(prompt: &str) -> Vec<Ticket> {
    let mut tickets = Vec::new();
    for (_, line) in markdown::outside_fences(prompt) {
        let mut counting = false;
        let words = line.split(|c: char| !c.is_ascii_graphic() || "()[]<>,\"'`*".contains(c));
        for word in words
            .map(|word| word.trim_end_matches(['.', ':', ';', '!', '?']))
            .filter(|word| !word.is_empty())
        {
            let is_a_count = counting && word.starts_with('#');
            if !is_a_count
                && let Some(ticket) = Ticket::parse(word)
                && !tickets.contains(&ticket)
            {
                tickets.push(ticket);
            }
            if tickets.len() == MAX_TICKETS {
                return tickets;
            }
            let tail = word.rsplit('-').next().unwrap_or(word);
            counting = NOT_BEFORE_NUMBER.iter().any(|noun| tail.eq_ignore_ascii_case(noun))
                || counting && matches!(word, "to" | "is");
        }
    }
    tickets
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::text::join;

    #[test]
    fn references_are_found_and_lookalikes_are_not() {
        for (prompt, expected) in [
            ("Do PROJ-123, then (#45). PROJ-123 first.", "PROJ-123 #45"),
            ("See https://github.com/o/r/issues/7#issuecomment-1.", "o/r#7"),
            ("o/r#8 and https://x.example/browse/AB-9?a=b", "o/r#8 https://x.example/browse/AB-9"),
            ("https://git.example/g/p/-/issues/3", "https://git.example/g/p/-/issues/3"),
            ("Use UTF-8, SHA-256, ISO-8859-1, GPT-5.5, AC-2 and CVE-2024-1234", ""),
            ("Set the color to #333; see step #2, &#123; and https://x.example/a#12", ""),
            ("```\n#12 0x00 in main\n```", ""),
        ] {
            assert_eq!(join(mentioned(prompt), " "), expected, "{prompt}");
        }
        assert_eq!(Ticket::parse("--x/y#1"), None);
    }
}
