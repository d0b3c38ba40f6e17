// Sleeps that hold a thread up.
#include "faults.h"

#include <sys/epoll.h>
#include <sys/select.h>

KNOWN static void *ask_backend(void *unused)
{
    name_thread("asker");
    usleep(3000);
    KEEP_FRAME();
    return unused;
}

// Few of its threads live to be probed.
void brief_waits(void)
{
    start_dispatchers(1, ask_backend);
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

void stall(void)
{
    start_thread(ticker, NULL);
}

void stall_in_select(void)
{
    sleeps_by_select = true;
    stall();
}

KNOWN static void slow_command(void)
{
    sleep(60);
    KEEP_FRAME();
}

KNOWN void event_loop(void)
{
    const int poller = epoll_create1(0);
    announce_ready();
    if (!healthy)
        slow_command();
    for (;;)
        epoll_wait(poller, &(struct epoll_event){0}, 1, 100);
}
