//! `intake fetch`.

use std::process::{Command, Stdio};

use anyhow::{Context as _, ensure};
use paqad_engine::model::ticket::Ticket;
use paqad_engine::util::text;
use serde::Deserialize;

use crate::context::Context;
use crate::output::say;

const ELSE: &str = "or ask the user to paste the ticket";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Issue {
    title: String,
    state: String,
    url: String,
    body: String,
    comments: Vec<Comment>,
}

#[derive(Deserialize)]
struct Comment {
    body: String,
}

pub fn fetch(context: &Context, reference: &str) -> anyhow::Result<()> {
    let reference = reference.trim();
    // A shell takes `#123` for a comment, so the bare number works too.
    let ticket = Ticket::parse(reference).or_else(|| Ticket::parse(&format!("#{reference}")));
    let ticket = ticket.with_context(|| {
        format!(
            "`{reference}` is not a ticket; give 123, owner/repo#123, an issue's address or a key \
             such as PROJ-123"
        )
    })?;
    let Ticket::GitHub { repository, number } = &ticket else {
        say(format_args!(
            "{ticket} is not a GitHub issue, so Paqad cannot fetch it. Read it with your \
             tracker's tool or MCP server, {ELSE}."
        ));
        return Ok(());
    };

    let mut gh = Command::new("gh");
    gh.args(["issue", "view", &number.to_string(), "--json", "title,state,url,body,comments"]);
    gh.args(repository.iter().flat_map(|repository| ["--repo", repository]));
    let output = gh.current_dir(&context.workdir).stdin(Stdio::null()).output();
    let output = output.with_context(|| {
        format!(
            "the GitHub CLI `gh` could not be started; install it and run `gh auth login`, {ELSE}"
        )
    })?;
    ensure!(
        output.status.success(),
        "`gh` could not fetch {ticket}: {}\nIt needs the network and `gh auth login`; {ELSE}.",
        text::decode(&output.stderr).trim()
    );

    let issue: Issue =
        serde_json::from_slice(&output.stdout).context("`gh` did not print an issue")?;
    say(format_args!(
        "# {} ({ticket}, {})\n{}\n\n{}",
        issue.title,
        issue.state.to_lowercase(),
        issue.url,
        issue.body.trim()
    ));
    for (number, comment) in (1..).zip(&issue.comments) {
        say(format_args!("\n## Comment {number}\n\n{}", comment.body.trim()));
    }
    Ok(())
}
