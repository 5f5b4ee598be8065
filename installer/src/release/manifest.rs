//! The signed manifest, and the keys that it is checked with.

use std::collections::BTreeMap;

use anyhow::{Context, anyhow, ensure};
use paqad_engine::util::digest::Digest;
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use semver::Version;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::Address;

/// The format that this version reads and writes.
const FORMAT: u32 = 1;
/// Domain separation: it starts every signed text, so that a signature is good for nothing else.
const PURPOSE: &str = "paqad release manifest\n";

/// An Ed25519 public key, in hexadecimal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PublicKey(String);

/// An Ed25519 private key.
#[derive(Debug)]
pub struct SigningKey(Ed25519KeyPair);

impl SigningKey {
    const LABEL: &str = "paqad-secret-key:";

    /// The text of a new key's file.
    pub fn generate() -> anyhow::Result<String> {
        let seed: [u8; 32] = ring::rand::generate(&ring::rand::SystemRandom::new())
            .map_err(|_| anyhow!("the system gave no random bytes"))?
            .expose();
        Ok(format!("{}{}\n", Self::LABEL, hex::encode(seed)))
    }

    /// Reads a key's file.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let seed = text.trim().strip_prefix(Self::LABEL).and_then(|seed| hex::decode(seed).ok());
        seed.and_then(|seed| Ed25519KeyPair::from_seed_unchecked(&seed).ok())
            .map(Self)
            .context("it is not a key from `paqad-dist keygen`")
    }

    /// Its public half.
    pub fn public(&self) -> PublicKey {
        PublicKey(hex::encode(self.0.public_key()))
    }
}

impl PublicKey {
    fn verifies(&self, message: &str, signature: &str) -> bool {
        let (Ok(key), Ok(signature)) = (hex::decode(&self.0), hex::decode(signature)) else {
            return false;
        };
        UnparsedPublicKey::new(&ED25519, key).verify(message.as_bytes(), &signature).is_ok()
    }
}

impl std::fmt::Display for PublicKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// Where one copy's updates come from, and the keys that it trusts to sign them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Channel {
    /// Where the newest manifest always is.
    pub url: Address,
    /// A manifest must be signed by one of these.
    pub keys: Vec<PublicKey>,
    /// The release that gave the two above. Only a newer one can change them.
    pub as_of: Version,
    /// The target whose archive was installed.
    pub target: String,
}

/// One release. Later versions may add fields without a new format.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Manifest {
    /// The release's version.
    pub version: Version,
    /// Where the newest manifest is from now on.
    pub url: Address,
    /// The keys to trust from now on.
    pub keys: Vec<PublicKey>,
    /// Where this release's files are.
    pub assets_url: Address,
    /// The archives, by target.
    pub archives: BTreeMap<String, Asset>,
}

/// One file of a release.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Asset {
    /// Its name.
    pub name: String,
    /// Its size in bytes.
    pub size: u64,
    /// Its hash.
    pub sha256: Digest,
}

/// The signatures are in the same file, so that a server can never pair them with another manifest.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Envelope {
    format: u32,
    /// Signed byte for byte as it stands.
    signed: Box<RawValue>,
    signatures: Vec<String>,
}

impl Manifest {
    /// The channel of a copy that has taken this release.
    pub fn channel(&self, target: &str) -> Channel {
        Channel {
            url: self.url.clone(),
            keys: self.keys.clone(),
            as_of: self.version.clone(),
            target: target.to_owned(),
        }
    }

    /// The text of `manifest.json`, signed by each key.
    pub fn sign<'a>(
        &self,
        keys: impl IntoIterator<Item = &'a SigningKey>,
    ) -> anyhow::Result<String> {
        let signed = serde_json::to_string_pretty(self)?.replace('\n', "\n  ");
        let message = format!("{PURPOSE}{signed}");
        let signatures =
            keys.into_iter().map(|key| hex::encode(key.0.sign(message.as_bytes()))).collect();
        Ok(serde_json::to_string_pretty(&Envelope {
            format: FORMAT,
            signed: RawValue::from_string(signed)?,
            signatures,
        })? + "\n")
    }

    /// Reads `manifest.json`, if one of the keys has signed it.
    pub fn verify(bytes: &[u8], trusted: &[PublicKey]) -> anyhow::Result<Self> {
        let envelope: Envelope =
            serde_json::from_slice(bytes).context("it is not a signed manifest")?;
        ensure!(
            envelope.format == FORMAT,
            "it has format {}, which this Paqad cannot read; install Paqad again",
            envelope.format
        );
        let message = format!("{PURPOSE}{}", envelope.signed.get());
        let is_good =
            |signature: &String| trusted.iter().any(|key| key.verifies(&message, signature));
        ensure!(
            envelope.signatures.iter().any(is_good),
            "it has no valid signature by a trusted key"
        );
        let manifest: Self = serde_json::from_str(envelope.signed.get())?;
        ensure!(!manifest.keys.is_empty(), "it would leave no trusted key");
        Ok(manifest)
    }
}
