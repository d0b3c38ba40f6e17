// The kernel ends a task's events early in its exit, so no record covers the freeing of its memory.
// For a target that starts a process for each job, that is up to a fifth of all CPU time.
#pragma once

#include "core/model/interval.h"

// Shares what the processes' totals have beyond the rows among the threads that exited, as an
// estimate. Those totals must be of the rows' threads and no others.
void exits_add_missing_time(struct interval *interval);
