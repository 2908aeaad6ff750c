#!/bin/sh
# Usage: payment.sh AMOUNT PERCENT YEARS. Prints the monthly payment that pays off a loan.
awk -v amount="$1" -v percent="$2" -v years="$3" 'BEGIN {
    rate = percent / 100 / 12
    payment = amount * rate / (1 - (1 + rate) ^ (-12 * years))
    printf "%s at %s%% over %s years: %.2f a month\n", amount, percent, years, payment
}'
