#include "pmu/perfdata/attrs.h"

#include "util/intern.h"

static size_t size_of_fields(uint64_t fields)
{
    return sizeof(uint64_t) * (size_t)__builtin_popcountll(fields);
}

// perf sees to it that all attrs put the id in the same place.
static void locate_id(struct attrs *attrs, const struct record_layout *layout)
{
    const uint64_t type = layout->sample_type;
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)))
        return;
    uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    if (type & PERF_SAMPLE_IDENTIFIER)
        before = after = 0;
    attrs->id_in_sample = sizeof(struct perf_event_header) + size_of_fields(type & before);
    if (layout->sample_id_all)
        attrs->id_from_end = sizeof(uint64_t) + size_of_fields(type & after);
}

// Every member's branch stack has counters if one member asks for them. Members follow their
// leader, which alone starts disabled.
static void share_branch_counters(struct attrs *attrs)
{
    struct recorded_attr *added = &attrs->list.items[attrs->list.count - 1];
    if (added->attr.disabled)
        attrs->leader = attrs->list.count - 1;
    struct recorded_attr *leader = &attrs->list.items[attrs->leader];
    if (leader->layout.branch_sample_type & BRANCH_COUNTERS)
        added->layout.branch_sample_type |= BRANCH_COUNTERS;
    else if (added->layout.branch_sample_type & BRANCH_COUNTERS)
        for (struct recorded_attr *member = leader; member < added; member++)
            member->layout.branch_sample_type |= BRANCH_COUNTERS;
}

bool attrs_add(struct attrs *attrs, const void *bytes, size_t size, struct cursor ids)
{
    const size_t id_count = ids.left / sizeof(uint64_t);
    if (attrs->list.count >= ATTR_LIMIT || attrs->ids.count + id_count > ATTR_ID_LIMIT)
        return false;
    struct recorded_attr attr = {.scale = 1, .has_ids = id_count, .event = NO_EVENT};
    memcpy(&attr.attr, bytes, MIN(size, sizeof attr.attr));
    attr.layout = record_layout_of(&attr.attr);
    if (!attrs->list.count)
        locate_id(attrs, &attr.layout);
    for (size_t i = 0; i < id_count; i++) {
        const uint64_t id = cursor_u64(&ids);
        hashmap_put(&attrs->ids, &id)->attr = (uint32_t)attrs->list.count;
    }
    attrs_mark_changed(attrs, vector_push(&attrs->list, attr));
    share_branch_counters(attrs);
    return true;
}

void attrs_free(struct attrs *attrs)
{
    vector_free(&attrs->list);
    hashmap_free(&attrs->ids);
}

struct recorded_attr *attrs_find(const struct attrs *attrs, uint64_t id)
{
    const struct attr_id *found = hashmap_find(&attrs->ids, &id);
    if (found)
        return &attrs->list.items[found->attr];
    return attrs->list.count == 1 ? attrs->list.items : NULL;
}

struct recorded_attr *attrs_of_record(const struct attrs *attrs,
                                      const struct perf_event_header *header)
{
    if (attrs->list.count <= 1)
        return attrs->list.items;
    const bool is_sample = header->type == PERF_RECORD_SAMPLE;
    const size_t at = is_sample ? attrs->id_in_sample : header->size - attrs->id_from_end;
    struct cursor cursor = cursor_over(header, header->size);
    cursor_take(&cursor, at);
    // The records that perf synthesizes have the first attr's layout, and may have no id.
    const uint64_t id = at ? cursor_u64(&cursor) : 0;
    struct recorded_attr *attr = attrs_find(attrs, id);
    return attr || (id && is_sample) ? attr : attrs->list.items;
}

const char *recorded_text(const void *text, size_t size)
{
    const size_t length = text ? strnlen(text, MIN(size, RECORDED_NAME_LIMIT)) : 0;
    return length ? intern_format("%.*s", (int)length, (const char *)text) : NULL;
}

void attrs_mark_changed(struct attrs *attrs, struct recorded_attr *attr)
{
    attr->described = false;
    attrs->changed = true;
}
