// A window's samples, and the attributes and stack of each.
#include "tests/support/reference/internal.h"

#include <inttypes.h>

static const struct profile_code NO_CODE;
static const struct profile_data NO_DATA;

const struct profile_sample *reference_next_sample(const struct reference *reference, int side,
                                                   const struct profile_sample *after)
{
    const struct reference_window *window = &reference->windows[side];
    if (!window->profile || !window->profile->samples.count)
        return NULL;
    const struct profile_sample *all = window->profile->samples.items;
    for (size_t i = after ? (size_t)(after - all) + 1 : 0; i < window->profile->samples.count; i++)
        if (all[i].interval >= window->first && all[i].interval < window->end)
            return &all[i];
    return NULL;
}

// Attributes

static const char *decimal(uint64_t number)
{
    return reference_text("%" PRIu64, number);
}

static const char *hex(uint64_t number)
{
    return reference_text("0x%" PRIx64, number);
}

// A wait is known by its innermost user code.
const struct profile_code *reference_code_of(const struct profile_sample *sample, bool *is_caller)
{
    *is_caller = false;
    for (size_t i = sample->depth; sample->wait && i--;) {
        if (!(sample->frames[i]->flags & (FRAME_KERNEL | FRAME_CUT))) {
            *is_caller = i + 1 < sample->depth;
            return sample->frames[i];
        }
    }
    return sample->depth ? sample->frames[sample->depth - 1] : &NO_CODE;
}

const char *reference_dso_of(const struct profile_code *code)
{
    return code->flags & FRAME_OTHER ? "(other)" : or_null(code->dso);
}

static const char *code_attribute(const struct profile_sample *sample, const char *name)
{
    bool is_caller;
    const struct profile_code *code = reference_code_of(sample, &is_caller);
    const uint64_t address = code->start + code->offset;
    const bool is_named = code->path && code->function;
    if (is(name, "dso"))
        return reference_dso_of(code);
    if (is(name, "dso_path"))
        return or_null(code->path);
    if (is(name, "symbol"))
        return or_null(code->function);
    if (is(name, "ip"))
        return address ? hex(sample->bias + address + is_caller) : "-";
    if (is(name, "instruction"))
        return reference_text("%s %s", reference_dso_of(code),
                              code->path ? hex(address + is_caller) : code_attribute(sample, "ip"));
    if (is(name, "srcline"))
        return is_named                    ? reference_text("a.c:%" PRIu64, address)
               : code->flags & FRAME_OTHER ? "(other)"
                                           : "-";
    if (is(name, "code_offset"))
        return is_named ? decimal(code->offset + is_caller) : "-";
    return NULL;
}

static const char *data_attribute(const struct profile_sample *sample, const char *name)
{
    const struct profile_data *data = sample->data ? sample->data : &NO_DATA;
    const struct data_source *source = &sample->source;
    const char *const texts[][2] = {
        {"op", source->op_name},
        {"mem", source->mem_name},
        {"snoop", source->snoop_name},
        {"tlb", source->tlb_name},
        {"locked", !source->lock_known ? NULL
                   : source->locked    ? "true"
                                       : "false"},
        {"symbol_daddr", data->variable ? data->variable : data->mapping},
        {"mapping", data->mapping},
        {"field", data->field},
        {"reason", sample->wait ? sample->wait->reason_name : NULL},
        {"object", sample->wait ? sample->wait->object : NULL},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (is(name, texts[i][0]))
            return or_null(texts[i][1]);
    if (is(name, "daddr"))
        return data->address ? hex(data->address) : "-";
    if (is(name, "dcacheline"))
        return data->address ? hex(data->address / PROFILE_LINE_SIZE * PROFILE_LINE_SIZE) : "-";
    if (is(name, "node"))
        return sample->node ? decimal((uint64_t)sample->node - 1) : "-";
    if (is(name, "line_offset"))
        return data->address ? decimal(data->address % PROFILE_LINE_SIZE) : "-";
    if (is(name, "variable_offset"))
        return data->variable ? decimal(data->offset) : "-";
    return NULL;
}

const char *reference_attribute(const struct profile_sample *sample, const char *name)
{
    const struct profile_thread *thread = &PROFILE_THREAD_INFO[sample->thread];
    if (is(name, "event"))
        return PROFILE_EVENT_INFO[sample->event].name;
    if (is(name, "line_pid") && sample->data && sample->data->address >> 63)
        return "-";
    if (is(name, "pid") || is(name, "line_pid"))
        return decimal((uint64_t)thread->pid);
    if (is(name, "tid"))
        return decimal((uint64_t)thread->tid);
    if (is(name, "comm"))
        return sample->comm;
    if (is(name, "latest_comm"))
        return thread->name;
    if (is(name, "cpu"))
        return sample->cpu == NO_CPU ? "-" : decimal(sample->cpu);
    const char *text = code_attribute(sample, name);
    return text ? text : data_attribute(sample, name);
}

// What was folded away has no address, yet is told from what never had one.
const char *reference_key_value(const struct profile_sample *sample, const char *key)
{
    return is(key, "ip") && is(reference_attribute(sample, "dso"), "(other)")
               ? "(other)"
               : reference_attribute(sample, key);
}

// Stacks

bool reference_has_stacks(const struct reference *reference)
{
    bool any = false;
    for (size_t i = 0; i < PROFILE_EVENTS; i++)
        any |= reference->has_event[i] && PROFILE_EVENT_INFO[i].has_stacks;
    return any;
}

static void add_call(struct stack_calls *calls, const struct profile_code *code, const char *name,
                     bool is_inlined)
{
    const char *id = reference_text("%s;%s;", reference_dso_of(code), or_null(name));
    calls->items[calls->count++] = (struct stack_call){code, or_null(name), id, is_inlined};
}

struct stack_calls reference_calls_of(const struct reference *reference,
                                      const struct profile_sample *sample)
{
    struct stack_calls calls = {0};
    if (!sample->depth)
        add_call(&calls, &NO_CODE, NULL, false);
    for (size_t i = 0; i < sample->depth; i++) {
        const struct profile_code *code = sample->frames[i];
        add_call(&calls, code, code->function, false);
        for (size_t j = 0; j < 2 && code->inlined[j] && reference_has_stacks(reference); j++)
            add_call(&calls, code, code->inlined[j], true);
    }
    return calls;
}
