#!/bin/sh
# Builds the programs into $PEERS_BUILD/bin.   usage: build.sh [TARGET...]
# A target whose toolchain is missing is skipped; one that fails to compile makes the exit status 1.
# The flag variables are split into words on purpose, and build_* is called by a computed name.
# shellcheck disable=SC2048,SC2086,SC2317
set -u
src=$(cd "$(dirname "$0")" && pwd)
build=${PEERS_BUILD:-$src/../../../build/peers/micro}
env=${PEERS_ENV:-$src/../../../build/peers/env}
gcc=${PEERS_GCC:-gcc} gxx=${PEERS_GXX:-g++}
clang=${PEERS_CLANG:-clang-19} clangxx=${PEERS_CLANGXX:-clang++-19}
mkdir -p "$build/bin" || exit 1
build=$(cd "$build" && pwd)
bin=$build/bin
opt="-O2 -DNDEBUG -Wall -pthread -falign-functions=64"
cxx="-std=c++20 $opt"

skip() { echo "skip $target: $1"; }
have() { command -v "$1" >/dev/null || { skip "$1 not found"; return 1; }; }

# probe WHAT HEADER COMPILER [FLAG...]: can that compiler find the header?
probe() {
    what=$1 header=$2
    shift 2
    have "$1" || return 1
    echo "#include <$header>" | "$@" -x c++ -E - >/dev/null 2>&1 || { skip "$what not found"; return 1; }
}

build_c() {
    have "$gcc" || return 0
    $gcc $opt -fno-optimize-sibling-calls "$src/c/floor.c" -o "$bin/c"
}

build_cpp_gcc() {
    have "$gxx" || return 0
    $gxx $cxx -fno-exceptions "$src/cpp/main.cpp" -o "$bin/cpp-gcc"
}

build_cpp_clang() {
    have "$clangxx" || return 0
    $clangxx $cxx -fno-exceptions "$src/cpp/main.cpp" -o "$bin/cpp-clang"
}

build_asio() {
    probe "Boost 1.87 or later" boost/asio/config.hpp "$clangxx" -isystem "$env/include" || return 0
    $clangxx $cxx -isystem "$env/include" -DBOOST_ASIO_RECYCLING_ALLOCATOR_CACHE_SIZE=16 \
        "$src/asio/main.cpp" -o "$bin/asio"
}

build_fiber() {
    have "$clangxx" || return 0
    set -- "$env"/lib/libboost_context.so.*
    [ -e "$1" ] || { skip "libboost_context not found in $env/lib"; return 0; }
    $clangxx $cxx -fno-plt -isystem "$env/include" "$src/fiber/main.cpp" "$1" -Wl,-rpath,"$env/lib" -o "$bin/fiber"
}

build_tbb() {
    probe oneTBB tbb/task_group.h "$gxx" || return 0
    $gxx $cxx "$src/tbb/main.cpp" -ltbb -o "$bin/tbb"
}

build_omp() {
    probe libomp omp.h "$clang" -fopenmp || return 0
    $clang $opt -fopenmp "$src/omp/main.c" -o "$bin/omp"
}

build_go() {
    "$src/../compile.sh" go "$src/go" "$build" || { [ $? = 77 ]; return; }
    cp "$build/go" "$bin"
}

build_rust() {
    have cargo || return 0
    [ "$(cargo --version | cut -d. -f2)" -ge 85 ] || { skip "needs cargo 1.85 or later"; return 0; }
    "$src/../compile.sh" rust "$src/rust" "$build" || { [ $? = 77 ]; return; }
    cp "$build/rust/target/release/tokio" "$build/rust/target/release/rayon" "$bin"
}

targets="c cpp-gcc cpp-clang asio fiber tbb omp go rust"
status=0
for target in ${*:-$targets}; do
    case " $targets " in
    *" $target "*) echo "build $target" ;;
    *) echo "unknown target $target; choose from: $targets" >&2 && exit 1 ;;
    esac
    "build_$(echo "$target" | tr - _)" || { echo "FAILED $target" >&2; status=1; }
done
exit $status
