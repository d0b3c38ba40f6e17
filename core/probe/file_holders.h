// Who holds a file lock.
#pragma once

#include "core/probe/probes.h"

// The pid that holds the file lock which the call waits for, or 0.
int32_t file_holders_find_lock(struct probes *probes, struct thread_id waiter,
                               const struct task_syscall *call);
