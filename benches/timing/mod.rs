//! Times whole processes.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// The program to time: `BENCH_BINARY`, or else the ordinary release build.
pub fn binary() -> PathBuf {
    std::path::absolute(std::env::var_os("BENCH_BINARY").unwrap_or(crate::support::PAQAD.into()))
        .unwrap()
}

/// Milliseconds from start to end.
pub fn once(mut command: Command, input: &Path) -> f64 {
    command.stdin(File::open(input).unwrap()).stdout(Stdio::null()).stderr(Stdio::null());
    let started = Instant::now();
    let status = command.status().unwrap();
    let time = started.elapsed();
    assert!(status.success(), "{command:?}: {status}");
    time.as_secs_f64() * 1000.0
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
