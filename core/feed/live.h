// The feed for a live target. Its files open the session (live_open.c), run the poll loop
// (live_loop.c), and keep within the overhead budget (live_method.c).
#pragma once

#include "core/feed/budget.h"
#include "core/feed/feed.h"
#include "core/feed/page_nodes.h"
#include "core/feed/reweighting.h"
#include "core/feed/topdown_threads.h"
#include "core/probe/probes.h"
#include "core/python/sampler.h"
#include "core/resources/meter.h"
#include "core/scan/proc_scan.h"

// The cheaper methods divide time into steps. At a random moment of each, threads are polled, and
// part-time events, which are off for most of the time, are turned on briefly.
struct poll_clock {
    uint64_t step_end, due;
    uint64_t sampled_until; // the end of the last step in which part-time events were on
    uint64_t next_poll;     // not before then, so that many threads take a bounded share of a CPU
    uint64_t time_to_turn_on, random;
};

// For fitting -g's copy of the stack to the target.
struct copy_fitting {
    uint64_t grow_at, shrink_at; // not before these times
    uint64_t hold;               // how long a larger copy is kept at least
    bool uses_dwarf;             // the latest review found frame pointers wanting
};

struct live_feed {
    struct feed feed;
    struct collector *collector;
    struct session *session;
    struct proc_scan scan;
    struct probes probes;
    struct pythons pythons;
    struct python_sampler python_sampler;
    struct page_nodes page_nodes;
    struct topdown_threads topdown;
    struct meter meter;
    struct overhead_estimate estimate;
    struct budget budget;
    struct poll_clock polls;
    struct reweighting reweighting;
    struct copy_fitting fitting;
    struct notes notes; // the feed's own, and the session's as of the last report
};

// The events that -e and --stat name, or the defaults, and off-cpu.
bool live_list_events(const struct monitor_config *config, struct event_list *list,
                      struct notes *notes, struct error *error);
// Takes the records up to this moment, and makes it the collector's time.
void live_catch_up(struct live_feed *live);
// Reads every watched thread's name and state from /proc.
void live_scan_threads(struct live_feed *live);
// Ends a part at this moment, so that its counts cover just its time. Gives that moment.
uint64_t live_cut_now(struct live_feed *live);
// Changes the method of measuring, and says in a note if it cannot.
void live_set_method(struct live_feed *live, enum method method);
// The same, and the size of -g's copy of the stack too. False if it cannot.
bool live_change_method(struct live_feed *live, enum method method, uint32_t stack_copy);
// Changes that size, if recent samples have needed another.
void live_fit_stack_copy(struct live_feed *live);
// Adds notes on how -g gets its stacks.
void live_note_stacks(const struct live_feed *live, struct notes *notes);
// Does what keeping within the overhead budget has made due. Gives when it should be called again
// at the latest.
uint64_t live_follow_budget(struct live_feed *live);
// These look for CPython among the targets. The second also samples it, just after a drain, and
// gives when it should be called again at the latest.
void live_begin_python(struct live_feed *live);
uint64_t live_follow_python(struct live_feed *live);
// Adds notes on what the interval's samples leave out.
void live_note_gaps(const struct live_feed *live, struct interval *interval);
void live_report(struct live_feed *live);
bool live_run(struct feed *feed, struct error *error);
