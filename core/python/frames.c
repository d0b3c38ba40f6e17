// A short function has often returned between reading where its frame is and reading the frame.
// Starting over would favour long functions. So the same frame is read again, until it is caught
// in use; failing that, the function is kept and its callers are left out.
#include "core/python/frames.h"

#include "pmu/files/task_memory.h"

enum { PAGE = 4096, TRIES_OF_A_FRAME = 8, TRIES_OF_A_THREAD = 3, MOST_CALLS = 1 << 16 };
enum { MOST_STEPS = 3 * PYTHON_DEPTH_LIMIT, TABLE_ALLOWANCE = 4 << 20 }; // for one stack

enum walk_end {
    WALK_WHOLE,
    WALK_TOO_DEEP,
    WALK_RETURNING, // whole, but the innermost function may be over, and its callers new ones
    WALK_TORN,
};

struct frame_walk {
    struct code_objects *codes;
    const struct interpreter *python;
    struct script_stack *stack;
    size_t steps;
    uint64_t checked_code; // that was read afresh for this stack
    uint64_t start;        // of the copy
    size_t size;
    uint8_t copy[PAGE + PY_FRAME_SIZE];
};

// From 3.11 a frame's callers lie just below it, so one read gives many, and all of one moment.
static const uint8_t *read_frame(struct frame_walk *walk, uint64_t address)
{
    const struct python_layout *layout = &walk->python->layout;
    const size_t needed = MAX(MAX(layout->previous, layout->code), layout->instruction) + 8;
    const size_t size = MAX(needed, layout->state + 1);
    if (walk->size < size || address - walk->start > walk->size - size) {
        const size_t below = layout->minor >= 11 ? address % PAGE : 0;
        walk->start = address - below;
        walk->size = task_memory_read(walk->python->reader, walk->start, walk->copy, below + size);
        if (walk->size < below + size)
            return NULL;
    }
    return walk->copy + (address - walk->start);
}

// In bytes. False where the frame's instruction is not one of that code's.
static bool find_offset(const struct python_layout *layout, const uint8_t *frame,
                        const struct code_object *code, uint64_t *offset)
{
    if (layout->minor < 11) {
        const int32_t last = python_int(frame, layout->instruction);
        *offset = (uint64_t)MAX(last, 0) * (layout->minor == 9 ? 1 : 2);
        return last >= -1;
    }
    // A frame that has not started may point just before its code.
    *offset = python_word(frame, layout->instruction) - (code->key.address + layout->bytecode);
    *offset = *offset == (uint64_t)-2 ? 0 : *offset;
    return *offset < code->fields.size;
}

static bool is_executing(const struct python_layout *layout, const uint8_t *frame)
{
    return layout->minor >= 11 || frame[layout->state] == (layout->minor == 9 ? 1 : 0);
}

static bool is_at_return(const struct interpreter *python, uint64_t instruction)
{
    uint8_t opcode;
    return python->layout.return_value &&
           interpreter_read(python, instruction, &opcode, sizeof opcode) &&
           (opcode == python->layout.return_value || opcode == python->layout.return_const);
}

static bool add_frame(struct frame_walk *walk, const uint8_t *frame)
{
    const struct python_layout *layout = &walk->python->layout;
    const uint64_t address = python_word(frame, layout->code) & ~UINT64_C(3); // 3.14 tags it
    const bool afresh = !walk->stack->frames.count && address != walk->checked_code;
    struct code_object *code =
        address ? code_objects_get(walk->codes, walk->python, address, afresh) : NULL;
    uint64_t offset;
    if (!code || !find_offset(layout, frame, code, &offset))
        return false;
    walk->checked_code = afresh ? address : walk->checked_code;
    if (!walk->stack->frames.count) {
        walk->stack->code = address;
        walk->stack->offset = offset;
    }
    if (!code->is_hidden)
        vector_push(&walk->stack->frames,
                    code_objects_frame(walk->codes, walk->python, code, offset));
    return true;
}

static enum walk_end walk_from(struct frame_walk *walk, uint64_t address)
{
    const struct python_layout *layout = &walk->python->layout;
    walk->stack->frames.count = walk->size = 0;
    uint64_t innermost_instruction = 0;
    bool may_be_outermost = false;
    for (bool is_first = true; address; is_first = false) {
        if (walk->stack->frames.count == PYTHON_DEPTH_LIMIT || ++walk->steps > MOST_STEPS)
            return WALK_TOO_DEEP;
        const uint8_t *frame = read_frame(walk, address);
        if (!frame || (!is_first && !is_executing(layout, frame)))
            return WALK_TORN;
        const uint8_t owner = layout->minor >= 11 ? frame[layout->state] : 0;
        if (owner < PY_OWNED_BY_C && !add_frame(walk, frame))
            return WALK_TORN;
        if (is_first && owner < PY_OWNED_BY_C)
            innermost_instruction = python_word(frame, layout->instruction);
        // A generator that has yielded, or a frame that is done, has let go of its caller.
        may_be_outermost = layout->minor >= 12
                               ? owner >= PY_OWNED_BY_C
                               : owner != PY_OWNED_BY_GENERATOR && is_executing(layout, frame);
        address = python_word(frame, layout->previous);
    }
    if (!may_be_outermost)
        return WALK_TORN;
    return is_at_return(walk->python, innermost_instruction) ? WALK_RETURNING : WALK_WHOLE;
}

static bool is_same_function(struct script_frame a, struct script_frame b)
{
    return a.module == b.module && scripts_start_of(a) == scripts_start_of(b);
}

// A function that has just returned keeps its caller if that has been seen to call it.
static enum walk_end check_call(struct code_objects *codes, const struct script_frame *frames,
                                enum walk_end end)
{
    const struct seen_call_key key = {(uintptr_t)frames[1].module, scripts_start_of(frames[1]),
                                      (uintptr_t)frames[0].module, scripts_start_of(frames[0])};
    if (codes->calls.count >= MOST_CALLS)
        hashmap_clear(&codes->calls);
    if (end == WALK_WHOLE)
        (void)hashmap_put(&codes->calls, &key);
    return end == WALK_RETURNING && hashmap_find(&codes->calls, &key) ? WALK_WHOLE : end;
}

// False if not even the innermost function could be read.
static bool read_from(struct frame_walk *walk, const struct python_thread *thread, uint64_t frame)
{
    struct script_stack *stack = walk->stack;
    struct script_frame innermost = {0};
    bool has_innermost = false;
    enum walk_end end = WALK_TORN;
    for (int tries = 0; tries < TRIES_OF_A_FRAME && end >= WALK_RETURNING; tries++) {
        end = walk_from(walk, frame);
        if (stack->frames.count && !has_innermost)
            innermost = stack->frames.items[0];
        has_innermost |= stack->frames.count > 0;
        // Another function may have taken the frame's place.
        if (stack->frames.count && !is_same_function(stack->frames.items[0], innermost))
            end = WALK_TORN;
        if (stack->frames.count > 1)
            end = check_call(walk->codes, stack->frames.items, end);
    }
    // Returning takes long where it frees much.
    if (end == WALK_RETURNING && interpreter_current_frame(walk->python, thread) == frame)
        end = WALK_WHOLE;
    stack->is_cut = end != WALK_WHOLE;
    if (end >= WALK_RETURNING) {
        stack->frames.count = 0;
        if (has_innermost)
            vector_push(&stack->frames, innermost);
    }
    return stack->frames.count;
}

// A thread has a state in each interpreter that it has entered, and the newest is listed first.
static bool read_listed(struct frame_walk *walk, int32_t inner_tid)
{
    for_each (thread, &walk->python->threads) {
        if (!python_thread_is(thread, inner_tid))
            continue;
        bool has_frame = false;
        for (int tries = 0; tries < TRIES_OF_A_THREAD; tries++) {
            const uint64_t frame = interpreter_current_frame(walk->python, thread);
            has_frame |= frame != 0;
            if (!frame || read_from(walk, thread, frame))
                break;
        }
        if (has_frame)
            return true;
    }
    return false;
}

bool python_frames_read(struct code_objects *codes, struct interpreter *python, int32_t inner_tid,
                        uint64_t now, struct script_stack *stack)
{
    struct frame_walk walk = {.codes = codes, .python = python, .stack = stack};
    codes->now = now;
    codes->allowance = TABLE_ALLOWANCE;
    stack->frames.count = 0;
    if (inner_tid <= 0)
        return false;
    const bool is_found = read_listed(&walk, inner_tid);
    if (stack->frames.count || !interpreter_list_threads(python, now))
        return is_found;
    return read_listed(&walk, inner_tid);
}

bool python_is_entering_with(const struct interpreter *python, const struct script_stack *stack)
{
    const struct python_layout *layout = &python->layout;
    uint64_t bytecode = stack->code + layout->bytecode;
    if (layout->minor < 11) {
        if (!interpreter_read(python, bytecode, &bytecode, sizeof bytecode))
            return false;
        bytecode += PY_BYTES_DATA;
    }
    struct {
        uint8_t opcode, argument;
    } instruction;
    const uint64_t back = layout->minor >= 14 ? sizeof instruction : 0;
    return stack->offset >= back &&
           interpreter_read(python, bytecode + stack->offset - back, &instruction,
                            sizeof instruction) &&
           instruction.opcode == layout->enter_with && (!back || !instruction.argument);
}
