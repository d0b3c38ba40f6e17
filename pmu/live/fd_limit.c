#include "pmu/live/fd_limit.h"

#include "pmu/live/group.h"
#include "pmu/live/plan.h"

#include <sys/resource.h>

enum {
    OTHER_DESCRIPTORS = 32, // mapped files, /proc, the terminal and snapshots
    // Opening more would take many seconds, so a privileged run goes CPU-wide sooner.
    MOST_WORTH_OPENING = 100000,
};

void fd_limit_raise(struct session *session)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    const struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    if (setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;
    session->descriptor_limit = (size_t)MIN(limit.rlim_cur, INT32_MAX);
}

static size_t count_threads(struct session *session)
{
    struct thread_ids threads = {0};
    if (session->scope == SCOPE_THREAD)
        session_list_threads(session, &threads);
    const size_t count = threads.ids.count;
    vector_free(&threads.ids);
    return count;
}

static size_t held_and_reserved(const struct session *session)
{
    return session->descriptor_count + topdown_descriptor_count(&session->topdown) +
           cpuset_count(&session->online) + session->threads.named_tasks.count + OTHER_DESCRIPTORS;
}

// Half of what is spare, since files of /proc and a change of method need some too.
size_t session_topdown_allowance(const struct session *session)
{
    const size_t others = held_and_reserved(session) - topdown_descriptor_count(&session->topdown);
    return (session->descriptor_limit - MIN(others, session->descriptor_limit)) / 2;
}

static bool is_optional(const struct session *session, const struct group *group)
{
    const uint16_t event = group_leader(group)->event;
    return event != NO_EVENT && session->events.specs.items[event].optional;
}

static size_t count_need(const struct session *session, size_t threads, bool with_optional)
{
    size_t need = held_and_reserved(session);
    for_each (group, &session->groups.list)
        if (group_is_on(session, *group) && (with_optional || !is_optional(session, *group)))
            need += group_descriptor_need(session, *group, threads);
    return need;
}

static void start_optional_off(struct session *session, size_t threads)
{
    const size_t wanted = count_need(session, threads, true);
    for (size_t i = session->groups.list.count; i-- > 0;) {
        const struct group *group = session->groups.list.items[i];
        if (!is_optional(session, group) || !group_is_on(session, group) ||
            count_need(session, threads, true) <= session->descriptor_limit)
            continue;
        struct event_info *info = &session->facts.events.items[group_leader(group)->event];
        info->state = EVENT_OFF;
        info->reason = intern_format("the default events need %zu descriptors for %zu threads, and "
                                     "the hard limit (ulimit -Hn) is %zu",
                                     wanted, threads, session->descriptor_limit);
        const char *text = intern_format("%s starts off: %s", info->name, info->reason);
        notes_add_note(&session->facts.notes, (struct note){text, NOTE_EVENT_STARTS_OFF,
                                                            .event = group_leader(group)->event});
    }
}

enum fd_limit_result fd_limit_check(struct session *session, struct error *error)
{
    const size_t threads = count_threads(session), need = count_need(session, threads, false);
    if (session->scope == SCOPE_THREAD && session->rights.all_cpus &&
        need > MIN(session->descriptor_limit, MOST_WORTH_OPENING)) {
        session_note(session,
                     "events are CPU-wide and filtered by PID, since %zu threads would take %zu "
                     "descriptors; counts are unknown, as the kernel's would be the machine's",
                     threads, need);
        return FD_LIMIT_NEEDS_CPU_WIDE;
    }
    if (need > session->descriptor_limit) {
        AUTO_FREE char *whom = threads ? alloc_format("%zu threads on ", threads) : NULL;
        error_set(
            error,
            "watching %s%zu CPUs needs %zu descriptors, and the hard limit is %zu; raise it "
            "(ulimit -Hn %zu)%s",
            whom ? whom : "", cpuset_count(&session->online), need, session->descriptor_limit, need,
            whom && !session->rights.all_cpus ? ", pick threads with -t, or run as root" : "");
        return FD_LIMIT_EXCEEDED;
    }
    start_optional_off(session, threads);
    return FD_LIMIT_FITS;
}

bool fd_limit_has_room(struct session *session, const struct groups *groups)
{
    const size_t threads = count_threads(session);
    size_t need = held_and_reserved(session);
    for_each (group, &groups->list)
        need += group_descriptor_need(session, *group, threads);
    return need <= session->descriptor_limit;
}

void fd_limit_refuse_excess(struct session *session)
{
    size_t threads = SIZE_MAX, need = held_and_reserved(session);
    for_each (group, &session->groups.list) {
        if ((*group)->attached || !group_is_on(session, *group))
            continue;
        threads = threads == SIZE_MAX ? count_threads(session) : threads;
        const size_t with_group = need + group_descriptor_need(session, *group, threads);
        if (with_group <= session->descriptor_limit) {
            need = with_group;
            continue;
        }
        plan_mark_unavailable(
            session, *group,
            intern_format("it would take %zu descriptors in all, and the hard limit "
                          "(ulimit -Hn) is %zu",
                          with_group, session->descriptor_limit));
    }
}
