// What keys and clicks do.
#pragma once

#include "tui/screen/state.h"

// Moves a filter that was just typed to the threads, if only they match. That takes queries.
void controls_settle_filter(struct screen *screen);
void controls_handle(struct screen *screen, struct input input);
void controls_act(struct screen *screen, enum action action);
void controls_mouse(struct screen *screen, struct input input);

// The actions on the rows of a pane.
void rows_move(struct screen *screen, enum pane pane, enum action action);
void rows_open(struct screen *screen);
void rows_fold(struct screen *screen, bool open);
void rows_annotate(struct screen *screen);
void rows_find_next(struct screen *screen);
// By the neighbouring column, or, with a direction of 0, in reverse.
void rows_sort(struct screen *screen, int direction);
