//! Port forwarding. The sandbox has a loopback of its own, so a granted port is carried over to the host's
//! through a Unix socket: the init listens on the port inside, and Paqad connects to it outside.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream};
use std::os::fd::{AsFd, AsRawFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use rustix::net::{Shutdown, shutdown};

use super::mount::Mount;

/// Where the sockets are inside. Each is named after its port.
const INSIDE: &str = "/run/paqad-ports";
const LOOPBACK: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// The half outside. It stops accepting when it is dropped.
pub struct Forwarder {
    folder: PathBuf,
    listeners: Vec<Arc<UnixListener>>,
}

impl Forwarder {
    pub fn start(scratch: &Path, ports: &[u16]) -> io::Result<Self> {
        let mut forwarder = Self { folder: scratch.join("ports"), listeners: Vec::new() };
        for &port in ports {
            fs_err::create_dir_all(&forwarder.folder)?;
            // A socket's path has at most 107 bytes, and the scratch folder's may have more.
            let folder = File::open(&forwarder.folder)?;
            let listener = Arc::new(UnixListener::bind(format!(
                "/proc/self/fd/{}/{port}",
                folder.as_raw_fd()
            ))?);
            forwarder.listeners.push(Arc::clone(&listener));
            thread::spawn(move || {
                while let Ok((inside, _)) = listener.accept() {
                    let addresses = LOOPBACK.map(|address| SocketAddr::new(address, port));
                    thread::spawn(move || relay(&TcpStream::connect(&addresses[..])?, &inside));
                }
            });
        }
        Ok(forwarder)
    }

    pub fn mount(&self) -> Option<Mount> {
        let mount = Mount::ReadOnly { source: self.folder.clone(), target: INSIDE.into() };
        (!self.listeners.is_empty()).then_some(mount)
    }
}

impl Drop for Forwarder {
    fn drop(&mut self) {
        for listener in &self.listeners {
            _ = shutdown(listener, Shutdown::Both);
        }
    }
}

/// Whether a service may be listening. If none is, the port is left for the check's own.
pub fn is_in_use(port: u16) -> bool {
    let refusals =
        LOOPBACK.into_iter().filter_map(|address| TcpListener::bind((address, port)).err());
    refusals
        .map(|error| error.kind())
        .any(|kind| matches!(kind, ErrorKind::AddrInUse | ErrorKind::PermissionDenied))
}

/// The half inside. A system may have no IPv6.
pub fn listen_inside(port: u16) -> io::Result<()> {
    let [v4, v6] = LOOPBACK.map(|address| TcpListener::bind((address, port)));
    for listener in [v4?].into_iter().chain(v6) {
        thread::spawn(move || {
            while let Ok((client, _)) = listener.accept() {
                thread::spawn(move || {
                    relay(&client, &UnixStream::connect(format!("{INSIDE}/{port}"))?)
                });
            }
        });
    }
    Ok(())
}

/// Copies both ways until both have ended.
fn relay(tcp: &TcpStream, unix: &UnixStream) -> io::Result<()> {
    tcp.set_nodelay(true)?;
    thread::scope(|scope| {
        scope.spawn(|| pass_on(tcp, unix));
        pass_on(unix, tcp);
    });
    Ok(())
}

/// The end of the input is passed on too, since some protocols answer only then.
fn pass_on(mut from: impl Read, mut to: impl Write + AsFd) {
    let how = if io::copy(&mut from, &mut to).is_ok() { Shutdown::Write } else { Shutdown::Both };
    _ = shutdown(to, how);
}
