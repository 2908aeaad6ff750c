#!/bin/sh
# Deletes the .err files in which no job has complained.
for file in ./*.err; do
    [ -s "$file" ] || rm -f "$file"
done
