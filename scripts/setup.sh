# shellcheck shell=bash
# What quickstart, check and fuzz share. They source it from the top of the tree.

# Debian's Python packages are for this interpreter, whichever one comes first in PATH.
export PYTHON=${PYTHON:-/usr/bin/python3}

# A line for each Debian package: its name, then a command that succeeds if its content is here.
BUILD_NEEDS='
gcc             command -v cc
libc6-dev       cc -E -include stdio.h -x c /dev/null
make            command -v make
autoconf        command -v autoreconf
automake        command -v automake
pkgconf         command -v pkg-config
flex            command -v flex
bison           command -v bison
libglib2.0-dev  pkg-config glib-2.0
libevent-dev    pkg-config libevent_core
libsqlite3-dev  pkg-config sqlite3
libpcre2-dev    pkg-config libpcre2-8
libjansson-dev  pkg-config jansson
libssl-dev      pkg-config openssl
libcurl4-openssl-dev  pkg-config libcurl
libpmix-dev     pkg-config pmix
libopenmpi-dev  pkg-config ompi-c
'
# shellcheck disable=SC2034 # for those who source this
FUZZ_NEEDS='
clang-14            command -v clang-14
libclang-rt-14-dev  clang_has_runtime fuzzer_no_main
llvm-14             command -v llvm-symbolizer-14
'

say() {
    printf '\n== %s\n' "$*"
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

python_has() {
    "$PYTHON" -c "import $1"
}

clang_has_runtime() {
    [ -f "$(clang-14 -print-file-name="libclang_rt.$1-$(uname -m).a")" ]
}

missing_packages() {
    local package probe
    while read -r package probe; do
        if [ -n "$package" ] && ! $probe >/dev/null 2>&1 </dev/null; then
            printf '%s ' "$package"
        fi
    done <<<"$1"
}

apt_get() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@")
    if [ "$(id -u)" -eq 0 ]; then
        "${command[@]}"
    else
        sudo "${command[@]}"
    fi
}

# install_missing [MORE NEEDS]: installs what the build, and the caller, need and the machine lacks.
install_missing() {
    local packages install
    read -ra packages <<<"$(missing_packages "$BUILD_NEEDS${1-}")"
    [ ${#packages[@]} -gt 0 ] || return 0
    command -v apt-get >/dev/null ||
        die "install your system's equivalents of these Debian packages: ${packages[*]}"

    say "Installing ${packages[*]}"
    [ "$(id -u)" -eq 0 ] || { command -v sudo >/dev/null && sudo true; } ||
        die "that needs root or sudo; have root run: apt-get install ${packages[*]}"
    install=(install -y --no-install-recommends "${packages[@]}")
    # The first try fails where the package lists are absent or stale.
    apt_get "${install[@]}" >/dev/null 2>&1 || {
        apt_get update || echo "Not all package lists could be updated; trying those that were." >&2
        quietly apt_get "${install[@]}"
    } || die "the packages were not installed; have root run: apt-get install ${packages[*]}"
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# build FOLDER [CONFIGURE'S OPTION]...: only what has changed is built again.
build() (
    quietly autoreconf --install &&
        mkdir -p "$1" && cd "$1" &&
        quietly ../configure "${@:2}" &&
        quietly make -j"$(nproc)"
)
