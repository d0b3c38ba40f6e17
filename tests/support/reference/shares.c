// A row's share of its window, and whether two windows' shares can be compared.
#include "tests/support/reference/internal.h"

#include <math.h>

// Raw addresses mean nothing in another run.
bool reference_is_comparable(const struct reference *reference)
{
    if (reference->windows[BEFORE].profile == reference->windows[NOW].profile)
        return true;
    bool is_raw = false;
    for (const char *const *key = LIST("ip", "daddr", "dcacheline"); *key; key++)
        is_raw |= is_among(*key, reference->keys) || reference_pinned(&reference->query, *key);
    return !is_raw;
}

double reference_percent(const struct reference *reference, const struct reference_row *row,
                         int side, bool is_total)
{
    const __auto_type samples = is_total ? &row->total[side] : &row->own[side];
    double wholes[PROFILE_EVENTS] = {0};
    bool is_any_kept[PROFILE_EVENTS] = {0};
    for_each_sample (sample, reference, side) {
        wholes[sample->event] += reference->has_event[sample->event] ? (double)sample->period : 0;
        is_any_kept[sample->event] |=
            reference_pinned(&reference->query, "op") && reference_is_kept(reference, sample);
    }
    const double period = sum_of(samples, s->period);
    if (reference->choice == OF_ALL)
        return wholes[row->example->event] > 0 ? 100 * period / wholes[row->example->event] : NAN;
    const bool is_several =
        reference->has_event[PROFILE_LOADS] && reference->has_event[PROFILE_STORES];
    double whole = 0, whole_of_own_events = 0, sum_of_shares = 0, events = 0;
    for (size_t i = 0; i < PROFILE_EVENTS; i++) {
        if (wholes[i] == 0 ||
            (is_several && reference_pinned(&reference->query, "op") && !is_any_kept[i]))
            continue;
        const double part = sum_of(samples, s->event == i ? s->period : 0);
        whole += wholes[i];
        whole_of_own_events += part > 0 ? wholes[i] : 0;
        sum_of_shares += part / wholes[i];
        events++;
    }
    if (whole == 0 || period == 0)
        return whole == 0 ? NAN : 0;
    if (is_several && is(reference->query.view, "memory"))
        return 100 * period / whole_of_own_events;
    if (is_several && is_among(reference->query.view, LIST("data", "cachelines")))
        return 100 * sum_of_shares / events;
    return 100 * period / whole;
}
