// A naive aggregator, written from docs/views.md, to check the real one against. It shares no code
// with it: it reads a plain list of samples, compares texts, and searches lists from end to end.
#pragma once

#include "tests/support/random_profile.h"

enum { REFERENCE_KEYS = 4, REFERENCE_TEXT = 512 };

// Whose samples make the rows.
enum reference_events { OF_SELECTED, OF_MEMORY, OF_ADDRESSED, OF_WAITS, OF_ALL };

// Keeps the samples in which a key has a value. "through" and "under" are keys about the stack.
struct reference_pin {
    const char *key;
    char value[REFERENCE_TEXT];
};

struct reference_query {
    const char *view;
    const char *keys[REFERENCE_KEYS]; // of the view "custom"; ended by NULL
    enum profile_event event;
    enum reference_events zoomed_events;
    struct reference_pin pins[16];
    size_t pin_count;
    const char *comm, *dso, *symbol, *search; // or NULL
    bool hide_kernel, hide_user, callees;
    double percent_limit;
};

// The samples of the intervals from `first` up to `end`. With no profile there are none.
struct reference_window {
    const struct profile *profile;
    size_t first, end;
};

enum { NOW, BEFORE };

struct reference_row {
    char id[REFERENCE_TEXT]; // its keys' values or, in a tree, its path
    const struct profile_sample *example;
    // With NOW and BEFORE: the samples that fell in it, and those that passed through it.
    VECTOR(const struct profile_sample *) own[2], total[2];
    // Where the row is of a function.
    const char *dso, *symbol;
    VECTOR(const char *) paths;
    bool has_body;
};

struct reference {
    struct reference_query query;
    struct reference_window windows[2];
    bool is_baseline; // otherwise BEFORE is the previous window
    // The rest is filled in by reference_run.
    const char *layout; // the view, or what it shows once zoomed
    const char *const *keys;
    enum reference_events choice;
    bool has_event[PROFILE_EVENTS];
    VECTOR(struct reference_row) rows;
};

void reference_run(struct reference *reference);
void reference_free(struct reference *reference);
bool reference_is_tree(const struct reference *reference);
// Whether a cell may hold this text, in which a null is "-". Several may be right, as where two
// functions tie for the hottest. A column that it does not know fails the test.
bool reference_accepts(const struct reference *reference, const struct reference_row *row,
                       const char *column, const char *text);
// Gives the query that looks inside a row. False where there is nothing finer.
bool reference_zoom(const struct reference *reference, const struct reference_row *row,
                    struct reference_query *zoomed);
