//! Updates that succeed: silent and by hand, switched off, in parallel, rolled back, with new keys.

use std::sync::atomic::{AtomicBool, Ordering};

use paqad_dist::Release;

use super::publisher::{CURRENT, Publisher, later};
use super::server::Server;
use crate::support::{Outcome, World, has, patch, wait_until};

const EVERY_START: (&str, &str) = ("PAQAD_VERSION_CHECK_INTERVAL_HOURS", "0");

#[test]
fn a_session_start_updates_in_silence_and_the_next_says_so_once() {
    let publisher = Publisher::installed();
    let (world, next) = (&publisher.world, later('8'));
    let wiring = world.read(".codex/hooks.json");
    publisher.publish(&publisher.release(&next));
    has(&publisher.paqad(&["self", "update", "--check"]).ok(), &[&next, "is available"]);
    assert_eq!(publisher.version(), CURRENT);

    let first = publisher.session();
    has(first.allowed(), &["how work is done here"]);
    assert_eq!(
        (first.notice(), publisher.version(), publisher.has_new_helpers()),
        ("", next.clone(), true)
    );
    assert_eq!(
        (world.git(&["status", "--porcelain"]), world.read(".codex/hooks.json")),
        (String::new(), wiring)
    );
    assert!(world.exists(world.home.join(".paqad-ai/share/man/man1/paqad.1")));

    assert_eq!(
        publisher.session().notice(),
        format!("Paqad updated itself from {CURRENT} to {next}.")
    );
    assert_eq!(publisher.session().notice(), "");
    assert_eq!(publisher.server.asked("manifest"), 2, "the interval has not passed");
    publisher.session_in(&world.with(EVERY_START.0, EVERY_START.1));
    assert_eq!((publisher.server.asked("manifest"), publisher.server.asked(".tar.gz")), (3, 1));
}

#[test]
fn off_means_no_request_at_all() {
    let publisher = Publisher::installed();
    let world = &publisher.world;
    publisher.publish(&publisher.small_release(CURRENT));
    let home_settings = world.home.join(".paqad-ai/config");
    for (variable, value) in
        [("PAQAD_AUTO_UPDATE", "0"), ("PAQAD_AUTO_UPDATE", "never"), ("PAQAD_DISABLED", "1")]
    {
        publisher.session_in(&world.with(variable, value));
    }
    for file in [
        world.root.join(".paqad/.config"),
        world.root.join(".paqad/configs/.config.app"),
        home_settings.clone(),
    ] {
        world.write(&file, "\u{feff}AUTO_UPDATE = Off\r\n");
        publisher.session();
        world.write(&file, "");
    }
    world.write(".paqad/.config", "auto_update=true");
    world.write(&home_settings, "auto_update=false");
    publisher.session();
    publisher.paqad(&["doctor"]).ok();
    assert_eq!(publisher.server.asked(""), 0);

    world.write(&home_settings, "");
    publisher.session();
    assert_eq!(publisher.server.asked(""), 1);
}

#[test]
fn many_starts_make_one_download_and_no_hook_waits_or_fails() {
    let publisher = Publisher::installed();
    let world = publisher.world.with(EVERY_START.0, EVERY_START.1);
    publisher.publish(&publisher.release(&later('8')));
    // While the server holds its answers the update cannot end, so a hook that waited would hang.
    let held = publisher.server.hold();
    std::thread::scope(|scope| {
        for number in 0..32 {
            let agent = publisher.agent(&world, &number.to_string());
            scope.spawn(move || has(agent.start("startup").allowed(), &["how work is done here"]));
        }
    });
    wait_until(|| publisher.server.asked("manifest") == 1 && publisher.updaters().len() == 1);
    let updater = publisher.updaters().remove(0);
    let session = world.read(updater.join("stat")).split(' ').nth(5).unwrap().to_owned();
    assert!(updater.ends_with(session), "the updater leads a session of its own");

    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for session in ["0", "1"] {
            let (agent, is_done) = (publisher.agent(&world, session), &is_done);
            scope.spawn(move || {
                while !is_done.load(Ordering::Relaxed) {
                    has(
                        agent.tool("apply_patch", &patch(&[("a.rs", "x")])).refused(),
                        &["plan.md"],
                    );
                }
            });
        }
        drop(held);
        wait_until(|| !publisher.updaters().contains(&updater));
        is_done.store(true, Ordering::Relaxed);
    });
    assert_eq!((publisher.server.asked(".tar.gz"), publisher.version()), (1, later('8')));
    has(&world.doctor("Hook faults"), &["pass"]);
}

#[test]
fn a_version_that_was_rolled_back_is_not_taken_again() {
    let publisher = Publisher::installed();
    has(&publisher.paqad(&["self", "rollback"]).failed(), &["no earlier version"]);
    publisher.publish(&publisher.release(&later('8')));
    has(&publisher.paqad(&["self", "update"]).ok(), &["Updated Paqad", &later('8')]);
    assert_eq!(publisher.session().notice(), "");

    publisher.paqad(&["self", "rollback"]).ok();
    assert_eq!((publisher.version().as_str(), publisher.has_new_helpers()), (CURRENT, false));
    has(&publisher.paqad(&["self", "update"]).ok(), &["You rolled back"]);
    assert_eq!(
        publisher.session_in(&publisher.world.with(EVERY_START.0, EVERY_START.1)).notice(),
        ""
    );
    assert_eq!((publisher.version().as_str(), publisher.server.asked(".tar.gz")), (CURRENT, 1));

    publisher.publish(&publisher.small_release(&later('9')));
    publisher.paqad(&["self", "update"]).ok();
    assert_eq!(publisher.version(), later('9'));
}

#[test]
fn a_signed_newer_manifest_changes_the_keys_and_the_address() {
    let publisher = Publisher::installed();
    let moved = Server::start(publisher.folder.clone());
    let rotated = |release| Release {
        url: moved.url.parse().unwrap(),
        keys: vec![publisher.key("new")],
        ..release
    };
    let handed_over =
        |release| Release { retired_keys: vec![publisher.key("main")], ..rotated(release) };
    let update = || publisher.paqad(&["self", "update"]);

    // Neither a manifest that is no newer, nor a pre-release, changes anything.
    for version in [CURRENT, "9.0.0-rc.1"] {
        publisher.publish(&handed_over(publisher.small_release(version)));
        update().ok();
    }
    publisher.publish(&rotated(publisher.small_release(&later('8'))));
    has(&update().failed(), &["signature"]);
    assert_eq!(moved.asked(""), 0);

    publisher.publish(&handed_over(publisher.release(&later('8'))));
    update().ok();
    publisher.publish(&publisher.small_release(&later('9')));
    has(&update().failed(), &["signature", &moved.url]);
    publisher.publish(&rotated(publisher.small_release(&later('9'))));
    update().ok();
    assert_eq!(publisher.version(), later('9'));
}

#[test]
fn a_copy_that_no_installer_put_there_is_never_replaced() {
    let world = World::onboarded();
    let stable = world.home.join(".paqad-ai/bin/paqad");
    has(
        &Outcome::of(world.command(&stable).args(["self", "update"]), b"").failed(),
        &["no update channel"],
    );
    has(&world.paqad(&["self", "update", "--check"]).ok(), &["no update channel"]);
    has(&world.doctor("Updates"), &["pass", "build from source"]);

    // Nor does such a copy update, or displace, one that is installed.
    let publisher = Publisher::installed();
    publisher.publish(&publisher.small_release(&later('8')));
    publisher.world.paqad(&["self", "update"]).failed();
    assert_eq!(publisher.server.asked(""), 0);
    publisher.paqad(&["self", "update"]).ok();
    publisher.world.paqad(&["onboard"]).ok();
    assert_eq!(publisher.version(), later('8'));
}

#[test]
fn a_broken_project_or_history_does_not_hold_up_an_update() {
    let publisher = Publisher::installed();
    publisher.publish(&publisher.release(&later('8')));
    publisher.world.expect_fault("update.json: was corrupt");
    publisher.world.expect_fault("project.toml:1");
    publisher.world.write(".paqad/project.toml", "[");
    publisher.world.write(publisher.world.home.join(".paqad-ai/state/update.json"), "garbage");
    publisher.session();
    assert_eq!((publisher.version(), publisher.has_new_helpers()), (later('8'), true));
}

#[test]
fn a_home_that_cannot_be_refreshed_does_not_stop_later_updates() {
    let publisher = Publisher::installed();
    let helper = publisher.world.home.join(".codex/agents/paqad-review.toml");
    std::fs::remove_file(&helper).unwrap();
    std::fs::create_dir(&helper).unwrap();
    publisher.publish(&publisher.release(&later('8')));
    has(&publisher.paqad(&["self", "update"]).failed(), &["is installed, but"]);
    publisher.publish(&publisher.small_release(&later('9')));
    Outcome::of(
        publisher
            .world
            .with("TMPDIR", "/gone")
            .command(publisher.program())
            .args(["self", "update"]),
        b"",
    )
    .ok();
    assert_eq!(publisher.version(), later('9'));
}

#[test]
fn a_mislabelled_release_does_not_freeze_the_keys() {
    let publisher = Publisher::installed();
    publisher.publish(&Release {
        version: "99.0.0".parse().unwrap(),
        ..publisher.small_release(&later('7'))
    });
    publisher.paqad(&["self", "update"]).failed();
    let rotated = |release| Release { keys: vec![publisher.key("new")], ..release };
    publisher.publish(&Release {
        retired_keys: vec![publisher.key("main")],
        ..rotated(publisher.release(&later('8')))
    });
    publisher.paqad(&["self", "update"]).ok();
    publisher.publish(&rotated(publisher.small_release(&later('9'))));
    publisher.paqad(&["self", "update"]).ok();
}
