#!/bin/sh
# demo.sh BUILD: starts the chat server on SQLite in a temporary folder, and plays a conversation.
set -eu
examples=$(cd "$1/examples" && pwd)
if [ ! -x "$examples/chat-server" ]; then
    echo "The chat example was not built. scripts/setup.sh build installs what it needs." >&2
    exit 1
fi

folder=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server" 2>/dev/null || :; wait; rm -rf "$folder"' EXIT
trap 'exit 130' INT TERM
cd "$folder"
mkfifo output

start_server() {
    echo "\$ chat-server --listen 127.0.0.1:0"
    "$examples/chat-server" --listen 127.0.0.1:0 >output &
    server=$!
    read -r greeting <output
    echo "$greeting"
}

# Types each argument into a client.
visit() {
    printf '\n$ chat-client %s\n' "${greeting##* }"
    printf '> %s\n' "$@"
    printf '%s\n' "$@" | "$examples/chat-client" "${greeting##* }"
}

start_server
visit "/register bob builder" "/login bob builder" "/join lobby"
visit "/register alice wonderland" "/login alice wonderland" "/join lobby" "/who bob" \
    "/msg bob Are you there, Bob?" "/post lobby Tea at four."

printf '\n$ kill -9 %s\n' "$server"
kill -9 "$server"
wait "$server" 2>/dev/null || :
start_server

visit "/login bob builder" "/msg alice Here now, and nothing was lost." "/post lobby I'll bring cake."
visit "/login alice wonderland" "/history bob"

printf '\n$ kill %s\n' "$server"
kill "$server"
wait "$server"
server=
echo "The server has drained and stopped. docs/chat.md says how to run your own."
