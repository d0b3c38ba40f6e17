// What the rules read, and what they share for writing their sentences.
#pragma once

#include "core/findings/findings.h"
#include "core/model/latest_processes.h"
#include "core/views/waits/fields.h"
#include "util/clock.h"

// Over less time, a share of it says little.
#define SHORTEST_WINDOW_FOR_SHARES (450 * NS_PER_MS)
// In a format: a name from the target, which may be of any length.
#define NAME "%.100s"
enum { LONGEST_NAME = 100 };

// A row of the Waits view: one thread's waits for one reason and object.
struct wait_row {
    size_t index; // in the table
    int32_t pid, tid;
    enum wait_reason reason;
    const char *object; // or NULL
    uint64_t time, ended, longest;
    const struct row_waits *details;
};

static inline struct thread_id waiter_of(const struct wait_row *wait)
{
    return (struct thread_id){wait->pid, wait->tid};
}

// As opposed to waiting for a CPU.
static inline bool wait_is_blocked(const struct wait_row *wait)
{
    return wait->reason != WAIT_QUEUED && wait->reason != WAIT_QUOTA;
}

struct wait_rows {
    VECTOR(const struct wait_row *);
};

struct named_key {
    struct thread_id thread;
    uint32_t kind;
};

struct evidence {
    struct query_input input;
    const struct summary *summary;
    uint64_t length;
    bool has_shares; // the window is long enough for them
    const struct thread_totals *threads;
    const struct thread *busiest;
    VECTOR(const struct thread *) saturated; // they hardly block, so have no time to spare
    struct latest_processes processes;
    struct table *waits_table, *cpu_profile;
    VECTOR(struct wait_row) waits;                   // the most time first
    HASHMAP(struct { uintptr_t key; }) shared_locks; // by the address of each one's interned name
    struct findings found;
    HASHMAP(struct { struct named_key key; }) named; // the threads of the first `findings_listed`
    size_t findings_listed;
};

#define DECLARE_RULE(kind, name, find) void find(struct evidence *evidence);
EACH_RULE(DECLARE_RULE)
// stall.c calls these too: to the user, a thread that is kept waiting on a pipe has stalled.
void find_starved_consumers(struct evidence *evidence);
void find_full_pipes(struct evidence *evidence);
void remark_on_waits(struct evidence *evidence);

// evidence.c

void evidence_gather(struct evidence *evidence, const struct query_input *input);
void evidence_free(struct evidence *evidence);
// Another table of the same window. NULL if it was interrupted.
struct table *evidence_query(struct evidence *evidence, const struct query *query);
// NULL for one that was not watched.
const struct thread *evidence_thread(const struct evidence *evidence, int32_t pid, int32_t tid);
// Its part of a window of that length. A worker that is started for one job waits little of the
// whole, however much it is held up.
uint64_t life_within(const struct thread *thread, uint64_t length);
// A JVM, like some libraries, parks each waiter for a lock on addresses of its own. These tell
// nothing of the lock, so such waits go by their caller.
bool wait_may_be_parked(const struct wait_row *wait);
// The waits that pass the test, in groups. Each has the most time first.
enum wait_grouping { BY_OBJECT, BY_CALLER };
void evidence_each_group(struct evidence *evidence, enum wait_grouping grouping,
                         bool (*passes)(const struct wait_row *wait),
                         void (*take)(struct evidence *evidence, const struct wait_rows *group));

// A group's time for each of its threads, which can have several rows in it.
struct waiters {
    HASHMAP(struct waiter {
        struct thread_id key;
        uint64_t time;
        uint64_t life;
    });
    uint64_t time;
};

static inline double waiter_share(const struct waiter *waiter)
{
    return (double)waiter->time / (double)MAX(waiter->life, 1);
}

struct waiters waiters_of(const struct evidence *evidence, const struct wait_rows *group);
void waiters_free(struct waiters *waiters);

static inline double evidence_share(const struct evidence *evidence, uint64_t time)
{
    return (double)time / (double)evidence->length;
}

static inline double evidence_wait_share(const struct evidence *evidence, uint64_t time)
{
    return (double)time / (double)summary_time_of_waits(evidence->summary);
}

// Good until the next is added.
struct finding *finding_add(struct evidence *evidence, enum finding_kind kind, double weight);
// Makes it lead to the threads that wait on the same object.
void finding_show_wait(struct finding *finding, const struct evidence *evidence,
                       const struct wait_row *wait);
// Makes it lead to all waits for the same reason.
void finding_show_reason(struct finding *finding, const struct evidence *evidence,
                         const struct wait_row *wait);
// Whether a finding of that kind is about the thread. The last finding must have all its threads.
bool evidence_has_named(struct evidence *evidence, enum finding_kind kind, struct thread_id thread);

// words.c

// The threads that a sentence is about. All zeroes is an empty one.
struct subject {
    size_t count;
    char stem[COMM_SIZE]; // what their names start with
};

// Adds the thread to the finding too.
void subject_add(struct subject *subject, struct finding *finding, const struct thread *thread);
// Starts the sentence, as in "clerk waits" or "2 clerk threads wait". `verb` is the plural.
void say_subject(struct finding *finding, const struct subject *subject, const char *verb);
// Starts one about a group of waits, as in "2 clerk threads wait 94% of the time".
void say_waiters(struct finding *finding, const struct evidence *evidence,
                 const struct wait_rows *group);
void say_thread(struct buffer *out, const struct evidence *evidence, int32_t pid, int32_t tid);
// The same, and with `with_id` its tid in brackets.
void say_thread_and_id(struct buffer *out, const struct evidence *evidence, struct thread_id id,
                       bool with_id);
// Whether the waiter has that name too, as all threads do in a program that names none.
bool is_namesake(const struct evidence *evidence, const struct wait_row *wait, const char *comm);
// A file goes by its base name. The rows have its path.
const char *short_object(const char *object);
// These begin with a space or a comma, and add nothing where nothing is known.
void say_share(struct finding *finding, double share);
// As in " for ledger_lock" or " to read pipe:[81]".
void say_cause(struct buffer *out, enum wait_reason reason, const char *object);
void say_function(struct buffer *out, const struct code *code);
void say_holder(struct buffer *out, const struct evidence *evidence, const struct wait_row *wait);
// The same after other words than ", held by ". There must be a holder.
void say_who_holds(struct buffer *out, const struct evidence *evidence,
                   const struct wait_row *wait);
void say_waker(struct buffer *out, const struct wait_row *wait);
void say_duration(struct buffer *out, uint64_t time);

// hottest.c

// The function with the most samples in some threads.
struct hottest_code {
    const struct code *code; // NULL where there is none with a name
    double share;
    uint64_t samples, period; // of all functions
    size_t row;               // one that is of it
};

bool code_has_name(const struct code *code);
// An event's samples by thread and function. NULL where there are none.
struct table *profile_threads(struct evidence *evidence, size_t event);
// The same for time on a CPU. The evidence owns it.
const struct table *cpu_profile(struct evidence *evidence);
// A `tid` of 0 takes the whole process. `profile` may be NULL.
struct hottest_code hottest_in(const struct table *profile, int32_t pid, int32_t tid);
