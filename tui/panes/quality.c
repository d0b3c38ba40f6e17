#include "tui/panes/quality.h"

#include "core/export/export.h"
#include "tui/widgets/status_line.h"

#include <math.h>

enum { LARGE_PCT = 5 };

static void add_count(struct status_line *labels, unsigned priority, const char *name,
                      uint64_t count, enum style style)
{
    AUTO_BUFFER struct buffer text = {0};
    value_format(&text, (struct value){VALUE_COUNT, .count = count}, UNIT_NUMBER, true);
    struct label *label =
        status_line_add(labels, priority, ACTION_NOTES,
                        count && style != STYLE_PLAIN ? style : STYLE_MUTED, "%s ", name);
    label_append(label, count ? style : STYLE_PLAIN, "%s", buffer_text(&text));
}

static void add_unresolved(struct status_line *labels, const struct table_facts *threads,
                           const struct table_facts *view, bool only_if_large)
{
    // Some views look up no code. The threads' figure serves for those, if it is of the same event.
    const bool borrows = isnan(view->unresolved_pct) && view->event == threads->event;
    const double unresolved = borrows ? threads->unresolved_pct : view->unresolved_pct;
    if (only_if_large && unresolved < LARGE_PCT)
        return;
    if (!isnan(unresolved)) {
        struct label *label = status_line_add(labels, unresolved >= LARGE_PCT ? 2 : 4, ACTION_NOTES,
                                              STYLE_MUTED, "unresolved ");
        label_append(label, unresolved >= LARGE_PCT ? STYLE_WARNING : STYLE_PLAIN, "%.1f%%",
                     unresolved);
    } else if (threads->names_pending || view->names_pending) {
        status_line_add(labels, 4, ACTION_NONE, STYLE_WARM, "loading names… ");
    }
}

static void add_cut_stacks(struct status_line *labels, double pct, bool only_if_large)
{
    if (!(pct >= (only_if_large ? 5 : 0.05)))
        return;
    struct label *label = status_line_add(labels, 1, ACTION_NOTES, STYLE_MUTED, "stacks cut ");
    label_append(label, pct >= 5 ? STYLE_WARNING : STYLE_PLAIN, "%.1f%%", pct);
}

// NULL where there is none, or only the one that every run on this machine has.
static const struct note *first_pressing_note(const struct notes *notes)
{
    for_each (note, notes)
        if (note->kind != NOTE_NO_PMU)
            return note;
    return NULL;
}

void quality_draw(struct canvas_line line, const struct quality_line *quality)
{
    enum { NOTE_WIDTH = 26 };
    const struct summary *summary = &table_facts(quality->threads)->summary;
    const struct notes *notes = quality->notes;
    const struct note *pressing = first_pressing_note(notes);
    const bool roomy = line_room(&line) >= 98;
    // Figures that are no cause for concern leave their room to a note that is.
    const bool is_brief = pressing && line_room(&line) < 118;
    struct status_line labels = {.gap = roomy ? 3 : 2};
    add_count(&labels, 3, "samples", table_facts(quality->view)->samples, STYLE_PLAIN);
    add_count(&labels, 0, "lost", summary->lost, STYLE_ALERT);
    if (summary->throttled)
        add_count(&labels, 1, "sampling throttled", summary->throttled, STYLE_WARNING);
    add_unresolved(&labels, table_facts(quality->threads), table_facts(quality->view), is_brief);
    add_cut_stacks(&labels, table_facts(quality->view)->cut_pct, is_brief);
    const double overhead = summary_overhead_pct(summary);
    if (!isnan(overhead)) {
        struct label *label = status_line_add(&labels, 2, ACTION_NOTES, STYLE_MUTED, "overhead ");
        label_append(label, STYLE_PLAIN, "~%.*f%%", overhead < 10, overhead);
    }
    if (!isnan(quality->own_cpu_pct) && !is_brief) {
        struct label *label = status_line_add(&labels, 5, ACTION_NONE, STYLE_MUTED, "own cost ");
        label_append(label, STYLE_PLAIN, "%.1f%%%s", quality->own_cpu_pct, roomy ? " CPU" : "");
    }
    if (notes->count)
        status_line_add(&labels, 1, ACTION_NOTES, pressing ? STYLE_WARNING : STYLE_MUTED,
                        "! %zu note%s", notes->count, notes->count == 1 ? "" : "s");
    if (pressing && line_room(&line) >= 3 * NOTE_WIDTH)
        status_line_fit(&labels, line_room(&line) - NOTE_WIDTH);
    status_line_draw(&labels, &line);
    if (notes->count && line_room(&line) >= NOTE_WIDTH) {
        line_print(&line, STYLE_MUTED, ": ");
        line_print_raw(&line, STYLE_MUTED, (pressing ? pressing : notes->items)->text);
    }
}
