#!/bin/sh
# Usage: exports.sh stubs.c|aliases.ld OUR-ARCHIVE OPEN-MPI-LIBDIR OPEN-MPI-INCLUDEDIR
#
# A program only loads if the rank library has every symbol that it could take from Open MPI.
# stubs.c has those that our archive lacks: functions that refuse, and zeroed data of the real size.
# aliases.ld gives each MPI_ function its PMPI_ name.
set -eu
product=$1 ours=$2 libdir=$3 includedir=$4

symbols() {
    nm -P -t d -g --defined-only "$ours" | sed 's/^/ours /'
    grep -oE '\bompi_[a-z0-9_]+' "$includedir/mpi.h" | sed 's/^/wanted /'
    for bindings in "$libdir"/libmpi_*.so; do
        [ ! -e "$bindings" ] || nm -P -D -u "$bindings" | sed 's/^/wanted /'
    done
    nm -P -t d -D --defined-only "$libdir/libmpi.so" | sed 's/^/real /'
}

symbols | awk -v product="$product" '
function fail(text) {
    print "exports.sh: " text >"/dev/stderr"
    failed = 1
}

function stub(name, is_function, size) {
    if (!is_function)
        printf "EXPORTED _Alignas(16) char %s[%d];\n", name, size
    else if (name ~ /_(f2c|c2f)$/)
        printf "REFUSED(%s, fault_fortran)\n", name
    else
        printf "REFUSED(%s, fault_unsupported)\n", name
}

BEGIN {
    print "/* Made by exports.sh. */"
    if (product == "stubs.c")
        print "#include \"mpirank/fault.h\""
}
$1 == "ours" { our_size[$2] = $5 + 0 }
$1 == "wanted" { wanted[$2] = 1 }
$1 == "real" && ($2 in wanted || $2 ~ /^(P?MPIX?_|OMPI_C_)/) {
    found++
    is_function = $3 ~ /[TW]/
    if ($2 ~ /^PMPI/) {
        if (product == "aliases.ld")
            printf "%s = %s;\n", $2, substr($2, 2)
    } else if (!($2 in our_size)) {
        if (product == "stubs.c")
            stub($2, is_function, $5)
    } else if (!is_function && our_size[$2] != $5 + 0) {
        fail($2 " has " $5 + 0 " bytes in Open MPI, and " our_size[$2] " here")
    }
}
END {
    if (!found)
        fail("found no symbols of Open MPI")
    exit failed
}'
