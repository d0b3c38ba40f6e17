// A finding is one plain sentence on what is most worth knowing of a window. Findings are worked
// out from the intervals, as tables are, so a capture gives the same ones. docs/findings.md has the
// rules.
#pragma once

#include "core/query/query.h"
#include "core/query/tuples.h"
#include "pmu/abi/record.h"
#include "util/buffer.h"

// From the most serious. RULE(kind, its name in files, the function that looks for it)
#define EACH_RULE(RULE)                                              \
    RULE(FINDING_DEADLOCK, "deadlock", find_deadlocks)               \
    RULE(FINDING_LOCK, "lock", find_locks)                           \
    RULE(FINDING_QUOTA, "quota", find_quota)                         \
    RULE(FINDING_CPU_STARVED, "cpu-starved", find_starvation)        \
    RULE(FINDING_STALL, "stall", find_stalls)                        \
    RULE(FINDING_DISK, "disk", find_disk_waits)                      \
    RULE(FINDING_MEMORY_GROWTH, "memory-growth", find_growth)        \
    RULE(FINDING_FALSE_SHARING, "false-sharing", find_false_sharing) \
    RULE(FINDING_HOT_FUNCTION, "hot-function", find_hot_functions)

#define NUMBER_RULE(kind, ...) kind,
enum finding_kind { EACH_RULE(NUMBER_RULE) };

struct finding {
    enum finding_kind kind;
    struct buffer text;              // it holds the target's names: escape it on the way out
    size_t filler_at, filler_length; // words of the text that a narrow screen can do without
    VECTOR(struct thread_id) threads;
    struct query rows; // the view, event and pins behind it; read it with findings_rows
    bool has_event;    // those rows are of one event, which is to be selected
    double weight;     // orders those of one kind
};

// All zeroes is an empty one.
struct findings {
    VECTOR(struct finding);   // the most serious first
    bool are_judged;          // false where the window is too short for any rule
    bool names_pending;       // some names were still loading
    struct buffer remark;     // where there are none: the wait that takes most time, or empty
    struct saved_tuples pins; // their own, so that the names go when they do
};

// They are of the input's whole window: no zoom or filter applies. If it is interrupted
// it gives false, and leaves `findings` as they were.
bool findings_update(struct findings *findings, const struct query_input *input);
// The query for the rows behind one of them. It outlives them.
struct query findings_rows(const struct findings *findings, const struct finding *finding);
void findings_free(struct findings *findings);
const char *finding_kind_name(enum finding_kind kind);
