#!/bin/sh
# Learns from its own ad how often it has run.
earlier=$(sed -n 's/^NumJobCompletions = //p' "$_CONDOR_JOB_AD")
[ "$earlier" -ge 2 ] || exit 1
echo "It worked after $earlier failures."
