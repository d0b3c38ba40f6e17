// Reads a thread's Python stack while it runs.
#pragma once

#include "core/python/code_objects.h"

enum { PYTHON_DEPTH_LIMIT = 1022 };

// Replaces the stack. False where the thread is in no Python function. True with an empty stack
// where it is in one that could not be read.
bool python_frames_read(struct code_objects *codes, struct interpreter *python, int32_t inner_tid,
                        uint64_t now, struct script_stack *stack);
// Whether the innermost function of a stack that was just read is at the start of a `with` block.
bool python_is_entering_with(const struct interpreter *python, const struct script_stack *stack);
