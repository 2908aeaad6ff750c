#!/bin/sh
# Reads two numbers, and counts the primes from the first to the second.
read -r first last
count=$(seq "$first" "$last" | factor | grep -c '^[0-9]*: [0-9]*$')
echo "There are $count primes from $first to $last."
