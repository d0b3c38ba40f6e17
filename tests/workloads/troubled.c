// troubled FAULT [healthy]: plants one fault, or does the same work without it. It ends after a
// minute.
#include "workload.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/syscall.h>

static bool healthy;
pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER, audit_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t work_ready = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both_hold;
static int channel[2];

// So that the call before it is not a jump, which would take the caller off the stack.
#define KEEP_FRAME() __asm__ volatile("")

static void rest_if_healthy(void)
{
    if (healthy)
        usleep(20000);
}

KNOWN static void lock_both(pthread_mutex_t *first, pthread_mutex_t *second)
{
    pthread_mutex_lock(first);
    if (!healthy)
        pthread_barrier_wait(&both_hold);
    pthread_mutex_lock(second);
    pthread_mutex_unlock(second);
    pthread_mutex_unlock(first);
    KEEP_FRAME();
}

static void *teller(void *is_auditor)
{
    name_thread(is_auditor ? "auditor" : "teller");
    const bool swaps = is_auditor && !healthy;
    for (;; usleep(2000))
        lock_both(swaps ? &audit_lock : &ledger_lock, swaps ? &ledger_lock : &audit_lock);
    return NULL;
}

static void deadlock(void)
{
    pthread_barrier_init(&both_hold, NULL, 2);
    start_thread(teller, NULL);
    start_thread(teller, "");
}

KNOWN static void rebuild_index(void)
{
    burn(0.002);
    usleep(40000);
    KEEP_FRAME();
}

static void *hog(void *unused)
{
    name_thread("hog");
    for (;; usleep(500)) {
        pthread_mutex_lock(&ledger_lock);
        if (!healthy)
            rebuild_index();
        pthread_mutex_unlock(&ledger_lock);
        if (healthy)
            rebuild_index();
    }
    return unused;
}

static void *clerk(void *unused)
{
    name_thread("clerk");
    for (;; usleep(1000)) {
        pthread_mutex_lock(&ledger_lock);
        pthread_mutex_unlock(&ledger_lock);
    }
    return unused;
}

static void lock(void)
{
    start_thread(hog, NULL);
    start_thread(clerk, NULL);
    start_thread(clerk, NULL);
}

static void *locker(void *unused)
{
    name_thread("locker");
    flock(open("ledger.lock", O_RDWR | O_CREAT, 0666), healthy ? LOCK_SH : LOCK_EX);
    return unused;
}

// The first to run gets the lock.
static void file_lock(void)
{
    start_thread(locker, NULL);
    usleep(100000);
}

KNOWN static void *spin(void *unused)
{
    name_thread("spinner");
    for (;; rest_if_healthy())
        burn(0.001);
    return unused;
}

// It wakes so seldom that even on a loaded machine it hardly queues.
static void *doze(void *unused)
{
    name_thread("spinner");
    for (;; usleep(400000))
        burn(0.001);
    return unused;
}

static void crowd(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    for (int i = 0; i < 4; i++)
        start_thread(healthy ? doze : spin, NULL);
}

static void hot(void)
{
    start_thread(spin, NULL);
}

KNOWN static void flush_journal(void)
{
    usleep(250000);
    KEEP_FRAME();
}

static void *ticker(void *unused)
{
    name_thread("ticker");
    for (double last = seconds_on(CLOCK_MONOTONIC);; usleep(500)) {
        if (healthy || seconds_on(CLOCK_MONOTONIC) < last + 1.5)
            continue;
        flush_journal();
        last = seconds_on(CLOCK_MONOTONIC);
    }
    return unused;
}

static void stall(void)
{
    start_thread(ticker, NULL);
}

KNOWN static void slow_command(void)
{
    sleep(60);
    KEEP_FRAME();
}

KNOWN static void event_loop(void)
{
    const int poller = epoll_create1(0);
    announce_ready();
    if (!healthy)
        slow_command();
    for (;;)
        epoll_wait(poller, &(struct epoll_event){0}, 1, 100);
}

KNOWN static void make_item(void)
{
    burn(healthy ? 0.0002 : 0.02);
}

static void *producer(void *unused)
{
    name_thread("producer");
    for (; write(channel[1], "x", 1) == 1; rest_if_healthy())
        make_item();
    return unused;
}

static void *consumer(void *unused)
{
    name_thread("consumer");
    for (char item; read(channel[0], &item, 1) == 1;)
        continue;
    return unused;
}

static void starved(void)
{
    if (pipe(channel) != 0)
        abort();
    if (fork() == 0) {
        close(channel[0]);
        producer(NULL);
        _exit(0);
    }
    close(channel[1]);
    start_thread(consumer, NULL);
}

KNOWN static void *remember_request(size_t size)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(memory, 1, size);
    return memory;
}

// The healthy one fills a cache as it starts, and then frees what it takes.
static void *leaker(void *unused)
{
    enum { SIZE = 80 << 10, CACHED = 100 };
    for (int i = 0;; i++, usleep(10000)) {
        void *memory = remember_request(SIZE);
        if (healthy && i >= CACHED)
            munmap(memory, SIZE);
    }
    return unused;
}

static void leak(void)
{
    start_thread(leaker, NULL);
}

KNOWN static void commit_request(int fd)
{
    static const char record[4096];
    if (pwrite(fd, record, sizeof record, 0) > 0 && !healthy)
        fsync(fd);
    KEEP_FRAME();
}

static void *committer(void *unused)
{
    name_thread("committer");
    for (const int fd = open("journal", O_WRONLY | O_CREAT, 0666);; usleep(healthy ? 1000 : 100))
        commit_request(fd);
    return unused;
}

static void sync_each(void)
{
    start_thread(committer, NULL);
}

static aio_context_t context;

KNOWN static void await_block(void)
{
    syscall(SYS_io_getevents, context, 1, 1, &(struct io_event){0}, NULL);
    KEEP_FRAME();
}

static void *collect_blocks(void *unused)
{
    name_thread("collector");
    for (;;)
        await_block();
    return unused;
}

enum { BLOCK_BYTES = 1 << 20 };

// Makes a file of one block, which is read past the page cache. Gives a request for that block.
static struct iocb make_direct_file(const char *name)
{
    void *block = aligned_alloc(4096, BLOCK_BYTES);
    const int fd = open(name, O_RDWR | O_CREAT | O_DIRECT, 0666);
    if (!block || write(fd, memset(block, 1, BLOCK_BYTES), BLOCK_BYTES) < 0)
        abort();
    return (struct iocb){.aio_lio_opcode = IOCB_CMD_PREAD,
                         .aio_fildes = (uint32_t)fd,
                         .aio_buf = (uintptr_t)block,
                         .aio_nbytes = BLOCK_BYTES};
}

// The healthy one reads now and then, and another thread waits for those reads.
static void *read_blocks(void *unused)
{
    name_thread("reader");
    struct iocb request = make_direct_file("table");
    for (; syscall(SYS_io_submit, context, 1, &(struct iocb *){&request}) == 1; rest_if_healthy())
        if (!healthy)
            await_block();
    return unused;
}

// It has read much in the past, and nothing is under way in its context.
static void *load_and_stand_by(void *unused)
{
    name_thread("standby");
    const struct iocb request = make_direct_file("index");
    aio_context_t own = 0;
    if (pread((int)request.aio_fildes, (void *)(uintptr_t)request.aio_buf, BLOCK_BYTES, 0) < 0 ||
        syscall(SYS_io_setup, 1, &own) != 0)
        abort();
    syscall(SYS_io_getevents, own, 1, 1, &(struct io_event){0}, NULL);
    return unused;
}

static void read_asynchronously(void)
{
    if (syscall(SYS_io_setup, 64, &context) != 0)
        abort();
    start_thread(read_blocks, NULL);
    if (healthy) {
        start_thread(collect_blocks, NULL);
        start_thread(load_and_stand_by, NULL);
    }
}

static void *worker(void *unused)
{
    pthread_mutex_lock(&ledger_lock);
    for (;;)
        pthread_cond_wait(&work_ready, &ledger_lock);
    return unused;
}

static void pool(void)
{
    for (int i = 0; i < 32; i++)
        start_thread(worker, NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*plant)(void);
    } faults[] = {{"deadlock", deadlock}, {"lock", lock},       {"flock", file_lock},
                  {"crowd", crowd},       {"hot", hot},         {"stall", stall},
                  {"loop", event_loop},   {"starved", starved}, {"leak", leak},
                  {"fsync", sync_each},   {"pool", pool},       {"aio", read_asynchronously}};
    healthy = argc > 2;
    alarm(60);
    for (size_t i = 0; argc > 1 && i < sizeof faults / sizeof *faults; i++) {
        if (strcmp(argv[1], faults[i].name) != 0)
            continue;
        faults[i].plant();
        announce_ready();
        pause();
    }
    return 2;
}
