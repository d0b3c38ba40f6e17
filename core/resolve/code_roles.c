#include "core/resolve/code_roles.h"

#include "core/probe/runtimes.h"
#include "util/text.h"

#include <ctype.h>
#include <strings.h>

// The starts of names.
static const char *const RUNTIME_FUNCTIONS[] = {
    "__",
    "_IO_",
    "_dl_",
    "pthread_",
    "execute_native_thread_routine",
    "operator new",
    "std::",
    "<std::",
    "core::",
    "<core::",
    "alloc::",
    "<alloc::",
    "runtime.",
    "runtime/",
    "syscall.",
    "internal/",
    "sync.",
    "os.",
    "time.",
    "io_uring_",
    "golang.org/x/sys/",
    "java.",
    "jdk.",
    "sun.",
    "com.sun.",
    "Builtins_",
    "node::",
    "v8::",
    "uv_",
};
// Whole names: what a static C library has on the way into a wait, and on the way to main.
static const char *const LIBC_FUNCTIONS[] = {
    "_start",    "start_thread", "clone",         "clone3",
    "syscall",   "read",         "write",         "readv",
    "writev",    "pread",        "pread64",       "pwrite",
    "pwrite64",  "recv",         "recvfrom",      "recvmsg",
    "send",      "sendto",       "sendmsg",       "accept",
    "accept4",   "connect",      "poll",          "ppoll",
    "select",    "pselect",      "epoll_wait",    "epoll_pwait",
    "sleep",     "usleep",       "nanosleep",     "clock_nanosleep",
    "pause",     "sigwait",      "sigtimedwait",  "sigsuspend",
    "wait",      "wait4",        "waitpid",       "fsync",
    "fdatasync", "flock",        "fcntl",         "fcntl64",
    "lockf",     "sem_wait",     "sem_timedwait", "do_futex_wait",
    "fgets",     "fread",        "fwrite",        "fflush",
    "getline",   "getdelim",     "printf",        "fprintf",
    "vfprintf",  "dprintf",      "puts",          "fputs",
    "fputc",     "putc",         "putchar",       "getc",
    "fgetc",     "fclose",       "new_do_write",  "buffered_vfprintf",
    "syslog",    "system",       "do_system",     "malloc",
    "calloc",    "realloc",      "free",          "_int_malloc",
    "_int_free", "sysmalloc",    "memset",        "memcpy",
    "memmove",
};

static bool starts_with_any(const char *name, const char *const *starts, size_t count)
{
    for (size_t i = 0; name && i < count; i++)
        if (starts_with(name, starts[i]))
            return true;
    return false;
}

bool code_is_in_runtime_module(const struct code *code)
{
    return code->flags & FRAME_KERNEL || (code->module && runtimes_include(code->module));
}

bool code_is_script(const struct code *code)
{
    return code->module && module_kind(code->module) == MODULE_SCRIPT;
}

// A compiled method has its class or its file in its name. A JVM's "SafepointBlob" has neither.
static bool is_generated_stub(const struct code *code)
{
    return code->name && code->module && module_kind(code->module) == MODULE_JIT &&
           !strchr(code->name, '.') && !strstr(code->name, "::");
}

bool code_is_runtime(const struct code *code)
{
    if (code_is_script(code))
        return code_is_in_runtime_module(code);
    if (code_is_in_runtime_module(code) || is_generated_stub(code) ||
        starts_with_any(code->name, RUNTIME_FUNCTIONS, COUNT_OF(RUNTIME_FUNCTIONS)))
        return true;
    // The compiler's copies of a function have a suffix, as in "do_futex_wait.constprop.0".
    const size_t length = code->name ? strcspn(code->name, ".@") : 0;
    for (size_t i = 0; length && i < COUNT_OF(LIBC_FUNCTIONS); i++)
        if (strncmp(code->name, LIBC_FUNCTIONS[i], length) == 0 && !LIBC_FUNCTIONS[i][length])
            return true;
    return false;
}

// Words are parted by punctuation or by a capital. Template arguments do not count.
static bool has_word(const char *name, const char *word)
{
    const size_t length = strlen(word), end = *name ? 1 + strcspn(name + 1, "<") : 0;
    for (const char *at = name; at + length <= name + end; at++) {
        const bool starts = at == name || !isalpha((unsigned char)at[-1]) ||
                            (isupper((unsigned char)*at) &&
                             (islower((unsigned char)at[-1]) || islower((unsigned char)at[1])));
        if (starts && strncasecmp(at, word, length) == 0 && !islower((unsigned char)at[length]))
            return true;
    }
    return false;
}

// As in LockFreeQueue::pop and run_with_lock, which do not wait for one.
static bool only_mentions_lock(const char *name)
{
    static const char *const WORDS[] = {"free", "held", "with", "without", "under", "no"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (has_word(name, WORDS[i]))
            return true;
    return false;
}

bool code_takes_lock(const struct code *code)
{
    if (!code->name || code->flags & (CODE_NAMELESS | FRAME_KERNEL) || !code->module ||
        code_is_script(code))
        return false;
    // ReentrantLock and ReentrantReadWriteLock. Java parks its idle threads through a class of the
    // same package, named LockSupport.
    if (starts_with(code->name, "java.") || module_kind(code->module) == MODULE_JIT)
        return starts_with(code->name, "java.util.concurrent.locks.Reentrant");
    const char *name = code->name + strspn(code->name, "_");
    // An initialiser that runs once keeps all other threads out, as a lock does.
    if (starts_with(name, "cxa_guard_acquire") || starts_with(name, "pthread_once"))
        return true;
    // Python's conditions and queues are made of what it calls locks.
    if (code_is_in_runtime_module(code))
        return starts_with(code->name, "ObjectMonitor::enter") ||
               starts_with(name, "pthread_rwlock") || starts_with(name, "pthread_mutex");
    return (has_word(code->name, "lock") || has_word(code->name, "rwlock")) &&
           !only_mentions_lock(code->name);
}

bool code_is_lock_manager(const struct code *code)
{
    return code->name && strcmp(code->name, "ProcSleep") == 0;
}

bool code_is_raw_syscall(const struct code *code)
{
    return code->name &&
           (strcmp(code->name, "syscall") == 0 || strstr(code->name, "syscall.Syscall6"));
}

bool code_has_garbage_collector(const struct code *code)
{
    static const char *const MODULES[] = {"libjvm", "libcoreclr", "libnode"};
    static const char *const FUNCTIONS[] = {"runtime.", "v8::"};
    return (code->module && module_kind(code->module) == MODULE_JIT) ||
           starts_with_any(code->dso, MODULES, COUNT_OF(MODULES)) ||
           starts_with_any(code->name, FUNCTIONS, COUNT_OF(FUNCTIONS));
}
