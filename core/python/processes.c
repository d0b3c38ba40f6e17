#include "core/python/processes.h"

#include "core/collect/tasks.h"
#include "core/python/frames.h"
#include "core/symbols/base/safe_open.h"
#include "core/symbols/binary/binary.h"
#include "pmu/proc/namespaces.h"
#include "util/clock.h"
#include "util/text.h"

#define NO_NAMES "Python functions have no names"

enum { MOST_BUILDS = 4096 };
// A search goes through all of a process's images, so one that keeps adding more is searched less
// often. Meanwhile it keeps the interpreter that it had.
#define PAUSE_FOR_EACH_IMAGE (10 * NS_PER_US)

struct interpreter_search {
    struct pythons *pythons;
    size_t images;
    bool is_past_program, has_musl;
    struct python_build build; // with the process's addresses
};

static struct python_build build_of(struct pythons *pythons, struct module *module)
{
    const uint64_t serial = module_serial(module);
    const struct known_build *known = hashmap_find(&pythons->builds, &serial);
    if (known)
        return known->build;
    if (pythons->builds.count >= MOST_BUILDS)
        hashmap_clear(&pythons->builds);
    const struct binary *binary = binary_of(module);
    const int fd = binary ? cached_file_open(binary->file) : -1;
    const struct python_build build = python_build_read(fd);
    if (fd >= 0) // otherwise descriptors may only be short just now
        hashmap_put(&pythons->builds, &serial)->build = build;
    return build;
}

// The program is the lowest file, and its symbols come before a library's.
static void search_image(struct interpreter_search *search, const struct map *image)
{
    const char *name = module_name(image->module);
    const bool may_be_python =
        !search->is_past_program || starts_with(name, "libpython") || starts_with(name, "python");
    search->is_past_program = true;
    search->has_musl |= starts_with(name, "ld-musl");
    if (!may_be_python || search->build.is_interpreter)
        return;
    struct python_build build = build_of(search->pythons, image->module);
    build.runtime = search->build.runtime ?: build.runtime ? build.runtime + image->bias : 0;
    build.code_type = search->build.code_type
                          ?: build.code_type ? build.code_type + image->bias
                                             : 0;
    search->build = build;
}

static void search_images(struct interpreter_search *search, const struct map_node *node)
{
    for (; node; node = node->child[1]) {
        search_images(search, node->child[0]);
        search->images++;
        if (node->map.module && module_kind(node->map.module) == MODULE_FILE)
            search_image(search, &node->map);
    }
}

static void note_denial(struct pythons *pythons)
{
    const int64_t scope = kernel_setting(pythons->kernel, "kernel/yama/ptrace_scope", 0);
    if (scope > 0)
        notes_add(pythons->notes,
                  NO_NAMES ": kernel.yama.ptrace_scope is %d, which hides the target's memory; "
                           "launch the command from pmutop, or use CAP_SYS_PTRACE",
                  (int)scope);
    else
        notes_add(pythons->notes,
                  NO_NAMES ": pmutop may not read the target's memory; run it as the target's "
                           "user or with CAP_SYS_PTRACE, and let it call process_vm_readv");
}

static bool is_denied(struct pythons *pythons, const struct interpreter *python)
{
    uint8_t byte;
    if (interpreter_read(python, python->runtime, &byte, sizeof byte) ||
        (errno != EPERM && errno != ENOSYS))
        return false;
    note_denial(pythons);
    return true;
}

static struct script_origin origin_of(const struct kernel *kernel, int32_t pid)
{
    struct script_origin origin = {.root = process_root(pid)};
    origin.root_id = script_root_id(origin.root);
    int64_t user;
    origin.user = procfs_read_status(kernel, pid, "Uid", &user) ? (uid_t)user : (uid_t)-1;
    return origin;
}

static struct interpreter *find_interpreter(struct pythons *pythons, const struct process *process,
                                            uint64_t *next_search)
{
    struct interpreter_search search = {.pythons = pythons};
    search_images(&search, process->images.root);
    *next_search = clock_now() + search.images * PAUSE_FOR_EACH_IMAGE;
    if (search.build.obstacle)
        notes_add(pythons->notes, NO_NAMES ": %s", search.build.obstacle);
    if (!search.build.is_interpreter || search.build.obstacle)
        return NULL;
    struct interpreter *python = alloc_one(struct interpreter);
    *python = (struct interpreter){.layout = search.build.layout,
                                   .runtime = search.build.runtime,
                                   .code_type = search.build.code_type,
                                   .has_musl = search.has_musl,
                                   .origin = origin_of(pythons->kernel, process->pid),
                                   .version = process->version,
                                   .reader = process->pid};
    if (!is_denied(pythons, python))
        return python;
    interpreter_free(python);
    return NULL;
}

static void set_interpreter(struct pythons *pythons, struct python_process *known,
                            struct interpreter *python)
{
    pythons->count -= known->interpreter != NULL;
    interpreter_free(known->interpreter);
    known->interpreter = python;
    pythons->count += python != NULL;
}

void pythons_update(struct pythons *pythons)
{
    const struct collector *collector = pythons->collector;
    if (pythons->last_version == collector->last_version &&
        pythons->processes.count == collector->processes.count)
        return;
    pythons->last_version = collector->last_version;
    for (size_t i = pythons->processes.count; i--;) {
        const int32_t pid = pythons->processes.items[i].key;
        if (tasks_find_process(collector, pid))
            continue;
        set_interpreter(pythons, &pythons->processes.items[i], NULL);
        hashmap_remove(&pythons->processes, &pid);
    }
    for_each (entry, &collector->processes) {
        struct python_process *known = hashmap_put(&pythons->processes, &entry->key);
        known->is_outdated |= known->version != entry->process->version;
        known->version = entry->process->version;
        if (!known->is_outdated)
            continue;
        if (clock_now() < known->next_search) {
            pythons->last_version = 0; // so that the next update gets here again
            continue;
        }
        set_interpreter(pythons, known,
                        find_interpreter(pythons, entry->process, &known->next_search));
        known->is_outdated = false;
    }
}

static struct interpreter *interpreter_of(const struct pythons *pythons,
                                          const struct process *process)
{
    const struct python_process *known =
        pythons->count ? hashmap_find(&pythons->processes, &process->pid) : NULL;
    return known && known->version == process->version ? known->interpreter : NULL;
}

bool pythons_have(const struct pythons *pythons, const struct process *process)
{
    return interpreter_of(pythons, process);
}

bool pythons_read_stack(struct pythons *pythons, struct task *task, struct script_stack *stack)
{
    struct interpreter *python = interpreter_of(pythons, task->process);
    if (!python)
        return false;
    if (!task->inner_tid)
        task->inner_tid = namespace_inner_tid(pythons->kernel, task->tid);
    python->reader = task->tid;
    const bool is_in_python =
        python_frames_read(&pythons->codes, python, task->inner_tid, clock_now(), stack);
    if (pythons->codes.scripts.bytes >= SCRIPTS_BYTE_LIMIT)
        notes_add(pythons->notes,
                  "new Python functions have no names: those seen so far fill the "
                  "%d MiB that a run keeps for them",
                  SCRIPTS_BYTE_LIMIT >> 20);
    if (pythons->codes.scripts.has_refused_generated)
        notes_add_text(pythons->notes, "Python code that is generated from now on has no names, to "
                                       "leave room for that of files");
    // A process can change its user, or make itself undumpable.
    if (!is_in_python && is_denied(pythons, python))
        set_interpreter(pythons, hashmap_find(&pythons->processes, &task->process->pid), NULL);
    return is_in_python;
}

bool pythons_takes_lock(const struct pythons *pythons, const struct task *task,
                        const struct script_stack *stack)
{
    const struct interpreter *python = interpreter_of(pythons, task->process);
    return python && python_is_entering_with(python, stack);
}

uint64_t pythons_find_gil(const struct pythons *pythons, const struct task *task, uint64_t futex)
{
    const struct interpreter *python = interpreter_of(pythons, task->process);
    return python ? interpreter_gil_at(python, futex) : 0;
}

int32_t pythons_gil_holder(struct pythons *pythons, const struct task *task, uint64_t gil)
{
    struct interpreter *python = interpreter_of(pythons, task->process);
    if (!python)
        return 0;
    python->reader = task->tid;
    return interpreter_gil_holder(python, gil);
}

void pythons_free(struct pythons *pythons)
{
    for_each (known, &pythons->processes)
        interpreter_free(known->interpreter);
    hashmap_free(&pythons->processes);
    hashmap_free(&pythons->builds);
    code_objects_free(&pythons->codes);
}
