#!/bin/sh
# demo.sh BUILD: starts the echo example, talks to it with the example client, and stops it.
set -eu
examples=$1/examples

"$examples/echo" &
server=$!
trap '{ kill "$server" && wait "$server"; } 2>/dev/null || :' EXIT
trap 'exit 130' INT TERM
echo "Started $examples/echo on 127.0.0.1:7000, as process $server."

# The server prints nothing, so watch the kernel's table: 7000 is 1B58, and 0A is LISTEN.
tries=0
until grep -q ':1B58 00000000:0000 0A' /proc/net/tcp || [ $tries -eq 50 ]; do
    tries=$((tries + 1))
    sleep 0.1
done
sleep 0.1
kill -0 "$server" 2>/dev/null || { echo "The server did not start." >&2 && exit 1; }

"$examples/echo-client"
echo "Stopping the server."
