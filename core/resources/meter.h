// The meter reads from /proc what a live target's processes use, and what they call themselves.
// Its cost goes by the processes that have run, and not by threads.
#pragma once

#include "core/collect/state.h"
#include "core/probe/time_share.h"
#include "core/resources/growth.h"
#include "core/resources/quota.h"
#include "pmu/proc/title.h"

struct metered_process {
    int32_t key;        // its pid
    int32_t living_tid; // 0 once all its threads have ended
    bool is_due, is_read, has_io, has_epoll, has_row;
    bool is_handed_over; // its totals are in its parent's `counted_for_children`
    uint64_t read_at, located_at;
    struct process_stat stat;
    struct process_memory memory;
    struct process_io io;
    struct held_file io_file;
    // A child's totals pass to the parent that waits for it. This much of them is counted already.
    uint64_t counted_for_children[RESOURCE_COUNT];
    struct growth growth;
    struct process_title title;
    struct quota_group *cgroup;
};

// Set the first three members and zero the rest.
struct meter {
    const struct kernel *kernel;
    const struct collector *collector;
    bool counts_children; // they are watched too

    HASHMAP(struct metered_process) processes;
    struct quota_groups cgroups;
    uint64_t began_at; // on CLOCK_BOOTTIME
    uint64_t read_at;
    struct time_share share;
    // A round is made in slices, so that the rings are not kept waiting.
    size_t unread;          // the processes that it has yet to come to, which are the first so many
    uint64_t round_at;      // when it began
    struct resources round; // what it has counted
    bool is_ending;         // for the feed to set: the last reading is never put off
    struct resources pending; // not yet in an interval
    int64_t exits_balance;    // as in exits.h
};

// Takes the starting point, and is called again until it returns true. A launched command starts
// from nothing.
bool meter_begin(struct meter *meter, bool is_launch);
// Begins a round of readings, unless that has taken too much time of late.
void meter_read(struct meter *meter);
// The same for a reading that no interval is waiting for. With many threads there are fewer.
void meter_read_within_interval(struct meter *meter);
// Goes on with the round, if any processes are `unread`.
void meter_continue(struct meter *meter);
// Adds what has been read to an interval that has just been cut.
void meter_finish_interval(struct meter *meter, struct interval *interval);
void meter_free(struct meter *meter);
