//! What `paqad-dist` writes.

use std::os::unix::fs::PermissionsExt;

use paqad_dist::{Release, Target};
use paqad_installer::release::{self, Manifest, archive};

use super::publisher::Publisher;
use crate::support::{Outcome, has, lacks};

fn of_all_targets(publisher: &Publisher, version: &str) -> Release {
    let mut release = publisher.small_release(version);
    let program = release.programs.pop_first().unwrap().1;
    release.programs =
        [Target::LinuxIntel, Target::LinuxArm, Target::MacIntel, Target::MacArm, Target::Windows]
            .map(|target| (target, program.clone()))
            .into();
    Release { assets_url: "https://assets.example/v1".parse().unwrap(), ..release }
}

#[test]
fn a_release_is_reproducible_and_its_installers_carry_its_hashes() {
    let publisher = Publisher::new();
    let world = publisher.world.at(&publisher.folder);
    let report = of_all_targets(&publisher, "1.0.0-rc.1").write(&publisher.folder).unwrap();
    assert_eq!(report.left_out, ["the MSI: Windows Installer cannot number version 1.0.0-rc.1"]);
    let first = world.snapshot("");
    // Archives count time in seconds, and zip in pairs of them.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    publisher.publish(&of_all_targets(&publisher, "1.0.0-rc.1"));
    assert_eq!(world.snapshot(""), first);

    let manifest =
        Manifest::verify(world.read("manifest.json").as_bytes(), &[publisher.key("main").public()])
            .unwrap();
    assert_eq!(manifest.archives.len(), 5);
    for (target, asset) in &manifest.archives {
        let files =
            archive::read(&asset.name, &first[&publisher.folder.join(&asset.name)]).unwrap();
        has(&String::from_utf8_lossy(&files[release::MAN_PAGE]), &["paqad self rollback"]);
        assert!(release::COMPLETIONS.iter().all(|name| files.contains_key(*name)));
        has(
            &String::from_utf8_lossy(&files[release::CHANNEL_FILE]),
            &[target, &publisher.server.url],
        );
        let carriers: &[&str] =
            if target.contains("windows") { &["install.ps1"] } else { &["install.sh", "paqad.rb"] };
        for script in carriers.iter().map(|name| world.read(name)) {
            has(&script, &[&asset.name, &asset.sha256.to_string(), "https://assets.example/v1"]);
            lacks(&script, "{{");
        }
    }
}

#[test]
fn what_is_left_out_is_named() {
    let publisher = Publisher::new();
    let left_out = publisher
        .release_of("1.0.0", Target::LinuxIntelGnu, b"x")
        .write(&publisher.folder)
        .unwrap()
        .left_out
        .join("\n");
    has(
        &left_out,
        &[
            "aarch64-unknown-linux-musl",
            "x86_64-apple-darwin",
            "aarch64-apple-darwin",
            "windows",
            "the MSI",
        ],
    );
    lacks(&left_out, "x86_64-unknown-linux");
}

#[test]
fn a_key_is_private_and_never_overwritten() {
    let publisher = Publisher::new();
    let (key, path) = (publisher.key("main").public(), publisher.world.base.join("main.key"));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert!(paqad_dist::keys::create(&path).is_err());
    assert_eq!(publisher.key("main").public(), key);
}

#[test]
#[ignore = "needs Ruby, ShellCheck, man and msitools"]
fn the_stamped_files_are_valid_in_their_languages() {
    let publisher = Publisher::new();
    let world = publisher.world.at(&publisher.folder);
    assert_eq!(
        of_all_targets(&publisher, "1.0.0").write(&publisher.folder).unwrap().left_out,
        [""; 0]
    );
    let run = |line: &str| Outcome::of(world.command("sh").args(["-ec", line]), b"").ok();
    run("shellcheck -s sh install.sh; ruby -c paqad.rb");
    has(&run("msiinfo export paqad-1.0.0-x86_64.msi Environment"), &["=-PATH"]);
    let order = run(
        "msiinfo export paqad-1.0.0-x86_64.msi InstallExecuteSequence | sort -t '\t' -n -k 3 | cut -f 1",
    );
    let steps = [
        "FindHome",
        "CostFinalize",
        "InstallInitialize",
        "CleanHome",
        "RemoveFiles",
        "InstallFiles",
        "WriteHome",
        "InstallFinalize",
    ];
    assert_eq!(order.lines().filter(|step| steps.contains(step)).collect::<Vec<_>>(), steps);
    has(
        &run(
            "tar -xzf *x86_64-unknown-linux-musl.tar.gz; man --warnings --local-file share/man/man1/paqad.1 2>&1",
        ),
        &["paqad decision create", "--recommendation"],
    );
}

#[test]
fn a_release_that_must_be_complete_and_is_not_writes_nothing() {
    let publisher = Publisher::new();
    let release = paqad_dist::Release {
        must_be_complete: true,
        ..publisher.release(super::publisher::CURRENT)
    };
    let folder = publisher.world.base.join("incomplete");
    has(&release.write(&folder).unwrap_err().to_string(), &["nothing was written", "the MSI"]);
    assert!(!folder.exists());
}
