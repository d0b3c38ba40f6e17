#include "core/export/printer.h"

#include "core/export/stack_tree.h"
#include "core/export/tables.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { SPILL_BYTES = 64 * 1024 };

static void flush(struct printer *printer)
{
    for (size_t done = 0; done < printer->pending.length && !printer->failure;) {
        const ssize_t put =
            write(printer->fd, printer->pending.bytes + done, printer->pending.length - done);
        if (put >= 0) {
            done += (size_t)put;
            printer->bytes_written += (size_t)put;
        } else if (errno == EAGAIN) {
            // Another program that shares the descriptor has made it non-blocking.
            poll(&(struct pollfd){.fd = printer->fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            printer->failure = errno;
        }
    }
    buffer_clear(&printer->pending);
}

void printer_spill(struct printer *printer)
{
    if (printer->pending.length >= SPILL_BYTES)
        flush(printer);
}

struct table *printer_query(const struct printer *printer, const struct export_view *view,
                            const struct query *query)
{
    struct query whole = *query;
    whole.folding = false;
    whole.names_time_unit = printer->format->names_time_unit;
    whole.shares_of_zoom &= printer->format->for_people;
    whole.headings &= printer->format->for_people;
    whole.for_people = printer->format->for_people && !view->show_samples && !view->show_period;
    struct query_input input = view->input;
    input.cache = printer->cache;
    return query_run(&whole, &input);
}

// Only the screen selects that event by itself, since scripts rely on getting the first.
static void point_to_interpreted(struct printer *printer, const struct summary *summary,
                                 size_t selected)
{
    const size_t event = summary_interpreted_event(summary);
    if (event != SIZE_MAX && event != selected && summary->events.items[event].samples)
        notes_add(&printer->notes, "the target runs Python: --select %s shows its functions",
                  summary->events.items[event].info.name);
}

static void add_table(struct printer *printer, const struct export_view *view)
{
    query_cache_renew(&printer->cache);
    if (printer->format->holds_findings && view->input.window) {
        struct query_input input = view->input;
        input.cache = printer->cache;
        findings_update(&printer->findings, &input);
    }
    struct table *own = view->table ? NULL : printer_query(printer, view, view->query);
    const struct table *table = own ? own : view->table;
    printer->notes = table_facts(table)->summary.notes;
    point_to_interpreted(printer, &table_facts(table)->summary, view->query->event);
    if (table_facts(table)->empty_hint)
        notes_add(&printer->notes, "%s", table_facts(table)->empty_hint);
    printer->format->add_table(printer, view, table);
    table_free(own);
}

static void add_stacks(struct printer *printer, const struct export_view *view)
{
    const struct summary *summary = &view->input.window->summary;
    printer->notes = summary->notes;
    point_to_interpreted(printer, summary, view->query->event);
    CLEANUP(stack_tree_free) struct stack_tree tree;
    stack_tree_build(&tree, view);
    for_each (note, &tree.facts->summary.notes) // such as why names are missing
        if (!tree.facts->empty_hint || strcmp(note->text, tree.facts->empty_hint) != 0)
            notes_add_note(&printer->notes, *note);
    printer->format->add_stacks(printer, view, &tree);
    if (!printer->pending.length)
        notes_add_text(
            &printer->notes,
            intern("the output is empty: no sample was taken, or none passed the filters"));
    else if (view->query->event < summary->events.count &&
             !summary->events.items[view->query->event].info.has_stacks)
        notes_add_text(
            &printer->notes,
            intern("there are no call stacks, only the sampled functions: record with -g"));
}

bool printer_print(struct printer *printer, const struct export_view *view, struct error *error)
{
    if (format_is_table(printer->format))
        add_table(printer, view);
    else
        add_stacks(printer, view);
    printer->printed++;
    flush(printer);
    if (printer->failure)
        return error_system(error, printer->failure, "cannot write %s", printer->name);
    printer->bytes_complete = printer->bytes_written;
    return true;
}

void printer_free(struct printer *printer)
{
    for_each (name, &printer->csv_names)
        free(*name);
    vector_free(&printer->csv_names);
    findings_free(&printer->findings);
    buffer_free(&printer->pending);
    query_cache_release(printer->cache);
}
