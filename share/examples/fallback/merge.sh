#!/bin/sh
# Usage: merge.sh FILE,FILE... Merges sorted files.
echo "$1" | tr , '\n' | while read -r file; do cat "$file"; done | LC_ALL=C sort -g
