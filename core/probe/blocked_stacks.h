// The user stack of a blocked thread, read while it stays as it is: /proc gives its stack pointer
// and its address, and call frame information leads from those to its callers.
#pragma once

#include "core/probe/probes.h"

// Leaves the chain empty where the stack cannot be read, or the thread has moved on meanwhile.
void blocked_stack_read(struct probes *probes, struct process *process, int32_t tid,
                        const struct task_syscall *call, struct chain *chain);
// The same for its Python stack. `call` is NULL for a thread that is running.
void blocked_script_read(struct probes *probes, struct task *task, const struct task_syscall *call,
                         struct script_stack *stack);
// Whether the thread is in that call yet. One that runs counts only with `may_have_woken`.
bool blocked_is_still_in(const struct probes *probes, struct thread_id thread,
                         const struct task_syscall *call, bool may_have_woken);
