#!/bin/sh
# Usage: stage.sh prepare|fit|report
set -e

case $1 in
prepare) echo 14 ;;
fit)
    factor=$(cat factor.txt)
    echo $(($(cat prepare.out) * factor))
    ;;
report) echo "The result is $(cat fit.out)." ;;
esac
