#include "core/capture/summary.h"

#include <math.h>

_Static_assert(EVENT_PYTHON == 6 && EVENT_TOPDOWN == 7 && EVENT_UNAVAILABLE == 3,
               "captures hold these values");

enum { PID_COUNT_LIMIT = 1 << 22 };

// A reading's flags, from the lowest bit.
static const size_t flag_offsets[] = {
    offsetof(struct reading, counted),          offsetof(struct reading, info.system_scope),
    offsetof(struct reading, info.has_samples), offsetof(struct reading, info.has_weight),
    offsetof(struct reading, info.has_stacks),  offsetof(struct reading, info.removed),
};

// The flags above those.
enum {
    HAS_TIME_OFF = 1 << COUNT_OF(flag_offsets),
    IS_ESTIMATED = HAS_TIME_OFF << 1,
    HAS_BRANCHES = IS_ESTIMATED << 1,
};

void run_encode(struct encoder *encoder, const struct run *run)
{
    encode_number(encoder, run->began_at);
    encode_number(encoder, run->interval);
    encode_number(encoder, run->many_processes);
    encode_string(encoder, run->command);
    encode_number(encoder, run->pids.count);
    for_each (pid, &run->pids)
        encode_signed(encoder, *pid);
    encode_string(encoder, run->host.name);
    encode_string(encoder, run->host.kernel);
    encode_string(encoder, run->host.cpu);
    encode_number(encoder, run->host.cpus);
    encode_string(encoder, run->host.version);
    encode_string(encoder, run->command_line);
}

void run_decode(struct decoder *decoder, struct run *run)
{
    run->began_at = decode_number(decoder);
    run->interval = decode_at_most(decoder, INT64_MAX);
    run->many_processes = decode_at_most(decoder, true);
    run->command = intern(decode_optional_string(decoder));
    for (uint64_t left = decode_at_most(decoder, PID_COUNT_LIMIT); left && decoder_ok(decoder);
         left--)
        vector_push(&run->pids, decode_signed(decoder));
    if (decoder->version < 2) {
        run->host.version = intern(PMUTOP_VERSION);
        return;
    }
    run->host.name = intern(decode_optional_string(decoder));
    run->host.kernel = intern(decode_optional_string(decoder));
    run->host.cpu = intern(decode_optional_string(decoder));
    run->host.cpus = (uint32_t)decode_at_most(decoder, UINT32_MAX);
    run->host.version = intern(decode_optional_string(decoder));
    run->command_line = intern(decode_optional_string(decoder));
}

static void encode_reading(struct encoder *encoder, const struct reading *reading)
{
    uint64_t flags = reading->time_off ? HAS_TIME_OFF : 0, scale;
    flags |= reading->info.estimated ? IS_ESTIMATED : 0;
    flags |= reading->info.has_branches ? HAS_BRANCHES : 0;
    for (size_t i = 0; i < COUNT_OF(flag_offsets); i++)
        flags |= (uint64_t)((const bool *)reading)[flag_offsets[i]] << i;
    memcpy(&scale, &reading->info.scale, sizeof scale);
    encode_string(encoder, reading->info.name);
    encode_string(encoder, reading->info.reason);
    encode_string(encoder, reading->info.unit);
    encode_number(encoder, scale);
    encode_number(encoder, reading->info.kind);
    encode_number(encoder, reading->info.state);
    encode_number(encoder, flags);
    encode_number(encoder, reading->samples);
    encode_number(encoder, reading->total.count);
    encode_number(encoder, reading->total.enabled);
    encode_number(encoder, reading->total.running);
    if (reading->time_off)
        encode_number(encoder, reading->time_off);
    encode_number(encoder, reading->info.sample_freq);
    encode_number(encoder, reading->info.sample_period);
}

static struct reading decode_reading(struct decoder *decoder)
{
    struct reading reading = {.info.name = intern(decode_string(decoder))};
    reading.info.reason = intern(decode_optional_string(decoder));
    reading.info.unit = intern(decode_optional_string(decoder));
    const uint64_t scale = decode_number(decoder);
    memcpy(&reading.info.scale, &scale, sizeof scale);
    decoder_require(decoder, isfinite(reading.info.scale));
    reading.info.kind = (enum event_kind)decode_at_most(decoder, EVENT_TOPDOWN);
    reading.info.state = (enum event_state)decode_at_most(decoder, EVENT_UNAVAILABLE);
    const uint64_t flags = decode_at_most(decoder, 2 * HAS_BRANCHES - 1);
    reading.info.estimated = flags & IS_ESTIMATED;
    reading.info.has_branches = flags & HAS_BRANCHES;
    for (size_t i = 0; i < COUNT_OF(flag_offsets); i++)
        ((bool *)&reading)[flag_offsets[i]] = flags >> i & 1;
    reading.samples = decode_number(decoder);
    reading.total.count = decode_number(decoder);
    reading.total.enabled = decode_number(decoder);
    reading.total.running = decode_number(decoder);
    if (flags & HAS_TIME_OFF)
        reading.time_off = decode_number(decoder);
    if (decoder->version >= 2) {
        reading.info.sample_freq = decode_number(decoder);
        reading.info.sample_period = decode_number(decoder);
    }
    return reading;
}

static void encode_memory_system(struct encoder *encoder, const struct memory_system *system)
{
    encode_number(encoder, system->line_size);
    encode_number(encoder, system->only_node);
    encode_number(encoder, system->has_page_nodes);
    encode_number(encoder, system->times_only_misses);
    encode_number(encoder, system->lacks_hitm);
}

static void decode_memory_system(struct decoder *decoder, struct memory_system *system)
{
    system->line_size = (uint32_t)decode_at_most(decoder, LARGEST_LINE_SIZE);
    system->only_node = (uint32_t)decode_at_most(decoder, NODE_LIMIT);
    system->has_page_nodes = decode_at_most(decoder, true);
    system->times_only_misses = decode_at_most(decoder, true);
    system->lacks_hitm = decode_at_most(decoder, true);
}

void summary_encode(struct encoder *encoder, const struct summary *summary)
{
    encode_number(encoder, summary->start);
    encode_number(encoder, summary->end - summary->start);
    encode_number(encoder, summary->samples);
    encode_number(encoder, summary->lost);
    encode_number(encoder, summary->throttled);
    encode_number(encoder, summary->exited);
    encode_number(encoder, summary->events.count);
    for_each (reading, &summary->events)
        encode_reading(encoder, reading);
    encode_number(encoder, summary->notes.count);
    for_each (note, &summary->notes) {
        encode_string(encoder, note->text);
        encode_number(encoder, note->kind);
        encode_number(encoder, note->event);
    }
    encode_number(encoder, summary->overhead.is_known);
    encode_number(encoder, summary->overhead.total);
    encode_number(encoder, summary->overhead.added);
    encode_memory_system(encoder, &summary->memory);
    encode_number(encoder, summary->resources.rss);
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        encode_number(encoder, summary->resources.used[i].amount);
        encode_number(encoder, summary->resources.used[i].time);
    }
}

// Format 1 has only a note's text. These wordings are that format's, and never change.
static struct note migrate_note(const char *text, const struct summary *summary)
{
    for (uint32_t event = 0; event < summary->events.count; event++) {
        const struct event_info *info = &summary->events.items[event].info;
        const bool is_off = info->state == EVENT_OFF;
        const char *rest = text + strnlen(text, strlen(info->name));
        const char *words = is_off ? " starts off: " : " is unavailable: ";
        if (!strncmp(text, info->name, strlen(info->name)) && !strncmp(rest, words, strlen(words)))
            return (struct note){text, is_off ? NOTE_EVENT_STARTS_OFF : NOTE_EVENT_UNAVAILABLE,
                                 .event = event};
    }
    static const char no_pmu[] = "sampling cpu-clock in place of cycles: ";
    const bool is_of_pmu = !strncmp(text, no_pmu, strlen(no_pmu));
    return (struct note){.text = text, .kind = is_of_pmu ? NOTE_NO_PMU : NOTE_GENERAL};
}

static struct note decode_note(struct decoder *decoder, const struct summary *summary)
{
    struct note note = {.text = intern(decode_string(decoder))};
    if (decoder->version < 2)
        return migrate_note(note.text, summary);
    note.kind = (enum note_kind)decode_at_most(decoder, NOTE_KIND_COUNT - 1);
    note.event = (uint32_t)decode_at_most(decoder, note.kind == NOTE_OVER_BUDGET ? UINT32_MAX
                                                                                 : EVENT_LIMIT - 1);
    return note;
}

void summary_decode(struct decoder *decoder, struct summary *summary)
{
    summary->start = decode_at_most(decoder, INT64_MAX);
    summary->end = summary->start + decode_at_most(decoder, INT64_MAX - summary->start);
    summary->samples = decode_number(decoder);
    summary->lost = decode_number(decoder);
    summary->throttled = decode_number(decoder);
    summary->exited = decode_at_most(decoder, true);
    for (uint64_t left = decode_at_most(decoder, EVENT_LIMIT); left; left--)
        vector_push(&summary->events, decode_reading(decoder));
    for (uint64_t left = decode_at_most(decoder, NOTE_LIMIT); left; left--)
        notes_add_note(&summary->notes, decode_note(decoder, summary));
    if (decoder->version < 2)
        return;
    summary->overhead.is_known = decode_at_most(decoder, true);
    summary->overhead.total = decode_number(decoder);
    summary->overhead.added = decode_at_most(decoder, summary->overhead.total);
    decode_memory_system(decoder, &summary->memory);
    summary->resources.rss = decode_number(decoder);
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        summary->resources.used[i].amount = decode_number(decoder);
        summary->resources.used[i].time = decode_number(decoder);
    }
}
