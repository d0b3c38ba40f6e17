// The process at the other end of a pipe or unix socket.
#pragma once

#include "core/probe/probes.h"

// Whether the wait is on one pipe or unix socket.
bool peers_may_have(const struct probed_wait *wait);
// Sets the process at the other end of it, if that can be told and is not the waiter's own.
void peers_find(struct probes *probes, struct thread_id waiter, struct probed_wait *wait);
