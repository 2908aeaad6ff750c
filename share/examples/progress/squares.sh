#!/bin/sh
# Sums the squares up to 100 in ten rounds, and keeps its state in its own ad.
set -e
last=$(xjob get -default 0 Percent)
sum=$(xjob get -default 0 Sum)
while [ "$last" -lt 100 ]; do
    for number in $(seq $((last + 1)) $((last + 10))); do
        sum=$((sum + number * number))
    done
    last=$((last + 10))
    xjob set Percent "$last" Sum "$sum"
    sleep 0.3
done
echo "The squares up to 100 add up to $sum."
