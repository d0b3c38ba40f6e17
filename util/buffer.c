#include "util/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    // Most texts fit the first guess, so they are formatted once.
    for (size_t room = 64;;) {
        va_list arguments;
        va_start(arguments, format);
        const int length = vsnprintf(buffer_room(buffer, room), room + 1, format, arguments);
        va_end(arguments);
        const size_t needed = (size_t)MAX(length, 0);
        if (needed <= room) {
            buffer_commit(buffer, needed);
            return;
        }
        room = needed;
    }
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
