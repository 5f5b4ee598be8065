//! Each host's wire format. Nothing outside this module knows one.

mod codex;

use std::path::{Path, PathBuf};

use paqad_engine::event::{Event, Verdict};
use paqad_engine::project::Project;
use paqad_engine::verify::Runner;
use paqad_installer::{HookEvent, Provider};

use crate::context::Context;

/// A hook's payload, understood.
pub struct Request {
    /// `None` if it is of no interest, such as a tool that only reads.
    pub event: Option<Event>,
    /// The folder that the payload names.
    pub folder: PathBuf,
}

pub trait Host {
    /// Reads a payload. Relative paths in it start from `workdir`, unless it names a folder.
    fn read(&self, event: HookEvent, payload: &str, workdir: &Path) -> anyhow::Result<Request>;

    /// What to print. It is empty when there is nothing to say.
    fn write(&self, event: HookEvent, verdict: Verdict) -> anyhow::Result<String>;

    /// How checks are run for this host's agent.
    fn runner<'a>(&self, context: &'a Context, project: &'a Project) -> Box<dyn Runner + 'a>;
}

pub fn of(provider: Provider) -> &'static dyn Host {
    match provider {
        Provider::CodexCli => &codex::Codex,
    }
}
