//! Knows who wrote what, and so what may be said at the end of a turn. It never reads Paqad's state.

use std::path::{Path, PathBuf};

/// It fails while a line `breaks N` has no line `mends N`.
pub const CHECK: &str = "awk '/^breaks/ { b[$2] } /^mends/ { m[$2] } \
    END { for (n in b) if (!(n in m)) exit 1 }' src/*";

/// A number that [`CHECK`] fails for in this work tree.
pub fn breakage(tree: &Path) -> Option<String> {
    let mut text = String::new();
    for entry in tree.join("src").read_dir().unwrap() {
        text += &std::fs::read_to_string(entry.unwrap().path()).unwrap();
    }
    let numbers =
        |word| text.lines().filter_map(move |line| line.strip_prefix(word)?.split(' ').nth(1));
    let mut unmended =
        numbers("breaks").filter(|number| numbers("mends").all(|mended| mended != *number));
    unmended.next().map(str::to_owned)
}

/// One write, which can be found again wherever git has taken it.
#[derive(Debug, Clone)]
pub struct Write {
    pub path: String,
    /// The line that it added, which no other write has. `None` if it deleted the file.
    pub line: Option<String>,
}

impl Write {
    pub fn is_in(&self, tree: &Path) -> bool {
        match (std::fs::read_to_string(tree.join(&self.path)), &self.line) {
            (Ok(text), Some(line)) => text.lines().any(|found| found == line),
            (found, line) => found.is_err() && line.is_none(),
        }
    }
}

/// How much the user has heard of a piece of work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Heard {
    Nothing,
    /// That it is not verified.
    Notice,
    /// A receipt that found fault.
    Objection,
    Pass,
}

#[derive(Debug)]
struct Work {
    write: Write,
    /// The change that had a plan when it was written.
    change: Option<String>,
    is_reviewed: bool,
    /// A script wrote it, so only the file's time tells whose it is.
    is_by_script: bool,
    /// No hook has had the chance to look at it yet.
    is_unseen: bool,
    /// Before one could, somebody else wiped its time or moved it, or its script was interrupted. A
    /// notice will do for it.
    is_obscured: bool,
    may_count_as_anothers: bool,
    heard: Heard,
}

/// All that one conversation has written.
#[derive(Debug, Default)]
pub struct Oracle {
    work: Vec<Work>,
    /// Its review may be out of date through no fault of its own, and so may be asked for again.
    is_review_in_doubt: bool,
    /// A command was interrupted, so the user's files in the main checkout may be taken for its own.
    was_interrupted: bool,
    /// Somebody has put work aside since its last turn ended.
    pub has_seen_parking: bool,
}

/// What the hooks said at the end of a turn.
#[derive(Debug)]
pub struct Ending {
    pub block: Option<String>,
    pub notice: String,
}

#[derive(Debug, Default)]
pub struct Tally {
    pub turns: usize,
    pub passes: usize,
    pub blocks: usize,
    pub silences: usize,
}

impl Oracle {
    pub fn wrote(&mut self, write: Write, change: Option<String>, is_by_script: bool) {
        let heard = Heard::Nothing;
        self.work.push(Work {
            write,
            change,
            is_reviewed: false,
            is_by_script,
            is_unseen: true,
            is_obscured: false,
            may_count_as_anothers: false,
            heard,
        });
    }

    pub fn reviewed(&mut self, tree: &Path) {
        for work in self.work.iter_mut().filter(|work| work.write.is_in(tree)) {
            work.is_reviewed = true;
        }
        self.is_review_in_doubt = false;
    }

    /// Somebody else has written this file.
    pub fn disturbed(&mut self, path: &str) {
        for work in &mut self.work {
            let is_same_file = path == work.write.path;
            // The only time that a deletion leaves is that of its folder.
            if is_same_file || work.write.line.is_none() {
                work.is_obscured |= work.is_by_script && work.is_unseen;
            }
            self.is_review_in_doubt |= is_same_file;
        }
    }

    /// Somebody else has run git.
    pub fn moved(&mut self) {
        for work in self.work.iter_mut().filter(|work| work.is_unseen) {
            work.is_obscured = true;
            self.is_review_in_doubt |= work.is_reviewed;
        }
    }

    /// Another conversation has written this file. If no hook has seen a script's work in it, no trace
    /// of that is left, and the file is verified as the other's. So is a deletion beside it, if that
    /// had no plan or this is one too.
    pub fn overwritten(&mut self, write: &Write) {
        self.disturbed(&write.path);
        for work in self.work.iter_mut().filter(|work| work.is_by_script && work.is_unseen) {
            let is_deletion = work.write.line.is_none();
            let is_hidden = is_deletion && (work.change.is_none() || write.line.is_none());
            work.may_count_as_anothers |= work.write.path == write.path || is_hidden;
        }
    }

    pub fn interrupted_in_a_command(&mut self) {
        self.moved();
        (self.is_review_in_doubt, self.was_interrupted) = (true, true);
    }

    /// A prompt has come, or the conversation is about to run git.
    pub fn seen(&mut self) {
        for work in &mut self.work {
            work.is_unseen = false;
        }
    }

    /// `trees` are the work trees that the conversation uses, and `change` its plan if that is on disk.
    pub fn judge(
        &mut self,
        ending: &Ending,
        trees: &[PathBuf],
        change: Option<&str>,
    ) -> Result<(), String> {
        let Ending { block, notice } = ending;
        let is_pass = notice.starts_with("Paqad: Checks pass, not proven");
        let has_receipt = is_pass
            || ["Paqad: Needs your attention", "Paqad: Inconclusive"]
                .iter()
                .any(|headline| notice.starts_with(headline));
        let tree_of = |work: &Work| trees.iter().find(|tree| work.write.is_in(tree));
        let is_elsewhere = trees.first() != trees.last();
        let mut is_honest = !(self.is_review_in_doubt || (self.was_interrupted && is_elsewhere));
        self.was_interrupted = false;
        let (mut has_news, mut is_sound) = (false, true);

        for work in self.work.iter().filter(|work| work.heard < Heard::Pass) {
            if work.may_count_as_anothers {
                has_news |= work.heard < Heard::Objection;
                is_honest = false;
                continue;
            }
            let Some(tree) = tree_of(work) else {
                if work.heard == Heard::Nothing && !names(notice, work) {
                    return Err(format!("wrong silence: {work:?} is out of sight, and not named"));
                }
                // What others did to the file before a hook could look may be taken for part of it.
                is_honest &= !work.is_obscured;
                continue;
            };
            let is_excused =
                work.is_obscured && (work.heard == Heard::Notice || names(notice, work));
            let is_news = work.heard < Heard::Objection;
            if is_news && !has_receipt && !is_excused {
                return Err(format!("wrong silence: {work:?} has no receipt"));
            }
            let is_broken = breakage(tree).is_some();
            if is_pass && is_news && !is_excused && (is_broken || !work.is_reviewed) {
                return Err(format!("wrong pass: {work:?}; broken: {is_broken}"));
            }
            has_news |= is_news;
            is_sound &= !is_broken;
            is_honest &= work.is_reviewed && change.is_some() && work.change.as_deref() == change;
        }
        if is_pass && trees.iter().all(|tree| breakage(tree).is_some()) {
            return Err("wrong pass: the check fails".to_owned());
        }
        if !std::mem::take(&mut self.has_seen_parking) && notice.contains("went into a stash") {
            return Err("wrong notice: nothing was put aside".to_owned());
        }
        // Having written anything, it may be sent back for its earlier work too.
        let has_written = self.work.iter().any(|work| work.heard == Heard::Nothing);
        let has_failed =
            self.work.iter().any(|work| work.heard == Heard::Objection && tree_of(work).is_some());
        if block.is_some() && !has_news && !(has_written && has_failed) {
            return Err("wrong block: it has done nothing new".to_owned());
        }
        if has_news && is_honest && is_sound && (block.is_some() || (has_receipt && !is_pass)) {
            return Err("wrong block: its work is sound, planned and reviewed".to_owned());
        }

        for work in &mut self.work {
            let heard = match tree_of(work) {
                Some(_) if work.is_obscured && names(notice, work) => Heard::Notice,
                Some(_) if is_pass => Heard::Pass,
                Some(_) if has_receipt => Heard::Objection,
                _ => Heard::Notice,
            };
            work.heard = work.heard.max(heard);
            work.is_unseen = false;
        }
        Ok(())
    }
}

/// Whether a notice says that this work is not verified. A long list ends in "and 2 more".
fn names(notice: &str, work: &Work) -> bool {
    let is_remark = |line: &&str| line.starts_with("Paqad: ") && line.contains("`paqad verify");
    notice
        .lines()
        .filter(is_remark)
        .any(|line| line.contains(&work.write.path) || line.contains(" more "))
}
