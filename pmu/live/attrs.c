#include "pmu/live/attrs.h"

#include "pmu/abi/registers.h"
#include "pmu/live/group.h"
#include "util/clock.h"

#include <inttypes.h>
#include <unistd.h>

// Copying this many bytes of stack a second takes about 1% of a CPU, on a slow machine.
#define COPIED_FOR_ONE_PERCENT 20e6
#define LEAST_PCT_FOR_COPIES 0.25

enum {
    DEFAULT_FREQUENCY = 1000,
    DEFAULT_STACK_BYTES = 16384,
    SHORTEST_CLOCK_PERIOD = 10000, // the kernel fires no faster, yet reports the period asked for
    BUSY_FREQUENCY = 10000,        // from here on, callchains need large rings
    RING_FILLS_A_SECOND = 16,      // at most, with copies of the stack
    FEWEST_COPIES_IN_RING = 16,
};

static void add_ring_fields(struct perf_event_attr *attr)
{
    attr->size = sizeof *attr;
    attr->sample_type = RING_SAMPLE_TYPE;
    attr->sample_id_all = 1;
    attr->use_clockid = 1;
    attr->clockid = CLOCK_MONOTONIC;
}

static void add_read_format(const struct session *session, struct perf_event_attr *attr)
{
    attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING |
                        (session->can_read_lost ? READ_FORMAT_LOST : 0);
}

struct perf_event_attr attr_for_ring(void)
{
    struct perf_event_attr attr = access_dummy_event;
    attr.disabled = 0;
    add_ring_fields(&attr);
    return attr;
}

struct perf_event_attr attr_for_clock(const struct session *session)
{
    struct perf_event_attr attr = attr_for_ring();
    add_read_format(session, &attr);
    return attr;
}

struct perf_event_attr attr_for_tracking(const struct session *session)
{
    struct perf_event_attr attr = attr_for_clock(session);
    attr.task = attr.comm = attr.comm_exec = attr.mmap = attr.mmap2 = attr.context_switch = 1;
    attr.ksymbol = session->rights.kernel_code;
    for_each (spec, &session->events.specs)
        if (event_properties(spec->info.kind).has_data_address && !spec->counted_only)
            attr.mmap_data = 1;
    return attr;
}

static void add_stacks(const struct sampling *sampling, struct perf_event_attr *attr)
{
    if (sampling->call_graph == CALL_GRAPH_NONE)
        return;
    attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
    attr->exclude_callchain_kernel = attr->exclude_kernel;
    const bool is_auto = sampling->call_graph == CALL_GRAPH_AUTO;
    if ((!is_auto && sampling->call_graph != CALL_GRAPH_DWARF) || REGISTERS_FOR_UNWINDING == 0)
        return;
    attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user = REGISTERS_FOR_UNWINDING;
    attr->sample_stack_user = SMALL_COPY;
    if (is_auto)
        return;
    attr->exclude_callchain_user = 1;
    attr->sample_stack_user = sampling->stack_bytes ? sampling->stack_bytes : DEFAULT_STACK_BYTES;
    attr->sample_stack_user &= ~7U;
}

struct perf_event_attr attr_for_off_cpu(const struct session *session)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES, .sample_period = 1};
    add_ring_fields(&attr);
    add_read_format(session, &attr);
    add_stacks(session->config.sampling, &attr);
    return attr;
}

static void choose_rate(const struct sampling *sampling, struct perf_event_attr *attr)
{
    if (attr->sample_period)
        return;
    const bool is_rare = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
    if (sampling->period || (is_rare && !sampling->frequency)) {
        attr->sample_period = MAX(sampling->period, 1);
    } else {
        attr->freq = 1;
        attr->sample_freq = sampling->frequency ? sampling->frequency : DEFAULT_FREQUENCY;
    }
}

// Brings the rate within what the kernel and the hardware can do.
static void keep_rate_possible(struct session *session, const struct event_spec *spec,
                               struct perf_event_attr *attr)
{
    if (attr->freq && attr->sample_freq > session->rate_limit) {
        session_note(session,
                     "sampling at %" PRIu64 " Hz, not %" PRIu64
                     ": that is the limit in kernel.perf_event_max_sample_rate",
                     session->rate_limit, (uint64_t)attr->sample_freq);
        attr->sample_freq = session->rate_limit;
    }
    if (attr->freq)
        return;
    if (event_properties(spec->info.kind).is_cpu_time &&
        attr->sample_period < SHORTEST_CLOCK_PERIOD) {
        session_note(session, "%s samples every %d ns, the kernel's shortest period",
                     spec->info.name, SHORTEST_CLOCK_PERIOD);
        attr->sample_period = SHORTEST_CLOCK_PERIOD;
    }
}

static void add_memory_fields(const struct event_spec *spec, struct perf_event_attr *attr)
{
    attr->sample_type |= PERF_SAMPLE_ADDR;
    if (event_properties(spec->info.kind).has_data_source)
        attr->sample_type |= PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT;
    // The stack pointer tells which anonymous mapping is the thread's stack.
    attr->sample_regs_user |= REGISTERS_SP;
    attr->sample_type |= attr->sample_regs_user ? PERF_SAMPLE_REGS_USER : 0;
}

// For naming the code behind memory growth. A rate that was typed may be too high to afford it.
static void add_fault_stacks(const struct sampling *sampling, struct perf_event_attr *attr)
{
    if (sampling->call_graph != CALL_GRAPH_NONE || REGISTERS_FOR_UNWINDING == 0 || !attr->freq ||
        attr->sample_freq > DEFAULT_FREQUENCY)
        return;
    attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attr->sample_regs_user |= REGISTERS_FOR_UNWINDING;
    attr->sample_stack_user = 2 * SMALL_COPY; // a container's frames come on top of malloc's
}

void attr_stop_sampling(struct perf_event_attr *attr)
{
    attr->sample_type = RING_SAMPLE_TYPE;
    attr->read_format &= ~(uint64_t)(PERF_FORMAT_GROUP | PERF_FORMAT_ID);
    attr->sample_period = attr->sample_regs_user = attr->sample_stack_user = 0;
    attr->branch_sample_type = 0;
    attr->freq = 0;
    attr->precise_ip = 0;
}

struct perf_event_attr attr_for_event(struct session *session, const struct event_spec *spec,
                                      const struct event_encoding *encoding, bool leads)
{
    struct perf_event_attr attr = encoding->attr;
    add_ring_fields(&attr);
    add_read_format(session, &attr);
    if (!session->rights.kernel_code && !spec->chose_privilege)
        attr.exclude_kernel = attr.exclude_hv = 1;
    if (spec->counted_only || !leads) {
        attr_stop_sampling(&attr);
        return attr;
    }
    choose_rate(session->config.sampling, &attr);
    keep_rate_possible(session, spec, &attr);
    // Asking for the period makes a software event sample every occurrence, whatever its period.
    if (attr.freq || attr.sample_period == 1)
        attr.sample_type |= PERF_SAMPLE_PERIOD;
    add_stacks(session->config.sampling, &attr);
    if (event_properties(spec->info.kind).has_data_address)
        add_memory_fields(spec, &attr);
    if (spec->info.kind == EVENT_FAULT && spec->optional)
        add_fault_stacks(session->config.sampling, &attr);
    if (spec->read_in_samples) {
        attr.sample_type |= PERF_SAMPLE_READ;
        attr.read_format |= PERF_FORMAT_GROUP | PERF_FORMAT_ID;
    }
    return attr;
}

struct perf_event_attr attr_for_aux_leader(const struct evsel *loads)
{
    struct perf_event_attr attr = loads->attr;
    attr_stop_sampling(&attr);
    attr.config = loads->encoding->aux_config;
    attr.config1 = attr.config2 = 0;
    return attr;
}

struct perf_event_attr attr_for_stand_in(const struct perf_event_attr *attr, uint64_t clock_period)
{
    struct perf_event_attr stand_in = attr_for_ring();
    stand_in.config = clock_period ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_PAGE_FAULTS;
    stand_in.sample_period = MAX(clock_period, 1);
    stand_in.sample_type =
        attr->sample_type & ~(uint64_t)(PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK);
    stand_in.sample_regs_user = attr->sample_regs_user;
    stand_in.sample_stack_user = attr->sample_stack_user;
    stand_in.exclude_callchain_kernel = 1;
    stand_in.exclude_callchain_user = attr->exclude_callchain_user;
    return stand_in;
}

bool attr_needs_large_rings(const struct session *session)
{
    const struct sampling *sampling = session->config.sampling;
    bool large = sampling->period || sampling->branch_filter ||
                 sampling->call_graph == CALL_GRAPH_DWARF ||
                 (sampling->call_graph != CALL_GRAPH_NONE && sampling->frequency >= BUSY_FREQUENCY);
    for_each (group, &session->groups.list)
        for_each (evsel, &(*group)->members)
            large |= (*evsel)->encoding && evsel_samples(*evsel) && !(*evsel)->attr.freq;
    return large;
}

bool attr_rate_was_chosen(const struct session *session, const struct evsel *evsel)
{
    const struct sampling *sampling = session->config.sampling;
    return evsel->planned.sample_period &&
           (sampling->frequency || sampling->period || evsel->encoding->attr.sample_period);
}

// The samples a second of an event whose copy of the stack is fitted, or else 0. Only timers and
// the CPU's counters keep to a rate: software events come in bursts.
static uint64_t fitted_rate(const struct session *session, const struct evsel *evsel)
{
    const struct perf_event_attr *attr = &evsel->planned;
    if (session->config.sampling->call_graph != CALL_GRAPH_AUTO || !evsel->encoding ||
        !attr->sample_stack_user)
        return 0;
    if (event_properties(evsel_spec(session, evsel)->info.kind).is_cpu_time)
        return attr->freq ? attr->sample_freq : MAX(NS_PER_SECOND / attr->sample_period, 1);
    return attr->freq && evsel_takes_counter(evsel) ? attr->sample_freq : 0;
}

static size_t ring_size(const struct session *session)
{
    return session->ring_pages * (size_t)getpagesize();
}

// The bytes of stack that each such event may have copied in a second, on one CPU.
static uint64_t copy_allowance(const struct session *session)
{
    bool is_fitted[EVENT_LIMIT] = {0};
    size_t events = 0;
    for_each (group, &session->groups.list) {
        for_each (evsel, &(*group)->members) {
            if (!fitted_rate(session, *evsel) || !evsel_is_on(session, *evsel))
                continue;
            events += !is_fitted[(*evsel)->event];
            is_fitted[(*evsel)->event] = true;
        }
    }
    const double bytes =
        MIN((double)ring_size(session) * RING_FILLS_A_SECOND,
            MAX(session->config.overhead_pct, LEAST_PCT_FOR_COPIES) * COPIED_FOR_ONE_PERCENT);
    return (uint64_t)bytes / MAX(events, 1);
}

uint32_t session_largest_stack_copy(const struct session *session)
{
    uint64_t most = ring_size(session) / FEWEST_COPIES_IN_RING;
    const uint64_t allowance = copy_allowance(session);
    for_each (group, &session->groups.list) {
        for_each (evsel, &(*group)->members) {
            const uint64_t rate = fitted_rate(session, *evsel);
            if (rate && evsel_is_on(session, *evsel) && attr_rate_was_chosen(session, *evsel))
                most = MIN(most, allowance / rate);
        }
    }
    uint32_t size = LARGEST_FITTED_COPY;
    while (size > most && size > SMALL_COPY)
        size /= 2;
    return size;
}

void attr_begin_stack_copies(struct session *session)
{
    if (session->config.sampling->call_graph == CALL_GRAPH_AUTO)
        session->facts.stack_copy = MIN(session_largest_stack_copy(session), FIRST_FITTED_COPY);
}

uint64_t attr_fitted_frequency(const struct session *session, const struct evsel *evsel)
{
    const uint64_t rate = fitted_rate(session, evsel);
    if (!rate || !session->facts.stack_copy || attr_rate_was_chosen(session, evsel))
        return 0;
    return MIN(rate, MAX(copy_allowance(session) / session->facts.stack_copy, 1));
}

void attr_fit_stack_copy(const struct session *session, struct evsel *evsel)
{
    if (!fitted_rate(session, evsel))
        return;
    // A record's size has 16 bits, and the kernel shortens the copy to fit.
    evsel->attr.sample_stack_user = MIN(session->facts.stack_copy, UINT16_MAX & ~7U);
    evsel->attr.sample_freq = attr_fitted_frequency(session, evsel) ?: evsel->attr.sample_freq;
}
