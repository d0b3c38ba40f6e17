#include "core/annotate/annotation.h"

#include "core/annotate/listing.h"
#include "core/query/table_builder.h"
#include "core/resolve/short_name.h"
#include "core/symbols/base/address_search.h"

#include <inttypes.h>

struct annotation {
    struct module *module; // the files keep it
    const struct symbol *function;
    struct function_files *files;
    struct string_table line_ids; // numbers the source lines that it has listed
};

// A function's clones, and its copies in several files, share a row. The hottest is annotated.
struct function_copy {
    struct copy_key {
        uint64_t module, start; // the module's serial
    } key;
    struct module *module;
    const struct symbol *function;
    uint64_t period;
};

struct copy_search {
    const struct code *wanted;
    HASHMAP(struct function_copy) copies;
};

struct sampled_address {
    uint64_t key;
    struct tally tally;
};

struct address_tallies {
    const struct annotation *annotation;
    HASHMAP(struct sampled_address) addresses;
    uint64_t elsewhere; // samples of other functions of its name
};

static const char *identity_of(const struct symbol *function)
{
    return function->signature ?: function->name;
}

static bool has_same_name(const struct code *code, const struct module *module,
                          const struct symbol *function)
{
    return code->symbol && strcmp(identity_of(code->symbol), identity_of(function)) == 0 &&
           (code->module == module || strcmp(module_name(code->module), module_name(module)) == 0);
}

static void count_copy(void *context, const struct sample *sample)
{
    struct copy_search *search = context;
    const struct code *code = sample->code;
    if (!has_same_name(code, search->wanted->module, search->wanted->symbol))
        return;
    const struct copy_key key = {module_serial(code->module), code->symbol->start};
    struct function_copy *copy = hashmap_put(&search->copies, &key);
    copy->module = code->module;
    copy->function = code->symbol;
    copy->period += sample->amount.period;
}

struct annotation *annotation_open(const struct query *query, const struct window *window,
                                   const struct table *table, size_t row, struct error *error)
{
    const struct code *code = row < table_row_count(table) ? view_row_code(table, row) : NULL;
    if (!code || !code->symbol) {
        const char *diagnosis = code && code->module ? module_diagnosis(code->module) : NULL;
        error_set(error, "this row has no known function to annotate%s%s", diagnosis ? ": " : "",
                  diagnosis ? diagnosis : "");
        return NULL;
    }
    struct copy_search search = {.wanted = code};
    query_visit(query, window, count_copy, &search);
    struct function_copy hottest = {.module = code->module, .function = code->symbol};
    for_each (copy, &search.copies)
        if (copy->period > hottest.period)
            hottest = *copy;
    hashmap_free(&search.copies);

    struct annotation *annotation = alloc_one(struct annotation);
    *annotation =
        (struct annotation){hottest.module, hottest.function,
                            .files = function_files_create(hottest.module, hottest.function)};
    return annotation;
}

void annotation_free(struct annotation *annotation)
{
    if (!annotation)
        return;
    function_files_release(annotation->files);
    string_table_free(&annotation->line_ids);
    free(annotation);
}

static void gather_sample(void *context, const struct sample *sample)
{
    struct address_tallies *tallies = context;
    const struct annotation *annotation = tallies->annotation;
    const struct code *code = sample->code;
    if (!has_same_name(code, annotation->module, annotation->function))
        return;
    if (code->module != annotation->module || code->symbol->start != annotation->function->start) {
        tallies->elsewhere += sample->amount.samples;
        return;
    }
    struct tally *tally = &hashmap_put(&tallies->addresses, &code->address)->tally;
    amount_add(&tally->amount, sample->amount);
    if (datum_is_timed(sample->datum)) {
        tally->weight += sample->weight;
        tally->weighed += sample->amount.samples;
    }
    const struct data_source *source = sample->datum->source;
    if (source->mem_name) {
        struct level_tally *level =
            &tally->levels[2 * source->level + (source->outcome == DATA_MISS)];
        level->samples += sample->amount.samples;
        level->name = source->mem_name;
    }
}

static void gather_branch(void *context, const struct sample *sample)
{
    struct address_tallies *tallies = context;
    const struct code *code = sample->code;
    if (code->symbol && code->module == tallies->annotation->module &&
        code->symbol->start == tallies->annotation->function->start)
        branch_sums_add(&hashmap_put(&tallies->addresses, &code->address)->tally.branches,
                        &sample->branch->sums);
}

static void list_addresses(struct listing *listing, const struct disassembly *disassembly,
                           struct address_tallies *tallies)
{
    const bool has_instructions = disassembly && disassembly->instructions.count;
    if (has_instructions)
        for_each (instruction, &disassembly->instructions)
            vector_push(&listing->addresses, (struct listed_address){.start = instruction->start,
                                                                     .instruction = instruction});
    for_each (sampled, &tallies->addresses) {
        struct listed_address *address =
            has_instructions
                ? address_floor(&listing->addresses, sampled->key)
                : vector_push(&listing->addresses, (struct listed_address){.start = sampled->key});
        tally_add(&listing->total, &sampled->tally);
        if (address && address->tally)
            tally_add(address->tally, &sampled->tally);
        else if (address)
            address->tally = &sampled->tally;
    }
    for_each (address, &listing->addresses)
        address->source = module_source(listing->module, address->start);
}

static void begin_remark(struct buffer *hint)
{
    if (hint->length)
        buffer_add_string(hint, "; ");
}

#define remark(hint, ...) (begin_remark(hint), buffer_format(hint, __VA_ARGS__))

static void explain(struct buffer *hint, const struct listing *listing,
                    const struct disassembly *disassembly, uint64_t elsewhere)
{
    if (listing->loading)
        remark(hint, "loading");
    if (disassembly && disassembly->reason)
        remark(hint, "%s", disassembly->reason);
    if (!listing->has_lines && !listing->loading && module_kind(listing->module) == MODULE_FILE)
        remark(hint, "no source lines: build %s with -g, or install its debug symbols",
               module_name(listing->module));
    if (listing->missing_file)
        remark(hint, "the source file %s is not here to read; see --source-dir",
               listing->missing_file);
    if (listing->moved_file)
        remark(hint, "%s stands in for %s", listing->moved_file_found_as, listing->moved_file);
    if (listing->changed_file)
        remark(hint, "%s is newer than the binary, so lines may have moved", listing->changed_file);
    if (!listing->total.amount.samples && !listing->total.amount.period)
        remark(hint, "no samples fell in the function itself in this window");
    if (elsewhere)
        remark(hint, "%" PRIu64 " more samples are in other functions of this name", elsewhere);
}

struct table *annotation_table(struct annotation *annotation, const struct query *query,
                               const struct window *window, size_t *hottest)
{
    const unsigned mark = module_loading_mark(annotation->module);
    struct address_tallies tallies = {.annotation = annotation};
    query_visit(query, window, gather_sample, &tallies);
    query_visit_branches(query, window, gather_branch, &tallies);
    const struct disassembly *disassembly = function_files_disassembly(annotation->files);
    struct listing listing = {
        .module = annotation->module,
        .function = annotation->function,
        .files = annotation->files,
        .line_ids = &annotation->line_ids,
        .loading = !disassembly,
    };
    list_addresses(&listing, disassembly, &tallies);
    struct table *table = table_create("annotation", &window->summary);
    listing_fill(&listing, table);
    listing.loading |= module_was_loading(annotation->module, mark);
    *hottest = listing.hottest;

    AUTO_BUFFER struct buffer hint = {0};
    explain(&hint, &listing, disassembly, tallies.elsewhere);
    if (listing.total.weighed && window->summary.memory.times_only_misses)
        remark(&hint, "on AMD, latencies are of the loads that missed L1");
    const char *dso = annotation->function->dso;
    const struct short_name name =
        short_name_of(annotation->module, identity_of(annotation->function));
    AUTO_FREE char *scope = alloc_format("%.*s in %s", name.length, name.start,
                                         dso ? dso : module_name(annotation->module));
    struct table_facts *facts = table_edit_facts(table);
    facts->scope = table_keep_text(table, scope);
    facts->empty_hint = table_keep_text(table, hint.length ? hint.bytes : NULL);
    facts->event = query->event;
    if (query->event < window->summary.events.count)
        facts->samples = window->summary.events.items[query->event].samples;
    facts->names_pending = listing.loading;
    vector_free(&listing.addresses);
    hashmap_free(&tallies.addresses);
    return table;
}
