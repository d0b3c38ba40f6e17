// troubled FAULT [healthy]: plants one fault, or does the same work without it. It ends after a
// minute.
#include "workload.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <netinet/in.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/wait.h>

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

static void update_ledger(void)
{
    pthread_mutex_lock(&ledger_lock);
    if (!healthy)
        rebuild_index();
    pthread_mutex_unlock(&ledger_lock);
    if (healthy)
        rebuild_index();
}

static void *hog(void *unused)
{
    name_thread("hog");
    for (;; usleep(500))
        update_ledger();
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

enum { ACCOUNTS = 32 };
static pthread_mutex_t *account_locks;
static volatile int open_account;

KNOWN static void transfer(void)
{
    pthread_mutex_t *account = &account_locks[open_account];
    pthread_mutex_lock(account);
    pthread_mutex_unlock(account);
    KEEP_FRAME();
}

static void *payer(void *unused)
{
    name_thread("payer");
    for (;; usleep(1000))
        transfer();
    return unused;
}

static void *reconciler(void *unused)
{
    name_thread("reconciler");
    for (int account = 0;; account = (account + 1) % ACCOUNTS) {
        pthread_mutex_lock(&account_locks[account]);
        open_account = healthy ? (account + ACCOUNTS / 2) % ACCOUNTS : account;
        rebuild_index();
        pthread_mutex_unlock(&account_locks[account]);
    }
    return unused;
}

// No one lock has much waiting.
static void many_locks(void)
{
    account_locks = calloc(ACCOUNTS, sizeof *account_locks);
    start_thread(reconciler, NULL);
    start_thread(payer, NULL);
    start_thread(payer, NULL);
}

static void start_process(void *(*body)(void *), void *argument)
{
    if (fork() != 0)
        return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    body(argument);
    _exit(0);
}

static void *tenant(void *unused)
{
    name_thread("tenant");
    for (;; usleep(120000))
        transfer();
    return unused;
}

// No one process has much waiting.
static void shared_lock(void)
{
    account_locks = mmap(NULL, sizeof *account_locks, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutex_init(account_locks, &shared);
    for (int i = 0; i < 6; i++)
        start_process(tenant, NULL);
    announce_ready();
    for (;; usleep(10000)) {
        pthread_mutex_lock(account_locks);
        usleep(healthy ? 0 : 70000);
        pthread_mutex_unlock(account_locks);
    }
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

static void keep_to_one_cpu(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}

static void crowd(void)
{
    keep_to_one_cpu();
    for (int i = 0; i < 4; i++)
        start_thread(healthy ? doze : spin, NULL);
}

static void *timer(void *unused)
{
    for (;;)
        usleep(500);
    return unused;
}

// The timer cuts the spinners' slices into pieces.
static void crowd_with_timer(void)
{
    keep_to_one_cpu();
    start_thread(timer, NULL);
    start_thread(spin, NULL);
    start_thread(spin, NULL);
}

static void *job(void *unused)
{
    name_thread("job");
    burn(0.01);
    return unused;
}

static void *(*each_request)(void *) = job;

static void *dispatcher(void *unused)
{
    for (;;)
        pthread_join(start_thread(each_request, NULL), NULL);
    return unused;
}

// No one thread lives long enough to queue much.
static void churn(void)
{
    keep_to_one_cpu();
    for (int i = 0; i < (healthy ? 1 : 4); i++)
        start_thread(dispatcher, NULL);
}

static void *book_entry(void *unused)
{
    name_thread("booker");
    update_ledger();
    return unused;
}

// No one thread lives long enough to wait much.
static void lock_for_each_request(void)
{
    each_request = book_entry;
    start_thread(dispatcher, NULL);
    start_thread(dispatcher, NULL);
}

KNOWN static void *ask_backend(void *unused)
{
    name_thread("asker");
    usleep(3000);
    KEEP_FRAME();
    return unused;
}

// Few of its threads live to be probed.
static void brief_waits(void)
{
    each_request = ask_backend;
    start_thread(dispatcher, NULL);
}

static void hot(void)
{
    start_thread(spin, NULL);
}

static bool sleeps_by_select;

KNOWN static void flush_journal(void)
{
    if (sleeps_by_select)
        select(0, NULL, NULL, NULL, &(struct timeval){.tv_usec = 250000});
    else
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

static void stall_in_select(void)
{
    sleeps_by_select = true;
    stall();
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

static void *consumer(void *polls)
{
    name_thread("consumer");
    char item;
    do {
        if (polls)
            poll(&(struct pollfd){channel[0], POLLIN, 0}, 1, -1);
    } while (read(channel[0], &item, 1) == 1);
    return NULL;
}

static void start_producer(void)
{
    if (pipe(channel) != 0)
        abort();
    if (fork() == 0) {
        close(channel[0]);
        producer(NULL);
        _exit(0);
    }
    close(channel[1]);
}

static void starved(void)
{
    start_producer();
    start_thread(consumer, NULL);
}

static void starved_by_thread(void)
{
    if (pipe(channel) != 0)
        abort();
    start_thread(producer, NULL);
    start_thread(consumer, NULL);
}

static void starved_in_poll(void)
{
    start_producer();
    start_thread(consumer, "");
}

KNOWN static void *print_report(void *unused)
{
    static const char page[4096];
    name_thread("reporter");
    close(channel[0]);
    for (int i = 0; i < 20 && write(channel[1], page, sizeof page) > 0; i++)
        continue;
    pause();
    return unused;
}

// The parent waits for its child before it reads what that writes.
static void full_pipe(void)
{
    if (pipe(channel) != 0)
        abort();
    start_process(print_report, NULL);
    close(channel[1]);
    announce_ready();
    for (char page[4096]; healthy && read(channel[0], page, sizeof page) > 0;)
        continue;
    wait(NULL);
}

static int listener;
static struct sockaddr_in address = {.sin_family = AF_INET};

static void listen_on_loopback(void)
{
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 1) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        abort();
}

// It answers one client, and pauses once in a while if it is not healthy.
static void *responder(void *unused)
{
    name_thread("responder");
    const int fd = accept(listener, NULL, NULL);
    char byte;
    for (int i = 1; read(fd, &byte, 1) == 1; i++)
        if (usleep(!healthy && i % 500 == 0 ? 250000 : 500) != 0 || write(fd, &byte, 1) != 1)
            break;
    return unused;
}

// A healthy server's client has nothing to ask once in a while.
static void *client(void *unused)
{
    name_thread("client");
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    char byte = 0;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
        abort();
    for (int i = 1; write(fd, &byte, 1) == 1 && read(fd, &byte, 1) == 1; i++)
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, healthy && i % 500 == 0 ? 250 : 1);
    return unused;
}

static void slow_answer(void)
{
    listen_on_loopback();
    start_thread(responder, NULL);
    start_thread(client, NULL);
}

static void *acceptor(void *unused)
{
    name_thread("acceptor");
    pthread_mutex_lock(&ledger_lock);
    accept(listener, NULL, NULL);
    return unused;
}

// An idle pool, whose threads take turns to wait for a connection.
static void acceptors(void)
{
    listen_on_loopback();
    for (int i = 0; i < 4; i++)
        start_thread(acceptor, NULL);
}

static void *accept_once(void *unused)
{
    name_thread("acceptor");
    pthread_mutex_lock(&ledger_lock);
    close(accept(listener, NULL, NULL));
    pthread_mutex_unlock(&ledger_lock);
    return unused;
}

// The same with a new thread for each connection.
static void brief_acceptors(void)
{
    listen_on_loopback();
    each_request = accept_once;
    for (int i = 0; i < 4; i++)
        start_thread(dispatcher, NULL);
    announce_ready();
    for (;; usleep(5000)) {
        const int fd = socket(AF_INET, SOCK_STREAM, 0);
        if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0)
            abort();
        close(fd);
    }
}

// It stands for a library's frames, by its name and its size.
KNOWN static void uv_fill(char *memory, size_t size)
{
    volatile char frames[600] = {1};
    memset(memory, frames[0], size);
    KEEP_FRAME();
}

KNOWN static void *remember_request(size_t size)
{
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    uv_fill(memory, size);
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
    } faults[] = {{"deadlock", deadlock},
                  {"lock", lock},
                  {"flock", file_lock},
                  {"crowd", crowd},
                  {"hot", hot},
                  {"stall", stall},
                  {"loop", event_loop},
                  {"starved", starved},
                  {"leak", leak},
                  {"fsync", sync_each},
                  {"pool", pool},
                  {"aio", read_asynchronously},
                  {"locks", many_locks},
                  {"shared", shared_lock},
                  {"churn", churn},
                  {"polled", starved_in_poll},
                  {"pipe", full_pipe},
                  {"answer", slow_answer},
                  {"acceptors", acceptors},
                  {"connections", brief_acceptors},
                  {"timer", crowd_with_timer},
                  {"requests", lock_for_each_request},
                  {"brief", brief_waits},
                  {"select", stall_in_select},
                  {"neighbour", starved_by_thread}};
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
