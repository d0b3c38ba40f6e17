// Threads that work in the background.
#pragma once

#include "util/base.h"

#include <pthread.h>

// The thread takes no signals but its own faults. False if it cannot be started.
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *context), void *context);
