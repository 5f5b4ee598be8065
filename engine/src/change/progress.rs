//! What is stored about a change, and what follows from it about the change's review.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::History;
use super::artifact::{Texts, words_hash};
use crate::model::artifact::Artifact;
use crate::model::change_id::ChangeId;
use crate::model::commit::Commit;
use crate::model::event::Caller;
use crate::model::file_change::ChangeSet;
use crate::model::stage::Stage;
use crate::state::Document;
use crate::util::digest::{Digest, ShortHash};
use crate::util::paths::RelPath;
use crate::util::{content, files};

/// The folder of the records. The names of a change's files start with its hash.
pub(crate) const FOLDER: &str = "changes";

/// One call may write a review and code in any order. This is how long after the review it may go on.
const SAME_CALL: Duration = Duration::from_secs(2);

/// The small part of the record, which every tool call reads.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Progress {
    pub(crate) closed: bool,
    /// The hash in each stage's last ledger row.
    pub(super) recorded: BTreeMap<Stage, Digest>,
    /// Who was allowed to write an artifact whose new text has not been seen yet.
    pub(super) writers: BTreeMap<Artifact, Caller>,
    /// How many times a conversation has claimed it.
    pub(super) claims: u64,
    /// A review of earlier work, which does not count for what follows, and the hash of its words.
    pub(super) void_review: Option<Digest>,
    pub(super) void_words: Option<ShortHash>,
    pub(crate) edited: bool,
    /// Only Paqad 0.1.0 reads this, after a rollback.
    pub(super) edited_since_review: bool,
    /// Feature files in the same call as the review, until the next hook sees them written.
    pub(super) with_review: Vec<RelPath>,
    /// A call that is about to write the review.
    pub(super) coming_review: Option<ComingReview>,
    /// The review as it was last seen.
    pub(super) review: Option<SeenReview>,
}

impl Document for Progress {
    const FORMAT: u32 = 1;
}

/// How a call writes an artifact.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Rewrite {
    /// It gives the whole text, so a review is new even if it says what the last one said.
    Whole,
    /// A review is new only if its words change.
    Part,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct ComingReview {
    pub(super) rewrite: Rewrite,
    /// The file's change time before the call, which tells whether the call really wrote it.
    pub(super) written_before: Option<SystemTime>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SeenReview {
    digest: Digest,
    words: ShortHash,
    /// It covers what had been written by this time.
    pub(super) covers_until: SystemTime,
}

impl Progress {
    pub(super) fn file_name(id: &ChangeId) -> String {
        format!("{FOLDER}/{}.json", id.hash())
    }

    /// Marks the review that is there now as one of earlier work.
    pub(super) fn void(&mut self, texts: &Texts) {
        self.void_review = texts.digest(Artifact::Review).cloned();
        self.void_words = texts.get(Artifact::Review).map(words_hash);
        self.review = None;
    }

    /// The review that counts, given the files as they are now. `now` is when the hook after its call
    /// runs, and `None` outside a hook.
    pub(super) fn current_review(
        &self,
        texts: &Texts,
        now: Option<SystemTime>,
    ) -> Option<SeenReview> {
        let (digest, written) = (texts.digest(Artifact::Review)?, texts.review_written?);
        let coming = self.coming_review.filter(|coming| coming.written_before != Some(written));
        let is_written_anew = coming.is_some_and(|coming| coming.rewrite == Rewrite::Whole);
        if !is_written_anew {
            if self.review.as_ref().is_some_and(|seen| seen.digest == *digest) {
                return self.review.clone();
            } else if self.void_review.as_ref() == Some(digest) {
                return None;
            }
        }
        let words = words_hash(texts.get(Artifact::Review)?);
        if !is_written_anew {
            if let Some(seen) = self.review.as_ref().filter(|seen| seen.words == words) {
                return Some(SeenReview { digest: digest.clone(), ..seen.clone() });
            } else if self.void_words == Some(words) {
                return None;
            }
        }
        // A review that no call named came from a script, which may have written the code too.
        let is_from_a_script = coming.is_none() && now.is_some() && !self.edited_since_review;
        let mut covers_until = written;
        if is_from_a_script || !self.with_review.is_empty() {
            covers_until =
                (written + SAME_CALL).min(now.unwrap_or_else(SystemTime::now)).max(written);
        }
        Some(SeenReview { digest: digest.clone(), words, covers_until })
    }
}

/// The files of a change, over all its turns.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ChangedFiles {
    /// Whether any feature file has changed, and `HEAD` before the first did.
    pub(crate) developed: bool,
    pub(crate) base: Option<Commit>,
    pub(crate) features: ChangeSet,
    pub(crate) docs: bool,
    /// Whether its last feature work was in the quick lane.
    pub(crate) is_quick: bool,
    /// Some conversation has work in it that has had no sound receipt, so no other may close it.
    pub(crate) awaits_verification: bool,
    pub(crate) coverage: Coverage,
    pub(crate) history: History,
}

impl Document for ChangedFiles {
    const FORMAT: u32 = 1;
}

impl ChangedFiles {
    pub(super) fn file_name(id: &ChangeId) -> String {
        format!("{FOLDER}/{}.files.json", id.hash())
    }
}

/// What a review has seen.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Coverage {
    /// [`SeenReview::covers_until`], which also tells one review from the next.
    until: Option<SystemTime>,
    /// Each file's meaning at that time. From the first look on, content decides, and not the clock.
    meanings: BTreeMap<RelPath, ShortHash>,
}

impl Coverage {
    /// Starts afresh if the review is not the one that this is about.
    pub(super) fn follow(&mut self, review: Option<&SeenReview>) {
        if let Some(review) = review.filter(|review| Some(review.covers_until) != self.until) {
            *self = Self { until: Some(review.covers_until), meanings: BTreeMap::new() };
        }
    }

    pub(super) fn is_untouched_since(&self, file: &Path) -> bool {
        self.until.is_some() && files::changed_or_deleted(file) <= self.until
    }

    /// Notes what the file at `root`/`path` holds, if nothing has written it since the review.
    pub(crate) fn note(&mut self, root: &Path, path: &RelPath) {
        let file = root.join(path);
        if !self.meanings.contains_key(path) && self.is_untouched_since(&file) {
            self.meanings.insert(path.clone(), content::meaning(&file));
        }
    }

    /// Says outright whether the review has seen the file as it is now.
    pub(crate) fn set(&mut self, root: &Path, path: &RelPath, is_covered: bool) {
        let meaning =
            if is_covered { content::meaning(&root.join(path)) } else { ShortHash::of("\0unseen") };
        self.meanings.insert(path.clone(), meaning);
    }

    /// Whether the review has seen the file as it is now, or as it was before git merged into it.
    pub(super) fn covers(
        &self,
        root: &Path,
        path: &RelPath,
        before_merge: Option<ShortHash>,
    ) -> bool {
        let file = root.join(path);
        match self.meanings.get(path) {
            Some(&seen) => before_merge == Some(seen) || content::meaning(&file) == seen,
            None => self.is_untouched_since(&file),
        }
    }
}
