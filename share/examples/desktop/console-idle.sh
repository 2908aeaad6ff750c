#!/bin/sh
# Tells xpool for how many seconds the graphical session has been idle, as systemd-logind has it.
# A desktop environment that never reports idleness keeps its machine free of jobs.
set -eu

seat() {
    loginctl show-seat seat0 --value --property "$1"
}

if [ "$(seat IdleHint)" = yes ]; then
    echo "ConsoleIdle = $(($(date +%s) - $(seat IdleSinceHint) / 1000000))"
else
    echo "ConsoleIdle = 0"
fi
