#!/usr/bin/env bash
# Runs test programs and adds up their results. Usage: tests/run.sh BUILD PROGRAM...
# Tests run side by side, as far as each one's kind allows (see tests/support/harness.h).
#   TEST_JOBS        the most that may run at once
#   TEST_CONCURRENT  if set, only the tests that are marked CONCURRENT run
#   TEST_RETRIES     so many tests that fail beside others may run once more, alone (default 0)
#   TEST_IN_TURN     if set, a program runs, and is retried, with all of its tests, for a slow guest
# Each test's seconds (real, user, system) are kept in BUILD/times.txt. A sanitizer's report from
# any process counts as a failure.
set -euo pipefail

build=$1
shift

cpus=$(nproc) locked=$(ulimit -l)
# All of a user's rings share one allowance, and only a process's own limit lets it go beyond that.
if [ "$locked" != unlimited ] && [ "$locked" -lt 8192 ]; then jobs=1; else jobs=16; fi
jobs=${TEST_JOBS:-$jobs} retries=${TEST_RETRIES:-0}

# An unprivileged test may not be able to enter the checkout, so it gets copies.
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
chmod 755 "$stage"
for item in "$build/pmutop" "$build/workloads" "$build/demo" tests/fixtures; do
    if [ -e "$item" ]; then cp -r "$item" "$stage/"; fi
done
chmod -R a+rX "$stage"
export PMUTOP_TEST_STAGE=$stage PMUTOP_TEST_SOURCE=$PWD
# Tests that run a compiler or make must not take over this build's settings.
unset MAKEFLAGS MFLAGS MAKELEVEL CFLAGS LDFLAGS

# Lines of "PROGRAM PASSED FAILED SKIPPED", any number for each program.
results=$stage/results
: >"$results"
: >"$build/times.txt"

# count_failure PROGRAM MESSAGE
count_failure() {
    echo "FAIL $1: $2"
    echo "${1##*/} 0 1 0" >>"$results"
}

# Prints and removes the reports in a folder. Mere warnings, such as the leak checker's about a
# process that was killed under it, are not reports.
take_reports() {
    local folder=$1 program=$2 name=$3 report
    for report in "$folder"/report.*; do
        [ -e "$report" ] || continue
        if grep -qsE 'Sanitizer:|runtime error:' "$report"; then
            count_failure "$program" "${name:+$name: }a sanitizer reported in process ${report##*.}
$(head -n 120 "$report")"
        fi
        rm -f "$report"
    done
}

# A neighbour can spoil a test that measures the real scheduler. A crash is never tried again.
claim_retry() {
    local i
    grep -q '^FAIL ' "$1" && ! grep -qE 'Received signal|Early exit' "$1" || return 1
    for ((i = 0; i < retries; i++)); do
        if mkdir "$stage/retry-$i" 2>/dev/null; then return 0; fi
    done
    return 1
}

# run FOLDER PROGRAM [TEST]
run() {
    local folder=$1 program=$2 name=${3-} status=0 ended='' began=$SECONDS line
    local pattern='^([^ ]+): ([0-9]+) passed, ([0-9]+) failed, ([0-9]+) skipped$'
    local TIMEFORMAT="%2R %2U %2S ${program##*/} $name"
    if [ -n "$name" ]; then export CK_RUN_CASE=$name; fi
    { time "$program" >"$folder/log" 2>&1 </dev/null; } 2>>"$build/times.txt" || status=$?
    if [ "$status" -ne 0 ] && claim_retry "$folder/log"; then
        echo "again $program $name" >>"$stage/all"
        sed 's/^FAIL /RETRY /' "$folder/log" | grep -vE "$pattern"
        take_reports "$folder" "$program" "$name"
        return
    fi
    while IFS= read -r line; do
        if [[ $line =~ $pattern ]]; then
            ended=${BASH_REMATCH[*]:1}
            # A run in turn is slow, and may be cut short.
            if [ -z "$name" ]; then echo "RAN ${program##*/} in $((SECONDS - began)) s"; fi
        else
            printf '%s\n' "$line"
        fi
    done <"$folder/log"
    if [ -n "$ended" ]; then
        echo "$ended" >>"$results"
    else
        count_failure "$program" "${name:+$name: }ended with status $status and no result"
    fi
    take_reports "$folder" "$program" "$name"
}

# Runs each "PROGRAM [TEST]" of a list that no other worker has claimed. Creating a file that does
# not exist yet is the claim.
work_through() (
    list=$1 folder=$1.worker-$2 number=0
    # A test may hide a child's stderr or expect it to fail, so reports go to files.
    mkdir -m 1777 "$folder"
    export ASAN_OPTIONS=log_path=$folder/report:detect_stack_use_after_return=1:${ASAN_OPTIONS-}
    export UBSAN_OPTIONS=log_path=$folder/report:print_stacktrace=1:${UBSAN_OPTIONS-}
    export TSAN_OPTIONS=log_path=$folder/report:second_deadlock_stack=1:${TSAN_OPTIONS-}
    while read -r program name; do
        [ -d "$folder" ] || break # the run was interrupted
        number=$((number + 1))
        set -o noclobber
        { true >"$list.claim-$number"; } 2>/dev/null || continue
        set +o noclobber
        run "$folder" "$program" "$name"
    done <"$list"
)

# Prints "KIND PROGRAM TEST" for each test. A program's tests are spread evenly over the list,
# since they tend to wait or to compute all alike.
list_tests() {
    local program tests i
    for program in "$@"; do
        "$program" --list >"$stage/list" || count_failure "$program" 'cannot list its tests' >&2
        mapfile -t tests <"$stage/list"
        for i in "${!tests[@]}"; do
            echo "$(((i + 1) * 1000 / ${#tests[@]})) ${tests[i]/ / "$program" }"
        done
    done | sort -rn | cut -d' ' -f2-
}

# run_kind KIND JOBS
run_kind() {
    local list=$stage/$1 count=$(($2 < jobs ? $2 : jobs)) began=$SECONDS worker workers=()
    sed -n "s/^$1 //p" "$stage/all" >"$list"
    [ -s "$list" ] || return 0
    for ((worker = 0; worker < count; worker++)); do
        work_through "$list" "$worker" &
        workers+=($!)
    done
    for worker in "${workers[@]}"; do
        wait "$worker" || count_failure tests/run.sh 'a worker ended early'
    done
    echo "RAN $(wc -l <"$list") $1 tests, $count at a time, in $((SECONDS - began)) s"
}

if [ -n "${TEST_IN_TURN-}" ]; then
    printf '%s\n' "$@" >"$stage/programs"
    : >"$stage/all"
    work_through "$stage/programs" 0
else
    list_tests "$@" >"$stage/all"
    run_kind shared $((4 * cpus))
    run_kind free-cpu "$cpus"
    retries=0
    run_kind idle-machine 1
fi
retries=0
run_kind again 1

sort "$results" | awk '
    function line(p, f, s) { return p + 0 " passed, " f + 0 " failed, " s + 0 " skipped" }
    !($1 in passed) { names[++count] = $1 }
    { passed[$1] += $2; failed[$1] += $3; skipped[$1] += $4; p += $2; f += $3; s += $4 }
    END {
        for (i = 1; i <= count; i++)
            print names[i] ": " line(passed[names[i]], failed[names[i]], skipped[names[i]])
        print line(p, f, s)
        exit (f > 0 || p == 0)
    }'
