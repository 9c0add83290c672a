#!/bin/sh
# Measures the floors with one technique varied at a time. Arguments go to run.py.
out=${PEERS_BUILD:-$(dirname "$0")/../../../build/peers/net}
for variant in epoll-eagain epoll-level epoll-rw uring-nodefer uring-nofixed uring-oneshot uring-spin uring-gather; do
    set -- "$@" --server "$variant=env PEERS_OPTS=${variant#*-} '$out/${variant%-*}'"
done
exec "$(dirname "$0")/run.py" "$@"
