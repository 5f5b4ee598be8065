#!/usr/bin/env bash
# Installs a release by each way that this system has, runs it, and removes it again.
# It changes the home and PATH, so it is for a throwaway machine or home.
#
#   rehearse.sh FOLDER VERSION    for a release packaged with --url http://127.0.0.1:8765
set -euo pipefail
cd "$1"
version=$2
url=http://127.0.0.1:8765
installed=$HOME/.paqad-ai/bin

case $(uname -s) in
    Linux | Darwin) python=python3 ;;
    *) python=python ;;
esac
$python -m http.server --bind 127.0.0.1 8765 >/dev/null 2>&1 &
server=$!
trap 'kill "$server"' EXIT
curl --fail --silent --retry 30 --retry-delay 1 --retry-connrefused "$url/manifest.json" >/dev/null

try() {
    test "$("$1/paqad-ai" --version)" = "paqad $version"
    "$1/paqad" demo | grep 'Paqad: Safe to merge'
    "$1/paqad" self update --check | grep 'up to date'
}

is_gone() {
    test ! -e "$installed/paqad" && test ! -e "$HOME/.codex/agents/paqad-planning.toml"
}

if [ "$python" = python3 ]; then
    curl -fsSL "$url/install.sh" | sh
else
    # Windows PowerShell 5.1, which every Windows has.
    powershell -NoProfile -Command "irm $url/install.ps1 | iex"
fi
try "$installed"
"$installed/paqad" self uninstall
is_gone

if [ "$(uname -s)" = Darwin ]; then
    brew tap-new --no-git local/rehearsal
    cp paqad.rb "$(brew --repository local/rehearsal)/Formula/"
    brew install local/rehearsal/paqad
    try "$(brew --prefix)/bin"
    brew uninstall paqad
fi

msi=paqad-$version-x86_64.msi
if [ "$python" = python ] && [ -e "$msi" ]; then
    windows_installer() {
        powershell -NoProfile -Command "exit (Start-Process msiexec -Wait -PassThru -ArgumentList '$1', '$msi', '/qn').ExitCode"
    }
    windows_installer /i
    try "$installed"
    windows_installer /x
    is_gone
fi
