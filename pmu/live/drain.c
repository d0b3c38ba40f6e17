// Draining: takes records from the rings to the sink. It decodes each, lets the session learn from
// it, and drops what is not the target's or comes twice.
#include "pmu/live/attach.h"
#include "pmu/live/counters.h"
#include "pmu/live/group.h"
#include "pmu/live/ibs.h"
#include "pmu/live/throttle.h"
#include "pmu/target/exec.h"
#include "util/clock.h"

// Whether the sample is from the copy of its event that is kept for its thread and CPU.
static bool is_first_copy(struct session *session, const struct evsel *evsel,
                          const struct record *record)
{
    const struct kept_copy_key key = {record->tid, record->cpu, (uintptr_t)evsel};
    struct kept_copy *kept = hashmap_put(&session->kept_copies, &key);
    if (!kept->id || !hashmap_find(&session->sample_ids, &kept->id))
        kept->id = record->id;
    return kept->id == record->id;
}

// Names the counters that a sample has read, and turns their totals into what it added.
static void resolve_members(struct session *session, const struct sample_id *leader,
                            struct record *record)
{
    struct record_sample *sample = &record->sample;
    const bool per_thread = leader->evsel->scope == SCOPE_THREAD;
    size_t kept = 0;
    for (size_t i = 0; i < sample->member_count; i++) {
        struct record_member read = sample->members[i];
        const struct sample_id *sample_id = hashmap_find(&session->sample_ids, &read.id);
        deltas_apply(&session->deltas, per_thread ? record->tid : -1, &read);
        if (!sample_id || sample_id->evsel->is_aux || !evsel_is_on(session, sample_id->evsel))
            continue;
        read.event = sample_id->evsel->event;
        sample->members[kept++] = read;
        if (!leader->group->counts_in_samples || !counters_are_reported(session, sample_id->evsel))
            continue;
        struct record count = {.type = RECORD_COUNT,
                               .event = read.event,
                               .pid = record->pid,
                               .tid = record->tid,
                               .cpu = record->cpu,
                               .time = record->time,
                               .count = read.value};
        if (per_thread)
            count.count.enabled = count.count.running;
        session->config.sink.take(session->config.sink.context, &count);
    }
    sample->member_count = kept;
}

static double part_time_weight(const struct session *session, const struct evsel *evsel,
                               const struct record *record)
{
    if (!evsel->encoding)
        return session->part_time_weight;
    const struct spell_weigher *weigher = &session->config.weigher;
    const struct spell_weight weight = weigher->weigh(
        weigher->context, record, evsel->attr.freq ? NS_PER_SECOND / evsel->attr.sample_freq : 0);
    // A clock also samples much of the kernel time that it adds to a switch. So the kernel has
    // about its due already, and weighing would multiply the overhead.
    const bool is_made_up = record->sample.in_kernel &&
                            event_properties(evsel_spec(session, evsel)->info.kind).is_cpu_time;
    return session->part_time_weight * weight.share * (is_made_up ? 1 : weight.slowdown);
}

static bool filter_sample(struct session *session, const struct sample_id *sample_id,
                          struct record *record)
{
    const struct evsel *evsel = sample_id->evsel;
    if (session->may_overlap && evsel->scope == SCOPE_THREAD &&
        !is_first_copy(session, evsel, record))
        return false;
    if (record->sample.member_count)
        resolve_members(session, sample_id, record);
    if (sample_id->group->part_time)
        record->sample.period =
            (uint64_t)((double)record->sample.period * part_time_weight(session, evsel, record));
    return !evsel->encoding || evsel->encoding->ibs != IBS_OP ||
           ibs_deal_sample(session, evsel, record);
}

// Tasks outside our PID namespace all have the id 0. False for a record that would give them all
// the name, the mappings or the end of one of them.
static bool filter_outside_namespace(struct record *record)
{
    switch (record->type) {
    case RECORD_FORK:
        // One that enters from outside, as by nsenter, has no parent here to take a name from.
        record->fork.preexisting |= record->fork.parent_tid == 0;
        return record->tid != 0;
    case RECORD_COMM:
    case RECORD_MMAP:
    case RECORD_EXIT:
        return record->pid != 0 && record->tid != 0;
    default:
        return true;
    }
}

// Acts on the record, and says whether it goes on to the sink.
static bool filter_record(struct session *session, const struct sample_id *sample_id,
                          struct record *record)
{
    struct evsel *evsel = sample_id->evsel;
    if (record->type != RECORD_SAMPLE &&
        !(filter_outside_namespace(record) &&
          exec_filter(&session->threads, record, evsel->scope == SCOPE_THREAD)))
        return false;
    switch (record->type) {
    case RECORD_OTHER:
        return false;
    case RECORD_LOST:
        if (record->lost.samples_only) { // the CPU's doing, and not a ring's
            session_note(session,
                         "the CPU dropped samples, as precise events fired together in one PEBS "
                         "record; no ring overflowed, so sample fewer such events at once");
            return true;
        }
        counters_add_lost(session, record->lost.count, 0);
        return false;
    case RECORD_THROTTLE:
        throttle_on_record(session);
        return true;
    case RECORD_KSYMBOL:
        return true;
    case RECORD_SAMPLE:
        if (evsel->event == NO_EVENT || !filter_sample(session, sample_id, record))
            return false;
        break;
    case RECORD_FORK:
        if (!thread_map_on_fork(&session->threads, record,
                                session_tracking(session)->scope == SCOPE_THREAD))
            return false;
        attach_on_fork(session, record);
        return true;
    case RECORD_EXIT:
        thread_map_on_exit(&session->threads, record->tid);
        break;
    default: { // a switch, a mapping or a name: the thread has run
        struct descriptor *tracking = &evsel->descriptors.items[sample_id->descriptor];
        tracking->idle = false;
        tracking->left_cpu = record->type == RECORD_SWITCH && record->context_switch.out;
    }
    }
    return evsel->scope != SCOPE_CPU || thread_map_has(&session->threads, record->pid, record->tid);
}

static const struct sample_id *find_sample_id(struct session *session, uint64_t id)
{
    uint32_t *guess = &session->sample_id_guesses[id % COUNT_OF(session->sample_id_guesses)];
    return hashmap_find_guessing(&session->sample_ids, &id, guess);
}

static bool take_record(void *context, const struct perf_event_header *header, uint64_t id, int cpu)
{
    struct session *session = context;
    const struct sample_id *sample_id = find_sample_id(session, id);
    // A loss is the ring's, so it counts even if the event that reported it has been closed.
    struct sample_id ringwide;
    if (!sample_id && header->type == PERF_RECORD_LOST) {
        ringwide = (struct sample_id){.evsel = session_tracking(session),
                                      .group = session->groups.list.items[0]};
        sample_id = &ringwide;
    }
    struct record record;
    if (!sample_id || (sample_id->group->is_standby && header->type != PERF_RECORD_LOST) ||
        !record_decode(&sample_id->evsel->layout, header, session->sample_members, &record))
        return false;
    record.event = sample_id->evsel->event;
    record.cpu = cpu;
    if (!filter_record(session, sample_id, &record))
        return false;
    const struct record_sink *sink = &session->config.sink;
    sink->take(sink->context, &record);
    return record.type == RECORD_SAMPLE && record.sample.fields == PLAIN_SAMPLE_TYPE &&
           sink->take_run && !sample_id->group->part_time;
}

// A run needs no filtering: the sample before it was of the same event and thread, and passed.
static void take_run(void *context, struct sample_run *run)
{
    struct session *session = context;
    run->event = find_sample_id(session, run->items->id)->evsel->event;
    session->config.sink.take_run(session->config.sink.context, run);
}

void session_drain(struct session *session, uint64_t until)
{
    if (!rings_drain(&session->rings, until,
                     &(struct ring_reader){take_record, take_run, session})) {
        counters_wake_all(session);
        session->full_ring_readings = 2; // the loss may straddle the next reading
    }
    if (session->new_threads.ids.count && !session->attach)
        attach_new_threads(session);
}
