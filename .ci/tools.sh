# shellcheck shell=bash
# Installs the programs that the tests drive, outside the checkout, unless they are there.

TOOLS=${PAQAD_CI_TOOLS:-$HOME/.cache/paqad-ci}
CODEX_VERSION=0.177.4

install_packages() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    local sudo=
    [ "$(id -u)" -eq 0 ] || sudo=sudo
    $sudo apt-get update -qq
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "$@" >/dev/null
}

install_codex() {
    local folder=$TOOLS/codex-$CODEX_VERSION
    export CODEX_BIN=$folder/node_modules/.bin/codex
    [ -x "$CODEX_BIN" ] || npm install --silent --no-audit --no-fund --prefix "$folder" "@openai/codex@$CODEX_VERSION"
}
