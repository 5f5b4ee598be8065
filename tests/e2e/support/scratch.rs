//! A test's temporary folder. When the test ends, a fault that any hook logged in it fails the test.
//!
//! A hook that crashes prints nothing and exits 0, just like one that allows a call. Only the fault
//! log tells them apart.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use tempfile::TempDir;

pub struct Scratch {
    folder: TempDir,
    /// A fault whose message holds one of these texts is expected.
    expected_faults: Mutex<Vec<String>>,
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("paqad-test-").tempdir().unwrap();
        Self { folder, expected_faults: Mutex::default() }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn expect_fault(&self, text: &str) {
        self.expected_faults.lock().unwrap().push(text.to_owned());
    }

    pub fn is_expected(&self, fault: &str) -> bool {
        self.expected_faults.lock().unwrap().iter().any(|text| fault.contains(text))
    }

    fn fault_logs(&self) -> Vec<PathBuf> {
        let (mut logs, mut folders) = (Vec::new(), vec![self.path().to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(entry.path());
                } else if entry.file_name() == "faults.jsonl" {
                    logs.push(entry.path());
                }
            }
        }
        logs
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        for log in self.fault_logs() {
            let faults = fs::read_to_string(&log).unwrap_or_default();
            let Some(fault) = faults.lines().find(|fault| !self.is_expected(fault)) else {
                continue;
            };
            let message = format!("a hook logged a fault that the test did not expect: {fault}");
            assert!(std::thread::panicking(), "{message}");
            // A second panic would abort the run, but the fault may well explain the first.
            _ = std::io::Write::write_all(&mut std::io::stderr(), (message + "\n").as_bytes());
        }
    }
}
