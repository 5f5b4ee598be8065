//! `self install` and `self uninstall`.

use std::os::unix::fs::symlink;

use super::publisher::{Publisher, later};
use crate::support::{Outcome, World, has};

#[test]
fn uninstall_leaves_nothing_of_ours_and_all_that_is_the_users() {
    let publisher = Publisher::new();
    let (world, home) = (&publisher.world, publisher.world.at(&publisher.world.home));
    for shell in ["bash", "zsh", "fish"] {
        world.stub(shell, "");
    }
    home.write("dotfiles/bashrc", "alias l=ls # no line end");
    symlink("dotfiles/bashrc", home.root.join(".bashrc")).unwrap();
    home.write(".bash_profile", "");
    home.write(".paqad-ai/config", "auto_update=false\n");
    home.write(".paqad-ai/bin/my-script", "mine");
    home.write(".codex/agents/mine.toml", "mine");
    symlink("/the/npm/package", home.root.join(".paqad-ai/current")).unwrap();
    let mut expected = home.snapshot("");

    has(
        &publisher.install(),
        &["~/.profile, ~/.bash_profile, ~/.bashrc, ~/.zshenv, ~/.config/fish/conf.d/paqad.fish"],
    );
    let once = home.snapshot("");
    publisher.install();
    assert_eq!(home.snapshot(""), once);
    publisher.publish(&publisher.release(&later('8')));
    publisher.paqad(&["self", "update"]).ok();
    let edited = home.root.join(".codex/agents/paqad-review.toml");
    home.write(&edited, home.read(&edited) + "model = 'mine'\n");
    expected.insert(edited.clone(), home.read(&edited).into());

    has(
        &publisher.paqad(&["self", "uninstall"]).ok(),
        &["Kept ~/.codex/agents/paqad-review.toml", "Kept ~/.paqad-ai/config"],
    );
    assert_eq!(home.snapshot("").keys().collect::<Vec<_>>(), expected.keys().collect::<Vec<_>>());
    assert!(home.snapshot("") == expected && !home.exists(".config"));
}

#[test]
fn uninstall_from_a_clean_home_leaves_no_folder() {
    let publisher = Publisher::installed();
    publisher.paqad(&["self", "uninstall"]).ok();
    assert_eq!(paqad_engine::util::files::names(&publisher.world.home).unwrap(), [".gitconfig"]);
    assert!(publisher.world.exists(".paqad/project.toml"));
}

#[test]
fn a_profile_that_cannot_be_edited_is_left_and_named() {
    let world = World::new();
    world.write(world.home.join(".profile"), b"caf\xe9");
    let outcome = world.paqad(&["self", "install"]);
    has(&outcome.stderr, &["~/.profile was left as it is"]);
    has(&outcome.ok(), &["no update channel", "to PATH"]);
    assert_eq!(std::fs::read(world.home.join(".profile")).unwrap(), b"caf\xe9");
    Outcome::of(world.command(world.home.join(".paqad-ai/bin/paqad-ai")).arg("--version"), b"")
        .ok();
}

#[test]
fn the_block_goes_where_the_shell_reads_it_in_a_form_that_it_can_run() {
    let world = World::new();
    let home = world.at(&world.home);
    home.write(".profile", "# pasted\r\nA=1\n");
    home.write(".zshenv", "export ZDOTDIR=$HOME/zsh\n");
    world.with("ZDOTDIR", home.root.join("zsh")).paqad(&["self", "install"]).ok();
    for file in [".profile", ".zshenv"] {
        Outcome::of(
            home.command("sh").args(["-ec", &format!(". ./{file}; paqad-ai --version")]),
            b"",
        )
        .ok();
    }
}
