// The kernel ends a task's events early in its exit, so no record covers the freeing of its memory.
// For a target that starts a process for each job, that is up to a fifth of all CPU time.
#pragma once

#include "core/model/interval.h"

// Shares what the processes' totals have beyond the rows among those that exited, as an estimate.
// Every thread and child of those processes must have its row. A child comes into the totals only
// when it is waited for, so `balance`, the totals less the rows, is kept from one call to the next.
void exits_add_missing_time(struct interval *interval, int64_t *balance);
