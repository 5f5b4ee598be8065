//! Files as the user's own commands left them, so that a change during a turn is not put down to the
//! agent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Store;
use crate::Result;
use crate::util::digest::ShortHash;
use crate::util::{files, paths};

const FILE: &str = "vouched.json";
/// A note matters only to the turns that were under way when it was made.
const LIFE: Duration = Duration::from_hours(30 * 24);

/// By the hash of the file's real path. With the time of writing, the same content does not pass when
/// an agent brings it back later.
type UserWrites = BTreeMap<ShortHash, (ShortHash, SystemTime)>;

fn entry(path: &Path) -> Option<(ShortHash, (ShortHash, SystemTime))> {
    let real = paths::real(path);
    let Ok(Some(content)) = files::read(&real, files::TEXT_LIMIT) else { return None };
    Some((paths::hash(&real), (ShortHash::of(content), files::modified(&real)?)))
}

/// Notes, in the home's state, that the user has just written these files.
pub fn record(home: &Store, written: &[PathBuf]) -> Result<()> {
    home.update(FILE, |writes: &mut UserWrites| {
        writes.retain(|_, (_, time)| !time.elapsed().is_ok_and(|age| age > LIFE));
        writes.extend(written.iter().filter_map(|path| entry(path)))
    })
}

/// Whether the file is as the user last left it.
pub(crate) fn is_users(home: &Store, path: &Path) -> bool {
    let writes = home.read::<UserWrites>(FILE).ok().flatten().unwrap_or_default();
    entry(path).is_some_and(|(name, state)| writes.get(&name) == Some(&state))
}
