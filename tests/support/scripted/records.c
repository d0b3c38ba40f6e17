// Encodes records as linux/perf_event.h lays them out. It shares nothing with pmutop's decoder.
#include "tests/support/scripted/internal.h"

#include "util/clock.h"

// PERF_SAMPLE_WEIGHT_STRUCT has this above the access latency, so a reader must mask it off.
#define INSTRUCTION_LATENCY (UINT64_C(7) << 32)

static void put(struct words *words, uint64_t value)
{
    ck_assert_uint_lt(words->count, COUNT_OF(words->items));
    words->items[words->count++] = value;
}

static void put_if(struct words *words, uint64_t wanted, uint64_t value)
{
    if (wanted)
        put(words, value);
}

void scripted_encode_values(const struct scripted *scripted, const struct scripted_event *event,
                            struct words *words)
{
    const uint64_t layout = event->attr.read_format;
    const bool as_group = layout & PERF_FORMAT_GROUP;
    const struct scripted_event *timed = as_group ? event->leader : event;
    const size_t first = words->count;
    put(words, as_group ? 0 : event->count);
    put_if(words, layout & PERF_FORMAT_TOTAL_TIME_ENABLED, timed->time_enabled);
    put_if(words, layout & PERF_FORMAT_TOTAL_TIME_RUNNING, timed->time_running);
    for_each (member, &scripted->events) {
        if (as_group ? (*member)->fd < 0 || (*member)->leader != timed : *member != event)
            continue;
        words->items[first] += as_group;
        put_if(words, as_group, (*member)->count);
        put_if(words, layout & PERF_FORMAT_ID, (*member)->id);
        put_if(words, layout & PERF_FORMAT_LOST, 0);
    }
}

// The first of the words is kept for the header.
static void write_record(const struct scripted_event *event, uint32_t type, uint16_t misc,
                         struct words *record)
{
    struct perf_event_mmap_page *ring = event->output->ring;
    const struct perf_event_header header = {type, misc,
                                             (uint16_t)(record->count * sizeof(uint64_t))};
    memcpy(record->items, &header, sizeof header);
    uint64_t head = ring->data_head;
    ck_assert_msg(head + header.size - __atomic_load_n(&ring->data_tail, __ATOMIC_ACQUIRE) <
                      ring->data_size,
                  "one stretch of scripted work overflows the ring");
    for (size_t i = 0; i < record->count; i++, head += sizeof(uint64_t))
        memcpy((char *)ring + ring->data_offset + head % ring->data_size, &record->items[i],
               sizeof(uint64_t));
    __atomic_store_n(&ring->data_head, head, __ATOMIC_RELEASE);
}

static uint64_t task_of(const struct scripted *scripted, const struct scripted_work *work)
{
    const uint64_t pid = (uint32_t)(work->other_process ?: scripted->target);
    return pid << 32 | pid;
}

// Without PEBS or IBS behind it, a sample's memory fields say nothing.
static bool sees_memory(const struct scripted_event *event)
{
    return event->pmu && (event->attr.precise_ip || (event->pmu->quirks & QUIRK_IBS));
}

void scripted_write_sample(struct scripted *scripted, const struct scripted_event *event,
                           const struct scripted_work *work, uint64_t period)
{
    const uint64_t fields = event->attr.sample_type;
    const struct scripted_work memory = sees_memory(event) ? *work : (struct scripted_work){0};
    struct words record = {.count = 1};
    put_if(&record, fields & PERF_SAMPLE_IDENTIFIER, event->id);
    put_if(&record, fields & PERF_SAMPLE_IP, work->ip);
    put_if(&record, fields & PERF_SAMPLE_TID, task_of(scripted, work));
    put_if(&record, fields & PERF_SAMPLE_TIME, clock_now());
    put_if(&record, fields & PERF_SAMPLE_ADDR, memory.address);
    put_if(&record, fields & PERF_SAMPLE_ID, event->id);
    put_if(&record, fields & PERF_SAMPLE_STREAM_ID, event->id);
    put_if(&record, fields & PERF_SAMPLE_CPU, (uint64_t)work->cpu);
    put_if(&record, fields & PERF_SAMPLE_PERIOD, period);
    if (fields & PERF_SAMPLE_READ)
        scripted_encode_values(scripted, event, &record);
    put_if(&record, fields & PERF_SAMPLE_CALLCHAIN, 0);
    put_if(&record, fields & PERF_SAMPLE_REGS_USER, PERF_SAMPLE_REGS_ABI_NONE);
    put_if(&record, fields & PERF_SAMPLE_STACK_USER, 0);
    put_if(&record, fields & PERF_SAMPLE_WEIGHT, memory.weight);
    put_if(&record, fields & PERF_SAMPLE_WEIGHT_STRUCT, memory.weight | INSTRUCTION_LATENCY);
    put_if(&record, fields & PERF_SAMPLE_DATA_SRC,
           memory.data_src ?: PERF_MEM_S(OP, NA) | PERF_MEM_S(LVL, NA));
    write_record(event, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, &record);
    scripted->samples++;
}

static void put_trailer(const struct scripted *scripted, const struct scripted_event *event,
                        const struct scripted_work *work, struct words *record)
{
    const uint64_t fields = event->attr.sample_id_all ? event->attr.sample_type : 0;
    put_if(record, fields & PERF_SAMPLE_TID, task_of(scripted, work));
    put_if(record, fields & PERF_SAMPLE_TIME, clock_now());
    put_if(record, fields & PERF_SAMPLE_ID, event->id);
    put_if(record, fields & PERF_SAMPLE_STREAM_ID, event->id);
    put_if(record, fields & PERF_SAMPLE_CPU, (uint64_t)work->cpu);
    put_if(record, fields & PERF_SAMPLE_IDENTIFIER, event->id);
}

void scripted_write_throttle(struct scripted *scripted, const struct scripted_event *event,
                             const struct scripted_work *work, uint32_t type)
{
    struct words record = {.count = 4, .items = {0, clock_now(), event->id, event->id}};
    put_trailer(scripted, event, work, &record);
    write_record(event, type, 0, &record);
    scripted->throttles += type == PERF_RECORD_THROTTLE;
}

void scripted_write_collisions(const struct scripted *scripted, const struct scripted_event *event,
                               const struct scripted_work *work)
{
    struct words record = {.count = 2, .items = {0, work->collisions}};
    put_trailer(scripted, event, work, &record);
    write_record(event, PERF_RECORD_LOST_SAMPLES, 0, &record);
}

void scripted_write_switch(const struct scripted *scripted, const struct scripted_event *event,
                           const struct scripted_work *work, bool out)
{
    const bool cpu_wide = event->pid == -1;
    struct words record = {.count = 1};
    put_if(&record, cpu_wide, 0); // the other task is the idle one
    put_trailer(scripted, event, work, &record);
    write_record(event, cpu_wide ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH,
                 out ? PERF_RECORD_MISC_SWITCH_OUT : 0, &record);
}
