// The texts that stand for values and for rows.
#include "tests/support/reference/internal.h"

#include <stdarg.h>
#include <stdio.h>

struct kept_text {
    const char *text;
    struct kept_text *children[2]; // before and after it
};

const char *reference_text(const char *pattern, ...)
{
    static struct kept_text *root;
    char text[REFERENCE_TEXT];
    va_list arguments;
    va_start(arguments, pattern);
    vsnprintf(text, sizeof text, pattern, arguments);
    va_end(arguments);
    struct kept_text **at = &root;
    for (int order; *at && (order = strcmp(text, (*at)->text));)
        at = &(*at)->children[order > 0];
    if (!*at) {
        *at = alloc_one(struct kept_text);
        (*at)->text = format("%s", text);
    }
    return (*at)->text;
}

void reference_append(char *text, const char *more)
{
    if (strlen(text) + strlen(more) >= REFERENCE_TEXT)
        ck_abort_msg("%s is too long", text);
    memcpy(text + strlen(text), more, strlen(more) + 1);
}
