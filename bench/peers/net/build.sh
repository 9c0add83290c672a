#!/bin/sh
# Builds the generator and the servers into $PEERS_BUILD. Usage: build.sh [TARGET...]
# A target whose toolchain is missing is skipped; one that fails to compile is an error.
# CC and CXX may hold several words.
# shellcheck disable=SC2086
set -eu
src=$(cd "$(dirname "$0")" && pwd)
out=${PEERS_BUILD:-$src/../../../build/peers/net}
env=${PEERS_ENV:-$src/../../../build/peers/env}
CC=${CC:-gcc} CXX=${CXX:-g++}
mkdir -p "$out"
out=$(cd "$out" && pwd)

skip() { echo "skipped $target: $1"; rm -f "$out/$target"; }
compiles() { code=$1; shift; printf '%b\n' "$code" | "$@" -fsyntax-only - 2>/dev/null; }
compile() { "$src/../compile.sh" "$1" "$src/$target" "$out" || { [ $? = 77 ] || exit 1; return 1; }; }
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
        compile rust || continue
        cp -f "$out/rust/target/release/tokio-peer" "$out/tokio" ;;
    go) compile go || continue ;;
    *) echo "unknown target: $target" >&2; exit 2 ;;
    esac
    echo "built $out/$target"
done
