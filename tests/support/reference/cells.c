// What each column of a row may hold.
#include "tests/support/reference/internal.h"

#include <math.h>

static bool is_hitm(const struct profile_sample *sample)
{
    return is_among(or_null(sample->source.snoop_name), LIST("hitm", "peer")) &&
           sample->event == PROFILE_LOADS;
}

// An access that reports no latency is left out.
static uint64_t timed_samples(const struct profile_sample *sample)
{
    return sample->latency ? sample->samples : 0;
}

static double percentile(const struct reference_row *row, double share)
{
    const double all = sum_of(&row->own[NOW], timed_samples(s));
    for (uint64_t latency = 0; all > 0; latency++)
        if (100 * sum_of(&row->own[NOW], s->latency <= latency ? timed_samples(s) : 0) >=
            share * all)
            return (double)latency;
    return NAN;
}

static bool agree(const struct profile_sample *a, const struct profile_sample *b,
                  const char *const *keys)
{
    while (*keys && is(reference_attribute(a, *keys), reference_attribute(b, *keys)))
        keys++;
    return !*keys;
}

// Of all samples, whatever the filters, that agree with this one in some keys.
static double count_threads(const struct reference *reference, const struct profile_sample *like,
                            const char *const *keys)
{
    unsigned threads = 0;
    for_each_sample (sample, reference, NOW)
        if (reference->has_event[sample->event] && agree(sample, like, keys))
            threads |= 1U << sample->thread;
    return __builtin_popcount(threads);
}

static const char *sharing(const struct reference *reference, const struct profile_sample *like)
{
    VECTOR(const struct profile_sample *) line = {0};
    for_each_sample (sample, reference, NOW)
        if (reference->has_event[sample->event] &&
            agree(sample, like, LIST("line_pid", "dcacheline")))
            vector_push(&line, sample);
    const bool has_stores = sum_of(&line, s->event == PROFILE_STORES || s->source.locked) > 0;
    const bool has_hitm = sum_of(&line, is_hitm(s)) > 0;
    double written = 0, in_common = 0;
    for_each (each, &line) {
        if (sum_of(&line, s->data == (*each)->data &&
                              (has_stores ? s->event == PROFILE_STORES || s->source.locked
                                          : is_hitm(s))) == 0)
            continue;
        written += (double)(*each)->samples;
        if (sum_of(&line, s->data == (*each)->data && s->thread != (*each)->thread) > 0)
            in_common += (double)(*each)->samples;
    }
    vector_free(&line);
    if (!like->data->address || !has_hitm ||
        count_threads(reference, like, LIST("line_pid", "dcacheline")) < 2)
        return "-";
    return 2 * in_common >= written ? "true-sharing" : "false-sharing";
}

static double instructions_per_cycle(const struct reference *reference, size_t thread)
{
    double periods[PROFILE_EVENTS] = {0};
    for_each_sample (sample, reference, NOW)
        if (sample->thread == thread && reference_passes(reference, sample, ON_THREADS))
            periods[sample->event] += (double)sample->period;
    return periods[PROFILE_CYCLES] > 0 && periods[PROFILE_INSTRUCTIONS] > 0
               ? periods[PROFILE_INSTRUCTIONS] / periods[PROFILE_CYCLES]
               : NAN;
}

static double seconds_of(const struct reference *reference)
{
    return (double)(reference->windows[NOW].end - reference->windows[NOW].first);
}

// INFINITY where there is no such column, in this and the next two. NAN is a null.
static double thread_figure(const struct reference *reference, size_t thread, const char *column)
{
    const struct reference_window *window = &reference->windows[NOW];
    double running = 0;
    for (size_t i = window->first; i < window->end; i++)
        running += (double)window->profile->running[i][thread] / 1e7 / seconds_of(reference);
    return is(column, "cpu_pct")       ? running
           : is(column, "queued_pct")  ? running / 2
           : is(column, "blocked_pct") ? 100 - running - running / 2
           : is(column, "unknown_pct") ? 0
           : is(column, "ipc")         ? instructions_per_cycle(reference, thread)
                                       : INFINITY;
}

static double event_figure(const struct reference *reference, const struct reference_row *row,
                           const char *column)
{
    const double count = sum_of(&row->own[NOW], s->period);
    const double cycles = sum_of(&reference->rows.items[PROFILE_CYCLES].own[NOW], s->period);
    if (is(column, "ipc"))
        return row->example->event == PROFILE_INSTRUCTIONS && cycles > 0 ? count / cycles : NAN;
    return is(column, "samples")                                ? sum_of(&row->own[NOW], s->samples)
           : is_among(column, LIST("count", "scaled", "value")) ? count
           : is_among(column, LIST("time_enabled", "time_running")) ? seconds_of(reference)
           : is(column, "running_pct")                              ? 100
           : is(column, "rate")                                     ? count / seconds_of(reference)
           : is_among(column, LIST("unit", "reason"))               ? NAN
                                                                    : INFINITY;
}

static double sample_figure(const struct reference *reference, const struct reference_row *row,
                            const char *column)
{
    const __auto_type own = &row->own[NOW];
    const bool is_tree = reference_is_tree(reference);
    if (is(column, "samples") || is(column, "period"))
        return sum_of(own, is(column, "samples") ? s->samples : s->period);
    if (is(column, "total_samples") || is(column, "total_period"))
        return sum_of(&row->total[NOW], is(column, "total_samples") ? s->samples : s->period);
    if (is(column, "percent") || is(column, "total_pct"))
        return reference_percent(reference, row, NOW, is(column, "total_pct"));
    if (is(column, "delta_pct"))
        return reference_is_comparable(reference)
                   ? reference_percent(reference, row, NOW, is_tree) -
                         reference_percent(reference, row, BEFORE, is_tree)
                   : NAN;
    if (is(column, "weight")) {
        const bool is_recorded =
            reference->choice == OF_ALL
                ? PROFILE_EVENT_INFO[row->example->event].has_weight
                : reference->has_event[PROFILE_LOADS] || reference->has_event[PROFILE_STORES];
        return !is_recorded ? NAN : is_tree ? 0 : sum_of(own, s->samples * s->latency);
    }
    if (is(column, "samples_pct") || is(column, "weight_pct")) {
        const bool by_weight = is(column, "weight_pct");
        double whole = 0;
        for_each_sample (sample, reference, NOW)
            if (reference->has_event[sample->event])
                whole += (double)(sample->samples * (by_weight ? sample->latency : 1));
        return whole > 0 ? 100 * sum_of(own, s->samples * (by_weight ? s->latency : 1)) / whole
                         : NAN;
    }
    if (is(column, "p50") || is(column, "p99"))
        return percentile(row, is(column, "p50") ? 50 : 99);
    if (is(column, "hitm"))
        return sum_of(own, is_hitm(s) ? s->samples : 0);
    if (is(column, "remote_pct")) {
        const double known = sum_of(own, s->cpu_node ? s->period : 0);
        const double local = sum_of(own, s->cpu_node && s->cpu_node == s->node ? s->period : 0);
        return known > 0 ? 100 * (known - local) / known : NAN;
    }
    if (is(column, "loads") || is(column, "stores"))
        return sum_of(own, (s->event == PROFILE_LOADS) == is(column, "loads") ? s->samples : 0);
    if (is(column, "tlb_misses"))
        return sum_of(own, s->source.tlb != DATA_UNREPORTED) > 0
                   ? sum_of(own, s->source.tlb == DATA_MISS ? s->samples : 0)
                   : NAN;
    if (is(column, "seconds") || is(column, "time_pct"))
        return sum_of(own, s->period) / (is(column, "seconds") ? 1e9 : 1e7 * seconds_of(reference));
    if (is(column, "threads"))
        return row->example->data->address
                   ? count_threads(reference, row->example, LIST("line_pid", "dcacheline"))
                   : NAN;
    if (is(column, "waiters"))
        return row->example->wait->object
                   ? count_threads(reference, row->example, LIST("pid", "reason", "object"))
                   : NAN;
    if (is(column, "longest")) {
        uint64_t longest = 0;
        for_each (sample, own)
            longest = MAX(longest, (*sample)->longest);
        return longest ? (double)longest / 1e9 : NAN;
    }
    if (is(column, "depth")) {
        size_t separators = 0;
        for (const char *at = row->id; *at; at++)
            separators += *at == ';';
        return (double)separators / 2 - 1;
    }
    return is(reference->layout, "threads") ? thread_figure(reference, row->example->thread, column)
                                            : INFINITY;
}

// Whether the text is the attribute of a largest group of the row's samples.
static bool is_commonest(const struct reference_row *row, const char *column, const char *text)
{
    const bool is_symbol = is(column, "symbol");
    const char *const *keys = is_symbol ? LIST("symbol", "dso") : LIST("mem");
    double largest = 0, largest_with_text = 0;
    for_each (each, &row->own[NOW]) {
        const double size =
            sum_of(&row->own[NOW], !agree(s, *each, keys) ? 0
                                   : is_symbol            ? (s->depth ? s->period : 0)
                                                          : (s->source.mem_name ? s->samples : 0));
        largest = fmax(largest, size);
        if (is(reference_attribute(*each, keys[0]), text))
            largest_with_text = fmax(largest_with_text, size);
    }
    return largest > 0 ? largest_with_text == largest : is(text, "-");
}

// The attribute that a column shows.
static const char *attribute_in(const struct reference *reference, const char *column)
{
    const char *layout = reference->layout;
    if (is(column, "offset"))
        return is(layout, "addresses") ? "code_offset"
               : is(layout, "offsets") ? "variable_offset"
                                       : "line_offset";
    if (is(column, "comm") && !is(layout, "custom"))
        return "latest_comm";
    return is(column, "pid") && is(layout, "cachelines") ? "line_pid" : column;
}

// Any of the row's samples may stand for it.
static bool has_attribute(const struct reference_row *row, const char *name, const char *text)
{
    bool any = row->example && is(reference_attribute(row->example, name), text);
    for (int side = NOW; side <= BEFORE; side++)
        for_each (sample, &row->own[side])
            any = any || is(reference_attribute(*sample, name), text);
    return any;
}

static bool accepts_function(const struct reference_row *row, const char *column, const char *text)
{
    if (!is(column, "dso_path"))
        return is(text, is(column, "dso") ? row->dso : row->symbol);
    bool any = false;
    for_each (path, &row->paths)
        any |= is(text, *path);
    return any;
}

bool reference_accepts(const struct reference *reference, const struct reference_row *row,
                       const char *column, const char *text)
{
    if (is_among(column, LIST("signature", "title", "quota_pct"))) // a random profile has none
        return is(text, "-");
    if (row->dso && is_among(column, LIST("dso", "dso_path", "symbol")))
        return accepts_function(row, column, text);
    // A profile's samples are not exact, so they have no types.
    if (is_among(column, LIST("type", "fields")) ||
        (is(column, "field") && is(reference->layout, "data")))
        return is(text, "-");
    const bool has_code =
        is_among("symbol", reference->keys) || is_among("instruction", reference->keys);
    if (is(column, "source") || (is(column, "symbol") && !has_code))
        return is_commonest(row, column, text);
    if (is(column, "sharing")) // a row of what was folded away has no verdict
        return is(text, strstr(row->id, "(other)") ? "-" : sharing(reference, row->example));
    if (is(column, "inlined"))
        return is(text, row->has_body ? "false" : "true");
    if (is(column, "sampled"))
        return is(text, sum_of(&row->own[NOW], s->sampled) > 0 ? "true" : "false");
    // A profile's waits have no flags or stacks of their own, so only a pool of readers is idle.
    if (is(column, "idle")) {
        const bool is_pool =
            row->example->wait->reason == WAIT_READ && sample_figure(reference, row, "waiters") > 1;
        return is(text, is_pool ? "true" : "false");
    }
    if (is_among(column, LIST("caller", "holder_symbol", "holder_reason", "holder_object", "holder",
                              "holder_comm", "waker", "waker_comm")))
        return is(text, "-");
    if (is_among(column, LIST("new", "exited", "estimated", "lock", "deadlock")))
        return is(text, "false");
    if (is_among(column, LIST("state", "scope")))
        return is(text, is(column, "state") ? "on" : "target");
    const char *name = attribute_in(reference, column);
    if (reference_attribute(&(struct profile_sample){.comm = ""}, name))
        return has_attribute(row, name, text);
    const double figure = is(reference->layout, "events") ? event_figure(reference, row, column)
                                                          : sample_figure(reference, row, column);
    if (isinf(figure))
        ck_abort_msg("the reference knows no column %s in %s", column, reference->layout);
    return isnan(figure) ? is(text, "-")
                         : !is(text, "-") && fabs(strtod(text, NULL) - figure) < 1e-6;
}
