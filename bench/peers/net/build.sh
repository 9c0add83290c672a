#!/bin/sh
# Builds the generator and the servers into $PEERS_BUILD. Usage: build.sh [TARGET...]
# A target whose toolchain is missing is skipped; one that fails to compile is an error.
# CC and CXX may hold several words.
# shellcheck disable=SC2086
set -eu
src=$(cd "$(dirname "$0")" && pwd)
out=${PEERS_BUILD:-$src/../../../build/peers/net}
env=${PEERS_ENV:-$src/../../../build/peers/env}
crates=${PEERS_CRATES:-$(dpkg -L librust-tokio-dev 2>/dev/null | sed -n 's|/tokio-1[^/]*$||p' | head -n 1)}
CC=${CC:-gcc} CXX=${CXX:-g++}
mkdir -p "$out"
out=$(cd "$out" && pwd)

skip() { echo "skipped $target: $1"; rm -f "$out/$target"; }
compiles() { code=$1; shift; printf '%b\n' "$code" | "$@" -fsyntax-only - 2>/dev/null; }
c() { $CC -std=gnu11 -O3 -g -Wall -Wextra -pthread -o "$out/$target" "$src/$target.c" "$@"; }

[ $# -gt 0 ] || set -- loadgen epoll uring libuv asio tokio go
for target; do
    case $target in
    epoll) c ;;
    loadgen | uring)
        compiles '#include <liburing.h>\nvoid *p = io_uring_submit_and_wait_min_timeout;' $CC -D_GNU_SOURCE -isystem "$env/include" -xc ||
            { skip "needs liburing 2.8 or later"; continue; }
        c -isystem "$env/include" -L"$env/lib" -Wl,-rpath,"$env/lib" -luring ;;
    libuv)
        compiles '#include <uv.h>' $CC -xc || { skip "needs libuv"; continue; }
        c -luv ;;
    asio)
        compiles '#include <boost/version.hpp>\nstatic_assert(BOOST_VERSION >= 108100);' $CXX -std=c++20 -isystem "$env/include" -xc++ ||
            { skip "needs a C++20 compiler and Boost 1.81 or later"; continue; }
        $CXX -std=c++20 -O3 -DNDEBUG -Wall -pthread -isystem "$env/include" -o "$out/asio" "$src/asio.cpp" ;;
    tokio)
        { command -v cargo && ls -d "$crates"/tokio-1.*; } >/dev/null 2>&1 ||
            { skip "needs cargo, and librust-tokio-dev or vendored crates in PEERS_CRATES"; continue; }
        mkdir -p "$out/tokio-crate" # a copy, so that Cargo.lock and target/ stay out of the sources
        cp -pR "$src/tokio/." "$out/tokio-crate"
        (cd "$out/tokio-crate" && cargo build --quiet --release --offline --target-dir target \
            --config 'source.crates-io.replace-with="local"' --config "source.local.directory=\"$crates\"")
        cp -f "$out/tokio-crate/target/release/tokio-peer" "$out/tokio" ;;
    go)
        go=$(PATH=$env/bin:$PATH command -v go) || { skip "needs Go 1.21 or later"; continue; }
        GOCACHE=$out/go-cache GOTOOLCHAIN=local CGO_ENABLED=0 "$go" build -o "$out/go" "$src/go/main.go" ;;
    *) echo "unknown target: $target" >&2; exit 2 ;;
    esac
    echo "built $out/$target"
done
