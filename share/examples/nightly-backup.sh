#!/bin/sh
# For cron: backs up the pool into a new folder in $1, and then keeps only the latest seven there.
set -eu
cd "${1:?say where the backups go}"
xpool backup "xpool-$(date +%Y%m%d-%H%M%S)"
printf '%s\n' xpool-????????-?????? | head -n -7 | xargs -r rm -r
