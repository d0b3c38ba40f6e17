// hot-function: a thread has no CPU time to spare, and spends most of it in one function.
#include "core/findings/evidence.h"
#include "core/query/ratios.h"
#include "core/resolve/code_roles.h"

#define LEAST_SHARE 0.5 // of the thread's samples

enum { LEAST_SAMPLES = 20 };

// The rows are read in whatever order they come.
static void gather_unsorted(struct result *result)
{
    aggregate_rows(result);
    for (uint32_t i = 0; i < result->rows.count; i++)
        vector_push(&result->order, i);
}

static const struct view PROFILE = {
    .keys = {{KEY_PID, KEY_TID, KEY_DSO, KEY_SYMBOL}},
    .data = VIEW_COLUMNS(SHOW(LATEST_COMM), SHOW_KEY(SYMBOL)),
    .screen = VIEW_COLUMNS(SHOW_KEY(TID)),
    .gather = gather_unsorted,
};

struct table *profile_threads(struct evidence *evidence, size_t event)
{
    return event == SIZE_MAX
               ? NULL
               : evidence_query(evidence, &(struct query){.view = &PROFILE, .event = event});
}

static size_t cpu_time_event(const struct summary *summary)
{
    for (size_t i = 0; i < summary->events.count; i++) {
        const struct reading *reading = &summary->events.items[i];
        if (reading->samples &&
            (event_properties(reading->info.kind).is_cpu_time || reading_is_cycles(reading)))
            return i;
    }
    return SIZE_MAX;
}

const struct table *cpu_profile(struct evidence *evidence)
{
    if (!evidence->cpu_profile)
        evidence->cpu_profile = profile_threads(evidence, cpu_time_event(evidence->summary));
    return evidence->cpu_profile;
}

bool code_has_name(const struct code *code)
{
    return code->name && !(code->flags & (CODE_NAMELESS | CODE_NOWHERE | FRAME_OTHER | FRAME_CUT));
}

struct hottest_code hottest_in(const struct table *profile, int32_t pid, int32_t tid)
{
    struct hottest_code hottest = {0};
    uint64_t most = 0;
    struct result *result;
    const struct row *row;
    for (size_t i = 0; profile && (row = result_listed_row(profile, i, &result)); i++) {
        const struct sample *sample = &row->sample;
        if (sample->thread->pid != pid || (tid && sample->thread->tid != tid))
            continue;
        hottest.period += sample->amount.period;
        hottest.samples += sample->amount.samples;
        if (sample->amount.period <= most || !code_has_name(sample->code))
            continue;
        most = sample->amount.period;
        hottest.code = sample->code;
        hottest.row = i;
    }
    hottest.share = hottest.period ? (double)most / (double)hottest.period : 0;
    return hottest;
}

// The saturated threads that have the same hottest function.
struct hot_function {
    uint32_t key; // as in its code
    const struct table *profile;
    struct hottest_code hottest;
    size_t finding;
    struct subject subject;
    double shares, cpus; // summed over them
};

void find_hot_functions(struct evidence *evidence)
{
    HASHMAP(struct hot_function) functions = {0};
    struct table *scripts =
        evidence->saturated.count
            ? profile_threads(evidence, summary_interpreted_event(evidence->summary))
            : NULL;
    for_each (item, &evidence->saturated) {
        const struct thread *thread = *item;
        // Of a thread that runs Python, the native profile names only the interpreter.
        const struct table *profile = scripts;
        struct hottest_code hottest = hottest_in(profile, thread->key.pid, thread->key.tid);
        const bool is_interpreted = hottest.samples;
        if (hottest.share < LEAST_SHARE) {
            profile = cpu_profile(evidence);
            hottest = hottest_in(profile, thread->key.pid, thread->key.tid);
            if (is_interpreted && hottest.code && code_is_in_runtime_module(hottest.code))
                continue;
        }
        // Without a PMU, all time with interrupts off is booked to the function that turns them on.
        if (!hottest.code || hottest.share < LEAST_SHARE || hottest.samples < LEAST_SAMPLES ||
            hottest.code->flags & FRAME_KERNEL)
            continue;
        struct hot_function *function = hashmap_put(&functions, &hottest.code->function);
        if (!function->subject.count) {
            function->profile = profile;
            function->hottest = hottest;
            function->finding = evidence->found.count;
            finding_add(evidence, FINDING_HOT_FUNCTION, 0);
        }
        subject_add(&function->subject, &evidence->found.items[function->finding], thread);
        function->shares += hottest.share;
        function->cpus += evidence_share(evidence, thread->running);
    }
    for_each (function, &functions) {
        struct finding *finding = &evidence->found.items[function->finding];
        finding->weight = function->shares;
        say_subject(finding, &function->subject, "use");
        buffer_format(&finding->text, " %.0f%% CPU, %.0f%% of it", 100 * function->cpus,
                      100 * function->shares / (double)function->subject.count);
        say_function(&finding->text, function->hottest.code);
        struct result *result;
        const struct table *profile = function->profile;
        const struct row *row = result_listed_row(profile, function->hottest.row, &result);
        finding->rows =
            (struct query){.view = &ADDRESSES_VIEW, .event = table_facts(profile)->event};
        finding->has_event = true;
        pin_keys(&finding->rows, result, row, &FUNCTION_KEYS);
    }
    hashmap_free(&functions);
    table_free(scripts);
}
