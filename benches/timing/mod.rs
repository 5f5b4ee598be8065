//! Times whole processes.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

/// The program to time: `BENCH_BINARY`, or else the ordinary release build.
pub fn binary() -> PathBuf {
    std::path::absolute(std::env::var_os("BENCH_BINARY").unwrap_or(crate::support::PAQAD.into()))
        .unwrap()
}

/// Milliseconds from start to end, and peak memory in bytes.
pub fn once(mut command: Command, input: &Path) -> (f64, u64) {
    command.stdin(File::open(input).unwrap()).stdout(Stdio::null()).stderr(Stdio::null());
    let started = Instant::now();
    let finished = command.spawn().unwrap().wait4().unwrap();
    assert!(finished.status.success());
    (started.elapsed().as_secs_f64() * 1000.0, finished.rusage.maxrss)
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}
