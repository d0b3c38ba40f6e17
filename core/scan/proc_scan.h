// Reads from /proc the names, states and mappings of a live target that records cannot tell: those
// at the start, after records were lost, and when switch records come on again.
#pragma once

#include "core/scan/polling.h"
#include "pmu/live/session.h"

struct proc_scan {
    const struct kernel *kernel;
    const struct cpuset *cpus; // those watched; empty for all
    struct collector *collector;
    struct notes *notes;
    struct polling polling;
};

struct proc_readers proc_scan_readers(struct proc_scan *scan);
// Gives the thread its name, and its state unless records have told that.
void proc_scan_thread(struct proc_scan *scan, struct thread_id id);
// After a loss: ends the tasks that are gone, and has all mappings read again.
void proc_scan_after_loss(struct proc_scan *scan);
// Before an interval is cut, once the collector's time has reached its end.
void proc_scan_finish_interval(struct proc_scan *scan);
