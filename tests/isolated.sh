#!/bin/sh
# Runs a command in a network namespace that has nothing but loopback, and with mounts of its own.
set -eu
if [ "$(id -u)" -eq 0 ]; then user=; else user=--map-root-user; fi
# shellcheck disable=SC2016  # The inner shell expands "$@".
exec unshare --net --mount ${user:+"$user"} sh -c 'ip link set lo up && exec "$@"' sh "$@"
