//! `explain`.

use std::path::Path;

use paqad_engine::gates::explain::Explainer;
use paqad_engine::project::Project;
use paqad_installer::guarded;

use crate::args::Explain;
use crate::context::Context;
use crate::output::{self, say};
use crate::render;

pub fn run(context: &Context, options: &Explain) -> anyhow::Result<()> {
    let settings = context.settings();
    let hosts_files = |project: &Project| guarded::files(project, &context.machine);
    let explainer =
        Explainer::new(context.request(&settings)?, &context.machine.environment, &hosts_files)?;
    if !options.command
        && let [word] = &options.subject[..]
        && is_path(word, &context.workdir)
    {
        let file = explainer.path(Path::new(word))?;
        if options.format.json {
            return output::json(&file);
        }
        say(render::text::file_explanation(&file));
        return Ok(());
    }
    let command = explainer.command(&super::policy::command_line(&options.subject))?;
    if options.format.json {
        return output::json(&command);
    }
    say(render::text::command_explanation(&command));
    Ok(())
}

/// A word is a path if something has that name, or if it has a dot or a slash and no shell syntax.
fn is_path(word: &str, workdir: &Path) -> bool {
    let has_shell_syntax = word.contains(|c: char| c.is_whitespace() || ";&|<>".contains(c));
    workdir.join(word).symlink_metadata().is_ok()
        || (word.contains(['.', '/', '\\']) && !has_shell_syntax)
}
