#!/bin/sh
# Installs Paqad {{version}} in ~/.paqad-ai. It needs no root.
#
#   curl -fsSL {{url}}/install.sh | sh
#   curl -fsSL {{url}}/install.sh | sh -s -- --no-modify-path
#
# The braces make the shell read all of this before it runs any, so a download that is cut off does
# nothing.
{
set -eu

VERSION='{{version}}'
ASSETS='{{assets_url}}'
# One line for each kind of machine, with its archive and that archive's SHA-256.
ARCHIVES='{{archives}}'

fail() {
    printf 'error: %s\n' "$1" >&2
    exit 1
}

has() {
    command -v "$1" >/dev/null 2>&1
}

machine() {
    system=$(uname -s)
    processor=$(uname -m)
    # Under Rosetta, uname says x86_64 on Apple silicon.
    if [ "$system" = Darwin ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then
        processor=arm64
    fi
    case $processor in
        x86_64 | amd64) echo "$system-intel" ;;
        aarch64 | arm64) echo "$system-arm" ;;
        *) echo "$system-$processor" ;;
    esac
}

download() {
    if has curl; then
        if [ -t 2 ]; then noise=--progress-bar; else noise=--silent; fi
        curl "$noise" --show-error --fail --location --proto-redir =https --connect-timeout 30 \
            --speed-limit 1 --speed-time 30 --output "$2" "$1"
    elif has wget; then
        # These are the only options that BusyBox's wget shares with GNU's.
        wget -q -O "$2" "$1"
    else
        fail 'neither curl nor wget is installed'
    fi
}

sha256() {
    if has sha256sum; then
        sha256sum
    elif has shasum; then
        shasum -a 256
    elif has openssl; then
        openssl dgst -sha256 -r
    else
        fail 'the download cannot be checked: install sha256sum, shasum or openssl'
    fi
}

main() {
    for argument in "$@"; do
        case $argument in
            --no-modify-path) ;;
            -h | --help)
                echo "Installs Paqad $VERSION in ~/.paqad-ai. --no-modify-path leaves your shell's start-up files alone."
                exit
                ;;
            *) fail "unknown option $argument; the only one is --no-modify-path" ;;
        esac
    done
    [ -d "${HOME:-}" ] || fail 'HOME must name your home folder'

    wanted=$(machine)
    row=$(echo "$ARCHIVES" | while read -r kind rest; do [ "$kind" != "$wanted" ] || echo "$rest"; done)
    [ -n "$row" ] || fail "Paqad $VERSION has no build for $(uname -s) on $(uname -m). On Windows, use install.ps1."
    archive=${row% *}

    # In the home rather than in /tmp, where programs may be forbidden to run.
    work=$(mktemp -d "$HOME/.paqad-install.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    trap 'exit 1' HUP INT TERM

    download "$ASSETS/$archive" "$work/archive" || fail "could not download $ASSETS/$archive"
    found=$(sha256 <"$work/archive")
    [ "${found%% *}" = "${row#* }" ] || fail "$archive does not have the expected SHA-256 hash, so nothing was installed"
    (cd "$work" && tar -xzof archive)
    "$work/paqad" self install "$@" </dev/null
}

main "$@"
}
