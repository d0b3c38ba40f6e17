#include "core/python/layout.h"

#include <string.h>

#define COOKIE "xdebugpy"

enum { FREE_THREADED_AT = 16, LARGEST_STRUCT = 1 << 20, COMPACT_EXTRA = 16 };

// From 3.13, each number is where in _Py_DebugOffsets the offset is to be found.
// clang-format off
static const struct python_layout LAYOUTS[] = {
    {.minor = 9, .interpreters_head = 32, .gil = 352, .interpreter_next = 0, .threads_head = 8,
     .thread_next = 8, .thread_id = 176, .frame = 24,
     .previous = 24, .code = 32, .instruction = 104, .state = 116,
     .filename = 104, .name = 112, .first_line = 40, .line_table = 120, .bytecode = 48,
     .ascii_data = 48, .compact_data = 72, .enter_with = 143},
    {.minor = 10, .interpreters_head = 32, .gil = 352, .interpreter_next = 0, .threads_head = 8,
     .thread_next = 8, .thread_id = 176, .frame = 24,
     .previous = 24, .code = 32, .instruction = 96, .state = 108,
     .filename = 104, .name = 112, .first_line = 40, .line_table = 120, .bytecode = 48,
     .ascii_data = 48, .compact_data = 72, .enter_with = 143},
    {.minor = 11, .interpreters_head = 40, .gil = 360, .interpreter_next = 0, .threads_head = 16,
     .thread_next = 8, .thread_id = 152, .native_thread_id = 160, .frame = 56, .cframe_frame = 8,
     .previous = 48, .code = 32, .instruction = 56, .state = 69,
     .filename = 112, .name = 128, .first_line = 72, .line_table = 136, .bytecode = 184,
     .ascii_data = 48, .compact_data = 72, .return_value = 83, .return_const = 83,
     .enter_with = 53},
    {.minor = 12, .interpreters_head = 40, .gil = 384, .interpreter_next = 0, .threads_head = 72,
     .thread_next = 8, .thread_id = 136, .native_thread_id = 144, .frame = 56, .cframe_frame = 0,
     .previous = 8, .code = 0, .instruction = 56, .state = 70,
     .filename = 112, .name = 128, .first_line = 68, .line_table = 136, .bytecode = 192,
     .ascii_data = 40, .compact_data = 56, .return_value = 83, .return_const = 121,
     .enter_with = 53},
    {.minor = 13, .interpreters_head = 40, .gil = 112, .interpreter_next = 64, .threads_head = 72,
     .thread_next = 168, .thread_id = 192, .native_thread_id = 200, .frame = 184,
     .previous = 232, .code = 240, .instruction = 248, .state = 264,
     .filename = 280, .name = 296, .first_line = 312, .line_table = 304, .bytecode = 344,
     .ascii_data = 560, .return_value = 36, .return_const = 103, .enter_with = 2},
    {.minor = 14, .interpreters_head = 40, .gil = 120, .interpreter_next = 64, .threads_head = 72,
     .thread_next = 192, .thread_id = 216, .native_thread_id = 224, .frame = 208,
     .previous = 256, .code = 264, .instruction = 272, .state = 288,
     .filename = 320, .name = 336, .first_line = 352, .line_table = 344, .bytecode = 384,
     .ascii_data = 640, .enter_with = 95},
};
// clang-format on

static uint64_t entry_at(const uint8_t *table, uint32_t at)
{
    uint64_t entry;
    memcpy(&entry, table + at, sizeof entry);
    return entry;
}

static bool take_debug_offsets(struct python_layout *layout, const uint8_t *table)
{
    const struct {
        uint32_t *field;
        uint32_t struct_size;
    } fields[] = {
        {&layout->interpreters_head, LARGEST_STRUCT},
        {&layout->gil, LARGEST_STRUCT},
        {&layout->interpreter_next, LARGEST_STRUCT},
        {&layout->threads_head, LARGEST_STRUCT},
        {&layout->thread_next, PY_THREAD_SIZE},
        {&layout->thread_id, PY_THREAD_SIZE},
        {&layout->native_thread_id, PY_THREAD_SIZE},
        {&layout->frame, PY_THREAD_SIZE},
        {&layout->previous, PY_FRAME_SIZE},
        {&layout->code, PY_FRAME_SIZE},
        {&layout->instruction, PY_FRAME_SIZE},
        {&layout->state, PY_FRAME_SIZE},
        {&layout->filename, PY_CODE_SIZE},
        {&layout->name, PY_CODE_SIZE},
        {&layout->first_line, PY_CODE_SIZE},
        {&layout->line_table, PY_CODE_SIZE},
        {&layout->bytecode, PY_CODE_SIZE},
        {&layout->ascii_data, PY_FRAME_SIZE},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        const uint64_t offset = entry_at(table, *fields[i].field);
        if (offset > fields[i].struct_size - sizeof(uint64_t))
            return false;
        *fields[i].field = (uint32_t)offset;
    }
    layout->compact_data = layout->ascii_data + COMPACT_EXTRA;
    return true;
}

bool python_is_free_threaded(const uint8_t debug_offsets[DEBUG_OFFSETS_SIZE])
{
    return memcmp(debug_offsets, COOKIE, strlen(COOKIE)) == 0 &&
           entry_at(debug_offsets, FREE_THREADED_AT);
}

bool python_layout_find(struct python_layout *layout, uint32_t minor,
                        const uint8_t debug_offsets[DEBUG_OFFSETS_SIZE])
{
    if (minor < OLDEST_PYTHON || minor > NEWEST_PYTHON)
        return false;
    *layout = LAYOUTS[minor - OLDEST_PYTHON];
    return minor < FIRST_WITH_DEBUG_OFFSETS ||
           (memcmp(debug_offsets, COOKIE, strlen(COOKIE)) == 0 &&
            take_debug_offsets(layout, debug_offsets));
}
