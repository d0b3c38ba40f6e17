#include "tests/support/sketch.h"

#include "core/symbols/saved_names.h"
#include "util/buffer.h"
#include "util/clock.h"

enum { FUNCTION_SIZE = 0x100, SAMPLED_OFFSET = 0x10, BIAS = 0x10000 };

static void store_variable(struct module *module, const char *name, uint64_t start, uint64_t size)
{
    const struct symbol symbol = {name, start - BIAS, size, NULL, NULL};
    for (uint64_t offset = 0; offset < size; offset += 4)
        saved_names_add_variable(module, symbol.start + offset, &symbol);
}

struct module *sketch_program(void)
{
    static struct module *program;
    if (program)
        return program;
    program = saved_names_create(MODULE_FILE, "server", "/opt/server");
    store_variable(program, "stats", STATS_ADDRESS, 128);
    store_variable(program, "cache_lock", LOCK_ADDRESS, 40);
    store_variable(program, "server", SERVER_ADDRESS, 256);
    saved_names_add_field(program, STATS_ADDRESS - BIAS, "stats.hits");
    saved_names_add_field(program, STATS_ADDRESS + 8 - BIAS, "stats.misses");
    saved_names_add_field(program, SERVER_ADDRESS + 64 - BIAS, "server.queue_lock.__data.__lock");
    return program;
}

static struct module *kernel_module(void)
{
    static struct module *kernel;
    if (!kernel)
        kernel = saved_names_create(MODULE_KERNEL, "[kernel.kallsyms]", "[kernel.kallsyms]");
    return kernel;
}

static struct module *heap_module(void)
{
    static struct module *heap;
    if (!heap)
        heap = saved_names_create(MODULE_REGION, "[heap]", "[heap]");
    return heap;
}

struct interval *sketch_interval(double start_seconds, double end_seconds)
{
    static const struct event_info EVENTS[] = {
        [CYCLES] = {.name = "cycles"},
        [INSTRUCTIONS] = {.name = "instructions"},
        [LOADS] = {.name = "mem-loads", .kind = EVENT_MEMORY, .has_weight = true},
        [STORES] = {.name = "mem-stores", .kind = EVENT_MEMORY, .has_weight = true},
        [FAULTS] = {.name = "page-faults", .kind = EVENT_FAULT},
        [OFF_CPU] = {.name = "off-cpu", .kind = EVENT_OFF_CPU},
    };
    struct interval *interval = interval_create();
    interval->summary.start = (uint64_t)(start_seconds * (double)NS_PER_SECOND);
    interval->summary.end = (uint64_t)(end_seconds * (double)NS_PER_SECOND);
    for (size_t i = 0; i < COUNT_OF(EVENTS); i++) {
        struct reading reading = {.info = EVENTS[i]};
        reading.info.name = intern(reading.info.name);
        reading.info.has_samples = true;
        reading.info.scale = 1;
        vector_push(&interval->summary.events, reading);
    }
    return interval;
}

struct thread *sketch_thread_of(struct interval *interval, struct sketch sketch)
{
    struct thread_key key = {.pid = sketch.pid ? sketch.pid : SKETCH_PID};
    key.tid = sketch.tid ? sketch.tid : key.pid;
    strncpy(key.comm, sketch.comm ? sketch.comm : "server", COMM_SIZE - 1);
    return hashmap_put(&interval->threads, &key);
}

// Each distinct frame text is given its own address, and its names are stored there once.
static uint64_t place_function(struct module *module, char *text)
{
    static HASHMAP(struct { uint64_t key; }) placed;
    const uint64_t hash = hash_string(text) + module_serial(module);
    const size_t known = placed.count;
    const uint64_t start = (hashmap_intern(&placed, &hash) + UINT64_C(1)) * FUNCTION_SIZE;
    const uint64_t address = start + SAMPLED_OFFSET;
    if (placed.count == known || strcmp(text, "?") == 0)
        return address;
    char *inlined = text;
    const char *name = strsep(&inlined, ">");
    const struct symbol symbol = {name, start, FUNCTION_SIZE, NULL, NULL};
    const struct source_frame frames[] = {{inlined, "/src/inline.h", 7, NULL},
                                          {name, "/src/main.c", (uint32_t)strlen(name), NULL}};
    saved_names_add_function(module, address, &symbol);
    saved_names_add_source(module, address, frames + !inlined, inlined ? 2 : 1);
    return address;
}

static struct frame_key frame_of(struct interval *interval, char *text, bool is_caller)
{
    if (strcmp(text, "...") == 0)
        return (struct frame_key){.image = NO_INDEX, .flags = FRAME_CUT};
    const bool in_kernel = strncmp(text, "k:", 2) == 0;
    struct module *module = in_kernel ? kernel_module() : sketch_program();
    return (struct frame_key){
        .address = BIAS + place_function(module, text + (in_kernel ? 2 : 0)) + is_caller,
        .image = interval_add_image(interval, module, BIAS),
        .flags = (in_kernel ? FRAME_KERNEL : 0U) | (is_caller ? FRAME_CALLER : 0U),
    };
}

static uint32_t stack_of(struct interval *interval, const struct sketch *sketch)
{
    AUTO_FREE char *copy = sketch->stack ? alloc_string(sketch->stack) : NULL;
    uint32_t node = NO_INDEX;
    for (char *rest = copy, *frame; (frame = strsep(&rest, ";"));) {
        node = interval_add_node(interval, node, frame_of(interval, frame, rest != NULL));
        interval->summary.events.items[sketch->event].info.has_stacks |= rest != NULL;
    }
    return node;
}

static uint32_t owner_of(struct interval *interval, uint64_t address)
{
    const bool owned = address && address < HEAP_ADDRESS;
    return owned ? interval_add_image(interval, sketch_program(), BIAS) : NO_INDEX;
}

static uint32_t access_of(struct interval *interval, const struct sketch *sketch)
{
    const bool in_kernel = sketch->address >> 63;
    const bool in_heap = sketch->address >= HEAP_ADDRESS && !in_kernel;
    const struct access_key key = {
        .address = sketch->address,
        .data_src = sketch->data_src,
        .weight = sketch->weight,
        .owner = owner_of(interval, sketch->address),
        .region = in_heap ? interval_add_image(interval, heap_module(), 0) : NO_INDEX,
        .flags = ACCESS_HAS_ADDRESS | (in_kernel ? ACCESS_KERNEL : 0U) |
                 (sketch->data_src ? ACCESS_HAS_SOURCE | ACCESS_HAS_WEIGHT : 0U),
    };
    return hashmap_intern(&interval->accesses, &key);
}

static uint32_t name_of(struct interval *interval, int32_t tid)
{
    AUTO_FREE char *name = alloc_format("t%d", tid);
    return tid ? interval_add_text(interval, name) : NO_INDEX;
}

static uint32_t wait_of(struct interval *interval, const struct sketch *sketch)
{
    struct wait_key key = plain_wait(sketch->reason);
    const struct wait_key holder_wait = plain_wait(sketch->holder_reason);
    key.address = sketch->address;
    key.owner = owner_of(interval, sketch->address);
    key.text = sketch->file ? interval_add_text(interval, sketch->file) : NO_INDEX;
    key.sampled = sketch->sampled;
    key.flags = sketch->flags;
    key.decade = sketch->decade;
    key.stack = stack_of(interval, sketch);
    key.holder = sketch->holder;
    key.holder_pid = sketch->holder ? sketch->holder_pid ?: sketch->pid ?: SKETCH_PID : 0;
    key.holder_comm = name_of(interval, sketch->holder);
    key.holder_stack = stack_of(interval, &(struct sketch){sketch->holder_stack, .event = OFF_CPU});
    if (sketch->holder_reason)
        key.holder_wait = hashmap_intern(&interval->waits, &holder_wait);
    key.waker = sketch->waker;
    key.waker_comm = name_of(interval, sketch->waker);
    return hashmap_intern(&interval->waits, &key);
}

void sketch_entry(struct interval *interval, struct sketch sketch)
{
    const bool waits = sketch.event == OFF_CPU;
    const struct thread *thread = sketch_thread_of(interval, sketch);
    const struct entry_key key = {
        .thread = (uint32_t)(thread - interval->threads.items),
        .stack = stack_of(interval, &sketch),
        .access = !waits && sketch.address ? access_of(interval, &sketch) : NO_INDEX,
        .wait = waits ? wait_of(interval, &sketch) : NO_INDEX,
        .event = sketch.event,
        .cpu = sketch.cpu,
    };
    const uint64_t samples = sketch.is_unfinished ? 0 : MAX(sketch.samples, 1);
    struct entry *entry = hashmap_put(&interval->entries, &key);
    entry->longest = MAX(entry->longest, pack_time(sketch.longest));
    entry->samples += samples;
    entry->period += sketch.period ? sketch.period : samples * SKETCH_PERIOD;
    entry->weight += samples * sketch.weight;
    interval->summary.samples += waits ? 0 : samples;
    interval->summary.events.items[sketch.event].samples += waits ? 0 : samples;
}

struct table *sketch_table(const struct query *query, const struct interval *interval,
                           struct query_input input)
{
    struct window window;
    window_of_interval(interval, &window);
    input.window = &window;
    struct table *table = query_run(query, &input);
    window_free(&window);
    return table;
}

static void add_value(struct buffer *out, struct value value)
{
    if (value.kind == VALUE_NULL || value.kind == VALUE_TEXT)
        buffer_add_string(out, value.kind == VALUE_TEXT ? value.text : "-");
    else if (value.kind == VALUE_REAL)
        buffer_format(out, "%.4g", value.real);
    else if (value.kind == VALUE_BOOL)
        buffer_add_string(out, value.truth ? "true" : "false");
    else if (value.kind != VALUE_SERIES)
        buffer_format(out, value.kind == VALUE_ADDRESS ? "0x%llx" : "%lld",
                      (long long)value.integer);
    for (size_t i = 0; value.kind == VALUE_SERIES && i < value.series.length; i++)
        buffer_format(out, "%s%.2g", i ? "," : "", (double)value.series.points[i]);
}

const char *table_text(const struct table *table, const char *columns)
{
    AUTO_BUFFER struct buffer out = {0};
    for (size_t row = 0; row < table_row_count(table); row++) {
        buffer_add_string(&out, row ? "|" : "");
        for (unsigned i = 0; i < table_row(table, row).depth; i++)
            buffer_add_char(&out, '.');
        AUTO_FREE char *copy = alloc_string(columns);
        for (char *rest = copy, *name; (name = strsep(&rest, " "));) {
            const size_t column = table_find_column(table, name);
            if (column == SIZE_MAX)
                ck_abort_msg("no column %s", name);
            add_value(&out, table_cell(table, row, column));
            buffer_add_string(&out, rest ? " " : "");
        }
    }
    return format("%s", buffer_text(&out));
}

const char *sketch_rows(const struct query *query, const struct interval *interval,
                        const char *columns)
{
    struct table *table = sketch_table(query, interval, (struct query_input){0});
    const char *text = table_text(table, columns);
    table_free(table);
    return text;
}

bool sketch_zoom(struct query *query, const struct interval *interval, size_t row)
{
    struct table *table = sketch_table(query, interval, (struct query_input){0});
    const bool zoomed = query_zoom(query, table, row);
    table_free(table);
    return zoomed;
}
