// Intervals built by hand, over stored modules, and tables as short strings to compare.
#pragma once

#include "core/views/views.h"
#include "tests/support/harness.h"

// The events of every sketched interval.
enum { CYCLES, INSTRUCTIONS, LOADS, STORES, FAULTS, OFF_CPU };

enum { SKETCH_PID = 100, SKETCH_PERIOD = 1000 };

// The program's variables: `stats`, with the fields hits and misses; `cache_lock`, a mutex; and
// `server`, with the mutex queue_lock at offset 64. The heap has none.
enum {
    STATS_ADDRESS = 0x900000,
    LOCK_ADDRESS = 0x901000,
    SERVER_ADDRESS = 0x902000,
    HEAP_ADDRESS = 0x4000000,
};

#define L1_LOAD UINT64_C(0x229080142)
#define RAM_LOAD UINT64_C(0x1a49081042)
#define HITM_LOAD UINT64_C(0x1810668800842)
#define PEER_LOAD UINT64_C(0x8400000442) // from a neighbour's L2, on Neoverse
#define L1_STORE UINT64_C(0x5080144)

// What is left 0 takes a plain value: one sample, in the main thread of SKETCH_PID.
struct sketch {
    // Outermost first, as in "main;parse>peek;k:schedule". "a>b" has b inlined in a, "k:" marks
    // kernel code, "?" has no name, and "..." is a cut-off root.
    const char *stack;
    int32_t pid, tid;
    const char *comm;
    uint16_t event, cpu;
    uint64_t samples, period;
    uint64_t address, data_src; // of the data, or of the futex
    uint32_t weight;            // of each sample
    enum wait_reason reason;
    const char *file;
    bool sampled;
    bool is_unfinished;     // a wait that goes on, and so is no sample
    uint32_t flags, decade; // of a wait, as in its key
    uint64_t longest;
    int32_t holder, waker; // named "t" and the number
    int32_t holder_pid;    // where it is not the waiter's
    const char *holder_stack;
    enum wait_reason holder_reason;
};

struct interval *sketch_interval(double start_seconds, double end_seconds);
struct thread *sketch_thread_of(struct interval *interval, struct sketch sketch);
void sketch_entry(struct interval *interval, struct sketch sketch);
#define sketch_add(interval, ...) sketch_entry(interval, (struct sketch){__VA_ARGS__})
#define sketch_thread(interval, ...) sketch_thread_of(interval, (struct sketch){__VA_ARGS__})
// The module of the user code.
struct module *sketch_program(void);

// Runs a query over one interval, with the rest of `input`.
struct table *sketch_table(const struct query *query, const struct interval *interval,
                           struct query_input input);
// The columns of each row, as in "parse 3|main 1". A null is "-", and each level of depth a ".".
const char *table_text(const struct table *table, const char *columns);
const char *sketch_rows(const struct query *query, const struct interval *interval,
                        const char *columns);
// Zooms into a row of the query's table over the interval.
bool sketch_zoom(struct query *query, const struct interval *interval, size_t row);

#define assert_rows(query, interval, columns, expected) \
    ck_assert_str_eq(sketch_rows(query, interval, columns), expected)
