//! `config`, `enable` and `disable`.

use anyhow::{anyhow, bail};
use paqad_engine::project::settings::{Key, Layer, Value};
use paqad_installer::settings;
use serde_json::json;
use strum::VariantArray;

use crate::args::Config;
use crate::context::Context;
use crate::output::{self, note, say};

pub fn run(context: &Context, command: Config) -> anyhow::Result<()> {
    let settings = context.settings();
    match command {
        Config::Get { key } => say(settings.resolve(key).value),
        Config::List(format) => {
            settings.problems.iter().for_each(|problem| note(format_args!("warning: {problem}")));
            let rows = Key::VARIANTS.iter().map(|&key| {
                let resolved = settings.resolve(key);
                (key.to_string(), resolved.value.to_string(), resolved.origin.unwrap_or("default"))
            });
            if format.json {
                let row =
                    |(key, value, source)| json!({ "key": key, "value": value, "source": source });
                let rows = rows.map(row);
                return output::json(&rows.collect::<Vec<_>>());
            }
            rows.for_each(|(key, value, source)| {
                say(format_args!("{:<36}{source}", format!("{key}={value} ")))
            });
        }
        Config::Set { key, value, team, global } => {
            let asked = team.then_some(Layer::Team).or(global.then_some(Layer::Home));
            let layer = match (asked, key.only_layer()) {
                (Some(asked), Some(only)) if asked != only => {
                    bail!(
                        "{key} can be set only with {}",
                        if only == Layer::Home { "--global" } else { "--team" }
                    )
                }
                (asked, only) => asked.or(only).unwrap_or(Layer::Local),
            };
            set(context, layer, key, &key.parse(&value).map_err(|message| anyhow!(message))?)?;
        }
    }
    Ok(())
}

pub fn switch(context: &Context, on: bool) -> anyhow::Result<()> {
    context.project()?;
    set(context, Layer::Local, Key::PaqadEnable, &Value::Switch(on))
}

fn set(context: &Context, layer: Layer, key: Key, value: &Value) -> anyhow::Result<()> {
    let file = settings::set(context.project.as_ref(), &context.machine, layer, key, value)?;
    say(format_args!("Set {key}={value} in {}.", context.show(&file)));
    let settings = context.settings();
    let in_force = settings.resolve(key);
    if in_force.value != *value {
        let floor = if matches!(value, Value::Mode(_)) && layer != Layer::Team {
            " The team's value is a floor: only --team can lower it."
        } else {
            ""
        };
        note(format_args!(
            "warning: {key} is still {}, from {}.{floor}",
            in_force.value,
            in_force.origin.unwrap_or("the default")
        ));
    }
    Ok(())
}
