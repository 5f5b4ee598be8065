//! Paqad's stand-in for bubblewrap: it enters new namespaces, mounts, and starts the init in them.

use std::ffi::OsString;
use std::process::Command;

use anyhow::{Context, bail};
use rustix::net::netlink::SocketAddrNetlink;
use rustix::net::{AddressFamily, RecvFlags, SendFlags, SocketType};
use rustix::process::{Pid, getgid, getuid};
use rustix::thread::{CapabilitySet, CapabilitySets, UnshareFlags};

use super::mount::Mount;
use super::mounting;

/// The first argument with which the program does this.
pub const ARGUMENT: &str = "--sandbox";
pub const UNSHARE_NET: &str = "--unshare-net";

/// Gives the exit code of the command after `--`.
pub fn enter(arguments: &[OsString]) -> anyhow::Result<u8> {
    paqad_installer::checkpoint("namespaces");
    let has_own_network = arguments.first().is_some_and(|first| first == UNSHARE_NET);
    let (mut mounts, mut rest) = (Vec::new(), &arguments[usize::from(has_own_network)..]);
    while let Some((mount, after)) = Mount::parse(rest) {
        mounts.push(mount);
        rest = after;
    }
    let [_, program, command @ ..] = rest else { bail!("{ARGUMENT} needs a command") };

    unshare(has_own_network).context("user namespaces are not allowed")?;
    if has_own_network {
        raise_loopback().context("the sandbox's loopback did not come up")?;
    }
    mounting::build(&mounts)?;
    hand_on_capabilities()?;
    // Only a child is in the new process namespace, where it is process 1.
    let init =
        Command::new(program).args(command).spawn().context("the sandbox's init did not start")?;
    Ok(crate::run::warden::wait_for(Pid::from_child(&init))?)
}

/// The user keeps their own id, since Chromium and others refuse to run as root.
fn unshare(has_own_network: bool) -> anyhow::Result<()> {
    let (user, group) = (getuid().as_raw(), getgid().as_raw());
    let mut flags =
        UnshareFlags::NEWUSER | UnshareFlags::NEWNS | UnshareFlags::NEWPID | UnshareFlags::NEWIPC;
    flags.set(UnshareFlags::NEWNET, has_own_network);
    #[expect(deprecated, reason = "it is unsafe only with `FILES`, which is not among the flags")]
    rustix::thread::unshare(flags)?;
    std::fs::write("/proc/self/setgroups", "deny")?;
    std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    Ok(())
}

/// As `ip link set lo up` does, with one netlink message.
fn raise_loopback() -> anyhow::Result<()> {
    const RTM_NEWLINK: u16 = 16;
    const REQUEST_AND_ACKNOWLEDGE: u16 = 1 | 4;
    const LOOPBACK_INDEX: u32 = 1;
    const IFF_UP: u32 = 1;
    // `nlmsghdr`: length, type, flags, sequence, port. `ifinfomsg`: family and type, index, flags, mask.
    let mut message = 32_u32.to_ne_bytes().to_vec();
    message.extend(
        [RTM_NEWLINK, REQUEST_AND_ACKNOWLEDGE].iter().flat_map(|field| field.to_ne_bytes()),
    );
    message.extend(
        [0, 0, 0, LOOPBACK_INDEX, IFF_UP, IFF_UP].iter().flat_map(|field| field.to_ne_bytes()),
    );

    let socket = rustix::net::socket(AddressFamily::NETLINK, SocketType::RAW, None)?;
    rustix::net::sendto(&socket, &message, SendFlags::empty(), &SocketAddrNetlink::new(0, 0))?;
    let mut reply = [0_u8; 64];
    rustix::net::recv(&socket, &mut reply, RecvFlags::empty())?;
    // After its header, the reply has 0 or a negative error number.
    let error = i32::from_ne_bytes([reply[16], reply[17], reply[18], reply[19]]);
    if error != 0 {
        return Err(std::io::Error::from_raw_os_error(-error).into());
    }
    // So that a granted port below 1024 can be listened on. Few are, so a refusal is no error.
    _ = std::fs::write("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0");
    Ok(())
}

/// Ambient capabilities outlive an `exec`. The init needs these to mount `/proc`, and to drop them all.
fn hand_on_capabilities() -> anyhow::Result<()> {
    let needed = CapabilitySet::SYS_ADMIN | CapabilitySet::SETPCAP;
    rustix::thread::set_capabilities(
        None,
        CapabilitySets { effective: needed, permitted: needed, inheritable: needed },
    )?;
    for capability in needed.iter() {
        rustix::thread::configure_capability_in_ambient_set(capability, true)?;
    }
    Ok(())
}
