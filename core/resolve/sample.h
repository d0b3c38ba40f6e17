// A sample with its addresses turned into names: what queries filter and group.
#pragma once

#include "core/model/interval.h"
#include "pmu/abi/data_source.h"

// Beside the enum frame_flag values.
enum code_flag {
    CODE_NOWHERE = 1 << 8, // there is no address at all
    CODE_INLINED = 1 << 9,
    CODE_COMM = 1 << 10,     // no code, but a thread's name at the top of a tree
    CODE_NAMELESS = 1 << 11, // unknown, or known only by its bounds
    CODE_LINE_SET = 1 << 12, // `srcline` has been looked up
};

// Where a sample or a caller was: a function and, if the query asks, an instruction in it.
struct code {
    struct module *module;       // NULL where nothing was mapped
    const struct symbol *symbol; // the function that holds the address, or NULL
    // Both are interned by the resolver, or NULL. `name` may be that of an inlined function, or a
    // marker such as "[cut off]".
    const char *dso, *name;
    const char *signature; // as in struct symbol, and interned too
    uint32_t function;     // the same number for all code with the same `dso` and code_identity
    uint32_t flags;
    // These are 0 unless the query tells instructions apart.
    uint64_t ip;      // as sampled
    uint64_t address; // the module's own, as look-ups take it
    const char *srcline;
};

// What tells a function from the others of its module.
static inline const char *code_identity(const struct code *code)
{
    return code->signature ?: code->name;
}

// The memory that a sample touched.
struct datum {
    uint64_t address;
    struct module *owner; // whose variables may include the address, or NULL
    uint64_t owner_address;
    const struct symbol *variable;    // or NULL
    struct module *region;            // the mapping that holds it, or NULL
    const struct data_source *source; // never NULL; all zeroes where there is none
    uint32_t weight, flags;           // enum access_flag
    const struct typed_access *typed; // if the query asks, and the type is known; or NULL
    uint32_t node, cpu_node;          // as an access has them
};

// A weight of 0 is no latency. Most CPUs do not time stores, and IBS times only loads that miss L1.
static inline bool datum_is_timed(const struct datum *datum)
{
    return datum->flags & ACCESS_HAS_WEIGHT && datum->weight;
}

// The holder of a lock, and what it did while another thread waited.
struct lock_holder {
    int32_t tid, pid; // 0 where there is none; both are the pid for a file lock
    const char *comm;
    const struct code *code; // the program's own function that it was in, else any; or NULL
    enum wait_reason reason; // WAIT_UNKNOWN unless it was blocked
    const char *object;
    bool accepts; // it waited in a call to accept
};

// What a thread was off the CPU for. Texts are interned by the resolver, or NULL.
struct waiting {
    enum wait_reason reason;
    bool sampled;
    const char *object;
    uint32_t flags, decade;    // as in a wait's key
    const struct code *caller; // the innermost function that is the program's own, or NULL
    bool is_outermost;         // no other function of the program's called that one
    bool is_runtimes;          // its stack has user frames, and none is the program's
    struct lock_holder holder;
    int32_t waker; // or 0
    const char *waker_comm;
};

struct amount {
    uint64_t samples, period;
};

// As in a row of branches.
struct branch_sums {
    uint64_t taken, judged, mispredicted, timed, cycles;
};

// Where a query is of branches, each one is a sample whose code is the branch instruction.
struct taken_branch {
    const struct code *to;
    struct branch_sums sums;
};

// No pointer is NULL: a part that the sample lacks is that of EMPTY_SAMPLE.
struct sample {
    const struct thread_key *thread;
    const struct code *code; // the innermost frame; for a wait, the innermost in user code
    const struct datum *datum;
    const struct waiting *waiting;
    const struct taken_branch *branch;
    uint16_t event, cpu;
    uint32_t longest; // as in an entry
    struct amount amount;
    uint64_t weight;
};

// Every part empty, and every sum 0.
extern const struct sample EMPTY_SAMPLE;

static inline bool amount_is_zero(struct amount amount)
{
    return !amount.samples && !amount.period;
}

static inline void amount_add(struct amount *sum, struct amount more)
{
    sum->samples += more.samples;
    sum->period += more.period;
}

static inline void branch_sums_add(struct branch_sums *sum, const struct branch_sums *more)
{
    sum->taken += more->taken;
    sum->judged += more->judged;
    sum->mispredicted += more->mispredicted;
    sum->timed += more->timed;
    sum->cycles += more->cycles;
}
