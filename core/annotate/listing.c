#include "core/annotate/listing.h"

#include "core/query/table_builder.h"
#include "core/resolve/short_name.h"

#include <inttypes.h>

enum { LINES_BETWEEN_LIMIT = 12 };
enum {
    PERCENT,
    SAMPLES,
    LATENCY,
    LEVEL,
    TAKEN,
    MISPREDICTED,
    CYCLES,
    ADDRESS,
    LINE,
    TEXT,
    COLUMN_COUNT
};

#define EVERYWHERE (COLUMN_IN_DATA | COLUMN_ON_SCREEN)
static const struct column columns[COLUMN_COUNT] = {
    [PERCENT] = {"percent", "SELF%", UNIT_PERCENT, EVERYWHERE | COLUMN_BAR, 0,
                 "share of the function's samples"},
    [SAMPLES] = {"samples", "SAMPLES", UNIT_NUMBER, EVERYWHERE, 4, "how many samples fell here"},
    [LATENCY] = {"mean_weight", "LATENCY", UNIT_NUMBER, EVERYWHERE, 1,
                 "mean latency of its accesses, in cycles"},
    [LEVEL] = {"mem", "SOURCE", UNIT_NAME, EVERYWHERE, 2,
               "the cache or memory that served most accesses"},
    [TAKEN] = {"branches", "TAKEN", UNIT_NUMBER, EVERYWHERE | COLUMN_LAST, 0,
               "how often the branch was in the samples' branch stacks"},
    [MISPREDICTED] = {"mispredicted", "MISPRED", UNIT_NUMBER, EVERYWHERE | COLUMN_LAST, 0,
                      "how many of those the CPU mispredicted"},
    [CYCLES] = {"mean_cycles", "CYCLES", UNIT_RATIO, EVERYWHERE | COLUMN_LAST, 1,
                "mean cycles since the taken branch before it"},
    [ADDRESS] = {"address", "ADDRESS", UNIT_ID, EVERYWHERE, 3,
                 "the instruction's address in its file"},
    [LINE] = {"srcline", "LINE", UNIT_NAME, EVERYWHERE, 1, "source file and line"},
    [TEXT] = {"code", "CODE", UNIT_NAME, EVERYWHERE | COLUMN_INDENTED, 0,
              "the source line, and under it its instructions"},
};

struct listing_writer {
    struct listing *listing;
    struct table *table;
    bool shown[COLUMN_COUNT];
    uint64_t hottest_period;
    struct source_frame written; // the last of the function's own lines
    struct buffer text, label;
};

void tally_add(struct tally *sum, const struct tally *more)
{
    amount_add(&sum->amount, more->amount);
    sum->weight += more->weight;
    sum->weighed += more->weighed;
    branch_sums_add(&sum->branches, &more->branches);
    for (size_t i = 0; i < COUNT_OF(sum->levels); i++) {
        sum->levels[i].samples += more->levels[i].samples;
        if (more->levels[i].name)
            sum->levels[i].name = more->levels[i].name;
    }
}

static const char *dominant_level(const struct tally *tally)
{
    const struct level_tally *most = tally->levels;
    for (size_t i = 1; i < COUNT_OF(tally->levels); i++)
        if (tally->levels[i].samples > most->samples)
            most = &tally->levels[i];
    return most->name;
}

static const struct source_frame *own_line(const struct listed_address *address)
{
    static const struct source_frame unknown;
    return address->source ? &address->source->frames[address->source->count - 1] : &unknown;
}

// NULL unless the address is in an inlined call.
static const struct source_frame *inlined_line(const struct listed_address *address)
{
    return address->source && address->source->count > 1 ? address->source->frames : NULL;
}

static int compare_lines(const struct source_frame *a, const struct source_frame *b)
{
    if (!a || !b || !a->file || !b->file)
        return COMPARE(a && a->file, b && b->file);
    const int order = strcmp(a->file, b->file);
    return order ? order : COMPARE(a->line, b->line);
}

static int compare_groups(const struct listed_address *a, const struct listed_address *b)
{
    const int order = compare_lines(own_line(a), own_line(b));
    return order ? order : compare_lines(inlined_line(a), inlined_line(b));
}

static int compare_addresses(const void *left, const void *right)
{
    const struct listed_address *a = left, *b = right;
    const int order = compare_groups(a, b);
    return order ? order : COMPARE(a->start, b->start);
}

static void fill_branch_cells(const struct branch_sums *sums, struct value *cells)
{
    if (sums->taken)
        cells[TAKEN] = value_count(sums->taken);
    if (sums->judged)
        cells[MISPREDICTED] = value_count(sums->mispredicted);
    if (sums->timed)
        cells[CYCLES] = value_real((double)sums->cycles / (double)sums->timed);
}

// A row without samples leaves its figures blank, so that the eye finds the others.
static void add_row(struct listing_writer *writer, uint64_t id, struct row_info info,
                    const struct tally *tally, struct value *cells)
{
    if (tally && tally->amount.samples + tally->amount.period) {
        cells[PERCENT] = value_percent(tally->amount.period, writer->listing->total.amount.period);
        cells[SAMPLES] = value_count(tally->amount.samples);
        cells[LEVEL] = value_text(dominant_level(tally));
        if (tally->weighed)
            cells[LATENCY] = value_count((tally->weight + tally->weighed / 2) / tally->weighed);
        if (!info.depth && tally->amount.period > writer->hottest_period) {
            writer->hottest_period = tally->amount.period;
            writer->listing->hottest = table_row_count(writer->table);
        }
    }
    if (tally)
        fill_branch_cells(&tally->branches, cells);
    size_t kept = 0;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (writer->shown[i])
            cells[kept++] = cells[i];
    table_add_row(writer->table, id, info, cells);
}

static const char *text_of_line(struct listing *listing, const struct source_frame *line)
{
    const struct source_text *text = function_files_source(listing->files, line->file);
    listing->loading |= !text;
    if (text && !text->lines.count && !listing->missing_file)
        listing->missing_file = line->file;
    if (text && text->lines.count && text->newer)
        listing->changed_file = line->file;
    if (text && text->found_as) {
        listing->moved_file = line->file;
        listing->moved_file_found_as = text->found_as;
    }
    return text && line->line - 1 < text->lines.count ? text->lines.items[line->line - 1] : NULL;
}

// Lines have the odd ids, and instructions the even ones.
static uint64_t line_id(const struct listing *listing, const struct source_frame *line,
                        const struct source_frame *caller)
{
    const char *file = line->file ? line->file : "";
    AUTO_BUFFER struct buffer key = {0};
    buffer_format(&key, "%" PRIu32 " %zu %s", line->line, strlen(file), file);
    if (caller)
        buffer_format(&key, "%" PRIu32 " %s", caller->line, caller->file ? caller->file : "");
    return 2 * (uint64_t)string_table_add(listing->line_ids, key.bytes) + 1;
}

// `caller` is the function's own line where `line` was inlined, or NULL.
static void add_line(struct listing_writer *writer, const struct source_frame *line,
                     const struct source_frame *caller, const struct tally *tally)
{
    struct value cells[COLUMN_COUNT] = {0};
    const char *text = line->file ? text_of_line(writer->listing, line) : NULL;
    buffer_clear(&writer->label);
    buffer_clear(&writer->text);
    if (line->file) {
        const char *slash = strrchr(line->file, '/');
        buffer_format(&writer->label, "%s:%" PRIu32, slash ? slash + 1 : line->file, line->line);
        cells[LINE] = value_text(buffer_text(&writer->label));
    }
    if (caller && text)
        buffer_format(&writer->text, "%s  ", text + strspn(text, " "));
    if (caller)
        buffer_format(&writer->text, "(inlined %s)", line->function ? line->function : "call");
    else
        buffer_add_string(&writer->text, text ? text : line->file ? "" : "(no source line)");
    cells[TEXT] = value_text(buffer_text(&writer->text));
    add_row(writer, line_id(writer->listing, line, caller),
            (struct row_info){.flags = caller ? ROW_INLINED : 0}, tally, cells);
}

// Also the few lines before it that gave no code, so that the source reads as it was written.
static void add_own_line(struct listing_writer *writer, const struct source_frame *line,
                         const struct tally *tally)
{
    struct source_frame between = writer->written;
    if (line->file && between.file && strcmp(line->file, between.file) == 0 && between.line &&
        line->line - between.line <= LINES_BETWEEN_LIMIT)
        while (++between.line < line->line && text_of_line(writer->listing, &between))
            add_line(writer, &between, NULL, NULL);
    add_line(writer, line, NULL, tally);
    writer->written = *line;
}

static void name_target(struct listing_writer *writer, const struct instruction *instruction)
{
    const struct listing *listing = writer->listing;
    const uint64_t target = instruction->target, within = target - listing->function->start;
    if (within && within < listing->function->size) {
        buffer_format(&writer->text, " <+0x%" PRIx64 ">", within);
        return;
    }
    const bool is_operand = strstr(instruction->text, "# 0x");
    const struct symbol *symbol = is_operand ? module_variable(listing->module, target) : NULL;
    if (!is_operand)
        symbol = module_function(listing->module, target);
    if (!symbol || (!is_operand && symbol->start != target))
        return;
    const struct short_name name = short_name_of(listing->module, symbol->name);
    buffer_format(&writer->text, " <%.*s", name.length, name.start);
    if (symbol->start != target)
        buffer_format(&writer->text, "+0x%" PRIx64, target - symbol->start);
    buffer_add_char(&writer->text, '>');
}

static void add_address(struct listing_writer *writer, const struct listed_address *address)
{
    const bool is_generated = module_kind(writer->listing->module) == MODULE_JIT;
    buffer_clear(&writer->text);
    if (address->instruction)
        buffer_add_string(&writer->text, address->instruction->text);
    else
        buffer_format(&writer->text, "+0x%" PRIx64,
                      address->start - writer->listing->function->start);
    if (address->instruction && address->instruction->target)
        name_target(writer, address->instruction);
    const struct typed_access *access = module_access(writer->listing->module, address->start);
    if (access && access->field.name)
        buffer_format(&writer->text, "  ; %s.%s", access->type->name, access->field.name);
    struct value cells[COLUMN_COUNT] = {
        [ADDRESS] = value_address(address->start & (is_generated ? JIT_ADDRESS_MASK : UINT64_MAX)),
        [TEXT] = value_text(buffer_text(&writer->text)),
    };
    add_row(writer, 2 * (address->start - writer->listing->function->start),
            (struct row_info){.depth = writer->listing->has_lines}, address->tally, cells);
}

static void add_group(struct listing_writer *writer, const struct listed_address *first,
                      const struct listed_address *end)
{
    struct tally sum = {0};
    for (const struct listed_address *address = first; address < end; address++)
        if (address->tally)
            tally_add(&sum, address->tally);
    const struct source_frame *own = own_line(first), *inlined = inlined_line(first);
    const bool is_new = !table_row_count(writer->table) || compare_lines(own, &writer->written);
    if (writer->listing->has_lines && is_new)
        add_own_line(writer, own, inlined ? NULL : &sum);
    if (writer->listing->has_lines && inlined)
        add_line(writer, inlined, own, &sum);
    if (own->file && module_kind(writer->listing->module) == MODULE_SCRIPT)
        return; // its addresses only stand for its lines
    for (const struct listed_address *address = first; address < end; address++)
        add_address(writer, address);
}

void listing_fill(struct listing *listing, struct table *table)
{
    for_each (address, &listing->addresses)
        listing->has_lines |= own_line(address)->file != NULL;
    struct listing_writer writer = {.listing = listing, .table = table};
    memset(writer.shown, true, sizeof writer.shown);
    writer.shown[LATENCY] = listing->total.weight;
    writer.shown[LEVEL] = dominant_level(&listing->total);
    writer.shown[TAKEN] = listing->total.branches.taken;
    writer.shown[MISPREDICTED] = listing->total.branches.judged;
    writer.shown[CYCLES] = listing->total.branches.timed;
    writer.shown[LINE] = listing->has_lines;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (writer.shown[i])
            table_add_column(table, columns[i]);

    vector_sort(&listing->addresses, compare_addresses);
    const struct listed_address *addresses = listing->addresses.items;
    for (size_t first = 0, end = 0; first < listing->addresses.count; first = end) {
        while (end < listing->addresses.count &&
               compare_groups(&addresses[first], &addresses[end]) == 0)
            end++;
        add_group(&writer, &addresses[first], &addresses[end]);
    }
    buffer_free(&writer.text);
    buffer_free(&writer.label);
}
