// Waits whose cause is known: `waiter SCENE [VARIANT]`. It prints "ready" once the scene is set.
#include "tests/workloads/workload.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <linux/io_uring.h>
#include <linux/sched.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/syscall.h>

// Keeps the call before it from becoming a jump.
#define STAY() __asm__ volatile("")

static const char *variant = "";
static pthread_mutex_t ledger_lock, index_lock, queue_lock, *ledger = &ledger_lock;
static pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t has_job = PTHREAD_COND_INITIALIZER;
static int ends[2], hog_tid;

static bool is(const char *name)
{
    return strcmp(variant, name) == 0;
}

static void settle(void)
{
    usleep(100000);
}

static void *run_named(void *argument)
{
    void **job = argument;
    name_thread(job[0]);
    ((void (*)(void))job[1])();
    free(job);
    return NULL;
}

static pthread_t spawn(const char *name, void (*body)(void))
{
    void **job = malloc(2 * sizeof *job);
    job[0] = (void *)name;
    job[1] = body;
    return start_thread(run_named, job);
}

static void fork_named(const char *name, void (*body)(void))
{
    if (fork())
        return;
    prctl(PR_SET_PDEATHSIG, 9);
    name_thread(name);
    body();
    _exit(0);
}

static KNOWN void rebuild_index(void)
{
    for (;;)
        if (is("spinning"))
            burn(1);
        else
            sleep(100);
}

static KNOWN void hog(void)
{
    if (is("rwlock"))
        pthread_rwlock_wrlock(&table_lock);
    else if (is("readers"))
        pthread_rwlock_rdlock(&table_lock);
    else
        pthread_mutex_lock(ledger);
    hog_tid = gettid();
    if (!is("abandoned") && !is("reused"))
        rebuild_index();
}

static KNOWN void post_entry(void)
{
    if (is("rwlock") || is("readers"))
        pthread_rwlock_wrlock(&table_lock);
    else
        pthread_mutex_lock(ledger);
    STAY();
}

static KNOWN void read_table(void)
{
    pthread_rwlock_rdlock(&table_lock);
    STAY();
}

// The new thread runs on this one's stack, which waits for it for ever.
static void reuse_tid(void)
{
    while (access("go", F_OK) != 0)
        settle();
    settle();
    struct clone_args thread = {.flags = CLONE_VM | CLONE_SIGHAND | CLONE_THREAD | CLONE_VFORK,
                                .set_tid = (uintptr_t)&hog_tid,
                                .set_tid_size = 1};
    if (syscall(SYS_clone3, &thread, sizeof thread) != 0)
        abort();
    name_thread("namesake");
    close(creat("reused", 0666));
    pause();
}

static void held(void)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    if (is("recursive"))
        pthread_mutexattr_settype(&kind, PTHREAD_MUTEX_RECURSIVE);
    if (is("inheriting"))
        pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
    if (is("robust"))
        pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    if (is("shared")) {
        pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
        ledger = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    }
    pthread_mutex_init(ledger, &kind);
    if (is("shared"))
        fork_named("hog", hog);
    else
        spawn(is("hostile") ? "\033[2J\n\"=,\xff" : "hog", hog);
    settle();
    for (int i = 0; i < MAX(atoi(variant), 1); i++)
        spawn("clerk", post_entry);
    if (is("rwlock"))
        spawn("reader", read_table);
    if (is("reused"))
        spawn("reuser", reuse_tid);
}

// The bytes of a mutex that the main thread holds, under a futex call of the program's own.
static KNOWN void wait_on_imitation(void)
{
    syscall(SYS_futex, &ledger_lock, FUTEX_WAIT_PRIVATE, 2, NULL);
    STAY();
}

static void imitation(void)
{
    memcpy(&ledger_lock, (int[]){2, 0, getpid(), 1}, 4 * sizeof(int));
    spawn("clerk", wait_on_imitation);
}

// As musl's conditions do.
static KNOWN void wait_on_own_word(void)
{
    int word = 2;
    syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 2, NULL);
    STAY();
}

static KNOWN void relock_own_mutex(void)
{
    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    pthread_mutex_lock(&mutex);
    STAY();
}

static void own_frame(void)
{
    spawn("worker", wait_on_own_word);
    spawn("clerk", relock_own_mutex);
}

static KNOWN void credit(void)
{
    pthread_mutex_lock(&ledger_lock);
    settle();
    if (is("late"))
        usleep(600000);
    pthread_mutex_lock(&index_lock);
    STAY();
}

static KNOWN void debit(void)
{
    pthread_mutex_lock(&index_lock);
    settle();
    pthread_mutex_lock(&ledger_lock);
    STAY();
}

static void deadlock(void)
{
    spawn("alice", credit);
    spawn("bob", debit);
    settle();
    spawn("clerk", post_entry);
}

// Each waits for the other again and again, but never at the same time.
static KNOWN void take_turns(void)
{
    for (;;) {
        pthread_mutex_lock(&ledger_lock);
        usleep(20000);
        pthread_mutex_unlock(&ledger_lock);
        usleep(1000);
    }
}

static void turns(void)
{
    spawn("alice", take_turns);
    spawn("bob", take_turns);
}

static KNOWN void lock_bytes(int first)
{
    const int fd = open("state.lock", O_RDWR | O_CREAT, 0666);
    struct flock range = {.l_type = F_WRLCK, .l_start = first, .l_len = 10};
    if (is("posix") || is("ofd"))
        fcntl(fd, is("ofd") ? F_OFD_SETLKW : F_SETLKW, &range);
    else if (is("lockf") && lseek(fd, 200 - 2 * first, SEEK_SET) >= 0)
        fcntl(fd, F_SETLKW, &(struct flock){F_WRLCK, SEEK_CUR, .l_len = 10});
    else if ((is("from-end-crowded") || (is("from-end") && !first)) && ftruncate(fd, 200) == 0)
        fcntl(fd, F_SETLKW, &(struct flock){F_WRLCK, SEEK_END, -first, .l_len = 10});
    else if (!first)
        flock(fd, LOCK_EX);
    STAY();
}

static void keep_file(void)
{
    if (is("hidden"))
        prctl(PR_SET_DUMPABLE, 0);
    lock_bytes(0);
    if (is("inherited")) {
        if (fork())
            return;
        name_thread("heir");
    }
    rebuild_index();
}

static void keep_other_bytes(void)
{
    lock_bytes(100);
    pause();
}

static void want_file(void)
{
    lock_bytes(0);
}

static void file_lock(void)
{
    fork_named("bystander", keep_other_bytes);
    fork_named("keeper", keep_file);
    settle();
    spawn("second", want_file);
}

static KNOWN void take_job(void)
{
    pthread_mutex_lock(&queue_lock);
    for (;;)
        pthread_cond_wait(&has_job, &queue_lock);
}

static KNOWN void make_jobs(void)
{
    for (;;) {
        burn(is("fast") ? 0.0005 : 0.02);
        pthread_cond_signal(&has_job);
    }
}

static void starved(void)
{
    spawn("consumer", take_job);
    spawn("producer", make_jobs);
}

static void pool(void)
{
    for (int i = 0; i < MAX(atoi(variant), 4); i++)
        spawn("worker", take_job);
    settle();
    variant = "";
    held();
}

static void hold_end(void)
{
    if (is("shell"))
        dup2(ends[1], STDOUT_FILENO);
    pause();
}

static void feed_nothing(void)
{
    close(ends[0]);
    if (is("shell") || is("inherited"))
        fork_named("child", hold_end);
    pause();
}

static KNOWN void await_input(void)
{
    struct pollfd polled = {ends[0], POLLIN, 0};
    struct epoll_event event = {.events = EPOLLIN};
    const int epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event);
    fd_set set;
    FD_ZERO(&set);
    FD_SET(ends[0], &set);
    if (is("poll"))
        poll(&polled, 1, -1);
    else if (is("select"))
        select(ends[0] + 1, &set, NULL, NULL, NULL);
    else if (is("epoll"))
        epoll_wait(epoll, &event, 1, -1);
    else if (read(ends[0], &event, 1))
        abort();
    STAY();
}

static void peer(void)
{
    if (is("socket") ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends))
        abort();
    fork_named("feeder", feed_nothing);
    if (!is("own"))
        close(ends[1]);
    spawn("reader", await_input);
}

static KNOWN void reload_config(void)
{
    usleep(250000);
    STAY();
}

// It stalls once, when the file "go" appears.
static KNOWN void serve(void)
{
    for (;; usleep(200)) {
        if (unlink("go") != 0)
            continue;
        const double began = seconds_on(CLOCK_MONOTONIC);
        reload_config();
        const double took = seconds_on(CLOCK_MONOTONIC) - began;
        FILE *file = fopen("stall", "w");
        fprintf(file, "%f\n", took);
        fclose(file);
    }
}

static void stall(void)
{
    spawn("server", serve);
}

static KNOWN void commit(void)
{
    const int fd = open("journal", O_RDWR | O_CREAT, 0666);
    for (;;) {
        poll(NULL, 0, 20);
        if (is("brief"))
            usleep(300);
        else if (pwrite(fd, "x", 1, 0) != 1 || fdatasync(fd))
            abort();
    }
}

static void journal(void)
{
    spawn("writer", commit);
}

static KNOWN void read_directly(void)
{
    static char block[1 << 16] __attribute__((aligned(4096)));
    const int fd = open("data", O_RDWR | O_CREAT | O_DIRECT, 0666);
    for (ssize_t done = write(fd, block, sizeof block); done > 0;)
        done = pread(fd, block, sizeof block, 0);
}

static KNOWN void wait_on_several(void)
{
    const uint64_t list[3] = {0, (uintptr_t)&index_lock, 2 | FUTEX_PRIVATE_FLAG};
    syscall(449, list, 1, 0, NULL, 0);
    STAY();
}

static KNOWN void wait_on_ring(void)
{
    struct io_uring_params parameters = {0};
    const long fd = syscall(SYS_io_uring_setup, 4, &parameters);
    syscall(SYS_io_uring_enter, fd, 0, 1, IORING_ENTER_GETEVENTS, NULL, 0);
    STAY();
}

static void calls(void)
{
    spawn("direct", read_directly);
    spawn("several", wait_on_several);
    spawn("ring", wait_on_ring);
}

int main(int count, char **words)
{
    static const struct {
        const char *name;
        void (*set)(void);
    } scenes[] = {{"held", held},       {"imitation", imitation}, {"deadlock", deadlock},
                  {"turns", turns},     {"file-lock", file_lock}, {"starved", starved},
                  {"pool", pool},       {"peer", peer},           {"stall", stall},
                  {"journal", journal}, {"calls", calls},         {"own-frame", own_frame}};
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    variant = count > 2 ? words[2] : "";
    for (size_t i = 0; count > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(words[1], scenes[i].name) != 0)
            continue;
        scenes[i].set();
        settle();
        announce_ready();
        pause();
    }
    return 2;
}
