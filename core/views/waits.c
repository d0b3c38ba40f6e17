// The Waits view: the time that threads spent off the CPU, by what they waited for.
#include "core/query/peers.h"
#include "core/views/fields.h"

static struct value get_time_share(const struct cell *cell)
{
    return value_percent(cell->row->sample.amount.period, result_length(cell->result));
}

static struct value get_sampled(const struct cell *cell)
{
    return value_bool(cell->row->details->sampled);
}

static struct value get_accuracy(const struct cell *cell)
{
    if (cell->row->sample.waiting->reason == WAIT_UNKNOWN)
        return value_null();
    return value_text(cell->row->details->sampled ? "sampled" : "seen");
}

static struct value get_waiters(const struct cell *cell)
{
    const struct peers *object = peers_on_object(cell->result, cell->row);
    return object ? value_count(object->threads) : value_null();
}

static struct value get_reason_label(const struct cell *cell)
{
    const char *reason = wait_reason_name(cell->row->sample.waiting->reason);
    return value_text(reason ? reason : "[unknown]");
}

static const struct field TIME_SHARE_FIELD = {"time_pct",     "TIME%", UNIT_PERCENT,
                                              get_time_share, 0,       0};
static const struct field SAMPLED_FIELD = {"sampled",   "SAMPLED",    UNIT_NAME,
                                           get_sampled, NEED_SAMPLED, 0};
static const struct field ACCURACY_FIELD = {"sampled",    "HOW",        UNIT_NAME,
                                            get_accuracy, NEED_SAMPLED, 0};
static const struct field WAITERS_FIELD = {"waiters",   "WAITERS",    UNIT_NUMBER,
                                           get_waiters, NEED_WAITERS, 0};
static const struct field REASON_LABEL_FIELD = {"reason",         "REASON", UNIT_NAME,
                                                get_reason_label, 0,        0};

static const struct placing WAITS_DATA[] = {
    KEY(PID),       FIELD(LATEST_COMM), FIELD(SECONDS), FIELD(TIME_SHARE),
    FIELD(HOTTEST), FIELD(SAMPLED),     FIELD(WAITERS), {0},
};

static const struct placing WAITS_SCREEN[] = {
    FIELD(TIME_SHARE, .flags = COLUMN_BAR),
    FIELD(SECONDS, .priority = 3),
    FIELD(CHANGE, .priority = 7, .traits = WITH_BASELINE),
    FIELD(WAIT_COUNT, .priority = 6),
    FIELD(ACCURACY, .priority = 4),
    KEY(TID, .priority = 1),
    FIELD(LATEST_COMM),
    FIELD(REASON_LABEL),
    KEY(OBJECT),
    FIELD(WAITERS, .priority = 2),
    FIELD(HOTTEST_LABEL, .priority = 5),
    {0},
};

const struct view_spec WAITS_VIEW = {
    .events = CHOOSE_OFF_CPU,
    .keys = {{KEY_TID, KEY_REASON, KEY_OBJECT}},
    .pins = {{KEY_PID, KEY_REASON, KEY_OBJECT}},
    .data = WAITS_DATA,
    .screen = WAITS_SCREEN,
    .sort = "seconds",
    .inside = VIEW_WAITS,
};

const struct view_spec WAITERS_VIEW = {
    .events = CHOOSE_OFF_CPU,
    .keys = {{KEY_TID, KEY_REASON, KEY_OBJECT}},
    .data = WAITS_DATA,
    .screen = WAITS_SCREEN,
    .sort = "seconds",
    .inside = VIEW_CUSTOM,
};
