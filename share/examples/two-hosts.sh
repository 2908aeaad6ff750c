#!/bin/sh
# A head and a second host on this one computer. They share no files, so the job gets a sandbox.
set -eu
top=$(mktemp -d)
cd "$top"
on() { host=$1 && shift && XPOOL_DIR=$top/$host "$@"; }
trap 'on node xpool stop; on head xpool stop; rm -rf "$top"' EXIT

on head xpool start -set NETWORK_INTERFACE=127.0.0.1 -set NUM_CPUS=0
on head xpool invite | on node xpool join - -set MACHINE_NAME=node -set FILESYSTEM_DOMAIN=elsewhere
on head xpool hosts

printf 'pear\napple\n' >fruit
on head xsubmit -wait - <<'END'
shell                = sort fruit > sorted
transfer_input_files = fruit
queue
END
cat sorted
