// The lines above a table in text: what was watched, when, with which events, and how well.
#include "core/export/number.h"
#include "core/export/provenance.h"
#include "core/export/resource_figures.h"
#include "core/export/tables.h"
#include "util/clock.h"
#include "util/text.h"

#include <math.h>

enum { LINE_WIDTH = 100 };

#define GAP "   "

// Appends a labelled figure, unless it is unknown.
static void add_figure(struct buffer *out, const char *label, struct value value,
                       enum column_unit unit)
{
    if (value.kind == VALUE_NULL)
        return;
    buffer_add_string(out, label);
    value_format(out, value, unit, true);
    buffer_add_string(out, unit == UNIT_PERCENT ? "%" : "");
}

static void add_target(struct buffer *out, const struct export_view *view,
                       const struct table_facts *facts)
{
    AUTO_BUFFER struct buffer target = {0};
    export_describe_target(&target, view->run);
    buffer_add_string(out, "pmutop   ");
    text_escape(out, target.length ? target.bytes : "(unknown target)", view->ascii);
    buffer_add_string(out, facts->summary.exited ? GAP "exited" : "");
    if (facts->thread_count) {
        add_figure(out, GAP, value_count(facts->thread_count), UNIT_NUMBER);
        buffer_add_string(out, facts->thread_count == 1 ? " thread" : " threads");
    }
    add_figure(out, GAP "CPU ", value_real(facts->cpu_pct), UNIT_PERCENT);
    add_figure(out, GAP "IPC ", value_real(facts->ipc), UNIT_RATIO);
}

static void add_window(struct buffer *out, const struct run *run, const struct summary *summary)
{
    buffer_format(out, "\nwindow   %.3fs to %.3fs", clock_seconds(summary->start),
                  clock_seconds(summary->end));
    const time_t end = (time_t)((run->began_at + summary->end) / NS_PER_SECOND);
    struct tm parts;
    char time[64];
    if (run->began_at && localtime_r(&end, &parts) &&
        strftime(time, sizeof time, "%Y-%m-%d %H:%M:%S %z", &parts))
        buffer_format(out, ", ending %s", time);
}

static void describe_event(struct buffer *out, const struct summary *summary, size_t event,
                           bool ascii)
{
    const struct event_info *info = &summary->events.items[event].info;
    const struct event_figures figures = event_figures(summary, event);
    text_escape(out, info->name, ascii);
    if (figures.state != EVENT_ON)
        buffer_format(out, " %s",
                      figures.state == EVENT_UNAVAILABLE ? "n/a" : event_state_name(figures.state));
    if (figures.value.kind == VALUE_NULL) {
        if (figures.state == EVENT_ON && figures.running_pct < 99.5)
            buffer_format(out, " (sampled %.0f%% of the time)", figures.running_pct);
        return;
    }
    if (event_properties(info->kind).is_time) {
        const double seconds = (double)figures.scaled.count / (double)NS_PER_SECOND;
        add_figure(out, " ", value_real(seconds), UNIT_SECONDS);
    } else {
        add_figure(out, " ", figures.value, UNIT_NUMBER);
        buffer_add_string(out, info->unit ? " " : "");
        text_escape(out, info->unit ? info->unit : "", ascii);
    }
    if (figures.running_pct < 99.5)
        buffer_format(out, " (scaled from %.0f%%)", figures.running_pct);
    buffer_add_string(out, info->estimated ? " (estimate)" : "");
    buffer_add_string(out, info->system_scope ? " (system)" : "");
}

static void add_events(struct buffer *out, const struct summary *summary,
                       const struct event_order *order, bool ascii)
{
    AUTO_BUFFER struct buffer event = {0};
    size_t width = LINE_WIDTH;
    for (size_t i = 0; i < order->count; i++) {
        buffer_clear(&event);
        describe_event(&event, summary, order->items[i], ascii);
        const size_t needed = strlen(GAP) + text_width(buffer_text(&event));
        if (width + needed > LINE_WIDTH) {
            buffer_add_string(out, i ? "\n      " : "\nevents");
            width = strlen("events");
        }
        buffer_format(out, GAP "%s", buffer_text(&event));
        width += needed;
    }
}

static void add_quality(struct buffer *out, const struct table_facts *facts)
{
    add_figure(out, "\nsamples  ", value_count(facts->samples), UNIT_NUMBER);
    add_figure(out, GAP "lost ", value_count(facts->summary.lost), UNIT_NUMBER);
    add_figure(out, GAP "sampling throttled ", value_count(facts->summary.throttled), UNIT_NUMBER);
    add_figure(out, GAP "unresolved ", value_real(facts->unresolved_pct), UNIT_PERCENT);
    if (facts->cut_pct > 0)
        add_figure(out, GAP "stacks cut ", value_real(facts->cut_pct), UNIT_PERCENT);
    add_figure(out, GAP "overhead ~", value_real(summary_overhead_pct(&facts->summary)),
               UNIT_PERCENT);
}

static void add_resources(struct buffer *out, const struct resources *resources)
{
    AUTO_BUFFER struct buffer phrase = {0};
    const char *before = "\nusing    ";
    for (enum resource_phrase i = 0; i < PHRASE_COUNT; i++) {
        if (!resource_phrase(resources, i, &phrase))
            continue;
        buffer_format(out, "%s%s", before, phrase.bytes);
        before = GAP;
    }
}

static bool has_note(const struct summary *summary, size_t event)
{
    const enum event_state state = summary->events.items[event].info.state;
    return (state == EVENT_OFF && notes_find(&summary->notes, NOTE_EVENT_STARTS_OFF, event)) ||
           (state == EVENT_UNAVAILABLE &&
            notes_find(&summary->notes, NOTE_EVENT_UNAVAILABLE, event));
}

// Why the event is not on; NULL too where a note that is printed says that.
static const char *reason_to_give(const struct printer *printer, const struct summary *summary,
                                  size_t event)
{
    return has_note(summary, event) && !printer->standalone ? NULL
                                                            : event_figures(summary, event).reason;
}

// Appends the names of the events, from `first` on, that share its reason.
static void add_sharers(struct printer *printer, const struct summary *summary,
                        const struct event_order *order, const size_t *first, bool ascii)
{
    struct buffer *out = &printer->pending;
    const char *reason = event_figures(summary, *first).reason;
    for (const size_t *other = first; other < order->items + order->count; other++) {
        const char *its_reason = reason_to_give(printer, summary, *other);
        if (!its_reason || strcmp(its_reason, reason) != 0)
            continue;
        buffer_add_string(out, other == first ? "" : ", ");
        text_escape(out, summary->events.items[*other].info.name, ascii);
    }
}

// True only the first time.
static bool begin_explaining(struct printer *printer, const char *reason)
{
    const size_t explained = printer->explained.count;
    notes_add_text(&printer->explained, reason);
    return printer->explained.count > explained;
}

// Says once why events are not on, naming together those that share a reason.
static void add_reasons(struct printer *printer, const struct summary *summary,
                        const struct event_order *order, bool ascii)
{
    struct buffer *out = &printer->pending;
    for_each (event, order) {
        const char *reason = reason_to_give(printer, summary, *event);
        if (!reason || !begin_explaining(printer, reason))
            continue;
        buffer_add_string(out, "\nnote     ");
        add_sharers(printer, summary, order, event, ascii);
        buffer_add_string(out, ": ");
        text_escape(out, reason, ascii);
    }
}

// A note that ends in the very cause for which events are not on names those too.
static void join_reasons(struct printer *printer, const char *note, const struct summary *summary,
                         const struct event_order *order, bool ascii)
{
    const char *colon = strstr(note, ": ");
    for_each (event, order) {
        const char *reason = event_figures(summary, *event).reason;
        if (!colon || !reason || !starts_with(reason, colon + strlen(": ")) ||
            !begin_explaining(printer, reason))
            continue;
        text_escape(&printer->pending, reason + strlen(colon + strlen(": ")), ascii);
        buffer_add_string(&printer->pending, "; so it also lacks ");
        add_sharers(printer, summary, order, event, ascii);
        return;
    }
}

// Whether a snapshot says the same with the event's reason, or under the table.
static bool is_said_elsewhere(const struct note *note, const struct table_facts *facts)
{
    const bool is_of_event =
        note->kind == NOTE_EVENT_STARTS_OFF || note->kind == NOTE_EVENT_UNAVAILABLE;
    return (is_of_event && note->event < facts->summary.events.count &&
            has_note(&facts->summary, note->event)) ||
           (facts->empty_hint && strcmp(note->text, facts->empty_hint) == 0);
}

static void add_notes(struct printer *printer, const struct table_facts *facts,
                      const struct event_order *order, bool ascii)
{
    for_each (note, &facts->summary.notes) {
        if (printer->standalone && is_said_elsewhere(note, facts))
            continue;
        buffer_add_string(&printer->pending, "\nnote     ");
        text_escape(&printer->pending, note->text, ascii);
        if (printer->standalone)
            join_reasons(printer, note->text, &facts->summary, order, ascii);
    }
    add_reasons(printer, &facts->summary, order, ascii);
}

static void add_provenance(struct buffer *out, const struct export_view *view,
                           const struct summary *summary)
{
    const struct provenance provenance = provenance_of(view->run, summary);
    for_each (line, &provenance) {
        buffer_format(out, "\n%-9s", line->label);
        text_escape(out, line->text, view->ascii);
    }
}

void text_add_heading(struct printer *printer, const struct export_view *view,
                      const struct table *table)
{
    struct buffer *out = &printer->pending;
    const struct table_facts *facts = table_facts(table);
    struct event_order order;
    order.count = events_listed(&facts->summary, order.items);
    buffer_add_string(out, printer->printed ? "\n" : "");
    add_target(out, view, facts);
    add_window(out, view->run, &facts->summary);
    if (printer->standalone)
        add_provenance(out, view, &facts->summary);
    add_events(out, &facts->summary, &order, view->ascii);
    add_quality(out, facts);
    add_resources(out, &facts->summary.resources);
    for_each (finding, &printer->findings) {
        buffer_add_string(out, "\nfinding  ");
        text_escape(out, buffer_text(&finding->text), view->ascii);
    }
    add_notes(printer, facts, &order, view->ascii);
    buffer_add_char(out, '\n');
}
