// The perf_event_attrs in a recording, one for each event and PMU, and the ids by which a record is
// matched to its attr.
#pragma once

#include "pmu/abi/record.h"
#include "util/cursor.h"
#include "util/hashmap.h"

enum {
    ATTR_LIMIT = 16384,
    ATTR_ID_LIMIT = 1 << 24,
    RECORDED_NAME_LIMIT = 512,
};

struct recorded_attr {
    struct perf_event_attr attr;
    struct record_layout layout;
    const char *name, *unit; // interned; NULL where the recording has not said
    double scale;
    bool has_ids;
    bool described;      // its event is up to date
    uint8_t spe_breadth; // see events.c
    uint16_t event;      // NO_EVENT until it has one
};

struct attr_id {
    uint64_t key;
    uint32_t attr;
};

// All zeroes is an empty table.
struct attrs {
    VECTOR(struct recorded_attr) list;
    HASHMAP(struct attr_id) ids;
    // Where the id is: bytes before it in a sample, and from it to the end of any other record.
    // Both are 0 where records have none.
    size_t id_in_sample, id_from_end;
    size_t leader; // of the last attr's group
    bool changed;  // some attr is not `described`
};

// `bytes` may be longer or shorter than our own attr. False past a limit.
bool attrs_add(struct attrs *attrs, const void *bytes, size_t size, struct cursor ids);
void attrs_free(struct attrs *attrs);

// The attr with that id, or else the only one, or NULL.
struct recorded_attr *attrs_find(const struct attrs *attrs, uint64_t id);
// NULL for a sample of an event that the recording does not list.
struct recorded_attr *attrs_of_record(const struct attrs *attrs,
                                      const struct perf_event_header *header);

// Interns text that ends at a NUL or after `size` bytes; NULL for an empty one.
const char *recorded_text(const void *text, size_t size);
// Has the attr's event brought up to date before the next record is delivered.
void attrs_mark_changed(struct attrs *attrs, struct recorded_attr *attr);
