#include "core/query/keys.h"

#include "core/query/result.h"
#include "core/resolve/data.h"

#include <strings.h>

#define READER(name)                                                        \
    static struct value name(__attribute__((unused)) struct result *result, \
                             const struct sample *sample)

static bool is_other_thread(const struct sample *sample)
{
    return sample->thread->tid == THREAD_OTHER_ID;
}

READER(read_event)
{
    return value_text(result->facts->summary.events.items[sample->event].info.name);
}

READER(read_pid)
{
    return is_other_thread(sample) ? value_null() : value_integer(sample->thread->pid);
}

READER(read_tid)
{
    return is_other_thread(sample) ? value_null() : value_integer(sample->thread->tid);
}

READER(read_comm)
{
    char comm[COMM_SIZE + 1] = {0};
    memcpy(comm, sample->thread->comm, COMM_SIZE);
    if (is_other_thread(sample))
        return value_text(OTHER_NAME);
    return *comm ? value_text(resolver_text(result->resolver, comm)) : value_null();
}

READER(read_cpu)
{
    return sample->cpu == NO_CPU ? value_null() : value_integer(sample->cpu);
}

READER(read_dso)
{
    return value_text(sample->code->flags & FRAME_OTHER ? OTHER_NAME : sample->code->dso);
}

READER(read_symbol)
{
    return value_text(result_symbol(result, sample->code));
}

READER(read_ip)
{
    return sample->code->flags & CODE_NOWHERE ? value_null() : value_address(sample->code->ip);
}

READER(read_to)
{
    const struct code *to = sample->branch->to;
    return to->flags & CODE_NOWHERE ? value_null() : value_address(to->ip);
}

READER(read_srcline)
{
    const bool is_other = sample->code->flags & FRAME_OTHER;
    return value_text(is_other ? OTHER_NAME : code_srcline(result->resolver, sample->code));
}

READER(read_op)
{
    return value_text(sample->datum->source->op_name);
}

READER(read_mem)
{
    return value_text(sample->datum->source->mem_name);
}

READER(read_snoop)
{
    return value_text(sample->datum->source->snoop_name);
}

READER(read_tlb)
{
    return value_text(sample->datum->source->tlb_name);
}

READER(read_locked)
{
    const struct data_source *source = sample->datum->source;
    return source->lock_known ? value_bool(source->locked) : value_null();
}

READER(read_daddr)
{
    const struct datum *datum = sample->datum;
    return datum->flags & ACCESS_HAS_ADDRESS ? value_address(datum->address) : value_null();
}

READER(read_symbol_daddr)
{
    return value_text(datum_name(sample->datum));
}

READER(read_dcacheline)
{
    struct value line = read_daddr(result, sample);
    line.address -= line.address % memory_line_size(&result->facts->summary.memory);
    return line;
}

READER(read_node)
{
    const struct datum *datum = sample->datum;
    uint32_t node = datum->node;
    if (!node && datum->flags & (ACCESS_HAS_ADDRESS | ACCESS_OTHER))
        node = result->facts->summary.memory.only_node;
    return node ? value_integer(node - 1) : value_null();
}

READER(read_type)
{
    return value_text(sample->datum->typed ? sample->datum->typed->type->name : NULL);
}

READER(read_field)
{
    return value_text(sample->datum->typed ? sample->datum->typed->field.name : NULL);
}

READER(read_line_pid)
{
    const bool is_shared = sample->datum->flags & (ACCESS_KERNEL | ACCESS_OTHER);
    return is_shared ? value_null() : read_pid(result, sample);
}

const char *wait_reason_name(enum wait_reason reason)
{
    static const char *const NAMES[] = {
        [WAIT_FUTEX] = "futex",
        [WAIT_SLEEP] = "sleep",
        [WAIT_POLL] = "poll",
        [WAIT_READ] = "read",
        [WAIT_WRITE] = "write",
        [WAIT_DISK] = "disk",
        [WAIT_PAGE_FAULT] = "page-fault",
        [WAIT_CHILD] = "child",
        [WAIT_QUEUED] = "queued",
        [WAIT_OTHER] = "other",
        [WAIT_QUOTA] = "quota",
        [WAIT_FILE_LOCK] = "file-lock",
        [WAIT_IO_URING] = "io-uring",
    };
    return NAMES[reason];
}

READER(read_reason)
{
    return value_text(wait_reason_name(sample->waiting->reason));
}

READER(read_object)
{
    return value_text(sample->waiting->object);
}

// An event may be listed twice, and each is a row of its own.
static struct key_value identify_event(const struct sample *sample)
{
    return (struct key_value){.number = sample->event};
}

// Within one window, a tid may pass to a thread of another process. All dying tasks share -1.
static struct key_value identify_thread(const struct sample *sample)
{
    const struct thread_key *thread = sample->thread;
    return (struct key_value){.number = (uint32_t)thread->tid,
                              .kind = thread->tid > 0 ? (uint32_t)thread->pid : 0};
}

static struct key_value identify_dso(const struct sample *sample)
{
    return (struct key_value){.name = sample->code->dso, .kind = sample->code->flags & FRAME_OTHER};
}

static struct key_value identify_symbol(const struct sample *sample)
{
    return (struct key_value){.name = code_identity(sample->code)};
}

static struct key_value identify_instruction(const struct sample *sample)
{
    const struct code *code = sample->code;
    return (struct key_value){code->dso,
                              code->address + (code->module && code->flags & FRAME_CALLER),
                              code->flags & (CODE_NOWHERE | FRAME_OTHER)};
}

const struct key_list FUNCTION_KEYS = {{KEY_DSO, KEY_SYMBOL}};

const struct key_info KEYS[KEY_COUNT] = {
    [KEY_EVENT] = {"event", "EVENT", UNIT_NAME, PART_ENTRY, read_event, identify_event,
                   "the event"},
    [KEY_PID] = {"pid", "PID", UNIT_ID, PART_THREAD, read_pid, NULL, "the process's id"},
    [KEY_TID] = {"tid", "TID", UNIT_ID, PART_THREAD, read_tid, identify_thread, "the thread's id"},
    [KEY_COMM] = {"comm", "NAME", UNIT_NAME, PART_THREAD, read_comm, NULL, "the thread's name"},
    [KEY_CPU] = {"cpu", "CPU", UNIT_ID, PART_ENTRY, read_cpu, NULL, "the CPU that took the sample"},
    [KEY_DSO] = {"dso", "MODULE", UNIT_NAME, PART_CODE, read_dso, identify_dso,
                 "the program or library that holds the code"},
    [KEY_SYMBOL] = {"symbol", "FUNCTION", UNIT_SYMBOL, PART_CODE, read_symbol, identify_symbol,
                    "the function"},
    [KEY_IP] = {"ip", "IP", UNIT_ID, PART_CODE, read_ip, NULL, "the instruction's address"},
    [KEY_SRCLINE] = {"srcline", "LINE", UNIT_NAME, PART_CODE, read_srcline, NULL,
                     "source file and line, where there is debug info"},
    [KEY_OP] = {"op", "OP", UNIT_NAME, PART_DATUM, read_op, NULL, "load or store"},
    [KEY_MEM] = {"mem", "LEVEL", UNIT_NAME, PART_DATUM, read_mem, NULL,
                 "the cache or memory that served the access"},
    [KEY_SNOOP] = {"snoop", "SNOOP", UNIT_NAME, PART_DATUM, read_snoop, NULL,
                   "what other cores' caches answered"},
    [KEY_TLB] = {"tlb", "TLB", UNIT_NAME, PART_DATUM, read_tlb, NULL,
                 "whether the TLB held the page"},
    [KEY_LOCKED] = {"locked", "LOCKED", UNIT_NAME, PART_DATUM, read_locked, NULL,
                    "whether the access was atomic"},
    [KEY_DADDR] = {"daddr", "ADDRESS", UNIT_ID, PART_DATUM, read_daddr, NULL,
                   "the address of the data"},
    [KEY_SYMBOL_DADDR] = {"symbol_daddr", "DATA", UNIT_SYMBOL, PART_DATUM, read_symbol_daddr, NULL,
                          "the variable or mapping that holds the data"},
    [KEY_DCACHELINE] = {"dcacheline", "CACHELINE", UNIT_ID, PART_DATUM, read_dcacheline, NULL,
                        "the address of the cache line"},
    [KEY_NODE] = {"node", "NODE", UNIT_ID, PART_DATUM, read_node, NULL,
                  "the NUMA node that holds the page"},
    [KEY_TYPE] = {"type", "TYPE", UNIT_SYMBOL, TYPE_PARTS, read_type, NULL,
                  "the type of the object that was touched"},
    [KEY_FIELD] = {"field", "FIELD", UNIT_NAME, TYPE_PARTS, read_field, NULL,
                   "the field that was touched; [] is any element, and a|b either one"},
    [KEY_FROM] = {"from", "FROM", UNIT_ID, BRANCH_PARTS, read_ip, NULL,
                  "the address of a taken branch"},
    [KEY_TO] = {"to", "TO", UNIT_ID, BRANCH_PARTS, read_to, NULL, "the address of its target"},
    [KEY_INSTRUCTION] = {"ip", "IP", UNIT_ID, PART_CODE, read_ip, identify_instruction,
                         "the instruction's address"},
    [KEY_LINE_PID] = {"pid", "PID", UNIT_ID, PART_ENTRY | PART_THREAD | PART_DATUM, read_line_pid,
                      NULL, "the process; blank for the kernel's memory"},
    [KEY_REASON] = {"reason", "REASON", UNIT_NAME, PART_WAITING, read_reason, NULL,
                    "the kind of wait"},
    [KEY_OBJECT] = {"object", "OBJECT", UNIT_NAME, PART_WAITING, read_object, NULL,
                    "the lock, file or socket that it waited on"},
    [KEY_CALLS] = {"through", NULL, UNIT_SYMBOL, PART_STACK, NULL, NULL, NULL},
    [KEY_PATH] = {"under", NULL, UNIT_SYMBOL, PART_STACK, NULL, NULL, NULL},
};

// "(other)" has no number, and must still be told from what is unknown.
static bool is_other(enum key key, const struct sample *sample)
{
    if (key == KEY_DADDR || key == KEY_DCACHELINE)
        return sample->datum->flags & ACCESS_OTHER;
    if (key == KEY_SYMBOL_DADDR)
        return sample->datum->flags & ACCESS_OTHER && !sample->datum->region;
    if (key == KEY_TYPE || key == KEY_FIELD)
        return sample->datum->typed && strcmp(sample->datum->typed->type->name, OTHER_NAME) == 0;
    if (key == KEY_OBJECT)
        return sample->waiting->object && strcmp(sample->waiting->object, OTHER_NAME) == 0;
    if (KEYS[key].parts == PART_THREAD)
        return is_other_thread(sample);
    return (KEYS[key].parts == PART_CODE || KEYS[key].parts == BRANCH_PARTS) &&
           sample->code->flags & FRAME_OTHER;
}

enum sample_part key_part(enum key key)
{
    return KEYS[key].parts & PART_ENTRY ? PART_ENTRY : (enum sample_part)KEYS[key].parts;
}

struct key_value key_value(struct result *result, enum key key, const struct sample *sample)
{
    if (KEYS[key].identify)
        return KEYS[key].identify(sample);
    const struct value value = KEYS[key].read(result, sample);
    if (value.kind == VALUE_TEXT)
        return (struct key_value){resolver_text(result->resolver, value.text), 0, VALUE_TEXT};
    const uint64_t number = value.kind == VALUE_NULL   ? is_other(key, sample)
                            : value.kind == VALUE_BOOL ? value.truth
                                                       : value.count;
    return (struct key_value){NULL, number, value.kind};
}

uint32_t keys_part_tuple(struct result *result, const struct key_list *keys, enum sample_part part,
                         const struct sample *sample)
{
    uint32_t tuple = EMPTY_TUPLE;
    for_each_key (key, keys)
        if (key_part(*key) == part)
            tuple = tuples_append(&result->tuples, tuple, key_value(result, *key, sample));
    return tuple;
}

uint32_t keys_tuple(struct result *result, const struct key_list *keys, const struct sample *sample)
{
    const unsigned parts = keys_parts(keys);
    uint32_t tuple = EMPTY_TUPLE;
    for (unsigned part = PART_CODE; part <= PART_ENTRY; part *= 2)
        if (parts & part)
            tuple =
                tuples_join(&result->tuples, tuple, keys_part_tuple(result, keys, part, sample));
    return tuple;
}

uint32_t keys_save(struct result *result, const struct key_list *keys, const struct sample *sample,
                   uint32_t prefix)
{
    for_each_key (key, keys)
        prefix = saved_tuple_append(result->saved, prefix, key_value(result, *key, sample));
    return prefix;
}

uint32_t keys_strip(struct result *result, const struct key_list *keys, const struct sample *sample,
                    uint32_t tuple)
{
    for (size_t i = strlen((const char *)keys->items); i-- && tuple != NO_INDEX;)
        tuple = saved_tuple_strip(result->saved, tuple, key_value(result, keys->items[i], sample));
    return tuple;
}

bool keys_include(const struct key_list *keys, enum key wanted)
{
    for_each_key (key, keys)
        if (*key == wanted)
            return true;
    return false;
}

unsigned keys_parts(const struct key_list *keys)
{
    unsigned parts = 0;
    for_each_key (key, keys)
        parts |= KEYS[*key].parts;
    return parts;
}

bool keys_are_other(const struct key_list *keys, const struct sample *sample)
{
    for_each_key (key, keys)
        if (is_other(*key, sample))
            return true;
    return false;
}

const struct pin *query_find_pin(const struct query *query, enum key key)
{
    for (size_t i = 0; i < query->pin_count; i++)
        if (query->pins[i].key == key)
            return &query->pins[i];
    return NULL;
}

unsigned query_pinned_parts(const struct query *query)
{
    unsigned parts = 0;
    for (size_t i = 0; i < query->pin_count; i++)
        parts |= KEYS[query->pins[i].key].parts;
    return parts;
}

static bool spells(const char *word, size_t length, const char *name)
{
    return strlen(name) == length && strncasecmp(word, name, length) == 0;
}

static enum key key_named(const char *word, size_t length)
{
    for (enum key key = KEY_EVENT; key <= KEY_LAST_OFFERED; key++)
        if (spells(word, length, KEYS[key].name))
            return key;
    if (spells(word, length, "sym"))
        return KEY_SYMBOL;
    if (spells(word, length, "typeoff"))
        return KEY_FIELD;
    return spells(word, length, "tgid") ? KEY_PID : KEY_NONE;
}

static size_t refuse_key(const char *word, size_t length, struct error *error)
{
    error_usage(error, "unknown sort key '%.*s'; the keys are", (int)MIN(length, 64), word);
    for (enum key key = KEY_EVENT; key <= KEY_LAST_OFFERED; key++)
        error_usage(error, "%s %s", error->text, KEYS[key].name);
    return 0;
}

size_t keys_parse(struct key_list *keys, const char *text, struct error *error)
{
    static const char SEPARATORS[] = ", \t";
    *keys = (struct key_list){0};
    size_t count = 0;
    for (size_t length; *(text += strspn(text, SEPARATORS)); text += length) {
        length = strcspn(text, SEPARATORS);
        const enum key key = key_named(text, length);
        if (!key)
            return refuse_key(text, length, error);
        if (!keys_include(keys, key))
            keys->items[count++] = (uint8_t)key;
    }
    return count ? count : refuse_key("", 0, error);
}
