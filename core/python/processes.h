// Finds the watched processes that are CPython, and reads their threads' stacks and their GIL.
#pragma once

#include "core/collect/state.h"
#include "core/python/build.h"
#include "core/python/code_objects.h"

struct known_build {
    uint64_t key; // its module's serial
    struct python_build build;
};

struct python_process {
    int32_t key;                     // its pid
    uint32_t version;                // of its mappings, at the last update
    bool is_outdated;                // they have changed since they were searched
    uint64_t next_search;            // the earliest time for another
    struct interpreter *interpreter; // NULL for any other program, or one that cannot be read
};

struct pythons {
    const struct kernel *kernel;
    struct collector *collector;
    struct notes *notes;
    HASHMAP(struct known_build) builds;
    HASHMAP(struct python_process) processes;
    size_t count; // of the processes that have an interpreter
    uint32_t last_version;
    struct code_objects codes;
};

// Follows the processes that have started, ended, or mapped new code.
void pythons_update(struct pythons *pythons);
bool pythons_have(const struct pythons *pythons, const struct process *process);
// As python_frames_read.
bool pythons_read_stack(struct pythons *pythons, struct task *task, struct script_stack *stack);
// Whether a task that waits on a futex, with that stack, is taking a lock. The interpreter waits
// for a lock and for a queue's next item in one way, but only a lock is entered by `with`.
bool pythons_takes_lock(const struct pythons *pythons, const struct task *task,
                        const struct script_stack *stack);
// The address of the GIL, if a task that waits on that futex waits for it; or 0.
uint64_t pythons_find_gil(const struct pythons *pythons, const struct task *task, uint64_t futex);
// As interpreter_gil_holder.
int32_t pythons_gil_holder(struct pythons *pythons, const struct task *task, uint64_t gil);
void pythons_free(struct pythons *pythons);
