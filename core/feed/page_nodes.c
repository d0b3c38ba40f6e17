#include "core/feed/page_nodes.h"

#include "core/collect/samples.h"
#include "util/clock.h"

#include <stdlib.h>

// The kernel holds the target's mmap lock for reading while it looks, so the rate is bounded.
enum { PAGES_PER_SECOND = 50000, PAGES_PER_CALL = 512 };
#define TIME_PER_PAGE (NS_PER_SECOND / PAGES_PER_SECOND)

// False where the entry touched no page that could be asked about. A pid of 0 is a task outside our
// PID namespace, and to the kernel it would mean ourselves.
static bool page_of(const struct interval *interval, const struct entry *entry,
                    struct page_key *page)
{
    if (entry->key.access == NO_INDEX)
        return false;
    const struct access_key *access = &interval->accesses.items[entry->key.access].key;
    const int32_t pid = interval->threads.items[entry->key.thread].key.pid;
    *page = (struct page_key){(uint64_t)pid, access->address / SMALLEST_PAGE * SMALLEST_PAGE};
    return pid > 0 && (access->flags & (ACCESS_HAS_ADDRESS | ACCESS_KERNEL)) == ACCESS_HAS_ADDRESS;
}

// A main thread that has exited before the others no longer leads to the process's memory.
static int32_t find_living_thread(const struct collector *collector, int32_t pid)
{
    for_each (entry, &collector->tasks)
        if (entry->task->process->pid == pid && entry->key != pid &&
            entry->task->state != TASK_EXITED)
            return entry->key;
    return pid;
}

// The pages are of one process.
static void ask_kernel(struct page_nodes *nodes, const struct page_key *pages, size_t count)
{
    uintptr_t addresses[PAGES_PER_CALL] = {0};
    int found[PAGES_PER_CALL];
    for (size_t i = 0; i < count; i++)
        addresses[i] = (uintptr_t)pages[i].address;
    const int32_t pid = (int32_t)pages->pid;
    if (numa_find_pages(pid, count, addresses, found) ||
        (errno == EINVAL &&
         numa_find_pages(find_living_thread(nodes->collector, pid), count, addresses, found))) {
        for (size_t i = 0; i < count; i++)
            if (found[i] >= 0 && found[i] < NODE_LIMIT)
                hashmap_put(&nodes->pages, &pages[i])->node = (uint32_t)found[i] + 1;
        return;
    }
    const char *cause = numa_explain(errno);
    if (cause)
        notes_add(nodes->notes, "pages' NUMA nodes are unknown where they cannot be asked for; %s",
                  cause);
}

static int compare_pids(const void *first, const void *second)
{
    const struct page_key *a = first, *b = second;
    return COMPARE(a->pid, b->pid);
}

static void ask_by_process(struct page_nodes *nodes, struct page_key *pages, size_t count)
{
    qsort(pages, count, sizeof *pages, compare_pids);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && end - first < PAGES_PER_CALL && pages[end].pid == pages[first].pid)
            end++;
        ask_kernel(nodes, pages + first, end - first);
    }
}

// Up to a second's allowance may be saved up.
static void look_up(struct page_nodes *nodes, const struct interval *interval)
{
    const uint64_t now = clock_now();
    nodes->paid_until = MAX(nodes->paid_until, now - MIN(now, NS_PER_SECOND));
    VECTOR(struct page_key) wanted = {0};
    bool is_limited = false;
    for (; nodes->entries_seen < interval->entries.count; nodes->entries_seen++) {
        struct page_key page;
        if (!page_of(interval, &interval->entries.items[nodes->entries_seen], &page) ||
            hashmap_find(&nodes->pages, &page))
            continue;
        if (nodes->paid_until + TIME_PER_PAGE > now) {
            is_limited = true;
            continue;
        }
        nodes->paid_until += TIME_PER_PAGE;
        (void)hashmap_intern(&nodes->pages, &page);
        vector_push(&wanted, page);
    }
    if (wanted.count)
        ask_by_process(nodes, wanted.items, wanted.count);
    vector_free(&wanted);
    if (is_limited)
        notes_add(
            nodes->notes,
            "the NUMA nodes of only %d pages a second are looked up, and the rest are unknown",
            PAGES_PER_SECOND);
}

void page_nodes_look_up(struct page_nodes *nodes)
{
    if (!nodes->collector->memory.has_page_nodes)
        return;
    samples_flush(nodes->collector);
    look_up(nodes, nodes->collector->open);
}

static uint32_t node_of_cpu(const struct page_nodes *nodes, uint16_t cpu)
{
    return cpu < nodes->cpus.by_cpu.count ? nodes->cpus.by_cpu.items[cpu] : 0;
}

// The list is read at first, and again for a CPU that has come online since.
static void learn_cpus(struct page_nodes *nodes, const struct interval *interval)
{
    for_each (entry, &interval->entries) {
        if (entry->key.cpu != NO_CPU && !node_of_cpu(nodes, entry->key.cpu)) {
            numa_read_cpus(nodes->kernel, &nodes->cpus);
            return;
        }
    }
}

// Entries that shared an access may differ in their process or CPU, so the accesses are made anew.
// That only ever splits them, so the entries stay distinct.
static void add_nodes(const struct page_nodes *nodes, struct interval *interval)
{
    __typeof__(interval->accesses) placed = {0};
    hashmap_compact(&interval->entries); // their keys change
    for_each (entry, &interval->entries) {
        if (entry->key.access == NO_INDEX)
            continue;
        struct access_key access = interval->accesses.items[entry->key.access].key;
        struct page_key key;
        const struct sampled_page *page =
            page_of(interval, entry, &key) ? hashmap_find(&nodes->pages, &key) : NULL;
        if (page && page->node) {
            access.node = page->node;
            access.cpu_node = node_of_cpu(nodes, entry->key.cpu);
        }
        entry->key.access = hashmap_intern(&placed, &access);
    }
    hashmap_compact(&placed);
    hashmap_free(&interval->accesses);
    interval->accesses = placed;
}

static void note_dropped_addresses(const struct interval *interval, struct notes *notes)
{
    for_each (access, &interval->accesses) {
        if (access->key.flags & ACCESS_OTHER) {
            notes_add_text(notes,
                           "some page faults have no NUMA node, since an interval had more "
                           "addresses than are kept; a larger -c or a shorter -d avoids that");
            return;
        }
    }
}

void page_nodes_apply(struct page_nodes *nodes, struct interval *cut)
{
    if (!nodes->collector->memory.has_page_nodes)
        return;
    look_up(nodes, cut);
    note_dropped_addresses(cut, nodes->notes);
    if (nodes->pages.count) {
        learn_cpus(nodes, cut);
        add_nodes(nodes, cut);
    }
    hashmap_clear(&nodes->pages);
    nodes->entries_seen = 0;
}

void page_nodes_free(struct page_nodes *nodes)
{
    hashmap_free(&nodes->pages);
    vector_free(&nodes->cpus.by_cpu);
}
