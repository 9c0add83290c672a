#!/bin/sh
# compile.sh go|rust SOURCES FOLDER: builds a peer from the folder SOURCES, if it has changed.
# A Go program becomes FOLDER/go, and a crate's programs are left in FOLDER/rust/target/release.
# Exits with 77 if the toolchain is missing.
set -eu
env=${PEERS_ENV:-$(dirname "$0")/../../build/peers/env}
mkdir -p "$3"
folder=$(cd "$3" && pwd)

skip() { echo "skip $1" >&2; exit 77; }

case $1 in
go)
    [ -d "$env/bin" ] && PATH=$(cd "$env/bin" && pwd):$PATH
    command -v go >/dev/null || skip "Go: go was not found"
    cd "$2"
    CGO_ENABLED=0 GOTOOLCHAIN=local GOCACHE=$(dirname "$folder")/go-cache \
        go build -o "$folder/go" ./*.go ;;
rust)
    # By default the crates are Debian's librust-*-dev packages.
    crates=${PEERS_CRATES:-$(dpkg -L librust-tokio-dev 2>/dev/null | sed -n 's|/tokio-[^/]*/Cargo.toml$||p')}
    command -v cargo >/dev/null || skip "Rust: cargo was not found"
    [ -d "$crates" ] || skip "Rust: it needs librust-tokio-dev, or vendored crates in PEERS_CRATES"
    # In a copy, so that no lock file lands among the sources. Functions are aligned as C's are.
    mkdir -p "$folder/rust"
    cp -Rp "$2/." "$folder/rust"
    RUSTFLAGS="-C llvm-args=-align-all-functions=6" cargo build --quiet --release --offline \
        --manifest-path "$folder/rust/Cargo.toml" --target-dir "$folder/rust/target" \
        --config 'source.crates-io.replace-with="local"' --config "source.local.directory=\"$crates\"" ;;
*) echo "usage: $0 go|rust SOURCES FOLDER" >&2 && exit 2 ;;
esac
