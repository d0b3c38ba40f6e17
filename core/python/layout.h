// Where a release of CPython keeps what pmutop reads, on a 64-bit machine. Each number is the
// offset of the field of that name in CPython's own headers.
#pragma once

#include "util/base.h"

enum { OLDEST_PYTHON = 9, NEWEST_PYTHON = 14 }; // of Python 3
enum { FIRST_WITH_DEBUG_OFFSETS = 13, DEBUG_OFFSETS_SIZE = 656 };

// The fields of a thread state, a frame and a code object lie within this many bytes.
enum { PY_THREAD_SIZE = 256, PY_FRAME_SIZE = 128, PY_CODE_SIZE = 256 };

// The same in every release.
enum {
    PY_OB_TYPE = 8,
    PY_OB_SIZE = 16, // a string's length is here too
    PY_BYTES_DATA = 32,
    PY_STRING_STATE = 32,
    PY_GIL_LAST_HOLDER = 8,
    PY_GIL_LOCKED = 16,
    PY_GIL_COND = 32,
    PY_OWNED_BY_GENERATOR = 1,
    PY_OWNED_BY_C = 3, // and above: a frame that only marks where C code entered the interpreter
};

struct python_layout {
    uint32_t minor;
    uint32_t interpreters_head; // in _PyRuntime
    uint32_t gil;               // in _PyRuntime; from 3.12, a pointer in an interpreter
    uint32_t interpreter_next, threads_head; // in an interpreter

    // In a thread state. In 3.11 and 3.12, `frame` leads to a _PyCFrame, which has `cframe_frame`.
    uint32_t thread_next, thread_id, native_thread_id, frame, cframe_frame;

    // In a frame. Before 3.11, `instruction` is f_lasti and `state` tells whether it is executing.
    // From then on they are a pointer and the frame's owner.
    uint32_t previous, code, instruction, state;

    // In a code object. Before 3.11, `bytecode` is a pointer to a bytes object.
    uint32_t filename, name, first_line, line_table, bytecode;
    uint32_t ascii_data, compact_data; // in a string

    // The opcodes that return, in the releases that leave a frame unchanged when it has.
    uint8_t return_value, return_const;
    // The opcode that calls __enter__. From 3.14 it only loads that, and the next one calls it.
    uint8_t enter_with;
};

// `debug_offsets` is the start of _PyRuntime, and matters from 3.13. False where the release is
// unknown, or its table is not what it should be.
bool python_layout_find(struct python_layout *layout, uint32_t minor,
                        const uint8_t debug_offsets[DEBUG_OFFSETS_SIZE]);
bool python_is_free_threaded(const uint8_t debug_offsets[DEBUG_OFFSETS_SIZE]);
