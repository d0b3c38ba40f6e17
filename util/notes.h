// Notes: the sentences that tell the user of a fallback or a gap. A plain value: copy it freely.
#pragma once

#include "util/intern.h"

enum { NOTE_LIMIT = 48 };

// What a note is about, so that no code needs to read its text. Captures hold these values.
enum note_kind {
    NOTE_GENERAL,
    NOTE_EVENT_STARTS_OFF,
    NOTE_EVENT_UNAVAILABLE,
    NOTE_NO_PMU,             // it stands for every run on that machine, so others come before it
    NOTE_CANNOT_TRACE,       // so waits have no holders or callers
    NOTE_NO_BRANCH_STACKS,   // why an event lacks those that were asked for
    NOTE_OVER_BUDGET,        // a run may give many figures, so only the highest is kept
    NOTE_NO_RIGHT_TO_WAKERS, // some wait lacks its waker for that reason
    NOTE_KIND_COUNT,
};

struct note {
    const char *text; // interned
    enum note_kind kind;
    union {
        uint32_t event;    // for the kinds that are about one: its place in the run's list
        uint32_t permille; // for NOTE_OVER_BUDGET: the overhead
    };
};

struct notes {
    size_t count;
    struct note items[NOTE_LIMIT];
};

// A repeated note is kept once. Past the limit, the last one says that more were left out.
void notes_add_note(struct notes *notes, struct note note);
// These two add a general note.
void notes_add_text(struct notes *notes, const char *text);
#define notes_add(notes, ...) notes_add_text(notes, intern_format(__VA_ARGS__))
#define notes_add_kind(notes, its_kind, ...) \
    notes_add_note(notes, (struct note){intern_format(__VA_ARGS__), .kind = its_kind})
void notes_merge(struct notes *notes, const struct notes *more);
// The text of the first note of that kind, or NULL. `event` is 0 for a kind that is about none.
const char *notes_find(const struct notes *notes, enum note_kind kind, size_t event);
