// The faults that `troubled` plants, and what they share.
#pragma once

#include "../workload.h"

#include <stdbool.h>

// So that the call before it is not a jump, which would take the caller off the stack.
#define KEEP_FRAME() __asm__ volatile("")

extern bool healthy;
extern pthread_mutex_t ledger_lock;

void rest_if_healthy(void);
void start_process(void *(*body)(void *), void *argument);
// Each starts a thread for a request, waits for it to end, and starts the next.
void start_dispatchers(int count, void *(*request)(void *));

// locks.c
void deadlock(void);
void lock(void);
void file_lock(void);
void pool(void);
void many_locks(void);
void shared_lock(void);
void lock_for_each_request(void);

// cpu.c
void crowd(void);
void hot(void);
void churn(void);
void crowd_with_timer(void);

// sleeps.c
void stall(void);
void event_loop(void);
void brief_waits(void);
void stall_in_select(void);

// pipes.c
void starved(void);
void starved_in_poll(void);
void full_pipe(void);
void starved_beside_heir(void);
void starved_by_thread(void);

// sockets.c
void slow_answer(void);
void acceptors(void);
void brief_acceptors(void);
void unix_acceptors(void);

// leak.c
void leak(void);
void leak_beside_churn(void);

// disk.c
void sync_each(void);
void read_asynchronously(void);
