#include "core/probe/blocked_stacks.h"

#include "core/collect/probed_waits.h"
#include "core/collect/stacks.h"
#include "core/collect/tasks.h"
#include "core/probe/wait_reason.h"
#include "core/symbols/unwind/unwinder.h"
#include "pmu/files/task_memory.h"

// Each page costs as much again, and the first is enough for most stacks. A copy ends at a page's
// end.
enum { PAGE = 4096, LARGEST_COPY = 9 * PAGE, DEPTH_LIMIT = 32 };
static const size_t COPY_SIZES[] = {PAGE, 3 * PAGE, LARGEST_COPY};

// A copy takes the target's mmap lock, and so can block for as long as the target holds that.
enum { COPY_TIME_SHARE = 10 };
#define COPY_BURST (5 * NS_PER_SECOND)

bool blocked_is_still_in(const struct probes *probes, struct thread_id thread,
                         const struct task_syscall *call, bool may_have_woken)
{
    struct task *task = tasks_find_thread(probes->collector, thread);
    struct task_syscall again;
    struct held_file file = {0};
    const bool done = procfs_read_syscall(probes->kernel, task ? &task->syscall_file : &file,
                                          thread.pid, thread.tid, &again);
    held_file_close(&file);
    if (done && again.number == SYSCALL_RUNNING)
        return may_have_woken;
    return done && again.number == call->number && again.sp == call->sp && again.pc == call->pc;
}

void blocked_stack_read(struct probes *probes, struct process *process, int32_t tid,
                        const struct task_syscall *call, struct chain *chain)
{
    if (!call->pc || !syscall_is_native(call) || syscall_changes_mappings(call))
        return;
    if (!time_share_allows(&probes->stack_copies, COPY_BURST)) {
        notes_add_text(
            probes->notes,
            "some waits have no caller: reading the target's memory blocked, so it was put off");
        return;
    }
    // A JVM's tables are needed to leave its frames, and a stuck one has no sample to read them.
    if (tasks_find_map(probes->collector, process, call->pc))
        tasks_follow_jit(probes->collector, process, probes->collector->now);
    struct process_code code = {probes->collector, process};
    uint8_t bytes[LARGEST_COPY];
    uint64_t words[1 + DEPTH_LIMIT + 1] = {(uint64_t)PERF_CONTEXT_USER};
    struct blocked_thread thread = {call->sp, call->pc, bytes, 0};
    size_t depth = 0;
    enum unwind_end end = UNWIND_FAILED;
    for (size_t i = 0; i < COUNT_OF(COPY_SIZES) && end == UNWIND_FAILED; i++) {
        const size_t wanted = COPY_SIZES[i] - (size_t)(call->sp % PAGE) - thread.stack_size;
        const struct unpaid_time began = time_share_begin();
        const size_t got =
            task_memory_read(tid, call->sp + thread.stack_size, bytes + thread.stack_size, wanted);
        if (!got && errno == EPERM)
            notes_add_kind(
                probes->notes, NOTE_CANNOT_TRACE,
                "waits have no caller or holder: this system does not let pmutop read the "
                "target's memory, which takes process_vm_readv and CAP_SYS_PTRACE");
        time_share_end(&probes->stack_copies, began, COPY_TIME_SHARE);
        thread.stack_size += got;
        depth = unwind_blocked(&thread, &(struct unwind_space){stacks_find_code, &code}, words + 1,
                               DEPTH_LIMIT, &end);
        if (got < wanted)
            break;
    }
    // A stack that changed as it was read seldom leads all the way out. But a thread on our CPU
    // often preempts us, and then leaves whole frames of another call.
    const struct task *task = tasks_find(probes->collector, tid);
    const bool is_in_doubt = end != UNWIND_WHOLE || (task && task->shares_our_cpu);
    if (!thread.stack_size ||
        (is_in_doubt && !blocked_is_still_in(probes, (struct thread_id){process->pid, tid}, call,
                                             end == UNWIND_WHOLE)))
        return;
    words[1 + depth] = CHAIN_CUT;
    chain_set(chain, words, 1 + depth + (end != UNWIND_WHOLE));
}

void blocked_script_read(struct probes *probes, struct task *task, const struct task_syscall *call,
                         struct script_stack *stack)
{
    if (call && syscall_changes_mappings(call)) // reading its memory would wait for that
        return;
    if (probes->pythons && pythons_read_stack(probes->pythons, task, stack) && call &&
        !blocked_is_still_in(probes, (struct thread_id){task->process->pid, task->tid}, call,
                             false))
        stack->frames.count = 0;
}
