// A growing run of bytes, kept NUL-terminated. All zeroes is an empty one.
#pragma once

#include "util/vector.h"

struct buffer {
    char *bytes;
    size_t length, capacity;
};

// Makes room for `size` more bytes and gives where they go; buffer_commit then counts them.
static inline char *buffer_room(struct buffer *buffer, size_t size)
{
    const size_t wanted = buffer->length + size + 1;
    if (wanted > buffer->capacity)
        buffer->bytes = vector_grow(buffer->bytes, &buffer->capacity, wanted, 1);
    return buffer->bytes + buffer->length;
}

static inline void buffer_commit(struct buffer *buffer, size_t size)
{
    buffer->length += size;
    buffer->bytes[buffer->length] = '\0';
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    if (!size)
        return;
    memcpy(buffer_room(buffer, size), bytes, size);
    buffer_commit(buffer, size);
}

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
    buffer_add(buffer, &c, 1);
}

// Never NULL.
static inline const char *buffer_text(const struct buffer *buffer)
{
    return buffer->length ? buffer->bytes : "";
}

static inline void buffer_clear(struct buffer *buffer)
{
    buffer->length = 0;
}

void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_free(struct buffer *buffer);
#define AUTO_BUFFER CLEANUP(buffer_free)
