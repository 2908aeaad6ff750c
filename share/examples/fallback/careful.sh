#!/bin/sh
# Sorts numbers of any kind.
LC_ALL=C sort -g
