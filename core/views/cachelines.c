// The Cachelines view: the lines that threads contend for and, inside one, who touches what.
#include "core/query/scan.h"
#include "core/views/type_fields.h"

static const struct key_list LINE_KEYS = {{KEY_LINE_PID, KEY_DCACHELINE}};

// How a line is used by all threads, whatever the filters are: it is no less shared for being seen
// from one of them.
struct cache_line {
    uint32_t key; // a tuple of LINE_KEYS
    uint32_t threads;
    bool has_hitm, has_stores;
    uint64_t written, written_in_common; // samples at the addresses that are written
};

// One address of a line.
struct line_offset {
    struct subtotal_key key; // the line's index, and the address
    uint64_t first_thread, samples;
    bool in_common, stored_to, has_hitm;
};

struct line_table {
    HASHMAP(struct cache_line) lines;
    HASHMAP(struct line_offset) offsets;
    HASHMAP(struct { struct subtotal_key key; }) users; // a line's index, and a thread
};

struct row_sharing {
    struct cache_line line;
    bool is_known, has_own_hitm;
};

static void note_own_hitm(struct result *result, void *state, const struct sample *sample)
{
    (void)result;
    ((struct row_sharing *)state)->has_own_hitm |=
        sample->amount.samples && is_hitm_load(sample->datum->source);
}

static const struct row_accumulator SHARING = {sizeof(struct row_sharing), PART_DATUM,
                                               note_own_hitm};

static void touch_line(struct line_table *table, struct cache_line *line,
                       const struct sample *sample)
{
    const struct data_source *source = sample->datum->source;
    const uint64_t index = (uint64_t)(line - table->lines.items);
    const uint64_t thread =
        (uint64_t)(uint32_t)sample->thread->pid << 32 | (uint32_t)sample->thread->tid;
    const struct subtotal_key user = {index, thread}, address = {index, sample->datum->address};
    const size_t known_users = table->users.count;
    line->threads += hashmap_intern(&table->users, &user) == known_users;
    struct line_offset *offset = hashmap_put(&table->offsets, &address);
    if (!offset->samples)
        offset->first_thread = thread;
    offset->in_common |= offset->first_thread != thread;
    offset->samples += sample->amount.samples;
    offset->stored_to |= source->op == DATA_OP_STORE || source->locked;
    offset->has_hitm |= is_hitm_load(source);
    line->has_stores |= offset->stored_to;
    line->has_hitm |= offset->has_hitm;
}

// Only the lines that the table lists already are counted.
static void count_lines(struct result *result, struct line_table *table)
{
    struct scan scan;
    scan_begin(&scan, result, (struct scan_options){.keys = LINE_KEYS, .unfiltered = PART_ALL});
    while (scan_next(&scan)) {
        struct cache_line *line = hashmap_find(&table->lines, &scan.tuple);
        if (line)
            touch_line(table, line, &scan.sample);
    }
    scan_end(&scan);
    for_each (offset, &table->offsets) {
        struct cache_line *line = &table->lines.items[offset->key.owner];
        // Where no store was sampled, the addresses that missed stand in for those that were
        // written.
        if (line->has_stores ? !offset->stored_to : !offset->has_hitm)
            continue;
        line->written += offset->samples;
        line->written_in_common += offset->in_common ? offset->samples : 0;
    }
}

static bool is_contended(const struct cache_line *line)
{
    return line->has_hitm && line->threads >= 2;
}

static bool is_truly_shared(const struct cache_line *line)
{
    return line->written_in_common * 2 >= line->written;
}

static void gather(struct result *result)
{
    if (without_hitm(result))
        order_choose(result, "samples");
    aggregate_rows(result);
    struct line_table table = {0};
    AUTO_FREE uint32_t *line_of = alloc_zeroed(result->rows.count, sizeof *line_of);
    for (size_t i = 0; i < result->rows.count; i++) {
        const uint32_t tuple = keys_tuple(result, &LINE_KEYS, &result->rows.items[i].sample);
        line_of[i] = hashmap_intern(&table.lines, &tuple);
    }
    count_lines(result, &table);
    for_each (row, &result->rows) {
        if (row->flags & ROW_OTHER || !(row->sample.datum->flags & ACCESS_HAS_ADDRESS))
            continue;
        struct row_sharing *sharing = result_row_state(result, row, &SHARING);
        sharing->line = table.lines.items[line_of[row - result->rows.items]];
        sharing->is_known = true;
        if (sharing->has_own_hitm && is_contended(&sharing->line) &&
            !is_truly_shared(&sharing->line))
            row->flags |= ROW_ALERT;
    }
    hashmap_free(&table.lines);
    hashmap_free(&table.offsets);
    hashmap_free(&table.users);
    order_rows(result);
}

static struct value get_threads(const struct cell *cell)
{
    const struct row_sharing *sharing = cell->state;
    return sharing->is_known ? value_count(sharing->line.threads) : value_null();
}

static struct value get_sharing(const struct cell *cell)
{
    const struct row_sharing *sharing = cell->state;
    if (!is_contended(&sharing->line))
        return value_null();
    return value_text(is_truly_shared(&sharing->line) ? "true-sharing" : "false-sharing");
}

static struct value get_line_offset(const struct cell *cell)
{
    const struct datum *datum = cell->row->sample.datum;
    const uint32_t line_size = memory_line_size(&cell->result->facts->summary.memory);
    return datum->flags & ACCESS_HAS_ADDRESS ? value_count(datum->address % line_size)
                                             : value_null();
}

static const struct view_field THREADS_FIELD = {"threads",
                                                "THREADS",
                                                UNIT_NUMBER,
                                                get_threads,
                                                .accumulator = &SHARING,
                                                .help = "how many threads touched the line"};
static const struct view_field SHARING_FIELD = {
    "sharing",
    "SHARING",
    UNIT_NAME,
    get_sharing,
    .accumulator = &SHARING,
    .help = "false: threads write different bytes, so padding helps"};
static const struct view_field LINE_OFFSET_FIELD = {"offset",
                                                    "OFFSET",
                                                    UNIT_ID,
                                                    get_line_offset,
                                                    .needs = PART_DATUM,
                                                    .help = "bytes from the start of the line"};

static const struct view SHARERS = {
    .events = CHOOSE_MEMORY,
    .keys = {{KEY_DADDR, KEY_TID, KEY_INSTRUCTION}},
    .data = VIEW_COLUMNS(SHOW(KEYS_AND_SUMS), SHOW(LINE_OFFSET), SHOW(MEMBER), SHOW(HITM),
                         SHOW(LOADS), SHOW(STORES), SHOW(SHARING), SHOW(LATEST_COMM), SHOW_KEY(DSO),
                         SHOW(DSO_PATH), SHOW_KEY(SYMBOL), SHOW_LAST(COMMONEST_TYPE)),
    .screen = VIEW_COLUMNS(
        SHOW(HITM), SHOW(SAMPLES, .when = without_hitm), SHOW(LOADS, .priority = 3),
        SHOW(STORES, .priority = 2), SHOW(P50, .priority = 7), SHOW(SHARING, .priority = 6),
        SHOW(LINE_OFFSET), SHOW(MEMBER_LABEL, .priority = 1), SHOW_KEY(TID),
        SHOW(LATEST_COMM, .priority = 5), SHOW_KEY(IP), SHOW(PLACE, .priority = 4)),
    .sort = "hitm",
    .gather = gather,
    .zoom = zoom_by_keys,
};

static const struct view *variant(const struct query *query)
{
    return query_find_pin(query, KEY_DCACHELINE) ? &SHARERS : NULL;
}

const struct view CACHELINES_VIEW = {
    .name = "cachelines",
    .title = "Cachelines",
    .question = "Which cache lines do threads fight over?",
    .hotkey = 'i',
    .events = CHOOSE_MEMORY,
    .keys = {{KEY_LINE_PID, KEY_DCACHELINE}},
    .data = VIEW_COLUMNS(SHOW(KEYS_AND_SUMS), SHOW(HITM), SHOW(THREADS), SHOW(SHARING), SHOW(LOADS),
                         SHOW(STORES), SHOW_KEY(SYMBOL_DADDR), SHOW(HOTTEST),
                         SHOW_LAST(COMMONEST_TYPE), SHOW_LAST(LINE_FIELDS)),
    .screen = VIEW_COLUMNS(
        SHOW(HITM), SHOW(SAMPLES, .when = without_hitm), SHOW(LOADS, .priority = 3),
        SHOW(STORES, .priority = 3), SHOW(PERCENT, .priority = 5),
        SHOW(CHANGE, .priority = 7, .when = with_baseline), SHOW(THREADS, .priority = 1),
        SHOW(SHARING), SHOW_KEY(LINE_PID, .priority = 6), SHOW_KEY(DCACHELINE),
        SHOW(LINE_LABEL, .priority = 2), SHOW(HOTTEST_LABEL, .priority = 4)),
    .sort = "hitm",
    .inside = &CACHELINES_VIEW,
    .shows_sharers = true,
    .variant = variant,
    .gather = gather,
};
