#!/usr/bin/env bash
# Runs the test programs in each guest in turn, and adds up their results.
# Usage: tests/guest/run.sh OUTPUT 'GUEST FOLDER BUILD FILE...'...
# A GUEST is ARCH or ARCH-VERSION, and its console is kept in OUTPUT/GUEST.log.
set -euo pipefail

output=$1
shift
mkdir -p "$output"

passed=0 failed=0 skipped=0
for guest in "$@"; do
    read -r name folder build rest <<<"$guest"
    read -ra files <<<"$rest"
    # An emulated kernel takes a second to list its symbols, in each run of pmutop. The host's tests
    # have no use for them, and each of the guest's own shows them again as it starts.
    command='echo 2 >/proc/sys/kernel/kptr_restrict; '
    command+="TEST_RETRIES=$((${TEST_RETRIES:-0} / 4)) "
    command+="${CK_RUN_CASE:+CK_RUN_CASE=${CK_RUN_CASE@Q}} TEST_IN_TURN=1 bash tests/run.sh build"
    for file in "${files[@]}"; do
        if [[ $file == */test_* ]]; then command+=" build/$file"; fi
    done

    log=$output/$name.log
    tests/guest/boot.sh "${name%%-*}" "$folder" "$build" "$command" "${files[@]}" 2>&1 | tee "$log" |
        sed -u "s/^/$name: /" || true
    if [[ $(<"$log") =~ $'\n'([0-9]+)\ passed,\ ([0-9]+)\ failed,\ ([0-9]+)\ skipped ]]; then
        passed=$((passed + BASH_REMATCH[1]))
        failed=$((failed + BASH_REMATCH[2]))
        skipped=$((skipped + BASH_REMATCH[3]))
    else
        echo "FAIL the $name guest ended with no result"
        failed=$((failed + 1))
    fi
done
echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
