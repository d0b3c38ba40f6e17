// A stack of interpreted functions. Its code is in no mapping, so each frame names its own module.
#pragma once

#include "core/model/interval.h"

struct script_frame {
    struct module *module; // a MODULE_SCRIPT, borrowed; NULL where the function has no name
    uint64_t address;
};

struct script_stack {
    VECTOR(struct script_frame) frames; // from the innermost outwards
    bool is_cut;                        // its outer frames are missing
    uint64_t code, offset;              // the innermost frame's code object, and its place in that
};

// Gives its innermost node, or NO_INDEX for an empty one.
static inline uint32_t script_stack_add(struct interval *interval, const struct script_stack *stack)
{
    uint32_t node = NO_INDEX;
    if (stack->is_cut && stack->frames.count)
        node = interval_add_node(interval, node, (struct frame_key){0, NO_INDEX, FRAME_CUT});
    for (size_t i = stack->frames.count; i--;) {
        const struct script_frame *frame = &stack->frames.items[i];
        const uint32_t image =
            frame->module ? interval_add_image(interval, frame->module, 0) : NO_INDEX;
        node = interval_add_node(interval, node, (struct frame_key){frame->address, image, 0});
    }
    return node;
}
