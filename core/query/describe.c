#include "core/query/filter.h"
#include "core/query/ratios.h"
#include "core/query/view.h"
#include "util/buffer.h"
#include "util/spelling.h"
#include "util/text.h"

static bool times_threads(const struct interval *interval)
{
    for_each (thread, &interval->threads)
        if (thread->flags & THREAD_TIMED)
            return true;
    return false;
}

// An interval that times threads lists them all. Any other has only those that it sampled.
static size_t count_living_threads(const struct window *window)
{
    struct thread_totals threads = {0};
    for (size_t i = window->intervals.count; i--;) {
        thread_totals_add_interval(&threads, window->intervals.items[i]);
        if (times_threads(window->intervals.items[i]))
            break;
    }
    size_t count = 0;
    for_each (row, &threads.rows)
        count += !(row->thread.flags & (THREAD_EXITED | THREAD_OTHER)) && row->key.tid > 0;
    thread_totals_free(&threads);
    return count;
}

// A thread that lost its events has timed rows from before that, which merging discounts.
static bool has_timed_thread(const struct window *window)
{
    struct thread_totals threads = {0};
    for_each (interval, &window->intervals)
        thread_totals_add_interval(&threads, *interval);
    uint32_t flags = 0;
    for_each (row, &threads.rows)
        flags |= row->thread.flags;
    thread_totals_free(&threads);
    return flags & THREAD_TIMED;
}

void describe_window(struct table *table, const struct window *window)
{
    struct table_facts *facts = table_edit_facts(table);
    uint64_t running = 0, unknown = 0;
    uint32_t flags = 0;
    bool has_untimed = false;
    for_each (interval, &window->intervals) {
        for_each (thread, &(*interval)->threads) {
            running += thread->running;
            unknown += thread->unknown;
            flags |= thread->flags;
            has_untimed |= thread->key.tid > 0 && !(thread->flags & THREAD_TIMED);
        }
    }
    const uint64_t length = window->summary.end - window->summary.start;
    if (flags & THREAD_TIMED && length &&
        (!has_untimed || !(flags & THREAD_WAITS_TIMED) || has_timed_thread(window)))
        facts->cpu_pct = value_percent(running, length).real;
    facts->has_unknown_time = unknown > length / 1000;
    struct ratio ipc;
    if (ratio_find(&window->summary, RATIO_IPC, 0, &ipc))
        facts->ipc = ratio_counted(&window->summary, &ipc);
    facts->thread_count = count_living_threads(window);
}

static void add_phrase(struct buffer *scope, const char *before, const char *text)
{
    if (text && *text)
        buffer_format(scope, "%s%s%s", scope->length ? ", " : "", before, text);
}

// Where the data addresses are not those of sampled loads and stores: what they are.
static const char *address_origin(const struct result *result)
{
    const struct summary *summary = &result->facts->summary;
    bool faults = false, breakpoints = false;
    for (size_t i = 0; i < MIN(summary->events.count, EVENT_LIMIT); i++) {
        const bool is_taken = result->events.choice == CHOOSE_ADDRESSED && result->events.has[i];
        faults |= is_taken && summary->events.items[i].info.kind == EVENT_FAULT;
        breakpoints |= is_taken && summary->events.items[i].info.kind == EVENT_BREAKPOINT;
    }
    if (faults)
        return breakpoints ? "page-fault and breakpoint addresses" : "page-fault addresses";
    return breakpoints ? "breakpoint addresses" : NULL;
}

static void describe_scope(const struct result *result)
{
    const struct query *query = result->query;
    AUTO_BUFFER struct buffer scope = {0};
    const bool together = result->events.choice == CHOOSE_MEMORY && result->events.count > 1;
    result->facts->origin = together ? "all memory events" : address_origin(result);
    add_phrase(&scope, "", result->facts->origin);
    for (size_t i = 0; i < query->pin_count; i++)
        add_phrase(&scope, "", query->pins[i].label);
    add_phrase(&scope, "comms ", query->comms);
    add_phrase(&scope, "dsos ", query->dsos);
    add_phrase(&scope, "symbols ", query->symbols);
    add_phrase(&scope, "", query->hide_kernel ? "kernel hidden" : NULL);
    add_phrase(&scope, "", query->hide_user ? "user code hidden" : NULL);
    add_phrase(&scope, "matching ", query->search);
    if (result->facts->has_zoom_pct)
        buffer_format(&scope, "; shares are of this %.1f%% of all", result->facts->zoom_pct);
    result->facts->scope = scope.length ? table_keep_text(result->table, scope.bytes) : NULL;
}

static const char *missing_events_hint(const struct result *result)
{
    static const char *const HINTS[] = {
        [CHOOSE_SELECTED] = "there is no such event",
        [CHOOSE_ALL] = "there is no event with samples",
        [CHOOSE_MEMORY] = "this view needs a memory event: mem-loads or mem-stores",
        [CHOOSE_ADDRESSED] = "this view needs a memory event, page-faults or a breakpoint",
        [CHOOSE_OFF_CPU] = "this view needs the off-cpu event, which only a live run has",
        [CHOOSE_TOPDOWN] = "this view needs the topdown event",
    };
    return result->facts->summary.events.count ? HINTS[result->events.choice] : "no samples yet";
}

static const char *idle_event_hint(const struct result *result, struct buffer *hint)
{
    const struct summary *summary = &result->facts->summary;
    const struct event_info *info = &summary->events.items[result->events.main].info;
    const struct event_figures figures = event_figures(summary, result->events.main);
    if (figures.state == EVENT_OFF && result->input->has_ended)
        buffer_format(
            hint,
            "%s was off while this was measured, so there is nothing to show; run again with -e %s",
            info->name, info->name);
    else if (figures.state != EVENT_ON)
        buffer_format(hint, "%s is %s%s%s", info->name, event_state_name(figures.state),
                      figures.reason ? ": " : "", figures.reason ? figures.reason : "");
    else if (event_properties(info->kind).is_waiting)
        buffer_add_string(hint, "no thread waited in this window");
    else if (!info->has_samples)
        buffer_format(hint, "%s is only counted, so it has no samples: see the events view",
                      info->name);
    else if (result->events.only_accesses && summary->events.items[result->events.main].samples)
        buffer_format(hint, "no %s sample in this window says that it is a load or a store",
                      info->name);
    else
        buffer_format(hint, "no %s samples in this window", info->name);
    return buffer_text(hint);
}

enum { NAMES_LISTED = 4 };

static void list_thread_names(const struct window *window, struct string_table *names)
{
    for_each (interval, &window->intervals) {
        for_each (thread, &(*interval)->threads) {
            char comm[COMM_SIZE + 1] = {0};
            memcpy(comm, thread->key.comm, COMM_SIZE);
            if (*comm || thread->flags & THREAD_OTHER)
                string_table_add(names, *comm ? comm : OTHER_NAME);
        }
    }
}

static const char *nearest_thread_name(const struct string_table *names, const char *typed)
{
    // The kernel keeps only so much of a name.
    AUTO_FREE char *cut = alloc_format("%.*s", COMM_SIZE - 1, typed);
    struct spelling spelling = {.typed = cut};
    const char *holder = NULL;
    for_each (name, &names->strings) {
        spelling_offer(&spelling, name->text, name->text);
        if (!holder && strcasestr(name->text, cut))
            holder = name->text;
    }
    return spelling.nearest ? spelling.nearest : holder;
}

static void advise_on_comms(const struct string_table *names, const char *comms,
                            struct buffer *hint)
{
    AUTO_FREE char *first = alloc_format("%.*s", (int)strcspn(comms, ","), comms);
    const char *nearest = nearest_thread_name(names, first);
    buffer_format(hint, "no thread here is named %s", comms);
    if (nearest) {
        buffer_add_string(hint, "; did you mean --comms ");
        text_quote_for_shell(hint, nearest);
        buffer_add_char(hint, '?');
        return;
    }
    buffer_add_string(hint, "; to watch a process of that name, use: pmutop ");
    text_quote_for_shell(hint, first);
    for (uint32_t i = 0; i < MIN(names->strings.count, NAMES_LISTED); i++)
        buffer_format(hint, "%s%s", i ? ", " : "; --comms picks among ",
                      string_table_text(names, i));
    buffer_add_string(hint, names->strings.count > NAMES_LISTED ? " and others" : "");
}

// False, with nothing appended, unless the window has threads and --comms names none of them.
static bool comms_hint(const struct query *query, const struct window *window, struct buffer *hint)
{
    if (!query->comms)
        return false;
    CLEANUP(string_table_free) struct string_table names = {0};
    list_thread_names(window, &names);
    for_each (name, &names.strings)
        if (filter_keeps_comm(query, name->text))
            return false;
    if (names.strings.count)
        advise_on_comms(&names, query->comms, hint);
    return names.strings.count;
}

static const char *explain_emptiness(const struct result *result, struct buffer *hint)
{
    if (!result->events.count)
        return missing_events_hint(result);
    if (amount_is_zero(result->totals[SIDE_NOW].unzoomed))
        return idle_event_hint(result, hint);
    return "no samples pass the zoom and filters";
}

static void describe_names(struct result *result)
{
    struct table_facts *facts = result->facts;
    const struct unresolved *unresolved = &result->unresolved;
    facts->names_pending = resolver_missed_names(result->resolver);
    if (unresolved->whole && !facts->names_pending)
        facts->unresolved_pct = value_percent(unresolved->period, unresolved->whole).real;
    unresolved_explain(unresolved, &facts->summary.notes);
    if (!facts->names_pending)
        untyped_explain(&result->untyped, &facts->summary.notes);
}

static void describe_baseline(const struct result *result)
{
    struct notes *notes = &result->facts->summary.notes;
    if (!(result->needs & NEED_CHANGE))
        notes_add_text(notes, "the baseline is of another run, whose addresses cannot be compared");
    else if (!result->totals[SIDE_BEFORE].unzoomed.period &&
             result->totals[SIDE_NOW].unzoomed.period)
        notes_add(notes, "the baseline has no %s of %s",
                  keys_parts(&result->keys) & PART_BRANCH ? "branch stacks" : "samples",
                  result->facts->summary.events.items[result->events.main].info.name);
}

static void describe_nodes(const struct result *result)
{
    struct summary *summary = &result->facts->summary;
    if (!result->events.has_data_address)
        notes_add_text(&summary->notes,
                       "a NUMA node is that of a sample's data address, so it takes "
                       "a memory event, page-faults or a breakpoint");
    else if (!summary->memory.only_node && !summary->memory.has_page_nodes)
        notes_add_text(&summary->notes, "pages' NUMA nodes are unknown: they are looked up only in "
                                        "a live run, on a kernel with NUMA support");
}

// A table of branches has counted those, where any other has counted samples.
static void describe_branches(struct result *result)
{
    struct table_facts *facts = result->facts;
    bool has_branches = false;
    facts->samples = 0;
    for (size_t i = 0; i < MIN(facts->summary.events.count, EVENT_LIMIT); i++) {
        const struct reading *reading = &facts->summary.events.items[i];
        facts->samples += result->events.has[i] ? reading->samples : 0;
        has_branches |= reading->info.has_branches;
    }
    if (result->events.count && !has_branches)
        facts->empty_hint =
            notes_find(&facts->summary.notes, NOTE_NO_BRANCH_STACKS, 0)
                ?: "no taken branches were recorded: that takes -b or -j, here or in perf record";
    else if (facts->samples && !result->totals[SIDE_NOW].unzoomed.samples)
        facts->empty_hint = "the samples' branch stacks are empty in this window";
    if (query_pinned_parts(result->query) & PART_STACK)
        notes_add_text(
            &facts->summary.notes,
            "branches have no callers, so the zoom on a call stack does not narrow them");
}

void describe_result(struct result *result)
{
    struct table_facts *facts = result->facts;
    facts->event = result->events.main;
    facts->mixes_events =
        result->view->events == CHOOSE_MEMORY || keys_include(&result->keys, KEY_EVENT);
    const struct event_totals *totals = &result->totals[SIDE_NOW];
    facts->samples = totals->unzoomed.samples;
    // The periods of several events cannot be added up, but their samples can.
    facts->has_zoom_pct = query_has_shares_of_zoom(result->query) && totals->all.period &&
                          totals->unzoomed.samples && result->view->events != CHOOSE_OFF_CPU;
    if (facts->has_zoom_pct)
        facts->zoom_pct = result->events.count > 1
                              ? value_percent(totals->all.samples, totals->unzoomed.samples).real
                              : value_percent(totals->all.period, totals->unzoomed.period).real;
    describe_scope(result);
    AUTO_BUFFER struct buffer hint = {0};
    if (comms_hint(result->query, result->input->window, &hint))
        facts->empty_hint = table_keep_text(result->table, buffer_text(&hint));
    else if (!result->order.count)
        facts->empty_hint = table_keep_text(result->table, explain_emptiness(result, &hint));
    describe_names(result);
    notes_merge(&facts->summary.notes, &result->notes);
    if (address_origin(result))
        notes_add(&facts->summary.notes,
                  "the data shown is from %s, not from sampled loads and stores",
                  address_origin(result));
    if (keys_include(&result->keys, KEY_NODE))
        describe_nodes(result);
    if (keys_parts(&result->keys) & PART_BRANCH)
        describe_branches(result);
    if (result->view->describe)
        result->view->describe(result);
    if (result->comparison.is_baseline)
        describe_baseline(result);
}
