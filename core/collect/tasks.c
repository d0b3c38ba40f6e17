#include "core/collect/tasks.h"

#include "core/collect/moved_text.h"
#include "core/collect/probed_waits.h"
#include "core/collect/scheduler.h"
#include "util/clock.h"

// Garbage in a stack points at no mapping, and must not send us to /proc for every sample. The
// pause doubles with each reading that does not find the address.
#define MAPS_REREAD_PAUSE (2 * NS_PER_SECOND)
enum { MOST_DOUBLINGS = 4, NEIGHBOURS_TRIED = 128 };

// A task's row_serial, where it was renamed in the open interval and has no row under that name.
#define ROW_DEFERRED UINT32_MAX

static void forget_mappings(struct collector *collector, struct process *process)
{
    maps_free(&process->maps);
    maps_free(&process->images);
    process->jit_period = (struct code_period){0};
    process->starts = (struct thread_starts){0};
    process->version = ++collector->last_version;
}

static struct process *join_process(struct collector *collector, int32_t pid)
{
    struct process_entry *entry = hashmap_put(&collector->processes, &pid);
    if (!entry->process) {
        entry->process = alloc_one(struct process);
        *entry->process = (struct process){.pid = pid, .version = ++collector->last_version};
    }
    entry->process->task_count++;
    return entry->process;
}

// Frees the pid for another process. Exited tasks may still point at the old one.
static void retire_pid(struct collector *collector, int32_t pid)
{
    if (hashmap_remove(&collector->processes, &pid))
        symbolizer_forget_process(collector->symbolizer, pid);
}

static void leave_process(struct collector *collector, struct process *process)
{
    if (--process->task_count)
        return;
    const struct process_entry *entry = hashmap_find(&collector->processes, &process->pid);
    if (entry && entry->process == process)
        retire_pid(collector, process->pid);
    forget_mappings(collector, process);
    free(process);
}

static void close_files(struct task *task)
{
    held_file_close(&task->syscall_file);
    held_file_close(&task->schedstat_file);
}

// A task's latest name needs a row even if nothing was counted under it.
static void add_deferred_row(struct collector *collector, struct task *task)
{
    if (task->row_serial == ROW_DEFERRED)
        tasks_row(collector, task)->flags |= task->state == TASK_EXITED ? THREAD_EXITED : 0U;
}

static void remove_task(struct collector *collector, struct task *task)
{
    add_deferred_row(collector, task);
    scheduler_end(collector, task);
    hashmap_remove(&collector->tasks, &task->tid);
    leave_process(collector, task->process);
    probed_waits_free(task);
    close_files(task);
    free(task);
}

struct task *tasks_find(const struct collector *collector, int32_t tid)
{
    const struct task_entry *entry = hashmap_find(&collector->tasks, &tid);
    return entry ? entry->task : NULL;
}

struct task *tasks_find_thread(const struct collector *collector, struct thread_id id)
{
    struct task *task = tasks_find(collector, id.tid);
    return task && task->process->pid == id.pid ? task : NULL;
}

struct task *tasks_find_same(const struct collector *collector, int32_t tid, uint32_t serial)
{
    struct task *task = tasks_find(collector, tid);
    return task && task->serial == serial ? task : NULL;
}

struct process *tasks_find_process(const struct collector *collector, int32_t pid)
{
    const struct process_entry *entry = hashmap_find(&collector->processes, &pid);
    return entry ? entry->process : NULL;
}

static struct task *add_task(struct collector *collector, int32_t pid, int32_t tid)
{
    struct task *task = alloc_one(struct task);
    task->tid = tid;
    task->serial = ++collector->last_task;
    task->process = join_process(collector, pid); // first, so that replacing a task keeps it
    struct task *replaced = tasks_find(collector, tid);
    if (replaced)
        remove_task(collector, replaced);
    hashmap_put(&collector->tasks, &tid)->task = task;
    return task;
}

struct task *tasks_get(struct collector *collector, int32_t pid, int32_t tid)
{
    struct task *task = tasks_find(collector, tid);
    // The kernel gives a dying task's ids as -1, one after the other.
    if (!task || (task->process->pid != pid && pid != -1 && tid != -1)) {
        task = add_task(collector, pid, tid);
        if (tid == 0 && pid == 0)
            tasks_name(collector, task, "swapper");
        else if (collector->readers.read_name)
            collector->readers.read_name(collector->readers.context, task);
    }
    return task;
}

void tasks_name(struct collector *collector, struct task *task, const char *name)
{
    memset(task->comm, 0, sizeof task->comm);
    memcpy(task->comm, name, strnlen(name, sizeof task->comm - 1));
    task->named_at = collector->started ? collector->now - collector->origin + 1 : 0;
    if (task->row_serial != ROW_DEFERRED)
        task->row_serial = 0;
}

void tasks_add_row(struct collector *collector, struct task *task)
{
    struct thread_key key = {.pid = task->process->pid, .tid = task->tid};
    memcpy(key.comm, task->comm, sizeof key.comm);
    task->row = hashmap_intern(&collector->open->threads, &key);
    task->row_serial = collector->serial;
    collector->open->threads.items[task->row].named_at = task->named_at;
}

// Processes that forked before the run are each read from /proc, and would each keep a copy of the
// same mappings. Relatives tend to have close pids, and so close places in the table.
static void share_with_relative(const struct collector *collector, struct process *process)
{
    const struct process_entry *entry = hashmap_find(&collector->processes, &process->pid);
    if (!entry)
        return;
    const size_t own = (size_t)(entry - collector->processes.items);
    for (size_t i = 0; i < NEIGHBOURS_TRIED; i++) {
        const size_t distance = i / 2 + 1, at = i % 2 ? own + distance : own - distance;
        const struct process *other =
            at < collector->processes.count ? collector->processes.items[at].process : NULL;
        if (other && maps_share(&process->maps, &other->maps)) {
            maps_share(&process->images, &other->images);
            return;
        }
    }
}

static bool read_maps_if_due(struct collector *collector, struct process *process)
{
    const uint64_t pause = MAPS_REREAD_PAUSE << process->fruitless_reads;
    const bool is_due = !process->maps_read_at || collector->now > process->maps_read_at + pause;
    if (!collector->readers.read_maps || !is_due || process->pid <= 0)
        return false;
    const bool was_unknown = !process->maps_read_at;
    collector->readers.read_maps(collector->readers.context, process);
    if (was_unknown)
        share_with_relative(collector, process);
    return true;
}

const struct map *tasks_find_map(struct collector *collector, struct process *process,
                                 uint64_t address)
{
    const struct map *map = maps_find(&process->maps, address);
    if ((!map || !process->maps_read_at) && read_maps_if_due(collector, process)) {
        map = maps_find(&process->maps, address);
        process->fruitless_reads = map ? 0 : MIN(process->fruitless_reads + 1, MOST_DOUBLINGS);
    }
    return map;
}

struct module *tasks_kernel(struct collector *collector)
{
    if (!collector->kernel)
        collector->kernel = symbolizer_kernel(collector->symbolizer, collector->recorded_kernel);
    return collector->kernel;
}

void tasks_find_jit_period(struct collector *collector, struct process *process, uint64_t time)
{
    const struct code_period period = module_period(process->maps.jit, time);
    if (period.version != process->jit_period.version)
        process->version = ++collector->last_version;
    process->jit_period = period;
}

static void inherit_mappings(struct collector *collector, struct process *child,
                             struct process *parent)
{
    if (!parent->maps_read_at)
        read_maps_if_due(collector, parent);
    maps_copy(&child->maps, &parent->maps);
    maps_copy(&child->images, &parent->images);
    child->maps_read_at = parent->maps_read_at;
    child->starts = parent->starts;
    if (!parent->maps.jit)
        return;
    // From here on, parent and child compile different code into the same addresses.
    struct module *jit = symbolizer_inherit_jit(collector->symbolizer, parent->maps.jit, child->pid,
                                                collector->recorded_kernel != NULL);
    maps_set_jit(&child->maps, jit);
    module_release(jit);
}

void tasks_on_fork(struct collector *collector, const struct record *fork)
{
    const struct task *known = tasks_find(collector, fork->tid);
    // The same fork can be reported twice, and /proc may have been read before its record.
    if (known && known->state != TASK_EXITED && known->process->pid == fork->pid &&
        !collector->recorded_kernel)
        return;
    if (fork->fork.preexisting || fork->tid == fork->fork.parent_tid) {
        tasks_get(collector, fork->pid, fork->tid);
        return;
    }
    const struct task *parent = tasks_get(collector, fork->fork.parent_pid, fork->fork.parent_tid);
    const bool is_new_process = fork->pid != parent->process->pid && fork->pid == fork->tid;
    if (is_new_process)
        retire_pid(collector, fork->pid);
    struct task *child = add_task(collector, fork->pid, fork->tid);
    if (is_new_process)
        inherit_mappings(collector, child->process, parent->process);
    tasks_name(collector, child, parent->comm);
    child->born_at = collector->now;
    scheduler_begin(collector, child);
}

void tasks_on_comm(struct collector *collector, const struct record *comm)
{
    struct task *task = tasks_get(collector, comm->pid, comm->tid);
    // Some threads take a new name for each job, so a name gets a row only once it needs one. Waits
    // and samples are shown by name, but running time only by thread: any later row can take that.
    if (task->state != TASK_RUNNING)
        scheduler_credit(collector, task);
    tasks_name(collector, task, comm->comm.name);
    if (collector->started && comm->time)
        task->row_serial = ROW_DEFERRED;
    if (!comm->comm.exec)
        return;
    forget_mappings(collector, task->process);
    symbolizer_forget_process(collector->symbolizer, comm->pid);
    collector->last_exec = collector->now;
    task->process->maps_read_at = collector->now; // records will tell them all
    // A worker that calls exec takes over the leader's tid, and its own is gone without a record.
    if (task->process->task_count > 1)
        for_each (other, &collector->tasks)
            if (other->task != task && other->task->process == task->process)
                scheduler_end(collector, other->task);
    scheduler_exec(collector, task);
}

static void map_kernel(struct collector *collector, const struct record_mmap *mmap, uint64_t end)
{
    const struct mapping_origin origin = {mmap, -1, -1, true};
    struct module *module = symbolizer_module(collector->symbolizer, &origin);
    const uint64_t bias = module_place(module, mmap->start, mmap->length, mmap->file_offset).bias;
    maps_insert(&collector->kernel_maps, (struct map){mmap->start, end, bias, 0, module, true});
    module_release(module);
}

static uint64_t end_of(const struct record_mmap *mmap)
{
    return mmap->start + MIN(mmap->length, UINT64_MAX - mmap->start);
}

void tasks_add_mapping(struct collector *collector, struct process *process,
                       const struct record *record)
{
    const struct record_mmap *mmap = &record->mmap;
    const struct mapping_origin origin = {mmap, record->pid, record->tid,
                                          collector->recorded_kernel != NULL};
    struct map map = {.start = mmap->start,
                      .end = end_of(mmap),
                      .module = symbolizer_module(collector->symbolizer, &origin),
                      .executable = mmap->executable};
    if (mmap->executable) {
        const struct placement place =
            module_place(map.module, mmap->start, mmap->length, mmap->file_offset);
        map.bias = place.bias;
        process->jit_period.until = 0; // it may be a jitdump, which tells when code was replaced
        maps_insert(&process->images,
                    (struct map){place.low, place.high, place.bias, map.start, map.module, false});
    }
    const struct map *replaced = maps_find(&process->maps, map.start);
    if (mmap->executable || (replaced && replaced->executable))
        process->version = ++collector->last_version;
    maps_insert(&process->maps, map);
    if (mmap->executable && !origin.recorded)
        moved_text_check(collector, process, record);
    module_release(map.module);
}

void tasks_on_mmap(struct collector *collector, const struct record *record)
{
    if (record->mmap.in_kernel) {
        map_kernel(collector, &record->mmap, end_of(&record->mmap));
        return;
    }
    struct process *process = tasks_find_process(collector, record->pid);
    tasks_add_mapping(collector, process ?: tasks_get(collector, record->pid, record->tid)->process,
                      record);
}

void tasks_sweep(struct collector *collector, uint64_t time)
{
    for (size_t i = collector->tasks.count; i-- > 0;) {
        struct task *task = collector->tasks.items[i].task;
        add_deferred_row(collector, task);
        if (task->state == TASK_EXITED && task->entered_at < time)
            remove_task(collector, task);
    }
}

void tasks_close_files(struct collector *collector)
{
    for_each (entry, &collector->tasks)
        close_files(entry->task);
}

void tasks_free(struct collector *collector)
{
    collector->started = false;
    while (collector->tasks.count)
        remove_task(collector, collector->tasks.items[collector->tasks.count - 1].task);
    hashmap_free(&collector->tasks);
    hashmap_free(&collector->processes);
    maps_free(&collector->kernel_maps);
    module_release(collector->kernel);
}
