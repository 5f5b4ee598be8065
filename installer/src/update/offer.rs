//! Whether a release is one to take.

use std::collections::BTreeSet;

use anyhow::Context;
use semver::Version;

use crate::release::{Asset, Manifest};

/// What the newest manifest holds for this copy.
#[derive(Debug, PartialEq, Eq)]
pub enum Offer {
    /// A version to take.
    Newer(Version),
    /// The installed version, or an older one.
    Nothing,
    /// A pre-release, which is never taken.
    PreRelease(Version),
    /// A version that the user rolled back from.
    RolledBack(Version),
}

impl Offer {
    pub(super) fn evaluate(
        manifest: &Manifest,
        installed: &Version,
        rolled_back: &BTreeSet<Version>,
    ) -> Self {
        let version = manifest.version.clone();
        if version.cmp_precedence(installed).is_le() {
            Self::Nothing
        } else if !version.pre.is_empty() {
            Self::PreRelease(version)
        } else if rolled_back.contains(&version) {
            Self::RolledBack(version)
        } else {
            Self::Newer(version)
        }
    }
}

pub(super) fn is_newer_and_stable(version: &Version, than: &Version) -> bool {
    version.pre.is_empty() && version.cmp_precedence(than).is_gt()
}

/// The archive for exactly this target.
pub(super) fn archive<'a>(manifest: &'a Manifest, target: &str) -> anyhow::Result<&'a Asset> {
    manifest.archives.get(target).with_context(|| {
        format!(
            "release {} has no archive for {target}; ask its publisher for one",
            manifest.version
        )
    })
}
