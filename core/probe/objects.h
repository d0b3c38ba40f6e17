// What a blocked thread waits for: the reason, and the lock, file or socket.
#pragma once

#include "core/probe/probes.h"

// The thread need not be a watched one. The caller owns the text of the result.
struct probed_wait objects_interpret(struct probes *probes, struct thread_id thread,
                                     const struct task_syscall *call);
bool object_is_terminal(const char *link);
void objects_free(struct probes *probes);
