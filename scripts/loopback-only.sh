#!/usr/bin/env bash
# Runs a command in a network namespace that has only loopback. Argo CD's metrics and OCM's webhooks listen on every
# address, and cannot be told not to.
set -euo pipefail

up=(sh -c 'ip link set lo up && exec "$@"' sh)
if [[ "$(id -u)" == 0 ]]; then
  exec unshare --net "${up[@]}" "$@"
fi
# Only root can bring the interface up. The command then runs as the caller again, for the tests of file permissions.
exec unshare --net --map-root-user "${up[@]}" unshare --map-user="$(id -u)" --map-group="$(id -g)" "$@"
