# shellcheck shell=bash
# Installs the programs that the tests drive, outside the checkout, unless they are there.

TOOLS=${PAQAD_CI_TOOLS:-$HOME/.cache/paqad-ci}
# Paqad 0.1.0.
RELEASED_COMMIT=da55771

install_packages() {
    local installed sudo=
    installed=$(dpkg-query --show --showformat='${db:Status-Status}\n' "$@" 2>/dev/null | grep -c '^installed$' || true)
    [ "$installed" -ne $# ] || return 0
    [ "$(id -u)" -eq 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" >/dev/null
}

# Runs a command that fills the folder $1, unless an earlier run got to its end.
once() {
    local folder=$1
    shift
    [ ! -e "$folder/.complete" ] || return 0
    rm -rf "$folder"
    "$@" >/dev/null || return
    touch "$folder/.complete"
}

# Installs the npm package $2 at version $3, and prints the path of its program $1.
npm_program() {
    local folder=$TOOLS/$1-$3
    once "$folder" npm install --silent --no-audit --no-fund --prefix "$folder" "$2@$3" || return
    echo "$folder/node_modules/.bin/$1"
}

install_hosts() {
    CODEX_BIN=$(npm_program codex @openai/codex 0.177.4)
    CLAUDE_BIN=$(npm_program claude @anthropic-ai/claude-code 2.1.358)
    GEMINI_BIN=$(npm_program gemini @google/gemini-cli 0.72.0)
    export CODEX_BIN CLAUDE_BIN GEMINI_BIN
}

conda_environment() {
    local folder=$TOOLS/$1
    shift
    command -v micromamba >/dev/null || { echo 'error: install micromamba first' >&2; exit 1; }
    once "$folder" micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "$@"
}

# Only the named programs go on PATH, so that an environment's own libraries and tools hide nothing.
expose() {
    local environment=$1 program
    shift
    mkdir -p "$TOOLS/bin"
    for program in "$@"; do
        rm -f "$TOOLS/bin/$program"
        printf '#!/bin/bash\nexec %q "$@"\n' "$TOOLS/$environment/bin/$program" >"$TOOLS/bin/$program"
        chmod +x "$TOOLS/bin/$program"
    done
}

install_installer_tools() {
    conda_environment scripts powershell actionlint ruby
    expose scripts pwsh actionlint ruby
    conda_environment msi msitools=0.106
    expose msi wixl msibuild msiinfo
    export PATH=$TOOLS/bin:$PATH
}

# Debian 12's is too old to keep its references in a reftable.
install_recent_git() {
    conda_environment git 'git>=2.46'
    export RECENT_GIT=$TOOLS/git/bin/git
}

install_jj() {
    conda_environment jj jujutsu
    export JJ_BIN=$TOOLS/jj/bin/jj
}

download_wheels() {
    python3 -m pip download --quiet --dest "$1" pytest colorama setuptools 2>&1
}

# For a pytest suite that is installed with no network.
install_uv_and_pytest() {
    conda_environment uv uv
    once "$TOOLS/wheels" download_wheels "$TOOLS/wheels"
    export UV_BIN=$TOOLS/uv/bin/uv PYTEST_WHEELS=$TOOLS/wheels
}

install_test_runners() {
    conda_environment go go-nocgo
    once "$TOOLS/runners" npm install --silent --no-audit --no-fund --prefix "$TOOLS/runners" jest@30 mocha@12 vitest@5
    export GO_BIN=$TOOLS/go/bin/go NODE_RUNNERS=$TOOLS/runners/node_modules
}

# Builds the commit $2 of this repository, and leaves its program in the folder $1.
build_commit() {
    mkdir -p "$1/source"
    git archive "$2" | tar -x -C "$1/source" || return
    cargo build --quiet --locked --bin paqad --manifest-path "$1/source/Cargo.toml" --target-dir target || return
    cp target/debug/paqad "$1/paqad"
    rm -rf "$1/source"
}

# The tests of updating and of rolling back drive the last release, which a shallow clone does not have.
install_released_program() {
    local folder=$TOOLS/paqad-$RELEASED_COMMIT
    if [ -e "$folder/.complete" ] || git cat-file -e "$RELEASED_COMMIT" 2>/dev/null; then
        once "$folder" build_commit "$folder" "$RELEASED_COMMIT"
        export RELEASED_BIN=$folder/paqad
    fi
}

install_zig() {
    python3 -m venv "$TOOLS/zig"
    "$TOOLS/zig/bin/pip" install --quiet cargo-zigbuild==0.25.1 ziglang==0.17.1 2>&1
}

install_cross_toolchain() {
    rustup --quiet target add x86_64-unknown-linux-musl aarch64-unknown-linux-musl x86_64-pc-windows-gnu aarch64-apple-darwin
    once "$TOOLS/zig" install_zig
}

# Runs a command that builds for another system, whose output is kept apart from the usual one's.
cross() {
    PATH="$TOOLS/zig/bin:$PATH" CARGO_TARGET_DIR="$PWD/target/cross" "$@"
}

# Runs a command whose release builds need only work, not be fast.
unoptimised() {
    CARGO_PROFILE_RELEASE_OPT_LEVEL=0 CARGO_PROFILE_RELEASE_LTO=false CARGO_PROFILE_RELEASE_CODEGEN_UNITS=16 "$@"
}
