#!/bin/sh
# Usage: sieve.sh FIRST LAST. Gives the flow the primes of that range, as the list Primes.
awk -v first="$1" -v last="$2" 'BEGIN {
    for (factor = 2; factor * factor <= last; factor++) {
        if (factor in crossed)
            continue
        for (n = factor * factor; n * n <= last; n += factor)
            crossed[n]
        n = first + (factor - first % factor) % factor
        for (n = n > factor ? n : 2 * factor; n <= last; n += factor)
            crossed[n]
    }
    printf "{"
    for (n = first > 2 ? first : 2; n <= last; n++)
        if (!(n in crossed))
            printf "%s%d", count++ ? ", " : "", n
    print "}"
}' | xjob set -stdin Primes
