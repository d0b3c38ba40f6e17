#!/usr/bin/env bash
# Installs the last commit in each way that a user can, outside the checkout, and uses the result.
# Usage: tests/package/check.sh VERSION [clone|archive|debian]...
# OBJECTS_FROM may name a build of the work tree, whose objects spare the clone from compiling.
set -euo pipefail

version=$1
shift
source=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset MAKEFLAGS MFLAGS MAKELEVEL BUILD CC CFLAGS CPPFLAGS LDFLAGS ONLY PREFIX DESTDIR STRICT

fail() {
    echo "$*"
    exit 1
}

# expect WHAT PATTERN COMMAND...
expect() {
    local output
    output=$("${@:3}") || fail "$1: '${*:3}' failed"
    grep -qE -- "$2" <<<"$output" || fail "$1: no '$2' from '${*:3}':"$'\n'"$output"
}

has_every_part() {
    local part
    for part in 'man/man1/pmutop.1*' bash-completion/completions/pmutop 'zsh/*/_pmutop' \
        fish/vendor_completions.d/pmutop.fish doc/pmutop/README.md 'doc/pmutop/docs/*.md'; do
        expect "$part is installed" . find "$1" -path "*/share/$part"
    done
    expect "libiberty's notice is installed" . grep -rl 'Free Software Foundation' "$1/share/doc"
}

is_hardened() {
    expect 'position independent' 'Flags:.* PIE' readelf -d "$1"
    expect 'bound at start' 'BIND_NOW' readelf -d "$1"
    expect 'read-only relocations' 'GNU_RELRO' readelf -lW "$1"
    expect 'no executable stack' 'GNU_STACK.* RW ' readelf -lW "$1"
    expect 'stack protector' '__stack_chk_fail' readelf -W --dyn-syms "$1"
}

is_fortified() {
    expect 'fortified' '__[a-z]*printf_chk' readelf -W --dyn-syms "$1"
}

# CI runs this on spare CPU time, so the server may take any time to get to its hot functions.
first_hot_function() {
    grep -m1 -oE '"symbol": ?"(scan_token|escape_html)"' \
        <("$1" -p "$2" --view functions --format json)
}

watches_a_process() {
    expect 'version' "pmutop $version" "$1" --version
    "$work/server" 900 >/dev/null 2>&1 &
    # shellcheck disable=SC2064 # the pid is wanted now
    trap "kill $!" EXIT
    expect 'watches a process' symbol first_hot_function "$1" $!
    expect 'ends well' '"view": ?"threads"' "$1" -p $! --duration 0.2 --view threads --format json
}

# The copies are newer than the clone's sources, so make takes them as they are. The other two ways
# show that the commit compiles.
reuse_objects() {
    local target=$PWD/clone/build
    [ -n "${OBJECTS_FROM-}" ] && git -C "$source" diff --quiet HEAD || return 0
    mkdir "$target"
    git -C clone ls-files '*.c' ':!tests' ':!demo' | sed 's/c$/o/' |
        (cd "$OBJECTS_FROM" && xargs cp --parents -t "$target")
}

# gcc with the default flags, under a prefix with a space in it.
check_clone() {
    local prefix="$work/my prefix"
    git clone -q "file://$source" clone
    reuse_objects
    make -C clone install PREFIX="$prefix"
    mv clone moved
    has_every_part "$prefix"
    is_hardened "$prefix/bin/pmutop"
    is_fortified "$prefix/bin/pmutop"
    watches_a_process "$prefix/bin/pmutop"
    make -C moved uninstall PREFIX="$prefix"
    [ -z "$(find "$prefix" -type f -o -name pmutop)" ] || fail 'uninstall left files behind'
    [ -z "$(git -C moved status --porcelain)" ] || fail 'the build left files that git sees'
}

unpack_archive() {
    make -C "$source" dist BUILD="$PWD"
    tar xf "pmutop-$version.tar.gz"
    cd "pmutop-$version"
}

# clang with the user's own flags and the strict warnings, into a staging folder.
check_archive() {
    unpack_archive
    make install CC=clang CFLAGS=-O0 STRICT=1 DESTDIR="$work/staged"
    rm -r build
    has_every_part "$work/staged/usr/local"
    is_hardened "$work/staged/usr/local/bin/pmutop"
    watches_a_process "$work/staged/usr/local/bin/pmutop"
}

check_debian() {
    unpack_archive
    expect "debian/changelog's version" "^$version\$" dpkg-parsechangelog -S Version
    # The packaging is on trial here, and the optimiser would take most of the time.
    DEB_CFLAGS_APPEND=-Og dpkg-buildpackage --no-sign
    cd ..
    lintian --fail-on error,warning "pmutop_${version}"_*.changes
    apt-get install --simulate "./pmutop_${version}"_*.deb
    dpkg --extract "pmutop_${version}"_*.deb root
    has_every_part root/usr
    is_hardened root/usr/bin/pmutop
    is_fortified root/usr/bin/pmutop
    watches_a_process root/usr/bin/pmutop
}

make -s BUILD="$work" "$work/demo/server" >/dev/null
mv "$work/demo/server" "$work/server"

passed=0 failed=0
[ $# -gt 0 ] || set -- clone archive debian
for way in "$@"; do
    began=$SECONDS
    mkdir "$work/$way"
    # In the background, because `set -e` has no effect inside a condition.
    (cd "$work/$way" && "check_$way") >"$work/$way.log" 2>&1 &
    if wait $!; then
        echo "install from $way: passed in $((SECONDS - began)) s"
        passed=$((passed + 1))
    else
        tail -n 40 "$work/$way.log"
        echo "FAIL install from $way"
        failed=$((failed + 1))
    fi
done
echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ]
