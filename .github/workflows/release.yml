# A tag such as v1.2.3 builds, tries and publishes a release. See docs/releasing.md.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - name: Install Zig, because rustc alone links no static PIE on Arm
        if: runner.os == 'Linux'
        run: |
          # shellcheck source=/dev/null
          . .ci/tools.sh
          install_zig
          echo "$TOOLS/zig/bin" >>"$GITHUB_PATH"
      - run: rustup update stable && rustup target add "$TARGET"
      - run: cargo run --locked -p paqad-dist -- build --target "$TARGET" --version "${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: program-${{ matrix.target }}
          path: |
            target/${{ matrix.target }}/release/paqad
            target/${{ matrix.target }}/release/paqad*.exe
          if-no-files-found: error

  package:
    needs: build
    runs-on: ubuntu-24.04
    environment: release
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with: { pattern: "program-*", path: programs }
      - name: Build the tool, before any key is in reach
        run: |
          rustup update stable && cargo build --locked -p paqad-dist
          "$CONDA/bin/conda" create --yes --prefix "$RUNNER_TEMP/msi" --override-channels --channel conda-forge msitools=0.106
      - name: Package it twice, for users and for a rehearsal on loopback
        env:
          KEY: ${{ secrets.PAQAD_SIGNING_KEY }}
          RETIRED_KEYS: ${{ secrets.PAQAD_RETIRED_KEYS }}
          RELEASES: ${{ github.server_url }}/${{ github.repository }}/releases
        run: |
          PATH=$PATH:$RUNNER_TEMP/msi/bin
          common=(--version "${GITHUB_REF_NAME#v}")
          # A pre-release has no MSI.
          [[ $GITHUB_REF_NAME == *-* ]] || common+=(--complete)
          for program in programs/*/paqad programs/*/paqad.exe; do
            folder=$(dirname "$program")
            common+=(--binary "${folder#programs/program-}=$program")
          done
          umask 077
          printf '%s\n' "$KEY" >"$RUNNER_TEMP/key"
          keys=(--key "$RUNNER_TEMP/key")
          for retired in $RETIRED_KEYS; do
            printf '%s\n' "$retired" >"$RUNNER_TEMP/retired-${#keys[@]}"
            keys+=(--retired-key "$RUNNER_TEMP/retired-${#keys[@]}")
          done
          target/debug/paqad-dist package "${common[@]}" "${keys[@]}" --out release \
            --url "$RELEASES/latest/download" --assets-url "$RELEASES/download/$GITHUB_REF_NAME"
          target/debug/paqad-dist keygen "$RUNNER_TEMP/rehearsal-key"
          target/debug/paqad-dist package "${common[@]}" --key "$RUNNER_TEMP/rehearsal-key" --out rehearsal \
            --url http://127.0.0.1:8765
      - uses: actions/upload-artifact@v4
        with: { name: release, path: release, if-no-files-found: error }
      - uses: actions/upload-artifact@v4
        with: { name: rehearsal, path: rehearsal, if-no-files-found: error }

  rehearse:
    needs: package
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with: { name: rehearsal, path: rehearsal }
      - run: dist/rehearse.sh rehearsal "${GITHUB_REF_NAME#v}"

  publish:
    needs: rehearse
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v5
        with: { name: release, path: release }
      - name: Upload to a draft, and publish it only if every file arrived whole
        run: |
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release/*
          gh release download "$GITHUB_REF_NAME" --dir uploaded
          diff --recursive release uploaded
          # Every user updates from the latest release, so a fix to an older line must not become that.
          latest=$(gh release view --json tagName --jq .tagName || true)
          newest=$(printf '%s\n' "$latest" "$GITHUB_REF_NAME" | sort --version-sort | tail -n 1)
          case $GITHUB_REF_NAME in
            *-*) kind=--prerelease ;;
            "$newest") kind=--latest ;;
            *) kind=--latest=false ;;
          esac
          gh release edit "$GITHUB_REF_NAME" --draft=false "$kind"
