//! A maintainer with a key and a server, and a user's machine that installs from them.

use std::fs;
use std::path::{Path, PathBuf};

use paqad_dist::{Release, Target};
use paqad_engine::util::digest::Digest;
use paqad_installer::release::{self, Asset, Manifest, SigningKey};
use serde_json::json;

use super::server::Server;
use crate::support::{Agent, Answer, Outcome, PAQAD, World, wait_until};

pub const CURRENT: &str = env!("CARGO_PKG_VERSION");
pub const TARGET: Target =
    if cfg!(target_arch = "aarch64") { Target::LinuxArm } else { Target::LinuxIntel };

/// A later version that is as long as the present one, such as 8.8.8 for `'8'`.
pub fn later(digit: char) -> String {
    CURRENT.split('-').next().unwrap().replace(|c: char| c.is_ascii_digit(), &digit.to_string())
}

/// The bytes of a build of Paqad, changed to report another version and to write another helper text.
pub fn relabelled(program: &Path, version: &str) -> Vec<u8> {
    let mut bytes = fs::read(program).unwrap();
    let changes = [
        (format!("paqad-version={CURRENT}"), format!("paqad-version={version}")),
        ("You are the planning stage".into(), "You are the planning STAGE".into()),
    ];
    for (old, new) in changes.iter().filter(|_| version != CURRENT) {
        let places: Vec<_> = memchr::memmem::find_iter(&bytes, old).collect();
        assert!(!places.is_empty() && old.len() == new.len(), "{old}");
        for at in places {
            bytes[at..at + new.len()].copy_from_slice(new.as_bytes());
        }
    }
    bytes
}

/// A program from `.ci/run`.
pub fn built(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} must name a build; see .ci/run"))
        .into()
}

pub struct Publisher {
    pub world: World,
    pub server: Server,
    pub folder: PathBuf,
}

impl Publisher {
    pub fn new() -> Self {
        let world = World::new();
        let folder = world.base.join("served");
        Self { server: Server::start(folder.clone()), world, folder }
    }

    /// With the present version installed as its archive would be, and the project onboarded.
    pub fn installed() -> Self {
        let publisher = Self::new();
        publisher.install();
        publisher.paqad(&["onboard"]).ok();
        publisher.world.commit();
        publisher
    }

    pub fn install(&self) -> String {
        self.install_program(Path::new(PAQAD), CURRENT)
    }

    pub fn install_program(&self, program: &Path, version: &str) -> String {
        let unpacked = self.world.base.join("unpacked");
        let channel = self.manifest(version).channel(&TARGET.to_string());
        self.world
            .write(unpacked.join(release::CHANNEL_FILE), serde_json::to_vec(&channel).unwrap());
        Outcome::of(self.world.command("cp").arg(program).arg(unpacked.join("paqad")), b"").ok();
        Outcome::of(self.world.command(unpacked.join("paqad")).args(["self", "install"]), b"").ok()
    }

    pub fn key(&self, name: &str) -> SigningKey {
        let path = self.world.base.join(format!("{name}.key"));
        if !path.exists() {
            paqad_dist::keys::create(&path).unwrap();
        }
        paqad_dist::keys::read(&path).unwrap()
    }

    fn manifest(&self, version: &str) -> Manifest {
        let url: release::Address = self.server.url.parse().unwrap();
        Manifest {
            version: version.parse().unwrap(),
            assets_url: url.clone(),
            url,
            keys: vec![self.key("main").public()],
            archives: [].into(),
        }
    }

    /// A release of these bytes, not yet published.
    pub fn release_of(&self, version: &str, target: Target, program: &[u8]) -> Release {
        let path = self.world.base.join(format!("programs/{version}/{target}"));
        self.world.write(&path, program);
        let Manifest { version, url, assets_url, .. } = self.manifest(version);
        Release {
            version,
            url,
            assets_url,
            keys: vec![self.key("main")],
            retired_keys: Vec::new(),
            programs: [(target, path)].into(),
            must_be_complete: false,
        }
    }

    /// A release of the real program.
    pub fn release(&self, version: &str) -> Release {
        self.release_of(version, TARGET, &relabelled(Path::new(PAQAD), version))
    }

    /// A release of a script that would pass for this version, which is quicker to pack.
    pub fn small_release(&self, version: &str) -> Release {
        self.release_of(version, TARGET, format!("#!/bin/sh\necho paqad {version}\n").as_bytes())
    }

    pub fn publish(&self, release: &Release) {
        release.write(&self.folder).unwrap();
    }

    /// Signs for an archive that `paqad-dist` would never make.
    pub fn publish_archive(&self, version: &str, name: &str, bytes: &[u8]) {
        let mut manifest = self.manifest(version);
        manifest.archives.insert(
            TARGET.to_string(),
            Asset { name: name.to_owned(), size: bytes.len() as u64, sha256: Digest::of(bytes) },
        );
        self.world.write(self.folder.join(name), bytes);
        self.world.write(
            self.folder.join(release::MANIFEST_FILE),
            manifest.sign([&self.key("main")]).unwrap(),
        );
    }

    /// The path that hooks call.
    pub fn program(&self) -> PathBuf {
        self.world.home.join(".paqad-ai/bin/paqad")
    }

    pub fn paqad(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.world.command(self.program()).args(arguments), b"")
    }

    pub fn version(&self) -> String {
        self.paqad(&["--version"]).ok().trim().trim_start_matches("paqad ").to_owned()
    }

    pub fn has_new_helpers(&self) -> bool {
        self.world
            .read(self.world.home.join(".codex/agents/paqad-planning.toml"))
            .contains("planning STAGE")
    }

    pub fn agent(&self, world: &World, session: &str) -> Agent {
        Agent::new(world, session).calling(self.program())
    }

    /// A session starts, and any updater that it sets off runs to its end.
    pub fn session_in(&self, world: &World) -> Answer {
        let answer = self.agent(world, "a").hook("session-start", json!({ "source": "startup" }));
        self.wait_for_updaters();
        answer
    }

    pub fn session(&self) -> Answer {
        self.session_in(&self.world)
    }

    /// The `/proc` folders of the running programs that lie in this machine's folder.
    pub fn updaters(&self) -> Vec<PathBuf> {
        let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        processes
            .filter(|process| {
                fs::read_link(process.join("exe"))
                    .is_ok_and(|program| program.starts_with(&self.world.base))
            })
            .collect()
    }

    pub fn wait_for_updaters(&self) {
        wait_until(|| self.updaters().is_empty());
    }
}
