#include "core/query/digests.h"

#include "core/query/baseline.h"

struct digest *digests_find(struct digests *digests, const struct interval *interval)
{
    return hashmap_put(&digests->of_interval, &interval->serial);
}

void digest_uproot(struct digest *digest)
{
    vector_free(&digest->planted);
    vector_free(&digest->called);
    digest->has_bare_entry = false;
}

static void digest_free(struct digest *digest)
{
    digest_uproot(digest);
    vector_free(&digest->places);
    condensed_free(&digest->condensed);
}

void digests_fell_tree(struct digests *digests)
{
    for_each (digest, &digests->of_interval)
        digest_uproot(digest);
    call_tree_free(&digests->tree);
}

static void mark_window(const struct digests *digests, const struct window *window, bool *wanted)
{
    for (size_t i = 0; window && i < window->intervals.count; i++) {
        const struct digest *digest =
            hashmap_find(&digests->of_interval, &window->intervals.items[i]->serial);
        if (digest)
            wanted[digest - digests->of_interval.items] = true;
    }
}

void digests_narrow(struct digests *digests, const struct query_input *input)
{
    AUTO_FREE bool *wanted = alloc_zeroed(digests->of_interval.count, sizeof *wanted);
    mark_window(digests, input->window, wanted);
    mark_window(digests, comparison_window(input), wanted);
    size_t planted = 0;
    for (size_t i = digests->of_interval.count; i--;) {
        struct digest *digest = &digests->of_interval.items[i];
        const uint64_t serial = digest->key;
        if (wanted[i]) {
            planted += digest->planted.count;
            continue;
        }
        digest_free(digest);
        hashmap_remove(&digests->of_interval, &serial);
    }
    // Every query goes through the whole tree, so it must not be much more than the entries need.
    if (digests->tree.paths.count >= planted + planted / 2)
        digests_fell_tree(digests);
}

void digests_free(struct digests *digests)
{
    for_each (digest, &digests->of_interval)
        digest_free(digest);
    call_tree_free(&digests->tree);
    hashmap_free(&digests->of_interval);
}
