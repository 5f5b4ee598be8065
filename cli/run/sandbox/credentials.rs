//! Where a user's credentials lie.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use paqad_engine::project::Project;
use paqad_engine::util::{files, paths, secrets};
use paqad_installer::{Host, Machine};
use strum::VariantArray;

/// Keys, sign-ins, password stores, browsers' profiles and shells' histories, from the home.
const IN_HOME: &str = "
    .1password .age .ansible/galaxy_token .authinfo .authinfo.gpg .aws .azure .bash_history .boto
    .cache/huggingface/stored_tokens .cache/huggingface/token .cargo/credentials .cargo/credentials.toml
    .composer/auth.json .copilot .databrickscfg .docker/config.json .env .fly .gem/credentials
    .git-credentials .gnupg .gsutil .hex/hex.config .kaggle .kube .local/share/fish/fish_history
    .local/share/gem/credentials .local/share/keyrings .local/share/kwalletd .local/share/opencode/auth.json
    .local/share/uv/credentials .m2/settings-security.xml .mozilla .my.cnf .mysql_history .netrc .oci
    .password-store .pgpass .pki .psql_history .pulumi/credentials.json .pypirc .python_history .s3cfg
    .sentryclirc .ssh .terraform.d/credentials.tfrc.json .terraformrc .thunderbird .vault-token .wrangler
    .Xauthority .histfile .node_repl_history .rediscli_history .sqlite_history .zhistory .zsh_history
    Library/Cookies Library/Keychains snap/firefox
    Library/Application\u{a0}Support/Firefox Library/Application\u{a0}Support/Google/Chrome";

/// The same, from `~/.config`.
const IN_CONFIG_HOME: &str = "
    .wrangler 1Password BraveSoftware chromium composer/auth.json configstore containers/auth.json
    dart/pub-credentials.json doctl gcloud gh git/credentials github-copilot glab-cli google-chrome
    helm/registry hub microsoft-edge mozilla netlify op pypoetry/auth.toml rclone sops stripe";

/// Variables that move such a file or folder, each with the name of the file in it, if it is not all of it.
const MOVED_BY: &str = "
    AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE AZURE_CONFIG_DIR
    CARGO_HOME/credentials CARGO_HOME/credentials.toml CLOUDSDK_CONFIG DOCKER_CONFIG/config.json GH_CONFIG_DIR
    GNUPGHOME GOOGLE_APPLICATION_CREDENTIALS HF_HOME/token HISTFILE KUBECONFIG NETRC PASSWORD_STORE_DIR PGPASSFILE
    XAUTHORITY ZDOTDIR/.zsh_history";

/// Files in the home that a build needs for its settings, and that may hold a secret too.
const SETTINGS: &str = "
    .bundle/config .bunfig.toml .cargo/config .cargo/config.toml .condarc .config/pip/pip.conf
    .config/pnpm/rc .config/uv/uv.toml .gradle/gradle.properties .m2/settings.xml .npmrc
    .nuget/NuGet/NuGet.Config .pip/pip.conf .yarnrc .yarnrc.yml";
/// Those that are kept in a project too, outside git.
const SETTINGS_IN_PROJECT: &str = ".bundle/config .npmrc";
/// Variables that move such a file.
const SETTINGS_MOVED_BY: &str = "
    BUNDLE_USER_CONFIG CARGO_HOME/config CARGO_HOME/config.toml CONDARC GRADLE_USER_HOME/gradle.properties
    NPM_CONFIG_USERCONFIG npm_config_userconfig PIP_CONFIG_FILE UV_CONFIG_FILE XDG_CONFIG_HOME/pip/pip.conf
    XDG_CONFIG_HOME/pnpm/rc XDG_CONFIG_HOME/uv/uv.toml";

/// In a list, a no-break space stands for a space within a name.
fn below_each(folders: &[&Path], list: &str) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for name in list.split_ascii_whitespace() {
        paths.extend(folders.iter().map(|folder| folder.join(name.replace('\u{a0}', " "))));
    }
    paths
}

/// The paths that a list of variables names.
fn named_by(variables: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in variables.split_ascii_whitespace() {
        let (variable, name) = entry.split_once('/').unzip();
        let value = std::env::var_os(variable.unwrap_or(entry)).unwrap_or_default();
        for mut path in std::env::split_paths(&value).filter(|path| path.is_absolute()) {
            path.extend(name);
            found.push(path);
        }
    }
    found
}

/// Those that are there, with links resolved.
pub fn hidden(machine: &Machine, homes: &[&Path]) -> Vec<PathBuf> {
    let mut found = below_each(homes, IN_HOME);
    // Not every tool heeds `XDG_CONFIG_HOME`.
    found.extend(below_each(
        &[&machine.config_home, &machine.home().join(".config")],
        IN_CONFIG_HOME,
    ));
    found.extend(Host::VARIANTS.iter().flat_map(|host| host.credentials(machine)));
    found.extend(named_by(MOVED_BY));
    // Tools that keep dotfiles in one place link each key into its folder.
    for folder in found.clone() {
        let entries =
            files::names(&folder).unwrap_or_default().into_iter().map(|name| folder.join(name));
        found.extend(entries.filter(|entry| entry.is_symlink() && entry.is_file()));
    }
    found.retain(|path| path.is_file() || path.is_dir());
    found.iter().map(|path| paths::real(path)).collect()
}

/// The settings files that do hold a secret, each with its text without that. In git's, a remote's
/// address may hold a token.
pub fn masked(
    project: &Project,
    homes: &[&Path],
    git_configs: &[PathBuf],
) -> BTreeMap<PathBuf, String> {
    let mut candidates = below_each(homes, SETTINGS);
    candidates.extend(below_each(&[&project.root], SETTINGS_IN_PROJECT));
    candidates.extend(named_by(SETTINGS_MOVED_BY));
    candidates.extend_from_slice(git_configs);
    let mut masked = BTreeMap::new();
    for path in candidates {
        let Ok(Some(text)) = files::read_text(&path) else { continue };
        let without = secrets::mask_settings(&text);
        if without != text {
            masked.insert(paths::real(&path), without);
        }
    }
    masked
}
