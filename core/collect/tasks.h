// Follows threads and processes through fork, exec, rename, mmap and exit.
#pragma once

#include "core/collect/state.h"

struct task *tasks_find(const struct collector *collector, int32_t tid);
// NULL too where that tid is of another process.
struct task *tasks_find_thread(const struct collector *collector, struct thread_id id);
// NULL too where the tid has passed to another task.
struct task *tasks_find_same(const struct collector *collector, int32_t tid, uint32_t serial);
struct process *tasks_find_process(const struct collector *collector, int32_t pid);
// Adds the task if it is new.
struct task *tasks_get(struct collector *collector, int32_t pid, int32_t tid);
void tasks_name(struct collector *collector, struct task *task, const char *name);
void tasks_add_row(struct collector *collector, struct task *task);
// The mapping at an address. A live process's are read again if there is none.
const struct map *tasks_find_map(struct collector *collector, struct process *process,
                                 uint64_t address);
struct module *tasks_kernel(struct collector *collector);

void tasks_find_jit_period(struct collector *collector, struct process *process, uint64_t time);

void tasks_on_fork(struct collector *collector, const struct record *fork);
void tasks_on_comm(struct collector *collector, const struct record *comm);
void tasks_on_mmap(struct collector *collector, const struct record *record);
void tasks_add_mapping(struct collector *collector, struct process *process,
                       const struct record *record);
// Gives renamed tasks their rows, so it comes before each cut, and drops those that exited before
// `time`.
void tasks_sweep(struct collector *collector, uint64_t time);
// Gives back the descriptors that are held only to save time.
void tasks_close_files(struct collector *collector);
void tasks_free(struct collector *collector);

// The task's row in the open interval's threads, which is added if need be.
static inline struct thread *tasks_row(struct collector *collector, struct task *task)
{
    if (task->row_serial != collector->serial)
        tasks_add_row(collector, task);
    return &collector->open->threads.items[task->row];
}

// Comes before a sample's addresses are looked up, since generated code may have been replaced.
static inline void tasks_follow_jit(struct collector *collector, struct process *process,
                                    uint64_t time)
{
    if (process->maps.jit && (time < process->jit_period.from || time >= process->jit_period.until))
        tasks_find_jit_period(collector, process, time);
}
