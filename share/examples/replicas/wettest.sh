#!/bin/sh
# wettest.sh TOWN MEMORY: prints that town's readings from its input, the highest first.
readings=$(awk -F, -v town="$1" '$1 == town { print $2 }' | sort -nr -S "$2") || exit
echo "$readings"
echo "$readings" | head -n 1 | xjob set -stdin Most
