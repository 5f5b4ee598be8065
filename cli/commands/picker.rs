//! The tick list of providers.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::{Context, ensure};
use dialoguer::MultiSelect;
use paqad_installer::Provider;
use strum::VariantArray;

pub fn has_terminal() -> bool {
    stdin().is_terminal()
        && stderr().is_terminal()
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

pub fn providers(ticked: &[Provider]) -> anyhow::Result<Vec<Provider>> {
    let item = |provider: &Provider| {
        let reach =
            if provider.host().is_some() { "gates and checks" } else { "instructions only" };
        (format!("{:<16}{reach}", provider.to_string()), ticked.contains(provider))
    };
    let list = MultiSelect::new()
        .with_prompt("Which agents work here? Space ticks, Enter goes on, Esc stops")
        .report(false);
    let answer = list.items_checked(Provider::VARIANTS.iter().map(item)).interact_opt();
    // The list hides the cursor, and an interrupt would leave it so.
    _ = dialoguer::console::Term::stderr().show_cursor();
    let chosen = answer?.context("stopped; nothing was written")?;
    ensure!(!chosen.is_empty(), "no agent was ticked; nothing was written");
    Ok(chosen.into_iter().map(|index| Provider::VARIANTS[index]).collect())
}
