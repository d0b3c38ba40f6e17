#!/usr/bin/env bash
# Holds the layout that docs/architecture.md describes. Run it from the top of the tree.
set -euo pipefail

# A folder may include its own headers and those of the folders before it.
order=(
    util
    pmu/{abi,proc,files,events,topdown,target,live,perfdata,doctor}
    core/symbols/{base,elf,dwarf,go,unwind,code,types,binary,kernel,jit,hotspot} core/symbols
    core/{model,collect,scan,python,probe,resources,capture,feed,resolve,query,views}
    core/views/{threads,waits} core/{findings,annotate,export}
    tui/{term,cli,launch,batch,selftest,widgets,panes,screen} tui
)
most_files=32

sources() { find util pmu core tui -name '*.[ch]' | sort; }

wrong_includes() {
    # shellcheck disable=SC2016 # the $ are awk's
    sources | xargs awk -v order="${order[*]}" '
        function folder(path) { sub("/[^/]*$", "", path); return path }
        BEGIN { count = split(order, names, " "); for (i = 1; i <= count; i++) rank[names[i]] = i }
        FNR == 1 {
            here = folder(FILENAME)
            if (!(here in rank)) print FILENAME ": its folder has no place in the order"
        }
        /^#include <n?curses/ && here !~ /^tui/ { print FILENAME ":" FNR ": only tui/ knows curses" }
        /^#include "/ && here in rank {
            split($0, parts, "\"")
            there = folder(parts[2])
            if (!(there in rank) || rank[there] > rank[here])
                print FILENAME ":" FNR ": " here "/ may not include " parts[2]
        }'
}

crowded_folders() {
    sources | xargs dirname | sort | uniq -c |
        awk -v most="$most_files" '$1 > most { print $2 "/ has " $1 " files, over " most }'
}

repeated_tags() {
    sources | xargs grep -ohE '\b(struct|union|enum) [a-z_0-9]+ \{' | cut -d' ' -f2 | sort | uniq -d |
        sed 's/.*/the type tag & has more than one meaning/'
}

# Tests of the whole program lie in tests/tui/.
stray_tests() {
    find tests/{util,pmu,core,tui} -name 'test_*.c' -printf '%h\n' | sort -u | while read -r tests; do
        [ -d "${tests#tests/}" ] || echo "$tests/ mirrors no folder"
    done
}

problems=$(wrong_includes && crowded_folders && repeated_tags && stray_tests)
[ -z "$problems" ] && exit 0
echo "$problems" >&2
exit 1
