#!/bin/sh
# Follows the manual: the demo, `cargo install` from the path and from a git URL, and a first release.
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CARGO_TARGET_DIR="$source/target"

cd "$source"
cargo run --quiet --release -- demo | grep 'Paqad: Safe to merge'
cargo install --quiet --locked --root "$scratch/path" --path .
cargo install --quiet --locked --root "$scratch/git" --git "file://$source" paqad

for way in path git; do
    home=$scratch/home-$way
    git init --quiet "$home/project"
    env -i HOME="$home" PATH="$PATH" "$scratch/$way/bin/paqad-ai" -C "$home/project" onboard >/dev/null
    # The hooks' path must follow the next `cargo install`.
    test "$(readlink "$home/.paqad-ai/bin/paqad")" = "$(realpath "$scratch/$way/bin/paqad")"
    env -i HOME="$home" PATH="$PATH" "$scratch/$way/bin/paqad" -C "$home/project" doctor | grep 'Codex hooks wired'
done

cargo run --quiet -p paqad-dist -- keygen "$scratch/key" >/dev/null
CARGO_TERM_QUIET=true cargo run -p paqad-dist -- package --url https://releases.example/paqad \
    --key "$scratch/key" --out "$scratch/release" --version 12.3.4
tar -xzf "$scratch"/release/paqad-12.3.4-*.tar.gz -C "$scratch" paqad
test "$("$scratch/paqad" --version)" = 'paqad 12.3.4'
if readelf --program-headers "$scratch/paqad" | grep INTERP; then
    echo 'error: the released program is not static' >&2
    exit 1
fi
