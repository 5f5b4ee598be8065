#!/bin/bash
# Runs a command as a user who is not root. Root needs mounts of its own for that, as isolated.sh gives.
set -euo pipefail
[ "$(id -u)" -eq 0 ] || exec "$@"

# The toolchains lie in root's home, which no other user may enter. Here they get one that they may.
open=$(mktemp -d)
mount -t tmpfs -o mode=755 none "$open"
for entry in "$HOME"/.[!.]* "$HOME"/*; do
    if [ -d "$entry" ]; then
        mkdir "$open/${entry##*/}"
        mount --rbind "$entry" "$open/${entry##*/}"
    fi
done
mount --rbind "$open" "$HOME"
umount --lazy "$open"
rmdir "$open"
# The tests put their own files there.
mount -t tmpfs -o mode=1777 none target/tmp
exec setpriv --reuid=4321 --regid=4321 --clear-groups "$@"
