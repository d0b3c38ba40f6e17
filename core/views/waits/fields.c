#include "core/views/waits/fields.h"

#include "util/clock.h"

// The holder with the most time, and then what that one did for the most time.
static void add_holder(struct result *result, struct row_waits *row,
                       const struct lock_holder *holder, uint64_t time)
{
    const uint64_t id = (uint64_t)holder->pid << 32 | (uint32_t)holder->tid;
    row->time_with_holders += time;
    uint32_t activity = tuples_append(&result->tuples, EMPTY_TUPLE,
                                      (struct key_value){holder->object, id, holder->reason});
    activity =
        tuples_append(&result->tuples, activity,
                      (struct key_value){.number = holder->code ? holder->code->function + 1 : 0});
    const struct subtotal_key key = {(uintptr_t)&row->holder_activity_time, activity};
    const bool is_known = holder->code || holder->reason != WAIT_UNKNOWN;
    const uint64_t sum = hashmap_put(&result->subtotals, &key)->sum += is_known ? time : 0;
    const bool leads = aggregate_largest(result, &row->holder_time, id, time);
    const bool is_shown = holder->tid == row->holder.tid && holder->pid == row->holder.pid;
    if (is_shown ? sum > row->holder_activity_time : leads) {
        row->holder = *holder;
        row->holder_activity_time = sum;
    }
}

static void add_wait(struct result *result, void *state, const struct sample *sample)
{
    struct row_waits *row = state;
    const struct waiting *wait = sample->waiting;
    const uint64_t time = MAX(sample->amount.period, 1);
    row->sampled |= wait->sampled;
    row->longest_caller = sample->longest > row->longest ? wait->caller : row->longest_caller;
    row->longest = MAX(row->longest, sample->longest);
    row->time_for_events += wait->flags & WAIT_FOR_EVENT ? time : 0;
    row->time_outermost += wait->is_outermost ? time : 0;
    row->time_in_program += wait->is_runtimes ? 0 : time;
    row->time_for_busy_peer += wait->flags & WAIT_PEER_IS_BUSY ? time : 0;
    if (wait->decade)
        row->by_decade[wait->decade - 1] += sample->amount.samples;
    row->time_of_long_ones += wait->decade > LONG_WAIT_DECADE ? time : 0;
    if (wait->caller && !(row->flags & WAIT_DEADLOCKED) &&
        aggregate_largest(result, &row->caller_time, wait->caller->function, time))
        row->caller = wait->caller;
    // A deadlock lasts, so its holder is the one to name, whoever held the lock before.
    if (wait->flags & ~row->flags & WAIT_DEADLOCKED)
        row->holder = wait->holder;
    row->flags |= wait->flags;
    if (wait->flags & WAIT_DEADLOCKED)
        row->caller = wait->caller ?: row->caller;
    else if (wait->holder.tid && !(row->flags & WAIT_DEADLOCKED))
        add_holder(result, row, &wait->holder, time);
    if (wait->waker && aggregate_largest(result, &row->waker_time, (uint32_t)wait->waker, time)) {
        row->waker_comm = wait->waker_comm ?: wait->waker == row->waker ? row->waker_comm : NULL;
        row->waker = wait->waker;
    }
}

const struct row_accumulator WAIT_DETAILS = {sizeof(struct row_waits), PART_WAITING, add_wait};

#define GETTER(name, ...)                                                         \
    static struct value name(const struct cell *cell)                             \
    {                                                                             \
        __attribute__((unused)) const struct row_waits *waits = cell->state;      \
        __attribute__((unused)) const struct sample *sample = &cell->row->sample; \
        return __VA_ARGS__;                                                       \
    }

static struct value value_id(int32_t id)
{
    return id ? value_integer(id) : value_null();
}

static struct value value_function(const struct code *code)
{
    return value_text(code ? code->name : NULL);
}

GETTER(get_time_share,
       value_percent(sample->amount.period, summary_time_of_waits(&cell->result->facts->summary)))
GETTER(get_wait_count, value_count(sample->amount.samples))
GETTER(get_sampled, value_bool(waits->sampled))
GETTER(get_accuracy, sample->waiting->reason == WAIT_UNKNOWN
                         ? value_null()
                         : value_text(waits->sampled ? "sampled" : "seen"))
GETTER(get_waiters, sample->waiting->object && !(cell->row->flags & ROW_OTHER)
                        ? value_count(waits->waiters)
                        : value_null())
GETTER(get_reason_label, value_text(wait_reason_name(sample->waiting->reason) ?: "[unknown]"))
GETTER(get_holder, value_id(waits->holder.tid))
GETTER(get_holder_comm, value_text(waits->holder.comm))
GETTER(get_holder_symbol, value_function(waits->holder.code))
GETTER(get_holder_reason, value_text(wait_reason_name(waits->holder.reason)))
GETTER(get_holder_object, value_text(waits->holder.object))
GETTER(get_waker, value_id(waits->waker))
GETTER(get_waker_comm, value_text(waits->waker_comm))
GETTER(get_caller, value_function(waits->caller))
GETTER(get_idle, value_bool(waits->is_idle))
GETTER(get_lock, value_bool(waits->flags &WAIT_ON_LOCK))
GETTER(get_deadlock, value_bool(waits->flags &WAIT_DEADLOCKED))

// Queueing after a wake-up is known only as a sum. Where that is most of it, the longest is
// unknown.
static struct value get_longest(const struct cell *cell)
{
    const uint64_t longest = unpack_time(((const struct row_waits *)cell->state)->longest);
    const struct sample *sample = &cell->row->sample;
    if (!longest || (sample->waiting->reason == WAIT_QUEUED &&
                     sample->amount.period / (sample->amount.samples + 1) > longest))
        return value_null();
    return value_real(clock_seconds(longest));
}

// Without a caller, the place is still of some use.
static struct value get_caller_label(const struct cell *cell)
{
    const struct row_waits *waits = cell->state;
    const struct hottest *hottest = result_row_state(cell->result, cell->row, &HOTTEST_FUNCTION);
    const struct code *code = waits->caller ?: hottest ? hottest->code : NULL;
    return value_text(code ? code_label(cell->result->resolver, code) : NULL);
}

static const char *label_of(struct resolver *resolver, const char *comm, int32_t tid)
{
    return comm ?: resolver_format(resolver, "%d", tid);
}

static struct value get_partner(const struct cell *cell)
{
    const struct row_waits *waits = cell->state;
    struct resolver *resolver = cell->result->resolver;
    const struct lock_holder *holder = &waits->holder;
    if (holder->tid)
        return value_text(resolver_format(
            resolver, "%s %s", waits->flags & WAIT_DEADLOCKED ? "deadlock with" : "held by",
            label_of(resolver, holder->comm, holder->tid)));
    if (!waits->waker)
        return value_text(waits->is_idle ? "idle" : waits->flags & WAIT_ON_LOCK ? "a lock" : NULL);
    return value_text(resolver_format(resolver, "%s %s", waits->is_idle ? "idle, for" : "for",
                                      label_of(resolver, waits->waker_comm, waits->waker)));
}

#define FIELD(tag, name, title, unit, get) \
    const struct view_field tag##_FIELD = {name, title, unit, get, .accumulator = &WAIT_DETAILS}

FIELD(TIME_SHARE, "time_pct", "TIME%", UNIT_PERCENT, get_time_share);
FIELD(WAIT_COUNT, "samples", "WAITS", UNIT_NUMBER, get_wait_count);
FIELD(SAMPLED, "sampled", "SAMPLED", UNIT_NAME, get_sampled);
FIELD(ACCURACY, "sampled", "HOW", UNIT_NAME, get_accuracy);
FIELD(WAITERS, "waiters", "WAITERS", UNIT_NUMBER, get_waiters);
FIELD(REASON_LABEL, "reason", "REASON", UNIT_NAME, get_reason_label);
FIELD(HOLDER, "holder", "HOLDER", UNIT_ID, get_holder);
FIELD(HOLDER_COMM, "holder_comm", "HOLDER", UNIT_NAME, get_holder_comm);
FIELD(HOLDER_SYMBOL, "holder_symbol", "HOLDER-IN", UNIT_SYMBOL, get_holder_symbol);
FIELD(HOLDER_REASON, "holder_reason", "HOLDER-WAITS", UNIT_NAME, get_holder_reason);
FIELD(HOLDER_OBJECT, "holder_object", "HOLDER-ON", UNIT_NAME, get_holder_object);
FIELD(WAKER, "waker", "WAKER", UNIT_ID, get_waker);
FIELD(WAKER_COMM, "waker_comm", "WAKER", UNIT_NAME, get_waker_comm);
FIELD(CALLER, "caller", "CALLER", UNIT_SYMBOL, get_caller);
FIELD(CALLER_LABEL, "caller", "CALLER", UNIT_SYMBOL, get_caller_label);
FIELD(PARTNER, "holder_comm", "CAUSE", UNIT_NAME, get_partner);
FIELD(LONGEST, "longest", "LONGEST", UNIT_SECONDS, get_longest);
FIELD(IDLE, "idle", "IDLE", UNIT_NAME, get_idle);
FIELD(LOCK, "lock", "LOCK", UNIT_NAME, get_lock);
FIELD(DEADLOCK, "deadlock", "DEADLOCK", UNIT_NAME, get_deadlock);
