//! Debug output, behind `PAQAD_LOG`: who was taken for a file's author, which gates objected, and each
//! git command.

use std::io::Write;
use std::path::PathBuf;
use std::sync::OnceLock;

use log::{LevelFilter, Log, Metadata, Record};
use paqad_engine::util::text;

use crate::output;

/// With no file it writes to standard error. Hosts hide that for hooks.
struct Logger {
    file: Option<PathBuf>,
}

/// Turns the output on if `PAQAD_LOG` is an absolute path, or anything but a false value.
pub fn start() {
    static LOGGER: OnceLock<Logger> = OnceLock::new();
    let Some(value) = std::env::var_os("PAQAD_LOG") else { return };
    if value.is_empty() || text::parse_bool(&value.to_string_lossy()) == Some(false) {
        return;
    }
    let file = Some(PathBuf::from(value)).filter(|path| path.is_absolute());
    if log::set_logger(LOGGER.get_or_init(|| Logger { file })).is_ok() {
        log::set_max_level(LevelFilter::Debug);
    }
}

impl Log for Logger {
    /// The libraries' own lines could hold a proxy's password.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("paqad")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let module = record.target().split_once("::").map_or("", |(_, module)| module);
        let line = format!("paqad[{}] {module}: {}", std::process::id(), record.args());
        let Some(path) = &self.file else { return output::note(line) };
        if let Ok(mut file) = std::fs::OpenOptions::new().append(true).create(true).open(path) {
            _ = file.write_all((output::harmless(&line) + "\n").as_bytes());
        }
    }

    fn flush(&self) {}
}
