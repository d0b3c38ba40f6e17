// Threads that work in the background.
#pragma once

#include "util/base.h"

#include <pthread.h>

// The thread takes no signals but its own faults, and should name itself. False if it cannot be
// started.
bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context);
