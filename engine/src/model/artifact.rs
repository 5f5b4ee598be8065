//! The three files of a change.

use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::stage::Stage;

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
}
