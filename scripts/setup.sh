#!/bin/sh
# setup.sh JOB: installs the Debian packages that are missing for that job.
set -eu

# PACKAGE, or PACKAGE:COMMAND where the command from any other source will do.
clients="libssl-dev libc-ares-dev libpq-dev libmariadb-dev libsqlite3-dev libhiredis-dev"
build="gcc:cc libc6-dev make:make cmake:cmake pkgconf:pkg-config $clients libsodium-dev libjansson-dev
    liburing-dev libuv1-dev"
package="$build dpkg-dev:dpkg-shlibdeps file:file"
examples="libglib2.0-dev libcurl4-openssl-dev"
servers="openssl:openssl postgresql mariadb-server redis-server"
tools="$build $examples gcc:gcc clang:clang python3:python3 git:git clang-format:clang-format"
differential="libstb-dev libxxhash-dev uthash-dev libjsmn-dev"
lint="$tools $differential clang-tidy:clang-tidy flake8:flake8 mypy:mypy shellcheck:shellcheck
    mingw-w64-x86-64-dev"
test="$tools $package libclang-rt-dev clangd:clangd autoconf:autoconf automake:automake
    ccache:ccache valgrind:valgrind meson:meson ninja-build:ninja groff-base:groff
    $differential csmith:csmith libcsmith-dev fonts-dejavu-core sound-theme-freedesktop
    clang-19:clang-19 g++:g++ $servers spin:spin gdb:gdb"
host="gcc:cc libc6-dev make:make cmake:cmake python3:python3"
windows="$host gcc-mingw-w64-x86-64-posix wine64"
firmware="$host gcc-arm-none-eabi libnewlib-dev qemu-system-arm:qemu-system-arm"
cross="$host qemu-user gcc-aarch64-linux-gnu gcc-i686-linux-gnu gcc-s390x-linux-gnu
    libc6-dev-arm64-cross libc6-dev-i386-cross libc6-dev-s390x-cross"
bench="$tools g++:g++ clang-19:clang-19 libomp-19-dev libtbb-dev cargo-web:cargo
    librust-tokio-dev librust-rayon-dev $servers gnuplot-nox:gnuplot cloc:cloc"

job=${1:-}
case $job in
build) wanted=$build ;;
package) wanted=$package ;;
lint) wanted=$lint ;;
test) wanted=$test ;;
windows) wanted=$windows ;;
firmware) wanted=$firmware ;;
cross) wanted=$cross ;;
bench) wanted=$bench ;;
*) echo "usage: $0 build|package|lint|test|windows|firmware|cross|bench" >&2 && exit 2 ;;
esac
wanted=$(echo "$wanted" | tr -s ' ' '\n' | sort -u)

if ! command -v apt-get >/dev/null; then
    echo "No apt-get here, so nothing is installed. On Debian this job uses:"
    echo "$wanted" | cut -d: -f1 | xargs
    exit 0
fi

is_present() {
    case $1 in
    *:*) command -v "${1#*:}" >/dev/null ;;
    *) [ "$(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null)" = installed ] ;;
    esac
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

set --
for need in $wanted; do
    is_present "$need" || set -- "$@" "${need%:*}"
done
[ $# -gt 0 ] || exit 0

if [ "$(id -u)" -ne 0 ] && ! command -v sudo >/dev/null; then
    echo "Packages are missing, and there is no sudo. As root, run: $0 $job" >&2
    echo "It will install: $*" >&2
    exit 1
fi

echo "Installing $*"
as_root apt-get update -qq
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"
