// The two panes' tables, each the result of a query over the timeline's window. A table goes out of
// date when a key changes its query, or when new intervals or names change its data. Keys still act
// on a table whose data alone has changed, since that is the table that the user sees.
#pragma once

#include "tui/screen/state.h"

// The pane's table, made again first if its query has changed. It is good until the next call for
// that pane, or to pane_tables_update.
const struct table *pane_table_get(struct screen *screen, enum pane pane);
// Brings both up to date. With `interruptible`, it gives up when a key comes, and says false.
bool pane_tables_update(struct screen *screen, bool interruptible);
bool pane_table_is_outdated(const struct screen *screen, enum pane pane);
// Whether pane_tables_update would keep a key waiting noticeably.
bool pane_tables_update_is_slow(const struct screen *screen);
// The rows that -E leaves of the table as it is.
size_t pane_table_row_count(const struct screen *screen, enum pane pane);
void pane_tables_free(struct pane_tables *tables);

// What the queries run over. Opening it may wait for the history to finish merging. It must not be
// copied, or kept while the timeline changes.
struct screen_windows {
    struct window shown, previous;
    struct query_input input;
};

void screen_windows_open(struct screen_windows *windows, const struct screen *screen);
// Opening the whole run's window waits for a compaction, and would not notice a key meanwhile.
// This waits beforehand, and gives false if a key comes first.
bool screen_await_history(struct screen *screen);
void screen_windows_close(struct screen_windows *windows);
