// The findings: a line under the header for the most serious, and a page that lists them all above
// the resources and their history.
#pragma once

#include "core/findings/findings.h"
#include "tui/term/canvas.h"
#include "tui/widgets/selection.h"

struct findings_pane {
    const struct findings *findings;
    uint64_t length;               // of the window that they are of
    const struct summary *summary; // of the window on screen
    const struct history *history;
    bool is_metered;           // the run has resources, though a short interval may lack them
    const struct notes *notes; // some are of rights whose lack hides findings
};

// Takes its rows off the top of the area.
void findings_lines_draw(struct canvas *canvas, struct rect *area,
                         const struct findings_pane *pane);
void findings_page_draw(struct canvas *canvas, struct selection *selection,
                        const struct findings_pane *pane);
