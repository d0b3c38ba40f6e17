#include "pmu/proc/usage.h"

#include "util/clock.h"
#include "util/text.h"

#include <unistd.h>

// An event loop is set up before the connections come.
enum { EARLY_DESCRIPTORS = 32 };

static void read_numbers(const char *text, uint64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = strtoull(text, &end, 10);
        text = end;
    }
}

bool usage_read_stat(const struct kernel *kernel, int32_t pid, struct process_stat *stat)
{
    // As proc(5) numbers them. The children's faults follow the process's own.
    enum { PARENT = 4, MINOR = 10, MAJOR = 12, USER = 14, SYSTEM, CHILD_USER, CHILD_SYSTEM };
    enum { STARTED = 22, ARGUMENTS = 48 };
    AUTO_BUFFER struct buffer content = {0};
    if (!kernel_read_proc(kernel, &content, "%d/stat", pid))
        return false;
    const char *open = strchr(buffer_text(&content), '(');
    const char *close = open ? strrchr(open, ')') : NULL;
    if (!close || strnlen(close, 4) < 4)
        return false;
    uint64_t fields[ARGUMENTS + 1];
    read_numbers(close + 3, &fields[PARENT], COUNT_OF(fields) - PARENT);
    *stat = (struct process_stat){
        .state = close[2],
        .parent_pid = (int32_t)fields[PARENT],
        .started_at = clock_ticks_to_ns(fields[STARTED]),
        .arguments_at = fields[ARGUMENTS],
        .own = {clock_ticks_to_ns(fields[USER]), clock_ticks_to_ns(fields[SYSTEM]), fields[MINOR],
                fields[MAJOR]},
        .children = {clock_ticks_to_ns(fields[CHILD_USER]), clock_ticks_to_ns(fields[CHILD_SYSTEM]),
                     fields[MINOR + 1], fields[MAJOR + 1]},
    };
    memcpy(stat->comm, open + 1, MIN((size_t)(close - open - 1), COMM_SIZE - 1));
    return true;
}

bool usage_read_memory(const struct kernel *kernel, int32_t tid, struct process_memory *memory)
{
    enum { SIZE, RESIDENT, SHARED, FIELD_COUNT };
    AUTO_BUFFER struct buffer content = {0};
    if (!kernel_read_proc(kernel, &content, "%d/statm", tid))
        return false;
    uint64_t pages[FIELD_COUNT];
    read_numbers(buffer_text(&content), pages, FIELD_COUNT);
    const uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    memory->rss = pages[RESIDENT] * page_size;
    memory->anonymous = (pages[RESIDENT] - MIN(pages[SHARED], pages[RESIDENT])) * page_size;
    return true;
}

bool usage_find_number(const char *text, const char *name, uint64_t *number)
{
    for (const char *line = text; *line; line += strcspn(line, "\n"), line += *line != '\0') {
        if (starts_with(line, name)) {
            *number = strtoull(line + strlen(name), NULL, 10);
            return true;
        }
    }
    return false;
}

bool usage_read_io(const struct kernel *kernel, struct held_file *held, int32_t pid,
                   struct process_io *io)
{
    char text[512];
    // The file in the thread's own folder would leave out the other threads.
    return held_file_read(held, kernel, pid, pid, "../../io", text, sizeof text) &&
           usage_find_number(text, "read_bytes:", &io->read) &&
           usage_find_number(text, "write_bytes:", &io->written);
}

bool usage_read_thread_input(const struct kernel *kernel, int32_t pid, int32_t tid, uint64_t *bytes)
{
    AUTO_BUFFER struct buffer text = {0};
    return kernel_read_proc(kernel, &text, "%d/task/%d/io", pid, tid) &&
           usage_find_number(buffer_text(&text), "read_bytes:", bytes);
}

bool usage_read_transferred(const struct kernel *kernel, int32_t pid, bool written, uint64_t *bytes)
{
    AUTO_BUFFER struct buffer text = {0};
    return kernel_read_proc(kernel, &text, "%d/io", pid) &&
           usage_find_number(buffer_text(&text), written ? "wchar:" : "rchar:", bytes);
}

bool usage_has_epoll(const struct kernel *kernel, int32_t pid)
{
    for (int fd = 0; fd < EARLY_DESCRIPTORS; fd++) {
        AUTO_FREE char *link = procfs_read_descriptor(kernel, pid, pid, fd);
        if (link && strcmp(link, "anon_inode:[eventpoll]") == 0)
            return true;
    }
    return false;
}
