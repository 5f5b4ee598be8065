//! What a review concludes. Only a bare verdict counts; anything else is not guessed at.

use strum::{Display, VariantArray};

use super::labels::{Labelled, is_filled, labelled, split_label};

/// The words that may stand beside `Verdict` in its label. Any other may be a reservation.
const LABEL_WORDS: [&str; 6] = ["verdict", "final", "overall", "review", "my", "merge"];
const DOCS_LABELS: [&str; 2] = ["docs", "documentation"];

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Display, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Verdict {
    SafeToMerge,
    Inconclusive,
    NeedsAttention,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Conclusion {
    Bare(Verdict),
    /// The verdict has a condition or a remark, or there is a second one.
    Unreadable {
        /// What the review says in its place.
        text: String,
        /// Whether any of that is `needs-attention`.
        objects: bool,
    },
}

/// `None` if the review has no verdict, or only a placeholder that still lists the choices.
pub(crate) fn conclusion(review: &str) -> Option<Conclusion> {
    let mut lines = labelled(review, |line| split_label(line, &["verdict"]));
    lines.retain(|line| {
        let named = named_verdicts(&line.value).count();
        // Under a heading, the first line may be a remark with the verdict still to come.
        let is_remark = named == 0 && line.is_under_label;
        is_filled(&line.value) && named < Verdict::VARIANTS.len() && !is_remark
    });
    let first = bare(lines.first()?);
    if let Some(verdict) = first
        && lines.iter().all(|line| bare(line) == first)
    {
        return Some(Conclusion::Bare(verdict));
    }
    let mut texts = Vec::new();
    for line in &lines {
        texts.push(line.value.as_str());
        texts.extend(line.continuation.as_deref());
    }
    let text = texts.join(" / ");
    let objects = named_verdicts(&text).any(|verdict| verdict == Verdict::NeedsAttention);
    Some(Conclusion::Unreadable { text, objects })
}

/// In lower case, with one `-` between each two words.
fn normalise(text: &str) -> String {
    let lower = text.to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").replace("needs-your-", "needs-")
}

fn named_verdicts(text: &str) -> impl Iterator<Item = Verdict> {
    let words = normalise(text);
    Verdict::VARIANTS.iter().copied().filter(move |verdict| words.contains(&verdict.to_string()))
}

fn bare(line: &Labelled) -> Option<Verdict> {
    let has_docs_label = |text: &str| split_label(text, &DOCS_LABELS).is_some();
    // `Docs:` is a field of its own, which may share the line.
    let value = match line.value.split_once(". ") {
        Some((value, rest)) if rest.to_lowercase().starts_with("doc") && has_docs_label(rest) => {
            value
        }
        _ => &line.value,
    };
    let is_plain_label =
        line.label.to_lowercase().split_whitespace().all(|word| LABEL_WORDS.contains(&word));
    let goes_on = value.ends_with([',', ':', '-', '–', '—', '…'])
        || line.continuation.as_deref().is_some_and(|next| !has_docs_label(next));
    let is_in_doubt = value.contains(['?', '？', '❌', '⚠', '🚫']);
    if !is_plain_label || goes_on || is_in_doubt {
        return None;
    }
    let words = normalise(value);
    Verdict::VARIANTS.iter().copied().find(|verdict| verdict.to_string() == words)
}

/// Whether the review has a filled `Docs:` line.
pub(crate) fn explains_docs(review: &str) -> bool {
    let lines = labelled(review, |line| split_label(line, &DOCS_LABELS));
    lines.iter().any(|line| is_filled(&line.value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bare_verdict_counts_in_any_dress() {
        use Verdict::{Inconclusive, NeedsAttention, SafeToMerge};
        for (text, expected) in [
            ("Verdict: safe-to-merge", SafeToMerge),
            ("**Verdict:** ✅ Safe to merge.", SafeToMerge),
            ("> | Verdict | `safe_to_merge` |\n| Docs | none |", SafeToMerge),
            ("## Final verdict\n\n**safe-to-merge**\n\nit is small", SafeToMerge),
            ("## Verdict\nAll is well.\n\nVerdict: safe-to-merge\ndocs: none", SafeToMerge),
            ("All good. Verdict: safe-to-merge. Docs: none", SafeToMerge),
            ("Verdict: safe-to-merge\n\nVerdict: Safe to merge", SafeToMerge),
            ("- VERDICT : INCONCLUSIVE", Inconclusive),
            ("Verdict: ~~safe-to-merge~~ Needs your attention", NeedsAttention),
        ] {
            assert_eq!(conclusion(text), Some(Conclusion::Bare(expected)), "{text:?}");
        }
    }

    #[test]
    fn anything_more_is_unreadable() {
        for (text, expected_objection) in [
            ("Verdict: safe-to-merge after the injection is fixed", false),
            ("Verdict: safe to merge (once the migration is fixed)", false),
            ("Verdict: safe-to-merge — only a comment changed", false),
            ("Verdict: Safe to merge? **No.**", false),
            ("Verdict: safe-to-merge?", false),
            ("Verdict: not safe-to-merge", false),
            ("Verdict: LGTM", false),
            ("Verdict: safe-to-merge,\n\nIf CI passes.", false),
            ("Verdict: safe-to-merge\nonce CI passes", false),
            ("Conditional verdict: safe-to-merge", false),
            ("Verdict: safe-to-merge\nVerdict: inconclusive", false),
            ("Verdict: needs-attention\n> Verdict: safe-to-merge", true),
            ("## Verdict\n\n`needs-attention`: not safe-to-merge", true),
        ] {
            let Some(Conclusion::Unreadable { objects, .. }) = conclusion(text) else {
                panic!("{text:?} gave {:?}", conclusion(text))
            };
            assert_eq!(objects, expected_objection, "{text:?}");
        }
    }

    #[test]
    fn a_placeholder_is_no_verdict() {
        for text in [
            "Verdict: safe-to-merge | needs-attention | inconclusive",
            "Verdict: `safe-to-merge`, `needs-attention` or `inconclusive`",
            "Verdict: <verdict>",
            "It is safe-to-merge",
        ] {
            assert_eq!(conclusion(text), None, "{text:?}");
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
}
