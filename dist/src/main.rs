//! The `paqad-dist` program.
#![expect(
    clippy::print_stdout,
    clippy::print_stderr,
    reason = "no host reads this program's output"
)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, ensure};
use clap::{Args, Parser};
use paqad_dist::{Release, Target, build, keys};
use paqad_installer::release::{Address, SigningKey};
use semver::Version;

/// Builds, packages and signs a release of Paqad.
#[derive(Parser)]
enum Command {
    /// Make a signing key, and print its public half
    Keygen {
        /// The file to create; keep it out of any repository
        keyfile: PathBuf,
    },
    /// Build one target as a release ships it, and print the program's path
    Build {
        /// The target
        #[arg(long, value_parser = Target::named)]
        target: Target,
        /// The version that the program reports
        #[arg(long, default_value = env!("CARGO_PKG_VERSION"))]
        version: Version,
    },
    /// Write a release's archives, installers and signed manifest
    Package(Box<Package>),
}

#[derive(Args)]
struct Package {
    /// The folder where the newest manifest will always be
    #[arg(long)]
    url: Address,
    /// This version's lasting folder [default: --url]
    #[arg(long, value_name = "URL")]
    assets_url: Option<Address>,
    /// A key that signs this release, and is trusted from it on
    #[arg(long = "key", value_name = "KEYFILE", required = true)]
    keys: Vec<PathBuf>,
    /// A key that signs this release, and is no longer trusted after it
    #[arg(long = "retired-key", value_name = "KEYFILE")]
    retired_keys: Vec<PathBuf>,
    /// The folder to write
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The release's version
    #[arg(long, default_value = env!("CARGO_PKG_VERSION"))]
    version: Version,
    /// A target to build [default: this machine's, unless --binary is given]
    #[arg(long = "target", value_name = "TARGET", value_parser = Target::named)]
    targets: Vec<Target>,
    /// A program to take as it is
    #[arg(long = "binary", value_name = "TARGET=PATH", value_parser = binary)]
    binaries: Vec<(Target, PathBuf)>,
    /// Fail if anything is left out
    #[arg(long)]
    complete: bool,
}

fn binary(text: &str) -> anyhow::Result<(Target, PathBuf)> {
    let (target, path) = text.split_once('=').context("write it as TARGET=PATH")?;
    Ok((Target::named(target)?, path.into()))
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Keygen { keyfile } => keys::create(&keyfile).map(|key| println!("{key}")),
        Command::Build { target, version } => {
            build::build(target, &version).map(|path| println!("{}", path.display()))
        }
        Command::Package(options) => package(*options),
    };
    if let Err(error) = outcome {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn read_keys(files: &[PathBuf]) -> anyhow::Result<Vec<SigningKey>> {
    files.iter().map(|file| keys::read(file)).collect()
}

fn package(mut options: Package) -> anyhow::Result<()> {
    let keys = read_keys(&options.keys)?;
    let retired_keys = read_keys(&options.retired_keys)?;
    if options.targets.is_empty() && options.binaries.is_empty() {
        options.targets.push(build::this_machine()?);
    }
    let mut given = BTreeSet::new();
    for target in options.targets.iter().chain(options.binaries.iter().map(|(target, _)| target)) {
        ensure!(
            given.insert(*target),
            "{target} is given twice; name it once, with --target or --binary"
        );
    }
    let mut programs: BTreeMap<_, _> = options.binaries.into_iter().collect();
    for target in options.targets {
        programs.insert(target, build::build(target, &options.version)?);
    }

    let assets_url = options.assets_url.unwrap_or_else(|| options.url.clone());
    let report = Release {
        version: options.version,
        url: options.url,
        assets_url,
        keys,
        retired_keys,
        programs,
        must_be_complete: options.complete,
    }
    .write(&options.out)?;
    for name in &report.written {
        println!("wrote {name}");
    }
    for what in &report.left_out {
        println!("left out {what}");
    }
    Ok(())
}
