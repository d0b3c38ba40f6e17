// The Waits view: the time that threads spent off the CPU, by what they waited for.
#include "core/query/scan.h"
#include "core/views/waits/fields.h"

static const struct key_list OBJECT_KEYS = {{KEY_PID, KEY_REASON, KEY_OBJECT}};

// Each kind keeps its order.
static void put_idle_last(struct result *result)
{
    VECTOR(uint32_t) idle = {0};
    size_t kept = 0;
    for_each (index, &result->order) {
        const struct row_waits *waits =
            result_row_state(result, &result->rows.items[*index], &WAIT_DETAILS);
        if (waits->is_idle)
            vector_push(&idle, *index);
        else
            result->order.items[kept++] = *index;
    }
    for_each (index, &idle)
        result->order.items[kept++] = *index;
    vector_free(&idle);
}

static void gather(struct result *result)
{
    aggregate_rows(result);
    HASHMAP(struct { struct subtotal_key key; }) pairs = {0}; // an object, and a thread
    VECTOR(uint32_t) waiters = {0};                           // by a tuple of OBJECT_KEYS
    struct scan scan;
    scan_begin(&scan, result,
               (struct scan_options){
                   .keys = OBJECT_KEYS, .unfiltered = PART_ALL, .only_wait_causes = true});
    while (scan_next(&scan)) {
        const size_t known = pairs.count;
        const struct subtotal_key pair = {scan.tuple, (uint32_t)scan.sample.thread->tid};
        vector_extend(&waiters, (size_t)scan.tuple + 1);
        waiters.items[scan.tuple] += hashmap_intern(&pairs, &pair) == known;
    }
    scan_end(&scan);
    for_each (row, &result->rows) {
        const uint32_t object = keys_tuple(result, &OBJECT_KEYS, &row->sample);
        struct row_waits *waits = result_row_state(result, row, &WAIT_DETAILS);
        waits->waiters = object < waiters.count ? waiters.items[object] : 0;
    }
    hashmap_free(&pairs);
    vector_free(&waiters);
    judge_idleness(result);
    order_rows(result);
    if (result->query->for_people || result->query->headings)
        put_idle_last(result);
}

static const struct view_column WAITS_DATA[] = {
    SHOW(KEYS_AND_SUMS),
    SHOW_KEY(PID),
    SHOW(LATEST_COMM),
    SHOW(SECONDS),
    SHOW(TIME_SHARE),
    SHOW(HOTTEST),
    SHOW(SAMPLED),
    SHOW(WAITERS),
    SHOW_LAST(HOLDER),
    SHOW_LAST(HOLDER_COMM),
    SHOW_LAST(HOLDER_SYMBOL),
    SHOW_LAST(WAKER),
    SHOW_LAST(WAKER_COMM),
    SHOW_LAST(CALLER),
    SHOW_LAST(LONGEST),
    SHOW_LAST(IDLE),
    SHOW_LAST(HOLDER_REASON),
    SHOW_LAST(HOLDER_OBJECT),
    SHOW_LAST(LOCK),
    SHOW_LAST(DEADLOCK),
    {0},
};

#define TIME_SHARE_HELP "share of the window that the thread spent in this wait"
#define LONGEST_HELP "the longest single wait; L goes to its interval"
#define CALLER_HELP "the program's own function that waited"
#define PARTNER_HELP \
    "who holds the lock, where Enter goes; who ends the wait; or idle, if it is for work"

static const struct view_column WAITS_SCREEN[] = {
    SHOW(TIME_SHARE, .flags = COLUMN_BAR, .help = TIME_SHARE_HELP),
    SHOW(SECONDS, .priority = 5),
    SHOW(CHANGE, .priority = 7, .when = with_baseline),
    SHOW(WAIT_COUNT, .priority = 6, .help = "how many times it waited"),
    SHOW(LONGEST, .priority = 1, .help = LONGEST_HELP),
    SHOW(ACCURACY, .priority = 8, .help = "seen at every wait, or sampled now and then from /proc"),
    SHOW_KEY(TID, .priority = 3),
    SHOW(LATEST_COMM),
    SHOW(REASON_LABEL, .help = "the kind of wait"),
    SHOW_KEY(OBJECT),
    SHOW(WAITERS, .priority = 4, .help = "how many threads waited on the same object"),
    SHOW(CALLER_LABEL, .priority = 2, .help = CALLER_HELP),
    SHOW(PARTNER, .help = PARTNER_HELP),
    SHOW(HOLDER_SYMBOL, .priority = 4, .help = "the function that the holder was in meanwhile"),
    {0},
};

// The zoom has the reason and the object, so their room goes to the waits' lengths.
static const struct view_column WAITERS_SCREEN[] = {
    SHOW(TIME_SHARE, .help = TIME_SHARE_HELP),
    SHOW(SECONDS, .priority = 5),
    SHOW(CHANGE, .priority = 7, .when = with_baseline),
    SHOW_KEY(TID, .priority = 4),
    SHOW(LATEST_COMM),
    SHOW(LENGTHS),
    SHOW(LONGEST, .help = LONGEST_HELP),
    SHOW(CALLER_LABEL, .priority = 2, .help = CALLER_HELP),
    SHOW(PARTNER, .priority = 3, .help = PARTNER_HELP),
    {0},
};

// Leads to the holder's own waits or, if it was running, its functions. NULL where the row has no
// holder that is watched.
static const struct view *zoom_to_holder(struct query *query, struct result *result,
                                         const struct row *row)
{
    static const struct key_list THREAD_KEYS = {{KEY_PID, KEY_TID}}, PROCESS_KEYS = {{KEY_PID}};
    const struct lock_holder *holder =
        &((struct row_waits *)result_row_state(result, row, &WAIT_DETAILS))->holder;
    const struct thread_id id = {holder->pid, holder->tid};
    const struct thread_total *total =
        holder->tid ? hashmap_find(&result->threads.rows, &id) : NULL;
    if (!total)
        return NULL;
    const bool is_process = row->sample.waiting->reason == WAIT_FILE_LOCK;
    struct row held = {is_process ? &PROCESS_KEYS : &THREAD_KEYS, EMPTY_SAMPLE, .parent = NO_INDEX};
    held.sample.thread = &total->thread.key;
    query->pin_count = 0;
    pin_keys(query, result, &held, held.keys);
    query->zoomed_events = CHOOSE_BY_VIEW;
    return holder->reason == WAIT_UNKNOWN && holder->code ? &FUNCTIONS_VIEW : &WAITS_VIEW;
}

static const struct view *zoom(struct query *query, struct result *result, const struct row *row)
{
    return zoom_to_holder(query, result, row) ?: &WAITS_VIEW;
}

static const struct view *zoom_from_waiter(struct query *query, struct result *result,
                                           const struct row *row)
{
    return zoom_to_holder(query, result, row) ?: zoom_by_keys(query, result, row);
}

// The threads on one object.
static const struct view WAITERS = {
    .events = CHOOSE_OFF_CPU,
    .keys = {{KEY_TID, KEY_REASON, KEY_OBJECT}},
    .data = WAITS_DATA,
    .screen = WAITERS_SCREEN,
    .sort = "time_pct",
    .gather = gather,
    .zoom = zoom_from_waiter,
};

static const struct view *variant(const struct query *query)
{
    return query_find_pin(query, KEY_OBJECT) ? &WAITERS : NULL;
}

static bool pin(struct query *query, struct result *result, const struct row *row)
{
    return pin_keys(query, result, row, &OBJECT_KEYS);
}

const struct view WAITS_VIEW = {
    .name = "waits",
    .title = "Waits",
    .question = "What do threads wait for when they are not running?",
    .hotkey = 'W',
    .events = CHOOSE_OFF_CPU,
    .keys = {{KEY_TID, KEY_REASON, KEY_OBJECT}},
    .data = WAITS_DATA,
    .screen = WAITS_SCREEN,
    .sort = "time_pct",
    .shows_sharers = true,
    .variant = variant,
    .gather = gather,
    .pin = pin,
    .zoom = zoom,
};
