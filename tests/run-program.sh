#!/bin/sh
# run-program.sh PROGRAM ARGUMENT...: builds a self-checking program with coaxcc, and runs it.
set -eu
program=$1
shift
mkdir -p "$(dirname "$program")"
"$COAXCC" "$@" -o "$program"
exec "$program"
