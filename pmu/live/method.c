#include "pmu/live/method.h"

#include "pmu/live/attach.h"
#include "pmu/live/attrs.h"
#include "pmu/live/counters.h"
#include "pmu/live/evlist.h"
#include "pmu/live/fd_limit.h"
#include "pmu/live/probe.h"
#include "util/clock.h"

enum {
    // Events that are on for part of the time sample that much faster meanwhile. Copied stacks
    // would overflow a ring at the full rate.
    PART_TIME_SPEEDUP = 16,
    PART_TIME_SPEEDUP_WITH_STACK_COPIES = 4,
    // A CPU's clock runs on while the target sleeps, so a round rate would keep step with a target
    // that wakes each millisecond.
    CPU_WIDE_FREQUENCY = 997,
};

static bool is_clock(const struct session *session, const struct evsel *evsel)
{
    return event_properties(evsel_spec(session, evsel)->info.kind).is_cpu_time;
}

// The tracking event and off-cpu, which write a record at each switch.
static bool follows_switches(const struct group *group)
{
    return !group_leader(group)->encoding;
}

// Whether the kernel must stop and start a timer or a counter for it at each switch.
static bool costs_at_switches(const struct session *session, const struct group *group)
{
    if (follows_switches(group) || group_leader(group)->planned_scope == SCOPE_CPU)
        return false;
    for_each (evsel, &group->members)
        if (evsel_takes_counter(*evsel) ||
            (is_clock(session, *evsel) && (*evsel)->planned.sample_period))
            return true;
    return false;
}

// A CPU's counter is not the target's, so a count must be able to come from the samples. Cheap
// events with a fixed period stay on the threads, where their counts are exact.
static bool can_be_cpu_wide(const struct session *session, const struct group *group)
{
    if (!session->rights.all_cpus || group_leader(group)->planned_scope != SCOPE_THREAD)
        return false;
    for_each (evsel, &group->members) {
        const struct perf_event_attr *attr = &(*evsel)->planned;
        if ((!attr->sample_period && !(*evsel)->is_aux) || attr->sample_type & PERF_SAMPLE_READ)
            return false;
        if (attr_has_call_stack(attr)) // the kernel keeps it across switches only for a thread
            return false;
    }
    return group_leader(group)->planned.freq || costs_at_switches(session, group);
}

static bool can_be_part_time(const struct session *session, const struct group *group)
{
    for_each (evsel, &group->members)
        if (attr_rate_was_chosen(session, *evsel) ||
            (*evsel)->planned.sample_type & PERF_SAMPLE_READ ||
            attr_has_call_stack(&(*evsel)->planned))
            return false;
    return true;
}

static bool is_planned_for_threads(const struct session *session, const struct group *group)
{
    return !follows_switches(group) && group_leader(group)->planned_scope == SCOPE_THREAD &&
           group_is_on(session, group);
}

// Whether every event can be CPU-wide. Any event at all on a thread costs at each switch, so if one
// must stay there, the cheap ones may as well.
static bool can_leave_threads(const struct session *session)
{
    for_each (group, &session->groups.list)
        if (is_planned_for_threads(session, *group) && !can_be_cpu_wide(session, *group))
            return false;
    return session->rights.all_cpus && session->scope == SCOPE_THREAD;
}

static void adapt_evsel(const struct session *session, const struct group *group,
                        struct evsel *evsel, enum method method)
{
    struct perf_event_attr *attr = &evsel->attr;
    *attr = evsel->planned;
    evsel->scope = group->cpu_wide ? SCOPE_CPU : evsel->planned_scope;
    attr->context_switch &= method != METHOD_NO_SWITCHES;
    if (!evsel->encoding)
        return;
    attr_fit_stack_copy(session, evsel);
    if (group->cpu_wide && is_clock(session, evsel)) {
        attr->exclude_idle = 1;
        if (!attr_rate_was_chosen(session, evsel))
            attr->sample_freq = MIN(attr->sample_freq, CPU_WIDE_FREQUENCY);
    }
    if (group->part_time && attr->freq) {
        const uint64_t speedup = attr->sample_stack_user > LEAST_FITTED_COPY
                                     ? PART_TIME_SPEEDUP_WITH_STACK_COPIES
                                     : PART_TIME_SPEEDUP;
        const uint64_t faster = MIN(attr->sample_freq * speedup, session->rate_limit / 2);
        attr->sample_freq = MAX(attr->sample_freq, faster);
    }
}

static void adapt(const struct session *session, struct group *group, enum method method)
{
    const bool is_light = method != METHOD_EXACT, is_costly = costs_at_switches(session, group);
    const bool may_move = follows_switches(group) || can_be_cpu_wide(session, group);
    group->cpu_wide = is_light && may_move && (is_costly || can_leave_threads(session));
    if (follows_switches(group))
        group->part_time = method == METHOD_NO_SWITCHES && group_leader(group)->event != NO_EVENT;
    else
        group->part_time =
            is_light && is_costly && !group->cpu_wide && can_be_part_time(session, group);
    for_each (evsel, &group->members)
        adapt_evsel(session, group, *evsel, method);
}

void method_apply(const struct session *session, struct group *group)
{
    adapt(session, group, session->facts.method);
}

struct group *method_adapt(const struct session *session, const struct group *group,
                           enum method method)
{
    struct group *copy = group_create();
    copy->counts_in_samples = group->counts_in_samples;
    for_each (item, &group->members) {
        const struct evsel *evsel = *item;
        group_add(copy, &(struct evsel){.event = evsel->event,
                                        .is_shared = evsel->is_shared,
                                        .second_event = evsel->second_event,
                                        .encoding = evsel->encoding,
                                        .attr = evsel->planned,
                                        .scope = evsel->planned_scope,
                                        .is_aux = evsel->is_aux,
                                        .cannot_inherit = evsel->cannot_inherit});
    }
    adapt(session, copy, method);
    return copy;
}

static bool is_alike(const struct group *a, const struct group *b)
{
    for (size_t i = 0; i < a->members.count; i++)
        if (a->members.items[i]->attr.sample_stack_user !=
            b->members.items[i]->attr.sample_stack_user)
            return false;
    return a->cpu_wide == b->cpu_wide && a->part_time == b->part_time &&
           group_leader(a)->attr.context_switch == group_leader(b)->attr.context_switch;
}

static void drop_replacements(struct session *session)
{
    for_each (group, &session->groups.list) {
        if ((*group)->replacement)
            group_free(session, (*group)->replacement);
        (*group)->replacement = NULL;
    }
}

const char *session_prepare_method(struct session *session, enum method method, uint32_t stack_copy)
{
    const uint32_t earlier_copy = session->facts.stack_copy;
    session->facts.stack_copy = stack_copy;
    struct groups opening = {0};
    for_each (group, &session->groups.list) {
        struct group *replacement = method_adapt(session, *group, method);
        if (is_alike(replacement, *group)) {
            group_free(session, replacement);
            continue;
        }
        replacement->is_standby = true;
        (*group)->replacement = replacement;
        if (group_is_on(session, *group))
            vector_push(&opening.list, replacement);
    }
    struct open_error failure = {.code = fd_limit_has_room(session, &opening) ? 0 : EMFILE};
    if (!failure.code)
        failure = attach_groups(session, &opening, &session->online);
    vector_free(&opening.list);
    if (!failure.code)
        return NULL;
    const char *reason = open_error_explain(session, failure);
    drop_replacements(session);
    session->facts.stack_copy = earlier_copy;
    return reason;
}

static void mark_estimate(struct event_info *info, const struct group *group)
{
    info->estimated = group->attached && (group->cpu_wide || group->part_time);
    info->cpu_wide = group->cpu_wide;
}

static void note_fitted_frequency(struct session *session, const struct evsel *evsel)
{
    const uint64_t frequency = attr_fitted_frequency(session, evsel);
    if (!frequency || !evsel_is_on(session, evsel))
        return;
    session->facts.events.items[evsel->event].sample_freq = frequency;
    session->facts.is_slowed_by_copies |= frequency < evsel->planned.sample_freq;
}

void method_update_facts(struct session *session)
{
    struct session_facts *facts = &session->facts;
    topdown_set_part_time(&session->topdown,
                          topdown_is_on(&session->topdown) && facts->method != METHOD_EXACT);
    facts->has_part_time = session->topdown.is_part_time;
    facts->has_cpu_wide = facts->has_part_time_stacks = false;
    facts->is_slowed_by_copies = false;
    for_each (group, &session->groups.list) {
        const bool is_per_switch = follows_switches(*group);
        if ((*group)->attached) {
            facts->has_cpu_wide |= (*group)->cpu_wide;
            facts->has_part_time |= (*group)->part_time && !is_per_switch;
            facts->has_part_time_stacks |= (*group)->part_time && is_per_switch;
        }
        for_each (evsel, &(*group)->members) {
            if (is_per_switch)
                continue;
            note_fitted_frequency(session, *evsel);
            mark_estimate(&facts->events.items[(*evsel)->event], *group);
            if ((*evsel)->is_shared)
                mark_estimate(&facts->events.items[(*evsel)->second_event], *group);
        }
    }
}

// A new tracking descriptor is not inherited by the same threads as the group's older one is, so
// its being idle says nothing about that one.
static void unlink_from_tracking(const struct group *group)
{
    for_each (evsel, &group->members)
        for_each (descriptor, &(*evsel)->descriptors)
            descriptor->tracking_position = 0;
}

void session_commit_method(struct session *session, enum method method)
{
    const bool has_new_tracking = session->groups.list.items[0]->replacement;
    struct groups replaced = {0};
    for_each (group, &session->groups.list) {
        if ((*group)->replacement) {
            *group = (*vector_push(&replaced.list, *group))->replacement;
            (*group)->is_standby = false;
            for_each (evsel, &(*group)->members)
                (*evsel)->needs_start = true;
        } else if (has_new_tracking) {
            unlink_from_tracking(*group);
        }
    }
    session->facts.method = method;
    evlist_apply_topdown_state(session);
    method_update_facts(session);
    counters_wake_all(session);
    session_read_counts(session); // before the closing, which can take long
    for_each (group, &replaced.list)
        group_free(session, *group);
    vector_free(&replaced.list);
    session->pmu_has_room = probe_pmu_has_room(session);
}

bool session_has_chosen_rate(const struct session *session)
{
    for_each (group, &session->groups.list)
        for_each (evsel, &(*group)->members)
            if ((*evsel)->encoding && evsel_is_on(session, *evsel) &&
                attr_rate_was_chosen(session, *evsel))
                return true;
    return false;
}

bool session_counts_on_threads(const struct session *session)
{
    for_each (group, &session->groups.list)
        if (is_planned_for_threads(session, *group) &&
            !group_leader(*group)->planned.sample_period && !group_leader(*group)->is_aux)
            return session->rights.all_cpus;
    return false;
}

uint64_t session_spell_frequency(const struct session *session, size_t event)
{
    for_each (group, &session->groups.list)
        for_each (evsel, &(*group)->members)
            if ((*group)->part_time && (*evsel)->event == event && (*evsel)->encoding &&
                (*evsel)->attr.freq && evsel_is_on(session, *evsel))
                return (*evsel)->attr.sample_freq;
    return 0;
}

// Enables or disables the part-time groups, and gives the middle of the time that this took.
static uint64_t set_part_time(const struct session *session, unsigned long request)
{
    const struct kernel *kernel = session->config.kernel;
    const uint64_t began = clock_now();
    for_each (group, &session->groups.list)
        for_each (evsel, &(*group)->members)
            for_each (descriptor, &(*evsel)->descriptors)
                if ((*group)->part_time && descriptor->leads && group_is_on(session, *group))
                    kernel->control_event(kernel, descriptor->fd, request, 0);
    if (session->topdown.is_part_time)
        topdown_control(&session->topdown, request);
    return began + (clock_now() - began) / 2;
}

struct spell session_sample_for(struct session *session, uint64_t length, uint64_t stands_for)
{
    const uint64_t began = clock_now(), on = set_part_time(session, PERF_EVENT_IOC_ENABLE);
    const uint64_t to_turn_on = 2 * (on - began);
    const uint64_t pause = length - MIN(to_turn_on, length);
    const struct timespec timeout = clock_timespec(pause);
    nanosleep(&timeout, NULL);
    const uint64_t off = set_part_time(session, PERF_EVENT_IOC_DISABLE);
    session->part_time_weight = (double)stands_for / (double)MAX(off - on, 1);
    session->topdown.weight = session->part_time_weight;
    return (struct spell){off - on, to_turn_on};
}
