#!/bin/sh
# Usage: fetch.sh SAMPLE TRY. Stands for a download, from a server that sometimes drops the line.
case $1.$2 in
north.*) printf '%s\n' 70 4 19 ;;
south.*) printf '%s\n' 2.5e1 8 1e2 ;;
east.0) echo "the connection was lost" >&2 && exit 1 ;;
east.*) printf '%s\n' 33 5 61 ;;
*) echo "there is no sample $1" >&2 && exit 2 ;;
esac
