// What probes do once their time is spent or a wait is over, and what they let go of.
#include "core/collect/probed_waits.h"
#include "core/collect/tasks.h"
#include "core/probe/blocked_stacks.h"
#include "core/probe/holders.h"
#include "core/probe/objects.h"
#include "core/probe/owners.h"
#include "tests/support/process.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct probes start_probes(void)
{
    static const struct build_id kernel;
    static struct event_infos events = {.count = 1};
    static struct notes notes;
    events.items[0] = (struct event_info){.kind = EVENT_OFF_CPU, .state = EVENT_ON};
    struct collector *collector = collector_create(symbolizer_create());
    collector->recorded_kernel = &kernel;
    collector->events = &events;
    collector_start(collector, 0);
    return (struct probes){.kernel = &real_kernel, .collector = collector, .notes = &notes};
}

static void stop_probes(struct probes *probes)
{
    struct symbolizer *symbolizer = probes->collector->symbolizer;
    probes_free(probes);
    collector_free(probes->collector);
    symbolizer_free(symbolizer);
}

TEST(time_spent_blocked_is_paid_for_and_by_the_innermost_share_alone)
{
    struct time_share outer = {0}, inner = {0};
    const uint64_t start = clock_now();
    const struct unpaid_time outer_began = time_share_begin(), inner_began = time_share_begin();
    usleep(200000);
    time_share_end(&inner, inner_began, 1);
    time_share_end(&outer, outer_began, 1);
    ck_assert_uint_gt(inner.paid_until, start + 2 * NS_PER_SECOND);
    ck_assert_uint_lt(outer.paid_until, inner.paid_until - NS_PER_SECOND / 2);
}

static bool tries_copy(struct probes *probes, long call_number)
{
    uint64_t stack[1] = {0};
    const struct task_syscall call = {.number = call_number, .sp = (uintptr_t)stack, .pc = 1};
    struct task *task = tasks_get(probes->collector, getpid(), getpid());
    struct chain chain = {0};
    const uint64_t paid_until = probes->stack_copies.paid_until;
    blocked_stack_read(probes, task->process, task->tid, &call, &chain);
    vector_free(&chain.words);
    return probes->stack_copies.paid_until != paid_until;
}

TEST(no_stack_is_copied_while_that_would_block_or_after_it_has)
{
    struct probes probes = start_probes();
    ck_assert(tries_copy(&probes, SYS_read));
    ck_assert(!tries_copy(&probes, SYS_munmap));
    probes.stack_copies.paid_until = UINT64_MAX;
    ck_assert(!tries_copy(&probes, SYS_read));
    assert_contains(probes.notes->items[0].text, "some waits have no caller");
    stop_probes(&probes);
}

TEST(a_call_that_is_over_does_not_get_the_reason_of_the_next_wait)
{
    const pid_t pid = start_ready("troubled flock healthy");
    shell("until grep -q '^State:.S' /proc/%d/status; do sleep 0.05; done", pid);
    struct probes probes = start_probes();
    const struct task_syscall earlier = {
        .number = SYS_unlinkat, .sp = UINTPTR_MAX, .pc = UINTPTR_MAX};
    const struct thread_id thread = {pid, pid};
    ck_assert_int_eq(objects_interpret(&probes, thread, &earlier).reason, WAIT_UNKNOWN);
    // Without the right to read calls, wchan is all there is.
    const struct task_syscall hidden = {.number = SYSCALL_NONE};
    ck_assert_int_eq(objects_interpret(&probes, thread, &hidden).reason, WAIT_SLEEP);
    stop_probes(&probes);
}

static const struct probed_wait *add_lock_wait(struct probes *probes, int32_t tid, uint64_t seen_at,
                                               uint32_t flags)
{
    struct task *task = tasks_get(probes->collector, tid, tid);
    task->state = TASK_BLOCKED;
    task->is_followed[PARTNER_HOLDER] = true;
    vector_push(&probes->followed[PARTNER_HOLDER].tids, tid);
    task->probed = (struct probed_wait){.time = clock_now(),
                                        .reason = WAIT_FUTEX,
                                        .flags = WAIT_ON_LOCK | flags,
                                        .holder = alloc_one(struct probed_holder)};
    *task->probed.holder = (struct probed_holder){.references = 1, .seen_at = seen_at};
    return &task->probed;
}

TEST(a_holder_that_there_is_no_time_to_follow_becomes_unknown_unless_it_is_deadlocked)
{
    struct probes probes = start_probes();
    probes.followed[PARTNER_HOLDER].share.paid_until = UINT64_MAX;
    const struct probed_wait *stale = add_lock_wait(&probes, 7, 0, 0),
                             *deadlocked = add_lock_wait(&probes, 8, 0, WAIT_DEADLOCKED),
                             *fresh = add_lock_wait(&probes, 9, INT64_MAX, 0);
    probes_run(&probes);
    ck_assert(!stale->holder && deadlocked->holder && fresh->holder);
    stop_probes(&probes);
}

TEST(a_shared_locks_holder_stays_known_when_there_is_no_more_time_to_read_mappings)
{
    struct probes probes = start_probes();
    void *lock = mmap(NULL, 1, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const pid_t sharer = fork();
    if (!sharer)
        _exit(pause());
    const pid_t stranger = start_ready("troubled pool");
    const struct thread_id waiter = {getpid(), getpid()};
    for (int round = 0; round < 3; round++) {
        const uint64_t paid_until = probes.thread_scans.paid_until;
        const struct mutex_owner owner = {sharer, .is_shared = true},
                                 other = {stranger, .is_shared = true};
        ck_assert_int_eq(owners_find_thread(&probes, waiter, owner, (uintptr_t)lock).pid, sharer);
        ck_assert_int_eq(owners_find_thread(&probes, waiter, other, (uintptr_t)lock).pid, 0);
        // The second round reads nothing. By the third, the answers are old and the time is spent.
        ck_assert_int_eq(probes.thread_scans.paid_until == paid_until, round > 0);
        if (round != 1)
            continue;
        probes.thread_scans.paid_until = UINT64_MAX;
        for_each (known, &probes.shared_locks)
            known->checked_at = 0;
    }
    stop(sharer);
    stop_probes(&probes);
}

TEST(the_generated_code_of_a_holder_that_is_not_watched_is_let_go)
{
    struct probes probes = start_probes();
    struct symbolizer *symbolizer = probes.collector->symbolizer;
    const struct record_mmap code = {.path = "[anon]", .executable = true};
    const struct mapping_origin origin = {.mmap = &code, .pid = getpid()};
    struct module *first = symbolizer_module(symbolizer, &origin);
    probes.outsider = alloc_one(struct process);
    *probes.outsider = (struct process){.pid = getpid(), .task_count = 1};
    holders_end_round(&probes);
    struct module *second = symbolizer_module(symbolizer, &origin);
    ck_assert_ptr_ne(first, second);
    module_release(first);
    module_release(second);
    stop_probes(&probes);
}

static int refuse_event(const struct kernel *kernel, struct perf_event_attr *attr, pid_t pid,
                        int cpu, int group_fd, unsigned long flags)
{
    (void)kernel, (void)attr, (void)pid, (void)cpu, (void)group_fd, (void)flags;
    errno = EMFILE;
    return -1;
}

// Gives the first note of an interval that comes long after the last.
static const char *renew_much_later(struct wakeups *wakeups)
{
    struct notes *notes = &wakeups->collector->open->summary.notes;
    notes->count = 0;
    wakeups->opened_at = wakeups->renewed_at = MIN(wakeups->opened_at, 1);
    wakeups_renew(wakeups);
    return notes->count ? notes->items[0].text : "";
}

ROOT_TEST(wake_ups_are_sampled_again_after_a_failed_reopening)
{
    need_perf();
    struct probes probes = start_probes();
    struct kernel kernel = real_kernel;
    struct wakeups *wakeups = &probes.wakeups;
    *wakeups = (struct wakeups){&kernel, probes.collector, .per_second = 100};
    ck_assert_str_eq(renew_much_later(wakeups), "");
    if (wakeups->obstacle)
        skip("%s", wakeups->obstacle);
    tasks_get(probes.collector, getpid(), getpid()); // the filter leaves it out
    kernel.open_event = refuse_event;
    const char *note = renew_much_later(wakeups);
    assert_contains(note, "cannot be opened: Too many open files");
    ck_assert_uint_eq(wakeups->rings.all.count, 0);
    kernel.open_event = real_kernel.open_event;
    ck_assert_str_eq(renew_much_later(wakeups), "");
    ck_assert_uint_gt(wakeups->rings.all.count, 0);
    stop_probes(&probes);
}

ROOT_TEST(a_lack_of_descriptors_at_the_start_is_not_taken_for_a_lack_of_tracefs)
{
    need_perf();
    struct probes probes = start_probes();
    struct wakeups *wakeups = &probes.wakeups;
    *wakeups = (struct wakeups){&real_kernel, probes.collector, .per_second = 100};
    struct rlimit usual;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &usual), 0);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, usual.rlim_max});
    const char *note = renew_much_later(wakeups);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_contains(note, "no descriptor is left");
    ck_assert_ptr_null(wakeups->obstacle);
    ck_assert_str_eq(renew_much_later(wakeups), "");
    ck_assert(wakeups->obstacle || wakeups->rings.all.count);
    stop_probes(&probes);
}

ROOT_TEST(the_tracepoint_is_closed_for_as_long_as_the_budget_allows_no_samples)
{
    need_perf();
    struct probes probes = start_probes();
    struct wakeups *wakeups = &probes.wakeups;
    *wakeups = (struct wakeups){&real_kernel, probes.collector, .per_second = 0};
    for (int turn = 0; turn < 4; turn++) {
        wakeups->per_second = turn % 2 * 100;
        wakeups->renewed_at = 1;
        wakeups_renew(wakeups);
        if (wakeups->obstacle)
            skip("%s", wakeups->obstacle);
        ck_assert_int_eq(wakeups->rings.all.count > 0, turn % 2);
        ck_assert_int_eq(wakeups_are_paused(wakeups), !(turn % 2));
    }
    stop_probes(&probes);
}
