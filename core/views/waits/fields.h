// The columns of the Waits view. docs/waits.md says how each is found.
#pragma once

#include "core/views/fields.h"

enum { LONG_WAIT_DECADE = 5 }; // that of 100 ms, from 0

// The state of WAIT_DETAILS. Where a row's waits differ in a caller, holder or waker, it has the
// one with the most time.
struct row_waits {
    uint64_t waiters; // on its object, whatever the filters are
    bool sampled, is_idle;
    bool is_service;  // a runtime's own thread waits for work, as a garbage collector does
    uint32_t flags;   // those of any of its waits
    uint32_t longest; // packed
    uint64_t time_for_events, time_outermost;     // with WAIT_FOR_EVENT, and with `is_outermost`
    uint64_t time_in_program, time_for_busy_peer; // without `is_runtimes`; with WAIT_PEER_IS_BUSY
    uint64_t by_decade[WAIT_DECADES];             // the waits that ended
    uint64_t time_of_long_ones;                   // of those, from LONG_WAIT_DECADE on
    const struct code *caller, *longest_caller;
    struct lock_holder holder;
    int32_t waker;
    int32_t busy_waker_pid; // where the waker is surely a watched thread that hardly blocks; or 0
    const char *waker_comm;
    uint64_t caller_time, holder_time, waker_time; // for aggregate_largest
    uint64_t holder_activity_time, time_with_holders;
};

extern const struct row_accumulator WAIT_DETAILS;

extern const struct view_field TIME_SHARE_FIELD, WAIT_COUNT_FIELD, SAMPLED_FIELD, ACCURACY_FIELD,
    WAITERS_FIELD, REASON_LABEL_FIELD;
// `holder` is the tid that held the lock, or the pid for a file lock. `holder_symbol` is the
// function that it was in meanwhile; if it was blocked there, `holder_reason` and `holder_object`
// say on what.
extern const struct view_field HOLDER_FIELD, HOLDER_COMM_FIELD, HOLDER_SYMBOL_FIELD,
    HOLDER_REASON_FIELD, HOLDER_OBJECT_FIELD;
// The tid that ended the waits, or else the pid at the other end of the pipe or socket.
extern const struct view_field WAKER_FIELD, WAKER_COMM_FIELD;
// The innermost function that is the program's own.
extern const struct view_field CALLER_FIELD;
// The longest single wait in seconds, finished or not, with its part before the window.
extern const struct view_field LONGEST_FIELD;
// `idle`: the thread waits for work. `lock`: the object is a lock. `deadlock`: following holders
// leads back to this thread, and the whole cycle was seen at one moment.
extern const struct view_field IDLE_FIELD, LOCK_FIELD, DEADLOCK_FIELD;

// For people: the caller or else the innermost function; and the holder, waker or idleness in
// words.
extern const struct view_field CALLER_LABEL_FIELD, PARTNER_FIELD;
// It stands for a column for each length, with how many waits ended after that long.
extern const struct view_field LENGTHS_FIELD;

// Sets each row's `is_idle`, `is_service` and `busy_waker_pid`, once its `waiters` is known.
void judge_idleness(struct result *result);
// Whether a poll watches one pipe or unix socket and nothing else, and so is as good as a read.
bool polls_one_pipe(enum wait_reason reason, const char *object);
// Whether a process that is not watched kept the other end busy, in waits that took `time`.
bool waits_have_busy_peer(const struct row_waits *waits, uint64_t time);
