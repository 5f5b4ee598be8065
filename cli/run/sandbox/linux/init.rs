//! Process 1 of the sandbox. It gives up every privilege, and starts the check as its child: as process 1
//! itself, a check would survive its own signals. When it ends, the kernel ends all the rest.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, bail};
use paqad_engine::util::text;
use rustix::mount::{MountFlags, mount, mount_bind_recursive};
use rustix::process::{DumpableBehavior, Pid, Signal};
use rustix::thread::{CapabilitySet, CapabilitySets};

use super::{mounting, ports};

/// The first argument with which the program is the init.
pub const ARGUMENT: &str = "--sandbox-init";

/// The words that start it. The check's own come after them.
pub fn words(program: &str, ports: &[u16]) -> Vec<OsString> {
    vec![program.into(), ARGUMENT.into(), text::join(ports, ",").into()]
}

/// Gives the check's exit code.
pub fn run(arguments: &[OsString]) -> anyhow::Result<u8> {
    let [ports, program, rest @ ..] = arguments else { bail!("{ARGUMENT} needs a command") };
    // Under bubblewrap this is an ordinary process, with nothing left to give up.
    if std::process::id() == 1 {
        mount_proc().context("/proc cannot be guarded")?;
        drop_privileges().context("the sandbox cannot give up its privileges")?;
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
    }
    // This keeps the check from its memory and its open files.
    rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    for port in ports.to_string_lossy().split_terminator(',') {
        ports::listen_inside(port.parse()?)
            .with_context(|| format!("port {port} cannot be forwarded"))?;
    }
    let check = Command::new(program).args(rest).process_group(0).spawn()?;
    Ok(crate::run::warden::wait_for(Pid::from_child(&check))?)
}

fn mount_proc() -> anyhow::Result<()> {
    // Where a container has masked a part of the old one, a new one is refused. The old one will do.
    _ = mount(
        "proc",
        "/proc",
        "proc",
        MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC,
        None,
    );
    // Root needs no capability to change the kernel's settings.
    if Path::new("/proc/sys").metadata()?.uid() == rustix::process::getuid().as_raw() {
        for path in ["/proc/sys", "/proc/sysrq-trigger", "/proc/irq", "/proc/bus"].map(Path::new) {
            if path.exists() {
                mount_bind_recursive(path, path)?;
                mounting::remount_read_only(path)?;
            }
        }
    }
    Ok(())
}

/// With a capability left, a check could unmount what hides a credential.
fn drop_privileges() -> rustix::io::Result<()> {
    // The kernel refuses the first number that is not a capability.
    for bit in 0..u64::BITS {
        match rustix::thread::remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(
            1 << bit,
        )) {
            Err(rustix::io::Errno::INVAL) => break,
            result => result?,
        }
    }
    rustix::thread::clear_ambient_capability_set()?;
    let none = CapabilitySet::empty();
    rustix::thread::set_capabilities(
        None,
        CapabilitySets { effective: none, permitted: none, inheritable: none },
    )?;
    rustix::thread::set_no_new_privs(true)
}
