//! The fingerprint of a protected file is hashed into stored state at a prompt and compared at Stop.
//! An update can come between the two, so any change to this text reports tampering to users.
#![expect(clippy::unwrap_used, reason = "a failed step is a failed test")]

use std::path::Path;

use paqad_engine::project::Project;
use paqad_engine::project::protection::Extent;
use paqad_installer::{Host, Machine, guarded};
use serde_json::json;

/// Nothing is read or written outside the scratch repository.
struct Fixture {
    project: Project,
    machine: Machine,
    _folder: tempfile::TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        paqad_engine::git::run(&root, &["init", "--quiet"]).unwrap();
        let project = Project::at(&root).unwrap();
        Self { project, machine: Machine::detect().unwrap(), _folder: folder }
    }

    /// The fingerprint of the first protected file whose path ends in `name`, if it held `text`.
    fn fingerprint(&self, name: impl AsRef<Path>, text: &str) -> String {
        let files = guarded::files(&self.project, &self.machine);
        let file = files.iter().find(|file| file.path.ends_with(&name)).unwrap();
        let Extent::Part(fingerprint) = &file.extent else { panic!("all of it is protected") };
        fingerprint(text)
    }
}

#[test]
fn codex_hooks_keep_their_fingerprint() {
    let text = r#"{"extra": 1, "hooks": {
        "Stop": [{"hooks": []}, {"hooks": [{"command": "a"}, {"command": "b"}, {"command": "paqad hook stop codex-cli"}]}],
        "PreToolUse": [{"matcher": "^Bash$", "hooks": [{"command": "paqad hook pre-tool-use codex-cli", "timeout": 3}]}]
    }}"#;
    let fixture = Fixture::new();
    assert_eq!(
        fixture.fingerprint(".codex/hooks.json", text),
        r#"PreToolUse ^Bash$ Some((0, 0)) {"command":"paqad hook pre-tool-use codex-cli","timeout":3}
Stop Some((1, 2)) {"command":"paqad hook stop codex-cli"}
it has the top-level key `extra`; remove that"#
    );
    assert_eq!(
        fixture.fingerprint(".codex/hooks.json", "\u{feff}{}"),
        "it starts with a byte-order mark (BOM); `paqad join` removes it"
    );
    assert_eq!(
        fixture.fingerprint(
            ".codex/hooks.json",
            r#"{"hooks": {"Stop": [{"hooks": [{"timeout": 1.5}]}]}}"#
        ),
        "the timeout 1.5 is not a whole number of seconds"
    );
    assert_eq!(fixture.fingerprint(".codex/hooks.json", "\u{feff}{"), "");
}

#[test]
fn codex_settings_keep_their_fingerprint() {
    let fixture = Fixture::new();
    let key = format!("{}:stop:0:0", Host::CodexCli.hook_file(&fixture.project).display());
    let text = format!(
        "features.hooks = false\nprojects.'{}'.trust_level = 'trusted'\n\
         hooks.state.'{key}'.trusted_hash = 'x'\nhooks.state.other.trusted_hash = 'y'\n",
        fixture.project.root.display()
    );
    assert_eq!(
        fixture.fingerprint("config.toml", &text),
        format!(r#"[true,true,[[{},{{"trusted_hash":"x"}}]]]"#, json!(key))
    );
    assert_eq!(fixture.fingerprint("config.toml", "not TOML"), "[false,false,[]]");
}

#[test]
fn claude_settings_keep_their_fingerprint() {
    let text = r#"{"disableAllHooks": true, "env": {"OTHER": "1", "PAQAD_ENABLE": "0"},
        "hooks": {"Stop": [{"hooks": [{"command": "paqad hook stop claude-code; exit 0"}]}]}}"#;
    let fixture = Fixture::new();
    for name in [".claude/settings.local.json", ".claude/settings.json"] {
        assert_eq!(
            fixture.fingerprint(name, text),
            r#"Stop None {"command":"paqad hook stop claude-code; exit 0"}
disableAllHooks
env.PAQAD_ENABLE="0""#
        );
        assert_eq!(fixture.fingerprint(name, "\u{feff}{}"), "");
    }
}

#[test]
fn gemini_settings_keep_their_fingerprint() {
    let text = r#"// A comment.
        {"hooksConfig": {"enabled": false, "disabled": ["other", "paqad-gates"]},
        "hooks": {"AfterAgent": [{"hooks": [{"command": "paqad hook stop gemini-cli; exit 0"}]}]}}"#;
    let fixture = Fixture::new();
    assert_eq!(
        fixture.fingerprint(".gemini/settings.json", text),
        r#"AfterAgent None {"command":"paqad hook stop gemini-cli; exit 0"}
hooksConfig.enabled
hooksConfig.disabled has paqad-gates"#
    );
    let trust = |level: &str| {
        let entries = json!({ fixture.project.root.to_str().unwrap(): level });
        fixture.fingerprint("trustedFolders.json", &entries.to_string())
    };
    assert_eq!(trust("TRUST_FOLDER"), "Some(true)");
    assert_eq!(trust("DO_NOT_TRUST"), "Some(false)");
    assert_eq!(fixture.fingerprint("trustedFolders.json", ""), "None");
}
