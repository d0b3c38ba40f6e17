// Readers and writers that wait on a pipe.
#include "faults.h"

#include <poll.h>
#include <sys/wait.h>

static int channel[2];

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

static void *idler(void *unused)
{
    name_thread("idler");
    pause();
    return unused;
}

static void start_producer(bool with_child)
{
    if (pipe(channel) != 0)
        abort();
    if (fork() == 0) {
        close(channel[0]);
        if (with_child)
            start_process(idler, NULL);
        producer(NULL);
        _exit(0);
    }
    close(channel[1]);
}

void starved(void)
{
    start_producer(false);
    start_thread(consumer, NULL);
}

// The producer's child has inherited its end of the pipe.
void starved_beside_heir(void)
{
    start_producer(true);
    start_thread(consumer, NULL);
}

void starved_by_thread(void)
{
    if (pipe(channel) != 0)
        abort();
    start_thread(producer, NULL);
    start_thread(consumer, NULL);
}

void starved_in_poll(void)
{
    start_producer(false);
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
void full_pipe(void)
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
