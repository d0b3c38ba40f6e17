// Estimates the CPU time that watching adds to the target: so much for each switch, and so much for
// each sample. Those costs are measured on this machine when they are first needed.
#pragma once

#include "core/collect/state.h"
#include "pmu/live/session.h"

struct overhead_estimate {
    struct session *session;
    const struct collector *collector;
    struct activity_totals at_last_cut;
    bool has_switch_costs;
    struct method_cost switch_costs[METHOD_COUNT];
    double handover_share; // of switches: those from one watched thread straight to another
    double missed_time;    // the length of a switch under the exact method, by schedstat; or 0
    bool has_sample_cost[EVENT_LIMIT];
    double sample_costs[EVENT_LIMIT];
    bool has_wakeup_cost;
    double wakeup_cost;
    double sampling_share; // of the target's CPU time in the last part
};

void overhead_begin(struct overhead_estimate *estimate, struct session *session,
                    const struct collector *collector);
// Measures what a switch costs under each method, unless that is known. It takes a few
// milliseconds, or tens of them on crowded CPUs.
void overhead_measure_switch_costs(struct overhead_estimate *estimate);
// For when the events have changed.
void overhead_forget_switch_costs(struct overhead_estimate *estimate);
// For when what a sample holds has changed.
void overhead_forget_sample_costs(struct overhead_estimate *estimate);
// Learns what it can from the target's activity over some recent time.
void overhead_observe(struct overhead_estimate *estimate, const struct activity_totals *activity);
// What `method` would have added to that activity, in percent of the target's own CPU time. `duty`
// is the share of the time in which part-time events would be on, and `duty_now` that in which they
// were.
double overhead_predict(const struct overhead_estimate *estimate,
                        const struct activity_totals *activity, double duty_now, enum method method,
                        double duty);
// The share of a running thread's time that samples take while part-time events are on.
double overhead_interrupt_share(struct overhead_estimate *estimate);
// Fills in the overhead of a part that has just been cut.
void overhead_add_to(struct overhead_estimate *estimate, struct interval *part, double duty);

struct activity_totals activity_since(const struct activity_totals *now,
                                      const struct activity_totals *earlier);
