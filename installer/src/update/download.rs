//! Fetches a manifest or an archive, within limits of size and time.
//!
//! The client takes proxies from the usual variables or the system, and trusts the system's
//! certificate authorities.

use std::io::Read;
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use paqad_engine::util::digest::Digest;
use reqwest::blocking::{Client, Response};
use reqwest::redirect::Policy;

use crate::release::{self, Address, Asset, Channel, Manifest, archive};

/// The longest that a server may say nothing.
const STALL_TIMEOUT: Duration = Duration::from_secs(15);
const MANIFEST_TIMEOUT: Duration = Duration::from_secs(30);
const ARCHIVE_TIMEOUT: Duration = Duration::from_mins(10);
const MANIFEST_LIMIT: u64 = 1 << 20;
const MAX_REDIRECTS: usize = 10;

/// A callback that gets the bytes received so far, and the total.
pub type Progress<'a> = &'a dyn Fn(u64, u64);

pub(super) struct Downloader(Client);

impl Downloader {
    pub(super) fn new() -> anyhow::Result<Self> {
        // `ring` builds in a fraction of the default provider's time. All that it lacks is post-quantum
        // secrecy, and a release is public.
        #[allow(deprecated)]
        let _already_installed = rustls::crypto::ring::default_provider().install_default();
        let redirects = Policy::custom(|attempt| match attempt.previous() {
            previous if previous.len() > MAX_REDIRECTS => attempt.error("too many redirects"),
            [first, ..] if Address::allows_redirect(first, attempt.url()) => attempt.follow(),
            _ => attempt.error("refused a redirect away from HTTPS"),
        });
        Ok(Self(
            Client::builder()
                .user_agent(format!("paqad/{}", crate::version()))
                .redirect(redirects)
                .timeout(STALL_TIMEOUT)
                .build()?,
        ))
    }

    pub(super) fn manifest(&self, channel: &Channel) -> anyhow::Result<Manifest> {
        let url = channel.url.file(release::MANIFEST_FILE);
        let bytes = self.fetch(&url, MANIFEST_LIMIT, MANIFEST_TIMEOUT, &|_, _| ())?;
        Manifest::verify(&bytes, &channel.keys).with_context(|| format!("{url} was refused"))
    }

    pub(super) fn archive(
        &self,
        manifest: &Manifest,
        asset: &Asset,
        progress: Progress<'_>,
    ) -> anyhow::Result<archive::Files> {
        let url = manifest.assets_url.file(&asset.name);
        let bytes =
            self.fetch(&url, asset.size.min(archive::SIZE_LIMIT), ARCHIVE_TIMEOUT, progress)?;
        ensure!(
            Digest::of(&bytes) == asset.sha256,
            "{url} was refused: its SHA-256 hash is not the manifest's"
        );
        archive::read(&asset.name, &bytes).with_context(|| format!("{url} was refused"))
    }

    /// `self_update`'s own download cannot be given a client, and so would follow a redirect to HTTP.
    fn fetch(
        &self,
        url: &str,
        size_limit: u64,
        timeout: Duration,
        progress: Progress<'_>,
    ) -> anyhow::Result<Vec<u8>> {
        let started = Instant::now();
        let attempt = || {
            let mut response = self
                .0
                .get(url)
                .send()
                .and_then(Response::error_for_status)
                .map_err(reqwest::Error::without_url)?;
            let mut bytes = Vec::new();
            let mut chunk = vec![0; 64 << 10];
            // The deadline is checked after each read, since a slow server need never stall.
            while let read @ 1.. = response.read(&mut chunk)? {
                bytes.extend(&chunk[..read]);
                ensure!(bytes.len() as u64 <= size_limit, "it is larger than {size_limit} bytes");
                ensure!(started.elapsed() < timeout, "it took over {} s", timeout.as_secs());
                progress(bytes.len() as u64, size_limit);
            }
            Ok(bytes)
        };
        attempt().with_context(|| format!("{url} could not be fetched"))
    }
}
