// memory-growth: a process's anonymous memory has kept rising, and still does.
// false-sharing: threads contend for a cache line, though each writes its own part of it.
#include "core/findings/evidence.h"
#include "core/resolve/code_roles.h"
#include "util/text.h"

#include <stdio.h>

#define SHORTEST_GROWTH (2500 * NS_PER_MS)
// Slow growth, and that of a heap which fills before it is first collected, must last longer.
#define LASTING_GROWTH (30 * NS_PER_SECOND)
#define SLOW_GROWTH 900e3 // bytes a second

enum {
    LEAST_GROWTH = 2 << 20, // bytes
    LEAST_HITM = 10,        // sampled loads that found the line modified in another core's cache
    LEAST_HITM_PCT = 1,     // of all memory samples
    MOST_LINES = 3,
};

static size_t fault_event(const struct summary *summary)
{
    for (size_t i = 0; i < summary->events.count; i++)
        if (summary->events.items[i].info.kind == EVENT_FAULT && summary->events.items[i].samples)
            return i;
    return SIZE_MAX;
}

// The innermost function that is the program's own, or NULL.
static const struct code *own_code(struct resolver *resolver, struct frame_map *map, uint32_t node)
{
    const struct node *nodes = map->interval->nodes.items;
    for (; node != NO_INDEX; node = nodes[node].key.parent) {
        const uint32_t symbol = resolve_frame(resolver, map, nodes[node].key.frame)->symbol;
        const struct code *code = resolver->symbols.items[symbol].code;
        if (code_has_name(code) && !code_is_runtime(code))
            return code;
    }
    return NULL;
}

struct toucher {
    const struct code *code; // NULL unless it is behind most of the page faults that were unwound
    double others;           // the most that other code's share of the faults is likely to be
};

static struct toucher find_toucher(struct evidence *evidence, struct resolver *resolver,
                                   int32_t pid)
{
    HASHMAP(struct {
        uint32_t key;
        uint64_t samples;
    }) functions = {0};
    const struct code *toucher = NULL;
    uint64_t most = 0, all = 0;
    for_each (interval, &evidence->input.window->intervals) {
        CLEANUP(frame_map_free) struct frame_map map = {0};
        for_each (fault, &(*interval)->fault_stacks) {
            if (fault->key.pid != pid)
                continue;
            if (!map.interval)
                frame_map_cover(&map, resolver, *interval);
            all += fault->samples;
            const struct code *code = own_code(resolver, &map, fault->key.stack);
            if (!code)
                continue;
            const uint64_t sum = hashmap_put(&functions, &code->function)->samples +=
                fault->samples;
            toucher = sum > most ? code : toucher;
            most = MAX(most, sum);
        }
    }
    hashmap_free(&functions);
    evidence->found.names_pending |= resolver_missed_names(resolver);
    // By the rule of three, what was never seen in n samples may still have a share of 3 / n.
    return (struct toucher){most * 2 > all ? toucher : NULL,
                            (double)(all - most + 3) / (double)(all + 3)};
}

// A fault does not show whether its page is kept. Where most are freed or shared, the code that
// touches the most may add none, unless all other code touches too few to be behind the growth.
static bool may_be_other_code(const struct evidence *evidence, uint64_t faults, double growth_rate,
                              const struct toucher *toucher)
{
    const double touched = (double)faults * SMALLEST_PAGE,
                 kept = growth_rate * clock_seconds(evidence->length);
    return touched > 2 * kept && toucher->others * touched >= kept / 2;
}

static void report_growth(struct evidence *evidence, const struct process_info *process,
                          const struct table *faults)
{
    static const struct key_list PROCESS = {{KEY_PID}};
    const int32_t pid = process->key.pid;
    const double rate = (double)process->growth / clock_seconds(process->growth_time);
    struct finding *finding = finding_add(evidence, FINDING_MEMORY_GROWTH, rate);
    struct buffer *text = &finding->text;
    say_thread(text, evidence, pid, pid);
    buffer_add_string(text, "'s memory has grown ");
    text_add_bytes(text, rate);
    buffer_add_string(text, "/s for");
    say_duration(text, process->growth_time);
    const struct hottest_code hottest = hottest_in(faults, pid, 0);
    if (!hottest.code) {
        vector_push(&finding->threads, (struct thread_id){pid, pid});
        return;
    }
    struct result *result;
    const struct row *row = result_listed_row(faults, hottest.row, &result);
    vector_push(&finding->threads, (struct thread_id){pid, row->sample.thread->tid});
    const struct toucher toucher = find_toucher(evidence, result->resolver, pid);
    if (may_be_other_code(evidence, hottest.period, rate, &toucher)) {
        buffer_add_string(text, "; most of its page faults add nothing, so the code is unknown");
    } else {
        buffer_add_string(text,
                          toucher.code || hottest.share > 0.5 ? ", touched" : ", partly touched");
        say_function(text, toucher.code ?: hottest.code);
    }
    finding->rows = (struct query){.view = &FUNCTIONS_VIEW, .event = table_facts(faults)->event};
    finding->has_event = true;
    pin_keys(&finding->rows, result, row, &PROCESS);
    snprintf(finding->rows.pins[0].label, sizeof finding->rows.pins[0].label, "pid %d", pid);
}

static bool has_collected_heap(const struct table *profile, int32_t pid)
{
    struct result *result;
    const struct row *row;
    for (size_t i = 0; profile && (row = result_listed_row(profile, i, &result)); i++)
        if (row->sample.thread->pid == pid && code_has_garbage_collector(row->sample.code))
            return true;
    return false;
}

void find_growth(struct evidence *evidence)
{
    struct table *faults = NULL;
    for_each (process, &evidence->processes) {
        if (process->info->growth < LEAST_GROWTH || process->info->growth_time < SHORTEST_GROWTH)
            continue;
        const uint64_t time = process->info->growth_time;
        if (time < LASTING_GROWTH &&
            (double)process->info->growth < SLOW_GROWTH * clock_seconds(time))
            continue;
        faults = faults ?: profile_threads(evidence, fault_event(evidence->summary));
        if (time >= LASTING_GROWTH || !(has_collected_heap(faults, process->key) ||
                                        has_collected_heap(cpu_profile(evidence), process->key)))
            report_growth(evidence, process->info, faults);
    }
    table_free(faults);
}

static struct value cell_named(const struct table *table, size_t row, const char *name)
{
    return table_cell(table, row, table_find_column(table, name));
}

static void report_line(struct evidence *evidence, const struct table *lines, size_t line)
{
    const uint64_t hitm = cell_named(lines, line, "hitm").count;
    struct query inside = {.view = &CACHELINES_VIEW};
    struct table *sharers =
        query_zoom(&inside, lines, line) ? evidence_query(evidence, &inside) : NULL;
    if (!sharers)
        return;
    struct finding *finding = finding_add(evidence, FINDING_FALSE_SHARING, (double)hitm);
    finding->rows = inside;
    struct subject subject = {0};
    HASHMAP(struct { struct thread_id key; }) seen = {0};
    struct result *result;
    const struct row *row;
    for (size_t i = 0; (row = result_listed_row(sharers, i, &result)); i++) {
        const struct thread_key *key = row->sample.thread;
        const struct thread *thread = evidence_thread(evidence, key->pid, key->tid);
        const struct thread_id id = {key->pid, key->tid};
        if (thread && hashmap_intern(&seen, &id) == subject.count)
            subject_add(&subject, finding, thread);
    }
    hashmap_free(&seen);
    table_free(sharers);
    say_subject(finding, &subject, "contend");
    const struct value data = cell_named(lines, line, "symbol_daddr");
    buffer_add_string(&finding->text, " by false sharing for a cache line");
    const struct value type = cell_named(lines, line, "type");
    const struct value fields = cell_named(lines, line, "fields");
    if (fields.kind == VALUE_TEXT &&
        !result_listed_row(lines, line, &result)->sample.datum->variable)
        buffer_format(&finding->text, " of " NAME " (" NAME ")", type.text, fields.text);
    else if (data.kind == VALUE_TEXT)
        buffer_format(&finding->text, " of " NAME, data.text);
    say_function(&finding->text, view_row_code(lines, line));
}

void find_false_sharing(struct evidence *evidence)
{
    uint64_t samples = 0;
    for_each (reading, &evidence->summary->events)
        samples += event_properties(reading->info.kind).has_data_source ? reading->samples : 0;
    struct table *lines =
        samples ? evidence_query(evidence, &(struct query){.view = &CACHELINES_VIEW}) : NULL;
    for (size_t i = 0, found = 0; lines && i < table_row_count(lines) && found < MOST_LINES; i++) {
        const uint64_t hitm = cell_named(lines, i, "hitm").count;
        if (hitm < LEAST_HITM || hitm * 100 < samples * LEAST_HITM_PCT)
            break;
        if (table_row(lines, i).flags & ROW_ALERT) {
            report_line(evidence, lines, i);
            found++;
        }
    }
    table_free(lines);
}
