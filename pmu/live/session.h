// A live session: the perf events that are open on a target, their ring buffers and their counters.
// It hands every record to a sink, in time order.
//
// One thread at a time may use a session. The thread that opened it must outlive it, since the
// rings may belong to events on that thread.
#pragma once

#include "pmu/abi/record.h"
#include "pmu/events/event.h"
#include "pmu/live/sampling.h"
#include "pmu/target/target.h"
#include "util/notes.h"

struct session;
struct topdown_counters;

// The factors by which a spell understates a thread: in its share of the time, and in what it does
// in that time.
struct spell_weight {
    double share, slowdown;
};

// Gives those for a part-time sample, which stands for `running_time` of its thread's, or for an
// unknown time if that is 0.
struct spell_weigher {
    struct spell_weight (*weigh)(void *context, const struct record *sample, uint64_t running_time);
    void *context;
};

struct session_config {
    const struct kernel *kernel;
    const struct target *target;
    const struct sampling *sampling;
    uint64_t interval; // how often the caller will read the counts
    bool interactive;  // it may start with no event that works
    struct record_sink sink;
    double overhead_pct;          // bounds the copying of stacks
    struct spell_weigher weigher; // needed only for session_sample_for
};

// Ways to measure, from the most exact to the cheapest for a target that switches often. An event
// that follows a thread costs at each switch, since the kernel stops and starts it.
enum method {
    METHOD_EXACT, // every event is on the target all the time
    // Timers and counters are CPU-wide where that is allowed. Otherwise they are part-time: enabled
    // only during session_sample_for, and scaled up.
    METHOD_LIGHT,
    METHOD_NO_SWITCHES, // the same, and switches leave no records
    METHOD_COUNT,
};

// The CPU time that events add when a thread that has them is switched in, and how much more at a
// switch between two such threads. In nanoseconds.
struct switch_cost {
    double in, out;
};

struct method_cost {
    struct switch_cost always, part_time; // the second is added while part-time events are on
    double bare;   // what a switch took without events, as a thread's share of waking and sleeping
    bool is_rough; // other threads kept coming between the two that were timed
};

// A stretch of time in which part-time events were on.
struct spell {
    uint64_t length, time_to_turn_on;
};

// What the caller may know of a session. It changes only inside the session's functions.
struct session_facts {
    struct event_infos events;
    struct notes notes;
    VECTOR(int32_t) pids;   // the processes that were named, or that hold the named threads
    bool exited;            // every named process or thread has ended
    bool counts_in_samples; // all counts come in samples, with times, and none from a reading
    enum method method;
    bool has_cpu_wide, has_part_time; // the method has made some events so
    bool has_part_time_stacks;        // off-cpu's stacks are sampled part-time
    bool costs_per_thread;            // the exact method's events are on threads or a cgroup
    uint32_t stack_copy;              // the size that is fitted under CALL_GRAPH_AUTO; or 0
    bool is_slowed_by_copies;         // some event samples less often, so that those copies fit
    uint64_t drain_every;             // the longest time that should pass between drains; 0 for any
};

// Takes the events out of the list. Records reach the sink from the first descriptor on, so some
// arrive before this returns.
struct session *session_open(const struct session_config *config, struct event_list *events,
                             struct error *error);
void session_close(struct session *session);
const struct session_facts *session_facts(const struct session *session);
// Replaces the list with the threads that are being watched now.
void session_list_threads(struct session *session, struct thread_ids *threads);

// Sleeps until a ring reaches its watermark, a target exits, `wake_fd` is readable, or `deadline`.
// True if `wake_fd` is readable.
bool session_wait(struct session *session, int wake_fd, uint64_t deadline);
// Delivers the records in the rings, up to the time `until`, which must have passed.
void session_drain(struct session *session, uint64_t until);
// Delivers a RECORD_COUNT or RECORD_TIMES, without a time, for each event that counted since the
// last reading.
void session_read_counts(struct session *session);
// Notices what no record tells: CPUs that came or went, lowered limits, and threads that ended.
void session_maintain(struct session *session);

// These take an index into the facts' events. A removed event keeps its index.
void session_toggle_event(struct session *session, size_t event);
void session_remove_event(struct session *session, size_t event);
// Takes the events out of the list.
void session_add_events(struct session *session, struct event_list *events);
// Turns CALL_GRAPH_AUTO on, if there are no stacks yet.
void session_record_stacks(struct session *session);
// The same for taken branches, unless it has a branch filter already.
void session_record_branches(struct session *session);
// The largest copy of the stack that the rings and the budget allow.
uint32_t session_largest_stack_copy(const struct session *session);

// The session turns the top-down counters on and off with their event, and makes them part-time.
// The caller gives them threads, within an allowance of descriptors, and reads them.
struct topdown_counters *session_topdown(struct session *session);
size_t session_topdown_allowance(const struct session *session);
// SIZE_MAX unless it is on.
size_t session_topdown_event(const struct session *session);

// A change of method takes two calls, between which the caller drains the rings and reads the
// counts. The first opens the new events and gives NULL; if it cannot, it gives the reason and
// nothing has changed. Events may be toggled, removed and added only under METHOD_EXACT.
// The facts' `stack_copy` is changed in the same way.
const char *session_prepare_method(struct session *session, enum method method,
                                   uint32_t stack_copy);
void session_commit_method(struct session *session, enum method method);
// Turns the part-time events on for about `length`. Their periods are scaled up as if they had been
// on for `stands_for`, so the rings must be drained before the next spell.
struct spell session_sample_for(struct session *session, uint64_t length, uint64_t stands_for);
// The samples a second that an event takes during a spell; 0 if it is not part-time.
uint64_t session_spell_frequency(const struct session *session, size_t event);
// Whether an event that is on samples at a rate that the user gave, which no method changes.
bool session_has_chosen_rate(const struct session *session);
// Whether an event that is only counted keeps events on the threads, where the privilege would
// allow whole CPUs to be sampled in their place.
bool session_counts_on_threads(const struct session *session);
// These time, on pmutop's own threads and while collecting waits, what a method adds to a
// switch and what one sample of an event costs.
bool session_time_switches(struct session *session, enum method method, struct method_cost *cost);
double session_time_sample(struct session *session, size_t event);
double session_time_tracepoint(struct session *session);
