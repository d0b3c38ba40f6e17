// Names for a wait: its object, the function of the program's that began it, and its holder.
#pragma once

#include "core/resolve/resolver.h"

// Takes an index into the waits of the interval that the map covers, or NO_INDEX.
struct waiting resolve_waiting(struct resolver *resolver, struct frame_map *map, uint32_t wait);
// The same, but only the reason and the object are sure to be there. That seldom needs its stack.
struct waiting resolve_wait_cause(struct resolver *resolver, struct frame_map *map, uint32_t wait);
