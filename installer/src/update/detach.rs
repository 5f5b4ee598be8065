//! Starts the updater detached, so that the host neither waits for it nor kills it.
#![allow(unsafe_code, reason = "the standard library has no safe way to do either")]

use std::io;
use std::path::Path;

const ARGUMENTS: [&str; 3] = ["self", "update", "--background"];

/// It gets a session of its own (`setsid`), and none of the hook's pipes.
#[cfg(unix)]
pub(super) fn start_updater(program: &Path, folder: &Path) -> io::Result<()> {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    let mut command = Command::new(program);
    command
        .args(ARGUMENTS)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // SAFETY: the closure makes one system call and allocates nothing, so it may run after a fork.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    command.spawn().map(drop)
}

/// `Command` would pass on every inheritable handle, the hook's pipes among them.
#[cfg(windows)]
pub(super) fn start_updater(program: &Path, folder: &Path) -> io::Result<()> {
    use std::ffi::OsStr;
    use std::os::windows::ffi::OsStrExt;
    use std::ptr::null;

    use windows_sys::Win32::Foundation::CloseHandle;
    use windows_sys::Win32::System::Threading::{
        CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, CreateProcessW,
        PROCESS_INFORMATION, STARTUPINFOW,
    };

    let wide = |text: &OsStr| text.encode_wide().chain([0]).collect::<Vec<u16>>();
    let (program, folder) = (wide(program.as_os_str()), wide(folder.as_os_str()));
    let startup = STARTUPINFOW {
        cb: u32::try_from(size_of::<STARTUPINFOW>()).unwrap_or_default(),
        ..Default::default()
    };
    // Not every job lets a process leave it.
    let started = [CREATE_BREAKAWAY_FROM_JOB, 0].into_iter().any(|breakaway| {
        let mut line = wide(OsStr::new(&format!("paqad {}", ARGUMENTS.join(" "))));
        let mut process = PROCESS_INFORMATION::default();
        let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP | breakaway;
        // SAFETY: each string ends in a NUL and outlives the call, the command line is writable, and
        // the two handles are ours to close once the call has succeeded.
        unsafe {
            let started = CreateProcessW(
                program.as_ptr(),
                line.as_mut_ptr(),
                null(),
                null(),
                0,
                flags,
                null(),
                folder.as_ptr(),
                &raw const startup,
                &raw mut process,
            ) != 0;
            if started {
                CloseHandle(process.hProcess);
                CloseHandle(process.hThread);
            }
            started
        }
    });
    if started { Ok(()) } else { Err(io::Error::last_os_error()) }
}
