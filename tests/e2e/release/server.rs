//! A web server for one folder, which can misbehave, and can be a proxy.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, RwLock};

/// What the server does when it is asked for a file.
#[derive(Debug, Clone)]
pub enum Fault {
    Status(u16),
    CutOff,
    Endless,
    Stall,
    Redirect(String),
}

#[derive(Default)]
struct State {
    requests: Mutex<Vec<String>>,
    /// For paths that end with the text.
    fault: Mutex<Option<(&'static str, Fault)>>,
    gate: RwLock<()>,
}

pub struct Server {
    pub url: String,
    state: Arc<State>,
}

impl Server {
    pub fn start(folder: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            state: Arc::default(),
        };
        let state = Arc::clone(&server.state);
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (state, folder) = (Arc::clone(&state), folder.clone());
                // A client that hangs up is part of many tests.
                std::thread::spawn(move || _ = answer(stream, &state, &folder));
            }
        });
        server
    }

    pub fn set_fault(&self, fault: Option<(&'static str, Fault)>) {
        *self.state.fault.lock().unwrap() = fault;
    }

    /// No answer is sent until the result is dropped.
    pub fn hold(&self) -> impl Drop {
        self.state.gate.write().unwrap()
    }

    /// How many requests have had this text in their first line.
    pub fn asked(&self, text: &str) -> usize {
        self.state.requests.lock().unwrap().iter().filter(|line| line.contains(text)).count()
    }
}

fn answer(mut stream: TcpStream, state: &State, folder: &Path) -> io::Result<()> {
    let head: Vec<_> = BufReader::new(&stream)
        .lines()
        .map_while(Result::ok)
        .take_while(|line| !line.is_empty())
        .collect();
    let [method, target, _] =
        head.first().map_or("", String::as_str).split(' ').collect::<Vec<_>>()[..]
    else {
        return Ok(());
    };
    state.requests.lock().unwrap().push(head[0].clone());
    drop(state.gate.read());
    if method == "CONNECT" {
        return tunnel(stream, target);
    }

    let content = std::fs::read(folder.join(target.trim_start_matches('/')));
    let fault = state
        .fault
        .lock()
        .unwrap()
        .clone()
        .filter(|(ending, _)| target.ends_with(ending))
        .map(|(_, fault)| fault);
    let mut begin = |status: u16, header: &str| {
        write!(stream, "HTTP/1.1 {status} X\r\nConnection: close\r\n{header}\r\n\r\n")
    };
    match (fault, content) {
        (Some(Fault::Status(status)), _) => begin(status, "Content-Length: 0"),
        (Some(Fault::Redirect(to)), _) => {
            begin(302, &format!("Content-Length: 0\r\nLocation: {to}"))
        }
        (Some(Fault::Stall), _) => {
            begin(200, "Content-Length: 9").and_then(|()| stream.read(&mut [0]).map(drop))
        }
        (Some(Fault::Endless), _) => {
            begin(200, "X: y").and_then(|()| io::copy(&mut io::repeat(b' '), &mut stream).map(drop))
        }
        (_, Err(_)) => begin(404, "Content-Length: 0"),
        (fault, Ok(content)) => {
            begin(200, &format!("Content-Length: {}", content.len()))?;
            stream.write_all(&content[..content.len() / if fault.is_some() { 2 } else { 1 }])
        }
    }
}

/// Whatever host is named, the tunnel leads to that port on loopback.
fn tunnel(mut client: TcpStream, target: &str) -> io::Result<()> {
    let mut server =
        TcpStream::connect(format!("127.0.0.1:{}", target.rsplit(':').next().unwrap()))?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    let (mut from, mut to) = (client.try_clone()?, server.try_clone()?);
    std::thread::spawn(move || io::copy(&mut from, &mut to));
    io::copy(&mut server, &mut client)?;
    client.shutdown(std::net::Shutdown::Both)
}
