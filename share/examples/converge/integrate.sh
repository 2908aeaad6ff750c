#!/bin/sh
# Usage: integrate.sh LOW HIGH STRIPS. Gives the flow the Area under 4 / (1 + x * x).
area=$(LC_ALL=C awk -v low="$1" -v high="$2" -v strips="$3" 'BEGIN {
    width = (high - low) / strips
    for (i = 0; i < strips; i++) {
        x = low + (i + 0.5) * width
        area += width * 4 / (1 + x * x)
    }
    printf "%.15f", area
}') && xjob set Area "$area"
