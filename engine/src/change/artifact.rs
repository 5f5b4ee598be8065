//! A change's plan, spec and review as they are on disk, and whether each says what its stage requires.

use std::collections::BTreeMap;
use std::time::SystemTime;

use strum::VariantArray;

use super::labels::is_filled;
use super::{criteria, review};
use crate::Result;
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::edit::FileEdit;
use crate::project::Project;
use crate::util::digest::{Digest, ShortHash};
use crate::util::markdown::{self, Role};
use crate::util::{files, text};

/// The text of each artifact that is there.
#[derive(Debug, Clone, Default)]
pub(crate) struct Texts {
    by_artifact: BTreeMap<Artifact, Text>,
    /// The change time of the review's file.
    pub(super) review_written: Option<SystemTime>,
}

#[derive(Debug, Clone)]
struct Text {
    content: String,
    /// Of the bytes on disk, so that `sha256sum` agrees with the ledger.
    digest: Digest,
}

impl Texts {
    pub(crate) fn read(project: &Project, id: &ChangeId) -> Result<Self> {
        let (folder, mut texts) = (project.locate(id.folder())?, Self::default());
        for &artifact in Artifact::VARIANTS {
            let mut file = folder.join(artifact.file_name());
            let Ok(metadata) = file.symlink_metadata() else { continue };
            if metadata.is_symlink() {
                file = project.locate(id.file(artifact))?;
            }
            if artifact == Artifact::Review {
                texts.review_written = Some(files::change_time(&metadata));
            }
            if let Some(bytes) = files::read(&file, files::TEXT_LIMIT)? {
                let content = text::decode(&bytes).into_owned();
                texts.by_artifact.insert(artifact, Text { content, digest: Digest::of(&bytes) });
            }
        }
        Ok(texts)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_artifact.is_empty()
    }

    pub(crate) fn get(&self, artifact: Artifact) -> Option<&str> {
        self.by_artifact.get(&artifact).map(|text| text.content.as_str())
    }

    /// The artifact's text, if it meets its stage.
    pub(crate) fn met(&self, artifact: Artifact) -> Option<&str> {
        self.get(artifact).filter(|content| is_met(artifact, content))
    }

    pub(crate) fn digest(&self, artifact: Artifact) -> Option<&Digest> {
        self.by_artifact.get(&artifact).map(|text| &text.digest)
    }

    /// It changes whenever any of the texts does.
    pub(super) fn hash(&self) -> ShortHash {
        ShortHash::of(text::join(self.by_artifact.values().map(|text| &text.digest), " "))
    }

    /// Which of the artifacts that come before any feature edit are not there.
    pub(crate) fn missing_before_edit(&self, is_quick: bool) -> Vec<Artifact> {
        let mut missing = Artifact::required(is_quick).to_vec();
        missing.retain(|&artifact| artifact != Artifact::Review && self.met(artifact).is_none());
        missing
    }

    /// Takes the plan and the spec from `other`, where this has none.
    pub(crate) fn complete_from(&mut self, other: &Self) {
        for artifact in [Artifact::Plan, Artifact::Spec] {
            if let Some(text) = other.by_artifact.get(&artifact) {
                self.by_artifact.entry(artifact).or_insert_with(|| text.clone());
            }
        }
    }

    /// Looks ahead to the artifact after `edit`. If that cannot be told, it stays as it is.
    pub(crate) fn anticipate(&mut self, artifact: Artifact, edit: &FileEdit) {
        if let Some(content) = edit.applied_to(self.get(artifact).unwrap_or_default()) {
            let digest = Digest::of(&content);
            let content = content.trim_start_matches('\u{feff}').to_owned();
            self.by_artifact.insert(artifact, Text { content, digest });
        }
    }
}

/// Equal for two texts with the same words, so that a new blank line does not make a new review.
pub(crate) fn words_hash(text: &str) -> ShortHash {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    ShortHash::of(words.collect::<Vec<_>>().join(" "))
}

fn is_met(artifact: Artifact, text: &str) -> bool {
    match artifact {
        Artifact::Plan => is_plan(text),
        Artifact::Spec => !criteria::read(text).is_empty(),
        Artifact::Review => review::conclusion(text).is_some(),
    }
}

/// A plan has a title, and a step in any form: a list item, a table row, a numbered heading or a sentence.
fn is_plan(text: &str) -> bool {
    let (mut has_title, mut has_step, mut above_is_text) = (false, false, false);
    for line in markdown::visible(text) {
        let says_something = is_filled(&line.text);
        let is_title = match line.role {
            Role::Heading => says_something,
            Role::Bold => says_something && !line.is_item,
            Role::Underline => above_is_text,
            Role::Plain => ["title:", "plan:"]
                .iter()
                .any(|label| markdown::strip_word(&line.text, label).is_some_and(is_filled)),
            Role::Code => false,
        };
        let is_step = match line.role {
            // One line cannot be both: `# 1. Add tax` is the title, and a later heading like it a step.
            _ if !has_title => line.is_item && !is_title,
            Role::Heading | Role::Bold => line.is_item || line.text.contains(char::is_numeric),
            Role::Plain => line.is_item || !line.text.ends_with([':', '：']),
            Role::Underline | Role::Code => false,
        };
        has_step |= says_something && is_step;
        has_title |= is_title;
        above_is_text = says_something && line.role == Role::Plain && !line.is_item;
    }
    has_title && has_step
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
                assert_eq!(is_met(artifact, text), expected, "{text:?}");
                assert_eq!(
                    is_met(artifact, &text.replace('\n', " \r\n")),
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
            "# 计划\n1、修改 src/a.sh",
            "# 計画\n・src/a.sh を修正",
            "# Plan\n| Step | File |\n|---|---|\n| 1 | src/a.sh |",
            "# Plan\n### Step 1\nEdit src/a.sh",
            "# Plan\n### Task 1: src/a.sh",
            "# Strip <!-- comments\n- edit src/a.sh",
            "# 2-factor login\n- edit it\n",
            "# 1. Add tax\n## 2. Edit it\n",
            "# Mind `<!--`\n- [a](src/a.rs) and [b](src/b.rs)\n",
        ];
        let bad = [
            "",
            "# Add tax\n",
            "- edit it\n",
            "# Plan\n## Steps\n**Files**\nSteps:\n- TBD\n",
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

    proptest! {
        #![proptest_config(crate::fuzz::config(1000))]

        #[test]
        fn noise_never_panics(text in NOISE) {
            for &artifact in Artifact::VARIANTS {
                is_met(artifact, &text);
            }
            prop_assert!(criteria::read(&text).iter().all(|criterion| criterion.id.starts_with("AC-")));
            review::explains_docs(&text);
            crate::model::stage::markers(&text);
            crate::model::ticket::mentioned(&text);
            crate::model::directive::Directives::of(&text);
        }

        #[test]
        fn line_ends_and_case_never_matter(text in "(# |- |1\\. |AC-1|Verdict: |inconclusive|<!--|-->|```|\\*\\*|é|x|\n| ){0,30}") {
            for &artifact in Artifact::VARIANTS {
                prop_assert_eq!(is_met(artifact, &text), is_met(artifact, &text.to_uppercase().replace('\n', "\r\n")));
            }
        }
    }
}
