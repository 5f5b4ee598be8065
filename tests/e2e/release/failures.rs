//! Whatever goes wrong in an update, the old version keeps working.

use std::fs;

use paqad_dist::{Release, Target};

use super::publisher::{CURRENT, Publisher, later};
use super::server::Fault;
use crate::support::{Outcome, has, patch};

#[track_caller]
fn old_version_works(publisher: &Publisher) {
    assert_eq!(publisher.version(), CURRENT);
    publisher.agent(&publisher.world, "a").tool("apply_patch", &patch(&[("a.rs", "x")])).refused();
}

#[track_caller]
fn is_refused(publisher: &Publisher, cause: &str) {
    has(&publisher.paqad(&["self", "update"]).failed(), &[cause]);
    old_version_works(publisher);
    assert_eq!(
        paqad_engine::util::files::names(publisher.program().parent().unwrap()).unwrap(),
        ["paqad", "paqad-ai"]
    );
    has(&publisher.world.doctor("Updates"), &["warn", cause]);
}

#[test]
fn a_release_that_is_not_genuine_is_refused() {
    let publisher = Publisher::installed();
    let (world, next) = (&publisher.world, later('8'));
    publisher
        .publish(&Release { keys: vec![publisher.key("other")], ..publisher.small_release(&next) });
    is_refused(&publisher, "no valid signature");

    publisher.publish(&publisher.small_release(&next));
    let manifest = publisher.folder.join("manifest.json");
    let genuine = world.read(&manifest);
    world.write(&manifest, genuine.replacen(&next, &later('9'), 1));
    is_refused(&publisher, "no valid signature");
    world.write(&manifest, "<html>Sign in to this network</html>");
    is_refused(&publisher, "not a signed manifest");
    assert_eq!(publisher.server.asked(".tar.gz"), 0);

    world.write(&manifest, genuine);
    let archive = world
        .snapshot(&publisher.folder)
        .into_iter()
        .find(|(path, _)| path.extension().unwrap() == "gz")
        .unwrap();
    world.write(archive.0, archive.1.into_iter().rev().collect::<Vec<_>>());
    is_refused(&publisher, "SHA-256");
}

#[test]
fn a_server_that_misbehaves_changes_nothing() {
    let publisher = Publisher::installed();
    publisher.publish(&publisher.small_release(&later('8')));
    for file in ["manifest.json", ".tar.gz"] {
        for (fault, cause) in [
            (Fault::Status(403), "403"),
            (Fault::Status(404), "404"),
            (Fault::CutOff, "could not be fetched"),
            (Fault::Endless, "is larger than"),
            // It is never contacted, and the name could not be resolved if it were.
            (Fault::Redirect("http://elsewhere.invalid/".to_owned()), "away from HTTPS"),
            (Fault::Redirect(format!("/again{file}")), "too many redirects"),
        ] {
            publisher.server.set_fault(Some((file, fault)));
            is_refused(&publisher, cause);
        }
    }
    publisher.server.set_fault(None);
    publisher.paqad(&["self", "update"]).ok();
    assert_eq!(publisher.version(), later('8'));
}

#[test]
fn a_stalled_server_is_given_up_on() {
    let publisher = Publisher::installed();
    publisher.publish(&publisher.small_release(&later('8')));
    publisher.server.set_fault(Some((".tar.gz", Fault::Stall)));
    is_refused(&publisher, "timed out");
}

#[test]
fn only_a_newer_stable_version_for_this_target_is_taken() {
    let publisher = Publisher::installed();
    for version in ["9.0.0-beta.1", "0.0.1", CURRENT, &format!("{CURRENT}+rebuilt")] {
        publisher.publish(&publisher.small_release(version));
        has(&publisher.paqad(&["self", "update"]).ok(), &["is up to date"]);
        old_version_works(&publisher);
    }
    publisher.publish(&publisher.release_of(
        &later('8'),
        Target::LinuxIntelGnu,
        b"for another C library",
    ));
    is_refused(&publisher, "has no archive for");
    assert_eq!(publisher.server.asked(".tar.gz"), 0);
}

#[test]
fn an_archive_with_an_unsafe_entry_is_refused_whole() {
    let publisher = Publisher::installed();
    let program = format!("#!/bin/sh\necho paqad {}\n", later('8'));
    for (name, kind, cause) in [
        ("../escaped", tar::EntryType::Regular, "unsafe path"),
        ("/escaped", tar::EntryType::Regular, "unsafe path"),
        ("paqad", tar::EntryType::Symlink, "is a link"),
        ("other", tar::EntryType::Link, "is a link"),
    ] {
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(
            Vec::new(),
            flate2::Compression::fast(),
        ));
        for (name, kind, content) in
            [("paqad", tar::EntryType::Regular, program.as_bytes()), (name, kind, b"")]
        {
            let mut header = tar::Header::new_old();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header.set_entry_type(kind);
            header.set_size(content.len() as u64);
            header.set_cksum();
            archive.append(&header, content).unwrap();
        }
        publisher.publish_archive(
            &later('8'),
            "bad.tar.gz",
            &archive.into_inner().unwrap().finish().unwrap(),
        );
        is_refused(&publisher, cause);
    }
    assert!(!publisher.world.snapshot("..").keys().any(|path| path.ends_with("escaped")));
}

#[test]
fn a_new_program_that_does_not_start_is_not_swapped_in() {
    let publisher = Publisher::installed();
    for (program, cause) in [
        (&b"\x7fELF cut off"[..], "does not start"),
        (b"#!/bin/sh\nexit 1\n", "does not start"),
        (b"#!/bin/sh\necho paqad 0.0.1\n", "says that it is 0.0.1"),
    ] {
        publisher.publish(&publisher.release_of(&later('8'), super::publisher::TARGET, program));
        is_refused(&publisher, cause);
    }
}

#[test]
fn a_failure_is_silent_and_delays_the_next_try() {
    let publisher = Publisher::installed();
    let world = publisher.world.with("PAQAD_VERSION_CHECK_INTERVAL_HOURS", "0");
    for _ in 0..3 {
        assert_eq!(publisher.session_in(&world).notice(), "");
    }
    assert_eq!(publisher.server.asked(""), 1);
    has(&world.doctor("Updates"), &["warn", "404"]);
}

#[test]
#[cfg(debug_assertions)]
fn an_updater_killed_at_any_step_leaves_a_whole_program_and_the_next_try_finishes() {
    let publisher = Publisher::installed();
    let next = later('8');
    publisher.publish(&publisher.release(&next));
    for step in
        ["locked", "verified", "downloaded", "unpacked", "tried", "kept", "swapped", "refreshed"]
    {
        publisher.install();
        publisher.session_in(&publisher.world.with("PAQAD_TEST_DIE_AT", step));
        if matches!(step, "swapped" | "refreshed") {
            assert_eq!(publisher.version(), next, "{step}");
        } else {
            old_version_works(&publisher);
        }
        publisher.session();
        assert_eq!(
            (publisher.version(), publisher.has_new_helpers()),
            (next.clone(), true),
            "{step}"
        );
        has(publisher.session().notice(), &["updated itself"]);
        assert_eq!(
            fs::read_dir(publisher.program().parent().unwrap()).unwrap().count(),
            2,
            "{step}"
        );
    }
}

#[test]
#[ignore = "needs a mount namespace"]
fn a_full_or_read_only_folder_keeps_the_old_version() {
    let publisher = Publisher::installed();
    publisher.publish(&publisher.release(&later('8')));
    let size = fs::metadata(publisher.program()).unwrap().len();
    // There is room for the old program alone; then for the new one too, but not to keep the old.
    let small = |programs: u64| {
        format!(
            r#"cp -a "$1" ../copy{programs} && mount -t tmpfs -o size={} none "$1" && cp -a ../copy{programs}/. "$1""#,
            size * programs + size / 2
        )
    };
    for (prepare, cause) in [
        (small(1), "No space left"),
        (small(2), "No space left"),
        (r#"mount --bind -o ro "$1/bin" "$1/bin""#.to_owned(), "Read-only"),
        (r#"mount --bind -o ro "$1" "$1""#.to_owned(), "Read-only"),
    ] {
        let script = format!(
            r#"{prepare} && ! "$1/bin/paqad" self update 2>&1 && ls -A "$1/bin" && "$1/bin/paqad" --version"#
        );
        let mut command = publisher.world.command("unshare");
        command
            .args(["--map-root-user", "--mount", "sh", "-c", &script, "sh"])
            .arg(publisher.world.home.join(".paqad-ai"));
        has(
            &Outcome::of(&mut command, b"").ok(),
            &[cause, &format!("\npaqad\npaqad-ai\npaqad {CURRENT}\n")],
        );
    }
    publisher.paqad(&["self", "update"]).ok();
}
