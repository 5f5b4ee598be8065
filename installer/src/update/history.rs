//! What is remembered of updates, and when the next is due.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use paqad_engine::project::settings::{Key, Settings, Value};
use paqad_engine::state::Document;
use semver::Version;
use serde::{Deserialize, Serialize};

use crate::machine::Machine;

const FILE: &str = "update.json";
/// The wait after a first failure. It doubles with each one that follows (exponential backoff).
const FIRST_RETRY: Duration = Duration::from_mins(15);
const LONGEST_RETRY: Duration = Duration::from_hours(24);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct UpdateHistory {
    /// When the last try ended. One that is killed leaves no mark, so the next start tries again.
    last_try: Option<SystemTime>,
    pub(crate) failure: Option<Failure>,
    /// The version that the home's files were last brought up to.
    #[serde(rename = "settled")]
    pub(super) refreshed: Option<Version>,
    /// The version before a silent update that the user has not been told of.
    pub(super) unannounced: Option<Version>,
    pub(super) rolled_back: BTreeSet<Version>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) message: String,
    in_a_row: u32,
}

impl Document for UpdateHistory {
    const FORMAT: u32 = 1;
}

impl UpdateHistory {
    pub(crate) fn read(machine: &Machine) -> anyhow::Result<Self> {
        Ok(machine.store().read(FILE)?.unwrap_or_default())
    }

    /// Reads and changes it in one step. A corrupt one starts afresh, so updates never stop for that.
    pub(crate) fn update<T>(
        machine: &Machine,
        change: impl FnOnce(&mut Self) -> T,
    ) -> anyhow::Result<T> {
        Ok(machine.store().update(FILE, change)?)
    }

    /// After an install. Only what was rolled back is still worth knowing.
    pub(crate) fn reset_after_install(&mut self, version: &Version) {
        self.rolled_back.remove(version);
        *self = Self {
            refreshed: Some(version.clone()),
            rolled_back: std::mem::take(&mut self.rolled_back),
            ..Self::default()
        };
    }

    pub(super) fn record_attempt(&mut self, error: Option<&anyhow::Error>) {
        let failures_so_far = self.failure.as_ref().map_or(0, |failure| failure.in_a_row);
        self.failure = error.map(|error| Failure {
            message: paqad_engine::util::text::one_line(&format!("{error:#}"), 600),
            in_a_row: failures_so_far.saturating_add(1),
        });
        self.last_try = Some(SystemTime::now());
    }

    /// Records that `installed` has refreshed the home's files. An upgrade is announced from the
    /// last version that the user knew of, and a rollback is not announced.
    pub(super) fn record_refresh(&mut self, installed: &Version) {
        let previous = self.refreshed.replace(installed.clone());
        let known_to_user = self.unannounced.take().or(previous);
        self.unannounced = known_to_user.filter(|version| version < installed);
    }

    /// Whether a silent update should be tried now.
    pub(super) fn is_due(&self, settings: &Settings) -> bool {
        let Value::Hours(hours) = settings.resolve(Key::VersionCheckIntervalHours).value else {
            return false;
        };
        let wait = match &self.failure {
            Some(failure) => FIRST_RETRY
                .saturating_mul(2_u32.saturating_pow(failure.in_a_row.saturating_sub(1)))
                .min(LONGEST_RETRY),
            None => Duration::from_hours(hours.into()),
        };
        if !settings.is_on(Key::AutoUpdate) {
            return false;
        }
        let Some(last_try) = self.last_try else { return true };
        match last_try.elapsed() {
            Ok(age) => age >= wait,
            // A last try in the future means that the clock was wrong.
            Err(_) => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failures_back_off_and_a_wrong_clock_stops_nothing() {
        let due = |minutes_ago: i64, failures: u32| {
            let (now, span) = (SystemTime::now(), Duration::from_mins(minutes_ago.unsigned_abs()));
            let failure =
                (failures > 0).then(|| Failure { message: String::new(), in_a_row: failures });
            UpdateHistory {
                last_try: Some(if minutes_ago < 0 { now + span } else { now - span }),
                failure,
                ..UpdateHistory::default()
            }
            .is_due(&Settings::default())
        };
        assert_eq!([due(719, 0), due(721, 0), due(-60, 0)], [false, true, true]);
        assert_eq!(
            [due(14, 1), due(16, 1), due(59, 3), due(61, 3), due(1439, 99), due(1441, 99)],
            [false, true, false, true, false, true]
        );
    }
}
