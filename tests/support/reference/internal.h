// What the parts of the reference aggregator share.
#pragma once

#include "tests/support/harness.h"
#include "tests/support/reference/reference.h"

#define is(a, b) (strcmp(a, b) == 0)
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define for_each_sample(sample, reference, side)                                             \
    for (const struct profile_sample *sample = reference_next_sample(reference, side, NULL); \
         sample; sample = reference_next_sample(reference, side, sample))

#define sum_of(samples, term)                        \
    ({                                               \
        uint64_t sum_ = 0;                           \
        for_each (item_, samples) {                  \
            const struct profile_sample *s = *item_; \
            sum_ += (term);                          \
        }                                            \
        (double)sum_;                                \
    })

static inline bool is_among(const char *text, const char *const *list)
{
    while (*list && !is(*list, text))
        list++;
    return *list;
}

static inline const char *or_null(const char *text)
{
    return text ? text : "-";
}

static inline bool is_code_key(const char *key)
{
    return is_among(key, LIST("dso", "symbol", "ip", "instruction", "srcline"));
}

// text.c

// It lasts until the test ends, and takes no more memory when it is made again.
const char *reference_text(const char *pattern, ...) PRINTF_LIKE(1, 2);
// `text` has room for REFERENCE_TEXT bytes.
void reference_append(char *text, const char *more);

// samples.c

// A function in a stack, inlined or not.
struct stack_call {
    const struct profile_code *code;
    const char *symbol, *id;
    bool is_inlined;
};

struct stack_calls {
    struct stack_call items[3 * PROFILE_DEPTH]; // outermost first
    int count;
};

const struct profile_code *reference_code_of(const struct profile_sample *sample, bool *is_caller);
const char *reference_dso_of(const struct profile_code *code);
// NULL where a sample has no such attribute.
const char *reference_attribute(const struct profile_sample *sample, const char *name);
const char *reference_key_value(const struct profile_sample *sample, const char *key);
const struct profile_sample *reference_next_sample(const struct reference *reference, int side,
                                                   const struct profile_sample *after);
bool reference_has_stacks(const struct reference *reference);
struct stack_calls reference_calls_of(const struct reference *reference,
                                      const struct profile_sample *sample);

// filters.c

enum filters { ON_THREADS = 1, ON_CODE = 2, ON_THE_REST = 4, ON_EVERYTHING = 7 };

// The value that a key is pinned to, or NULL.
const char *reference_pinned(const struct reference_query *query, const char *key);
bool reference_has_pin_on(const struct reference_query *query, unsigned filters);
bool reference_is_found(const struct reference_query *query, const char *dso, const char *symbol);
bool reference_function_passes(const struct reference_query *query, const struct profile_code *code,
                               const char *symbol);
bool reference_passes(const struct reference *reference, const struct profile_sample *sample,
                      unsigned filters);
bool reference_is_kept(const struct reference *reference, const struct profile_sample *sample);

// shares.c

bool reference_is_comparable(const struct reference *reference);
double reference_percent(const struct reference *reference, const struct reference_row *row,
                         int side, bool is_total);
