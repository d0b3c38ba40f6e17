// Threads and processes that wait for locks.
#include "faults.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>

pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER, audit_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t work_ready = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both_hold;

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

void deadlock(void)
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

void lock(void)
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
void many_locks(void)
{
    account_locks = calloc(ACCOUNTS, sizeof *account_locks);
    start_thread(reconciler, NULL);
    start_thread(payer, NULL);
    start_thread(payer, NULL);
}

static void *tenant(void *unused)
{
    name_thread("tenant");
    for (;; usleep(120000))
        transfer();
    return unused;
}

// No one process has much waiting.
void shared_lock(void)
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
void file_lock(void)
{
    start_thread(locker, NULL);
    usleep(100000);
}

static void *book_entry(void *unused)
{
    name_thread("booker");
    update_ledger();
    return unused;
}

// No one thread lives long enough to wait much.
void lock_for_each_request(void)
{
    start_dispatchers(2, book_entry);
}

static void *worker(void *unused)
{
    pthread_mutex_lock(&ledger_lock);
    for (;;)
        pthread_cond_wait(&work_ready, &ledger_lock);
    return unused;
}

void pool(void)
{
    for (int i = 0; i < 32; i++)
        start_thread(worker, NULL);
}
