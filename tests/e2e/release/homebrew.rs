//! A copy in a Homebrew-shaped tree, with a stub for `brew`.

use std::path::Path;

use super::publisher::{CURRENT, Publisher, TARGET, later, relabelled};
use crate::support::{Outcome, PAQAD, has};

/// Does to the tree what `brew upgrade` does, if there is a new keg to pour.
const BREW: &str = r#"prefix=$(dirname "$0")/..
echo "$@" >> "$prefix/calls"
version=$(ls "$prefix/bottles") && [ -n "$version" ] || exit 0
rm -rf "$prefix"/Cellar/paqad/*
mv "$prefix/bottles/$version" "$prefix/Cellar/paqad/"
chmod 555 "$prefix/Cellar/paqad/$version/bin/paqad"
ln -sfn "../Cellar/paqad/$version" "$prefix/opt/paqad"
ln -sf "../Cellar/paqad/$version/bin/paqad" "$prefix/bin/paqad""#;

fn bottle(publisher: &Publisher, version: &str) {
    let keg = publisher.world.at(format!("../bottles/{version}"));
    let channel = serde_json::json!({ "url": publisher.server.url, "keys": [publisher.key("main").public()], "as_of": version, "target": TARGET.to_string() });
    keg.write("libexec/paqad-channel.json", channel.to_string());
    keg.write("INSTALL_RECEIPT.json", r#"{"source":{"tap":"team/tools"}}"#);
    Outcome::of(
        keg.at("bin").command("sh").args(["-c", "cat > paqad"]),
        &relabelled(Path::new(PAQAD), version),
    )
    .ok();
}

fn brewed() -> Publisher {
    let publisher = Publisher::new();
    let world = &publisher.world;
    world.stub("brew", BREW);
    for folder in ["../Cellar/paqad", "../opt"] {
        world.at(folder);
    }
    bottle(&publisher, CURRENT);
    Outcome::of(world.command(world.base.join("bin/brew")).arg("install"), b"").ok();
    Outcome::of(world.command(world.base.join("bin/paqad")).arg("onboard"), b"").ok();
    publisher
}

#[test]
fn hooks_survive_an_upgrade_by_hand_and_the_helpers_follow() {
    let publisher = brewed();
    bottle(&publisher, &later('8'));
    Outcome::of(publisher.world.command("brew").arg("upgrade"), b"").ok();
    assert!(!publisher.world.exists(format!("../Cellar/paqad/{CURRENT}")));
    has(publisher.session().allowed(), &["how work is done here"]);
    assert_eq!((publisher.version(), publisher.has_new_helpers()), (later('8'), true));
}

#[test]
fn the_updater_calls_brew_and_leaves_the_binary_alone() {
    let publisher = brewed();
    let world = publisher.world.with("PAQAD_VERSION_CHECK_INTERVAL_HOURS", "0");
    publisher.publish(&publisher.small_release(CURRENT));
    publisher.session_in(&world);
    assert_eq!(world.read("../calls"), "install\n");

    let cellar = world.snapshot("../Cellar");
    publisher.publish(&publisher.small_release(&later('8')));
    has(&publisher.paqad(&["self", "update"]).ok(), &["Homebrew does not offer"]);
    has(&publisher.paqad(&["self", "rollback"]).failed(), &["brew pin"]);
    assert_eq!(world.snapshot("../Cellar"), cellar);

    bottle(&publisher, &later('8'));
    publisher.session_in(&world);
    assert_eq!(
        world.read("../calls"),
        "install\nupgrade team/tools/paqad\nupgrade team/tools/paqad\n"
    );
    has(publisher.session().notice(), &["updated itself", &later('8')]);
    assert_eq!((publisher.server.asked(".tar.gz"), publisher.has_new_helpers()), (0, true));

    has(&publisher.paqad(&["self", "uninstall"]).ok(), &["brew uninstall"]);
    assert!(world.base.join("bin/paqad").exists() && !world.exists(world.home.join(".paqad-ai")));
}
