// The overhead budget is --overhead: the most that watching may add to the target's CPU time. A few
// times a second, a review picks the most exact method of measuring that is predicted to keep
// within it. Notes say what was given up.
#pragma once

#include "core/feed/overhead.h"

struct budget {
    struct overhead_estimate *estimate;
    double pct;           // INFINITY for none
    enum method cheapest; // of those that are possible
    double duty;          // the share of the time in which part-time events are on
    uint64_t retry_at;    // if a change of method was refused: when to try again; otherwise 0
    bool is_changing;     // the part that is being cut is the last of its method

    // The stretch of time that the next review will go by.
    uint64_t review_start;
    struct activity_totals activity_at_start;
    bool has_running_time; // `activity_at_start` is up to date for running tasks
    uint64_t hold_until;   // a more exact method is taken up only if it fits until then
    uint64_t hold;

    // The note that says the budget is exceeded, and the overhead since that was last checked.
    struct note excess_note; // its text is NULL while the budget is kept
    struct overhead recent;
    uint64_t recent_time, switches_before;
};

void budget_begin(struct budget *budget, struct overhead_estimate *estimate, double pct,
                  bool can_poll);
// Whether the target has done enough since the last review.
bool budget_is_due(struct budget *budget, uint64_t now);
// Makes a review, for which every task's time must have been credited, and gives the method to use.
enum method budget_choose_method(struct budget *budget, uint64_t now);
// After a change of method that took `time`.
void budget_restart(struct budget *budget, uint64_t now, uint64_t time);
// When the next review is due, even if nothing else wakes the collector.
uint64_t budget_deadline(const struct budget *budget);
// Adds the notes for a part that has just been cut.
void budget_explain(struct budget *budget, struct summary *summary);
