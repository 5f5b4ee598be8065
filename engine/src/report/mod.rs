//! Turns results into what people, agents and scripts read.

mod commands;
mod context;
mod instructions;
mod last;
mod proof_text;
mod receipt;
mod status;
mod text;

pub use commands::{Report, Request, rule_findings, verify_branch, verify_uncommitted};
pub(crate) use context::MessageContext;
pub(crate) use instructions::{KEEP_WORKING, send_back};
pub(crate) use last::LastReceipt;
pub use receipt::{Line, Receipt};
pub use status::{OpenChange, StageStatus, Status, status};
pub(crate) use text::{changed_checks, findings, remarks};

/// The `version` of the JSON that `verify` and `status` print. A new field does not change it.
const JSON_VERSION: u32 = 1;
