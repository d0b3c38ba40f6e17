// Opening and closing a session, waiting on it, and its periodic checks.
#include "pmu/live/attrs.h"
#include "pmu/live/buffers.h"
#include "pmu/live/evlist.h"
#include "pmu/live/fd_limit.h"
#include "pmu/live/hotplug.h"
#include "pmu/live/plan.h"
#include "pmu/live/throttle.h"
#include "pmu/proc/cpus.h"
#include "util/clock.h"

#include <errno.h>

static bool check_cpus(struct session *session, struct error *error)
{
    const struct kernel *kernel = session->config.kernel;
    if (!cpus_read_online(kernel, &session->online))
        return error_set(error, "cannot read the list of CPUs; is %s mounted?", kernel->sys_root);
    cpuset_for_each (cpu, &session->config.target->cpus) {
        if (cpuset_has(&session->online, cpu))
            continue;
        AUTO_BUFFER struct buffer online = {0};
        cpuset_format(&session->online, &online);
        return error_set(error, "CPU %d is offline or absent; those online are %s", cpu,
                         buffer_text(&online));
    }
    return true;
}

static void drop_all_groups(struct session *session)
{
    while (session->groups.list.count)
        plan_drop(session, session->groups.list.items[session->groups.list.count - 1]);
}

// Plans the events again as CPU-wide ones, if they would take too many descriptors on threads.
static bool plan_within_limit(struct session *session, struct error *error)
{
    for (;;) {
        if (!plan_tracking(session, error))
            return false;
        plan_events(session, 0);
        const enum fd_limit_result result = fd_limit_check(session, error);
        if (result != FD_LIMIT_NEEDS_CPU_WIDE)
            return result == FD_LIMIT_FITS;
        drop_all_groups(session);
        session->scope = SCOPE_CPU;
    }
}

// Says why each event that was asked for does not work. With none left, there is nothing to print.
static bool report_unavailable(struct session *session, struct error *error)
{
    const struct event_info *failed = NULL;
    bool has_any = false;
    for (size_t i = 0; i < session->facts.events.count; i++) {
        const struct event_info *info = &session->facts.events.items[i];
        if (session->events.specs.items[i].optional)
            continue;
        has_any |= info->state != EVENT_UNAVAILABLE;
        if (info->state == EVENT_UNAVAILABLE) {
            const char *text = intern_format("%s is unavailable: %s", info->name, info->reason);
            notes_add_note(&session->facts.notes,
                           (struct note){text, NOTE_EVENT_UNAVAILABLE, .event = (uint32_t)i});
            failed = failed ? failed : info;
        }
    }
    if (has_any || !failed || session->config.interactive)
        return true;
    return error_set(error, "%s is unavailable: %s", failed->name, failed->reason);
}

static void note_privilege(struct session *session)
{
    if (session->rights.kernel_code)
        return;
    struct perf_event_attr attr = access_dummy_event;
    attr.exclude_kernel = 0;
    session_note(session, "kernel code is not sampled: %s",
                 access_explain(session->config.kernel, &attr, 0, EACCES));
}

static bool start(struct session *session, struct error *error)
{
    if (!check_cpus(session, error) || !thread_map_open(&session->threads, error))
        return false;
    for_each (pid, &session->threads.pids)
        vector_push(&session->facts.pids, *pid);
    if (!session->awaits_exec)
        thread_map_find_children(&session->threads);
    fd_limit_raise(session);
    if (!plan_within_limit(session, error) || !buffers_open(session, error))
        return false;
    note_privilege(session);
    attr_begin_stack_copies(session);
    const struct open_error failure = evlist_attach(session);
    if (failure.code)
        return error_set(error, "%s%s", failure.code == EMFILE ? "cannot watch the target: " : "",
                         open_error_explain(session, failure));
    // CPU-wide events have missed the forks since the first search.
    if (session->scope == SCOPE_CPU && !session->awaits_exec)
        thread_map_find_children(&session->threads);
    session->awaits_exec = false;
    session->facts.costs_per_thread = session->scope != SCOPE_CPU;
    return report_unavailable(session, error);
}

static enum scope scope_of(const struct target *target)
{
    if (target->kind != TARGET_SYSTEM)
        return SCOPE_THREAD;
    return target->cgroup ? SCOPE_CGROUP : SCOPE_CPU;
}

struct session *session_open(const struct session_config *config, struct event_list *events,
                             struct error *error)
{
    struct session *session = alloc_one(struct session);
    session->config = *config;
    session->sampling = *config->sampling;
    session->config.sampling = &session->sampling;
    session->threads =
        thread_map_make(config->kernel, config->target, config->sink, &session->facts.notes);
    session->scope = scope_of(config->target);
    session->awaits_exec = config->target->awaits_exec;
    session->rights = access_probe(config->kernel);
    throttle_read_limit(session);
    session->read_at = clock_now();
    evlist_take_events(session, events);
    if (start(session, error))
        return session;
    session_close(session);
    return NULL;
}

void session_close(struct session *session)
{
    if (!session)
        return;
    drop_all_groups(session);
    topdown_turn_off(&session->topdown);
    buffers_close(session);
    thread_map_close(&session->threads);
    event_list_free(&session->events);
    vector_free(&session->facts.pids);
    vector_free(&session->groups.list);
    vector_free(&session->poll_set);
    vector_free(&session->new_threads.ids);
    hashmap_free(&session->sample_ids);
    hashmap_free(&session->kept_copies);
    deltas_free(&session->deltas);
    free(session);
}

void session_list_threads(struct session *session, struct thread_ids *threads)
{
    thread_map_list(&session->threads, threads);
}

const struct session_facts *session_facts(const struct session *session)
{
    return &session->facts;
}

// A ring wakes us each time that its watermark's worth has been written, even if it has been
// drained meanwhile and so holds less.
static int count_needless_wakeups(const struct session *session)
{
    int count = 0;
    for (size_t i = 0; i < session->rings.all.count; i++) {
        const struct ring *ring = &session->rings.all.items[i];
        count += session->poll_set.items[1 + i].revents == POLLIN &&
                 ring_unread(ring) < buffers_watermark(ring->size) / 4 * 3;
    }
    return count;
}

bool session_wait(struct session *session, int wake_fd, uint64_t deadline)
{
    session->poll_set.count = 0;
    vector_push(&session->poll_set, (struct pollfd){.fd = wake_fd, .events = POLLIN});
    for_each (ring, &session->rings.all)
        vector_push(&session->poll_set, (struct pollfd){.fd = ring->fd, .events = POLLIN});
    const size_t first_pidfd = session->poll_set.count;
    for_each (named, &session->threads.named_tasks)
        vector_push(&session->poll_set, (struct pollfd){.fd = named->pidfd, .events = POLLIN});
    for (size_t wakeups = 0; wakeups <= session->rings.all.count; wakeups++) {
        const uint64_t now = clock_now();
        const struct timespec timeout = clock_timespec(deadline > now ? deadline - now : 0);
        const int ready = ppoll(session->poll_set.items, session->poll_set.count, &timeout, NULL);
        if (ready <= 0 || ready != count_needless_wakeups(session))
            break;
    }
    for (size_t i = first_pidfd; i < session->poll_set.count; i++) {
        const struct pollfd *polled = &session->poll_set.items[i];
        if (polled->revents || polled->fd < 0)
            thread_map_check_end(&session->threads, polled->fd);
    }
    session->facts.exited = session->threads.has_ended;
    return session->poll_set.items[0].revents;
}

static bool is_gone(const void *threads, int32_t tid)
{
    return thread_map_is_gone(threads, tid);
}

static bool is_on_gone_thread(const struct descriptor *descriptor, const void *threads)
{
    return thread_map_is_gone(threads, descriptor->tid);
}

// Frees what was kept for threads that have exited, after a last reading of their counters.
static void forget_exited(struct session *session)
{
    if (!session->threads.exited.ids.count)
        return;
    for_each (group, &session->groups.list) {
        if ((*group)->attached && group_cannot_inherit(*group)) {
            session_read_counts(session);
            group_close(session, *group, is_on_gone_thread, &session->threads);
        }
    }
    deltas_forget(&session->deltas, is_gone, &session->threads);
    for (size_t i = session->kept_copies.count; i-- > 0;) {
        const struct kept_copy_key key = session->kept_copies.items[i].key;
        if (thread_map_has_exited(&session->threads, key.tid))
            hashmap_remove(&session->kept_copies, &key);
    }
    thread_map_drop_exited(&session->threads);
}

void session_maintain(struct session *session)
{
    throttle_read_limit(session);
    hotplug_follow(session);
    evlist_split_starved_group(session);
    forget_exited(session);
}
