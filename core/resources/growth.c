#include "core/resources/growth.h"

#include "util/clock.h"

// Over less time, steady growth comes in too few steps to look steady.
#define SHORTEST_STEP (450 * NS_PER_MS)
// A step this many times slower than the spell so far begins another.
enum { SLOWDOWN = 4 };
enum { LEAST_STEPS = 3, LEAST_MINIMUM_STEPS = 6 };
// A process that sleeps is not read. Of a first step this long, the rise may have taken any part.
#define LONGEST_FIRST_STEP (2500 * NS_PER_MS)
#define MINIMUM_STEP (10 * NS_PER_SECOND)

static void add_step(struct growth_spell *spell, uint64_t size, uint64_t now,
                     uint64_t longest_first)
{
    const uint64_t time = now - spell->read_at;
    const uint64_t gained = spell->read_at && size > spell->size ? size - spell->size : 0;
    if (!gained ||
        (double)gained * SLOWDOWN * (double)spell->time < (double)spell->gained * (double)time)
        spell->gained = spell->time = spell->steps = 0;
    if (gained && (spell->steps || time <= longest_first)) {
        spell->gained += gained;
        spell->time += time;
    }
    spell->steps += gained > 0;
    spell->size = size;
    spell->read_at = now;
}

void growth_add(struct growth *growth, uint64_t size, uint64_t now)
{
    growth->fell_at = size < growth->of_readings.size ? now : growth->fell_at;
    if (!growth->of_readings.read_at || now >= growth->of_readings.read_at + SHORTEST_STEP)
        add_step(&growth->of_readings, size, now, LONGEST_FIRST_STEP);
    // Memory that has been given back has not leaked.
    if (size < growth->of_minima.size)
        growth->of_minima = (struct growth_spell){0};
    if (growth->minimum_since && now >= growth->minimum_since + MINIMUM_STEP) {
        add_step(&growth->of_minima, growth->minimum, now, MINIMUM_STEP + LONGEST_FIRST_STEP);
        growth->minimum_since = 0;
    }
    growth->minimum = growth->minimum_since ? MIN(growth->minimum, size) : size;
    growth->minimum_since = growth->minimum_since ?: now;
}

// A size that has stopped falling shows by its readings, and sooner, whether it still grows.
static bool minima_keep_rising(const struct growth *growth)
{
    return growth->of_minima.steps >= LEAST_MINIMUM_STEPS &&
           growth->fell_at + MINIMUM_STEP > growth->of_readings.read_at;
}

bool growth_is_under_way(const struct growth *growth)
{
    return growth->of_readings.steps || minima_keep_rising(growth);
}

struct growth_spell growth_sustained(const struct growth *growth)
{
    if (minima_keep_rising(growth))
        return growth->of_minima;
    return growth->of_readings.steps >= LEAST_STEPS ? growth->of_readings
                                                    : (struct growth_spell){0};
}
