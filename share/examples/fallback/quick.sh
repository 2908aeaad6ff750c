#!/bin/sh
# Sorts whole numbers, and gives up with 3 at anything else.
numbers=$(cat)
case $numbers in
*[!0-9[:space:]]*) echo "not all numbers are whole" >&2 && exit 3 ;;
esac
echo "$numbers" | sort -n
