//! Removes old state, once a day. The ledger and the originals of edited files always stay.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::conversation::{self, Record};
use crate::model::change_id::ChangeId;
use crate::project::{Project, policy};
use crate::state::Store;
use crate::state::activity::Journal;
use crate::state::contents::Contents;
use crate::state::pointers::Pointers;
use crate::util::digest::ShortHash;
use crate::util::{files, layout, temporary};
use crate::{Result, change};

const DAY: Duration = Duration::from_hours(24);

/// How long something is kept unused, by how many of its kind are newer. The newest always stay, so
/// that a clock that jumps ahead takes nothing that is in use.
fn life(newer: usize) -> Duration {
    match newer {
        ..100 => Duration::MAX,
        100..1000 => 30 * DAY,
        _ => DAY,
    }
}

/// The files of one conversation, change or policy.
#[derive(Default)]
struct Bundle {
    files: Vec<PathBuf>,
    written: Option<SystemTime>,
}

/// The hashes in a folder that are still young, and the bundles that are not.
fn split_by_age(
    store: &Store,
    folder: &str,
) -> Result<(Vec<ShortHash>, BTreeMap<ShortHash, Bundle>)> {
    let folder = store.folder().join(folder);
    let age =
        |time: Option<SystemTime>| time.and_then(|time| time.elapsed().ok()).unwrap_or_default();
    let mut bundles: BTreeMap<ShortHash, Bundle> = BTreeMap::new();
    for name in files::names(&folder)? {
        let path = folder.join(&name);
        let written = files::modified(&path);
        if let Some(tag) = name.split_once('.').and_then(|(tag, _)| tag.parse().ok()) {
            let bundle = bundles.entry(tag).or_default();
            bundle.files.push(path);
            bundle.written = bundle.written.max(written);
        } else if files::is_staged(&name) && age(written) > DAY {
            files::optional(fs_err::remove_file(path))?;
        }
    }
    let mut by_age: Vec<_> = bundles.iter().map(|(tag, bundle)| (bundle.written, *tag)).collect();
    by_age.sort_unstable_by(|a, b| b.cmp(a));
    let young =
        by_age.into_iter().enumerate().filter(|&(newer, (written, _))| age(written) < life(newer));
    let young: Vec<_> = young.map(|(_, (_, tag))| tag).collect();
    for tag in &young {
        bundles.remove(tag);
    }
    Ok((young, bundles))
}

fn remove(old: &BTreeMap<ShortHash, Bundle>, in_use: &BTreeSet<ShortHash>) -> Result<()> {
    for (_, bundle) in old.iter().filter(|(tag, _)| !in_use.contains(tag)) {
        bundle
            .files
            .iter()
            .try_for_each(|file| files::optional(fs_err::remove_file(file)).map(drop))?;
    }
    Ok(())
}

/// `own` is the calling conversation, which stays however long it has been away. The caller must hold
/// no lock. Says whether copies of files were removed, which the next snapshot must then keep anew.
pub(super) fn if_due(project: &Project, store: &Store, own: ShortHash) -> Result<bool> {
    let is_due = Pointers::update(store, |pointers| {
        // A last time in the future means that the clock was wrong.
        let is_due = pointers.pruned.is_none_or(|time| !time.elapsed().is_ok_and(|age| age < DAY));
        if is_due {
            pointers.pruned = Some(SystemTime::now());
            pointers
                .folders
                .retain(|folder| project.root.join(folder).join(layout::PAQAD).exists());
        }
        is_due
    })?;
    if !is_due {
        return Ok(false);
    }
    temporary::sweep();
    let shared = project.shared_store();
    Journal(shared.clone()).rotate()?;
    remove_old_records(store, own)?;
    Contents::new(&shared).prune()
}

fn remove_old_records(store: &Store, own: ShortHash) -> Result<()> {
    super::upgrade::remove_old_journal(store)?;
    let (kept, old) = split_by_age(store, conversation::FOLDER)?;
    remove(&old, &[own].into())?;

    let (old_changes, old_policies) =
        (split_by_age(store, change::FOLDER)?.1, split_by_age(store, policy::FOLDER)?.1);
    if old_changes.is_empty() && old_policies.is_empty() {
        return Ok(());
    }
    let mut in_use: BTreeSet<_> =
        Pointers::read(store)?.change.iter().map(ChangeId::hash).collect();
    for record in kept.into_iter().chain([own]).filter_map(|tag| Record::read(store, tag)) {
        in_use.extend(record.link.change.iter().map(ChangeId::hash));
        in_use.extend(record.turn.and_then(|turn| turn.home.policy));
    }
    remove(&old_changes, &in_use)?;
    remove(&old_policies, &in_use)
}
