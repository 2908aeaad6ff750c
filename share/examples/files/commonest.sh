#!/bin/sh
# Usage: commonest.sh FILE. Writes its most frequent word that ignored.txt lacks to ./commonest.
tr -cs '[:alpha:]' '\n' <"$1" | grep -vixFf ignored.txt | sort | uniq -c | sort -rn |
    awk 'NR == 1 { print $2, $1 }' >commonest
