//! Whether a plan, a spec or a review says what its stage requires.

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use crate::model::stage::Stage;
use crate::util::markdown;
use crate::util::markdown::{Line, Role};

/// A file of a change.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, VariantArray,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Artifact {
    Plan,
    Spec,
    Review,
}

impl Artifact {
    /// What a change needs. In the quick lane that is the plan alone.
    pub(crate) fn required(is_quick: bool) -> &'static [Self] {
        if is_quick { &[Self::Plan] } else { Self::VARIANTS }
    }

    pub(crate) fn file_name(self) -> &'static str {
        match self {
            Self::Plan => "plan.md",
            Self::Spec => "spec.md",
            Self::Review => "review.md",
        }
    }

    pub(crate) fn stage(self) -> Stage {
        match self {
            Self::Plan => Stage::Planning,
            Self::Spec => Stage::Specification,
            Self::Review => Stage::Review,
        }
    }

    /// What the file must hold, in words for the agent.
    pub(crate) fn requirement(self) -> &'static str {
        match self {
            Self::Plan => "a `# title` and a list of steps that name the files to change",
            Self::Spec => "testable criteria, one to a line, labelled `AC-1:`, `AC-2:`, …",
            Self::Review => {
                "a line `Verdict:` with one of safe-to-merge, needs-attention or inconclusive"
            }
        }
    }

    pub(crate) fn is_met_by(self, text: &str) -> bool {
        match self {
            Self::Plan => is_plan(text),
            Self::Spec => criteria(text).next().is_some(),
            Self::Review => verdict(text).is_some(),
        }
    }
}

/// What a review concludes, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum ReviewVerdict {
    SafeToMerge,
    Inconclusive,
    NeedsAttention,
}

/// The worst of the review's verdicts. A line that still lists the choices is none.
pub(crate) fn verdict(review: &str) -> Option<ReviewVerdict> {
    let read = |value: String| {
        let words =
            value.to_lowercase().replace([' ', '_', '‑'], "-").replace("needs-your-", "needs-");
        let words = words.trim_start_matches(|c: char| !c.is_alphanumeric());
        let mut names =
            ReviewVerdict::VARIANTS.iter().map(|verdict| (*verdict, verdict.to_string()));
        let (verdict, rest) = names
            .clone()
            .find_map(|(verdict, name)| Some((verdict, words.strip_prefix(&name)?)))?;
        let rest = rest.trim_start_matches(['-', '|', '/', ',']);
        if ["if-", "once-", "only-", "unless-", "when-", "provided-", "except-"]
            .iter()
            .any(|condition| rest.starts_with(condition))
        {
            return Some(ReviewVerdict::NeedsAttention);
        }
        names.all(|(_, name)| !rest.trim_start_matches("or-").starts_with(&name)).then_some(verdict)
    };
    labelled(review, |line| split_label(line, &["verdict"]))
        .filter_map(|(_, value)| read(value))
        .max()
}

/// What each of a spec's criteria says, with its label.
pub(crate) fn criteria(spec: &str) -> impl Iterator<Item = String> {
    let filled = labelled(spec, criterion).filter(|(_, text)| is_filled(text));
    filled.map(|(number, text)| format!("AC-{number}: {text}"))
}

/// Whether the review has a filled `Docs:` line.
pub(crate) fn explains_docs(review: &str) -> bool {
    labelled(review, |line| split_label(line, &["docs", "documentation"]))
        .any(|(_, reason)| is_filled(&reason))
}

fn is_plan(text: &str) -> bool {
    let (mut title, mut step, mut above_is_text) = (false, false, false);
    markdown::visible(text).any(|line| {
        let filled = is_filled(&line.text);
        let is_title = match line.role {
            Role::Heading => filled,
            Role::Bold => filled && !line.is_item,
            Role::Underline => above_is_text,
            Role::Plain => ["title:", "plan:"]
                .iter()
                .any(|label| markdown::strip_word(&line.text, label).is_some_and(is_filled)),
            Role::Code => false,
        };
        // One line cannot be both: `# 1. Add tax` is the title, and a later heading like it a step.
        step |= filled && line.is_item && (title || !is_title);
        title |= is_title;
        above_is_text = filled && line.role == Role::Plain && !line.is_item;
        title && step
    })
}

/// The label and value of each labelled line. A label that stands alone has its value on the next line.
fn labelled(
    text: &str,
    split: impl Fn(&str) -> Option<(&str, &str)>,
) -> impl Iterator<Item = (String, String)> {
    let mut waiting = None;
    markdown::visible(text).filter(|line| line.role != Role::Underline).filter_map(
        move |Line { role, text, .. }| {
            let own = split(&text)
                .filter(|_| role != Role::Code)
                .map(|(label, value)| (label.to_owned(), value.to_owned()));
            let alone =
                own.as_ref().filter(|(_, value)| value.is_empty()).map(|(label, _)| label.clone());
            let above = std::mem::replace(&mut waiting, alone).filter(|_| role != Role::Heading);
            own.or(above.map(|label| (label, text)))
        },
    )
}

const SEPARATORS: [char; 9] = [':', '：', '-', '–', '—', '|', '.', ')', ']'];

fn after_separator(rest: &str) -> &str {
    rest.trim_start_matches(|c: char| c.is_whitespace() || SEPARATORS.contains(&c))
        .trim_end_matches([' ', '|'])
}

/// The line from the start of each of its sentences and table cells, without leading symbols.
fn openings(line: &str) -> impl Iterator<Item = &str> {
    let starts = line.match_indices(['.', ';', '|']).map(|(at, _)| at).take(MAX_OPENINGS);
    [0].into_iter()
        .chain(starts)
        .map(|at| line[at..].trim_start_matches(|c: char| !c.is_alphanumeric()))
}

/// Keeps the cost of a very long line in step with its length.
const MAX_OPENINGS: usize = 50;

/// A label of one or two words, such as `Docs impact:` or `Final verdict:`, and what follows it.
fn split_label<'a>(line: &'a str, labels: &[&str]) -> Option<(&'a str, &'a str)> {
    openings(line).find_map(|opening| {
        let end = opening.find(|c: char| !c.is_alphanumeric() && c != ' ').unwrap_or(opening.len());
        let (label, rest) = opening.split_at(end);
        let mut words = label.split_whitespace();
        // Without a separator it is a heading, which has the line to itself.
        let is_set_off = rest.starts_with([':', '：', '–', '—', '|'])
            || rest.starts_with("- ")
            || rest.is_empty() && line.trim_start_matches(|c: char| !c.is_alphanumeric()) == label;
        let is_label = words.clone().nth(2).is_none()
            && words.any(|word| labels.iter().any(|label| word.eq_ignore_ascii_case(label)));
        (is_set_off && is_label).then(|| (label, after_separator(rest)))
    })
}

/// The number of an `AC-1`, and what follows it.
fn criterion(line: &str) -> Option<(&str, &str)> {
    openings(line).find_map(|opening| {
        let number = markdown::strip_word(opening, "ac")?.trim_start_matches(['-', '‑', '–', ' ']);
        let rest = number.trim_start_matches(|c: char| c.is_ascii_digit());
        (rest.len() < number.len())
            .then(|| (&number[..number.len() - rest.len()], after_separator(rest)))
    })
}

/// Whether `text` says something, rather than holding a place.
fn is_filled(text: &str) -> bool {
    let text = text.trim().trim_end_matches('.');
    let enclosed = [('<', '>'), ('[', ']'), ('{', '}')].iter().any(|&(open, close)| {
        text.starts_with(open)
            && text.trim_end_matches(close).find(close).is_none()
            && text.ends_with(close)
    });
    let word = text.trim_matches(|c: char| !c.is_alphanumeric());
    !enclosed
        && !["", "todo", "tbd", "fixme", "xxx", "placeholder"]
            .iter()
            .any(|blank| word.eq_ignore_ascii_case(blank))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const NOISE: &str = "(AC|AC-1|Verdict|Docs|Step |paqad:stage |paqad:quick|safe-to-merge|https://|PROJ-|<!--|-->|```|~~|\\*\\*|\
                         [-#*`_=>|:.;)/\\[\\] \t\r\n\n1éİẞ：—‑•✅\u{feff}\u{2028}]){0,30}";

    fn check(artifact: Artifact, good: &[&str], bad: &[&str]) {
        for (texts, expected) in [(good, true), (bad, false)] {
            for text in texts {
                assert_eq!(artifact.is_met_by(text), expected, "{text:?}");
                assert_eq!(
                    artifact.is_met_by(&text.replace('\n', " \r\n")),
                    expected,
                    "CRLF {text:?}"
                );
            }
        }
    }

    #[test]
    fn plans() {
        let good = [
            "# Add tax\n\n- edit src/a.rs\n",
            "## Plan\n1. Edit it\n",
            "**Add tax**\n* [ ] edit it\n",
            "Add tax\n=======\n1) edit it\n",
            "Title: Add tax\n+ edit it\n",
            "# Add tax\n### Step 1: edit it\n",
            "# Add tax\n**1.** edit it\n",
            "# 税\n- 編集\n",
            "# 2-factor login\n- edit it\n",
            "# 1. Add tax\n## 2. Edit it\n",
            "# Mind `<!--`\n- [a](src/a.rs) and [b](src/b.rs)\n",
        ];
        let bad = [
            "",
            "# Add tax\n",
            "- edit it\n",
            "# 1. Add tax\n",
            "# <title>\n- <step>\n",
            "# Plan\n- TODO\n- ...\n- [ ]\n1.\n",
            "# Plan\n<!--\n- edit it\n-->\n",
            "# Plan\n```\n- edit it\n```\n",
        ];
        check(Artifact::Plan, &good, &bad);
    }

    #[test]
    fn specs() {
        let good = [
            "AC-1: adds tax",
            "- **AC-1** adds tax",
            "1. [ ] ac-12 — adds tax",
            "### AC-1\n\nGiven a price, adds tax",
            "| Id | Criterion |\n| --- | --- |\n| AC-1 | adds tax |",
            "- [AC1] adds tax",
            "- ✅ AC-1: adds tax",
            "| 1 | AC-1 | adds tax |",
            "### AC-1\n**Adds tax**",
            "### AC-1\n```gherkin\nGiven a price\n```",
        ];
        let bad = [
            "",
            "It adds tax",
            "AC-1:\nAC-2:",
            "- AC-1: <criterion>",
            "AC-1: TBD",
            "## AC-1\n## Notes",
            "ACME-1 is it",
            "```\nAC-1: example\n```",
        ];
        check(Artifact::Spec, &good, &bad);
    }

    #[test]
    fn verdicts() {
        use ReviewVerdict::{Inconclusive, NeedsAttention, SafeToMerge};
        for (text, expected) in [
            ("Verdict: safe-to-merge", Some(SafeToMerge)),
            ("**Verdict:** ✅ Safe to merge.", Some(SafeToMerge)),
            ("## Verdict\n\n`needs-attention`: not safe-to-merge", Some(NeedsAttention)),
            ("- VERDICT : INCONCLUSIVE", Some(Inconclusive)),
            ("Verdict: needs-attention\n> Verdict: safe-to-merge", Some(NeedsAttention)),
            ("## Final verdict\n\n**safe-to-merge**", Some(SafeToMerge)),
            ("All good. Verdict: safe-to-merge. Docs: none", Some(SafeToMerge)),
            ("Verdict: ~~safe-to-merge~~ needs-attention", Some(NeedsAttention)),
            ("Verdict: safe to merge once the injection is fixed", Some(NeedsAttention)),
            ("Verdict: safe-to-merge | needs-attention | inconclusive", None),
            ("Verdict: `safe-to-merge`, `needs-attention` or `inconclusive`", None),
            ("Verdict: not safe-to-merge", None),
            ("It is safe-to-merge", None),
        ] {
            assert_eq!(verdict(text), expected, "{text:?}");
        }
    }

    #[test]
    fn docs_lines() {
        assert!(explains_docs("- **Docs:** internal only"));
        assert!(explains_docs("## Documentation\nNothing that users see changed."));
        assert!(explains_docs("Verdict: safe-to-merge. Docs: none needed"));
        assert!(explains_docs("**Docs impact:** none"));
        assert!(!explains_docs("Docs:\n"));
        assert!(!explains_docs("Docs: <why not>"));
        assert!(!explains_docs("Docs are nice"));
    }

    proptest! {
        #![proptest_config(crate::fuzz::config(1000))]

        #[test]
        fn noise_never_panics(text in NOISE) {
            for artifact in Artifact::VARIANTS {
                artifact.is_met_by(&text);
            }
            prop_assert!(criteria(&text).all(|criterion| criterion.starts_with("AC-")));
            explains_docs(&text);
            crate::model::stage::markers(&text);
            crate::model::ticket::mentioned(&text);
            crate::model::directive::Directives::of(&text);
        }

        #[test]
        fn line_ends_and_case_never_matter(text in "(# |- |1\\. |AC-1|Verdict: |inconclusive|<!--|-->|```|\\*\\*|é|x|\n| ){0,30}") {
            for artifact in Artifact::VARIANTS {
                prop_assert_eq!(artifact.is_met_by(&text), artifact.is_met_by(&text.to_uppercase().replace('\n', "\r\n")));
            }
        }
    }
}
