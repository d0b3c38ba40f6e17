// Values as people read them.
#include "core/export/export.h"

#include "core/export/number.h"
#include "util/real.h"
#include "util/text.h"

#include <inttypes.h>
#include <math.h>

static void add_grouped(struct buffer *out, uint64_t count)
{
    char digits[32];
    size_t first = sizeof digits;
    for (int placed = 0; count || !placed; placed++, count /= 10) {
        if (placed && placed % 3 == 0)
            digits[--first] = ',';
        digits[--first] = (char)('0' + count % 10);
    }
    buffer_add(out, digits + first, sizeof digits - first);
}

// Enough decimals that something measured does not read as nothing.
static void add_small(struct buffer *out, double real, int decimals)
{
    const double size = fabs(real);
    if (size != 0 && size < 0.0001)
        buffer_format(out, "%.0e", real);
    else if (size != 0 && size < 0.1)
        buffer_format(out, "%.*f", size < 0.001 ? 4 : size < 0.01 ? 3 : 2, real);
    else
        buffer_format(out, "%.*f", decimals, real);
}

// As "%.1f" does, at a fraction of the cost. What is close to a tie is left to printf.
static void add_tenths(struct buffer *out, double real)
{
    const double tenths = real * 10 + 0.5;
    const uint32_t rounded = !signbit(real) && real < 1e6 ? (uint32_t)tenths : 0;
    if (signbit(real) || fabs(tenths - rounded - 0.5) > 0.4999) {
        buffer_format(out, "%.1f", real);
        return;
    }
    number_add_count(out, rounded / 10);
    buffer_add(out, (char[]){'.', (char)('0' + rounded % 10)}, 2);
}

static void add_number(struct buffer *out, double real)
{
    const double size = fabs(real);
    if (size >= 0x1p64) {
        buffer_format(out, "%.3g", real);
    } else if (size < 100 && size != nearest_whole(size)) {
        add_small(out, real, size < 10 ? 2 : 1);
    } else {
        buffer_add_string(out, real < 0 ? "-" : "");
        add_grouped(out, (uint64_t)nearest_whole(size));
    }
}

static void add_rate(struct buffer *out, double rate)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t step = 0;
    for (; fabs(rate) >= 999.5 && step + 1 < COUNT_OF(prefixes); step++)
        rate /= 1000;
    add_small(out, rate, rate != 0 && fabs(rate) < 9.95 ? 1 : 0);
    buffer_format(out, "%s/s", prefixes[step]);
}

static void add_duration(struct buffer *out, double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    size_t step = 0;
    for (; seconds != 0 && fabs(seconds) < 0.9995 && step + 1 < COUNT_OF(units); step++)
        seconds *= 1000;
    const double size = fabs(seconds);
    const int decimals = size == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    buffer_format(out, "%.*f%s", decimals, seconds, units[step]);
}

static void add_real(struct buffer *out, double real, enum column_unit unit)
{
    switch (unit) {
    case UNIT_RATE:
        add_rate(out, real);
        break;
    case UNIT_RATIO:
        add_small(out, real, 2);
        break;
    case UNIT_PERCENT:
        add_tenths(out, real);
        break;
    case UNIT_POINTS:
        buffer_format(out, fabs(real) < 0.05 ? "0.0" : "%+.1f", real);
        break;
    case UNIT_SECONDS:
        add_duration(out, real);
        break;
    default:
        add_number(out, real);
    }
}

static void add_whole(struct buffer *out, bool negative, uint64_t size, enum column_unit unit)
{
    if (unit == UNIT_NUMBER) {
        buffer_add_string(out, negative ? "-" : "");
        add_grouped(out, size);
    } else if (unit == UNIT_ID || unit == UNIT_NAME || unit == UNIT_SYMBOL) {
        buffer_format(out, "%s%" PRIu64, negative ? "-" : "", size);
    } else {
        add_real(out, negative ? -(double)size : (double)size, unit);
    }
}

static void add_series(struct buffer *out, const float *points, size_t length, bool ascii)
{
    enum { LEVELS = 8 };
    static const char *const bars[2][LEVELS] = {{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"},
                                                {"_", ".", ":", "-", "=", "+", "*", "#"}};
    for (size_t i = 0; i < length; i++) {
        if (isnan(points[i])) {
            buffer_add_char(out, ' ');
            continue;
        }
        const float height = MIN(MAX(points[i], 0), 1);
        buffer_add_string(out, bars[ascii][(int)nearest_whole(height * (LEVELS - 1))]);
    }
}

size_t stacked_part_at(struct value bar, size_t cell, size_t cells)
{
    float whole = 0, reached = 0;
    for (size_t i = 0; i < bar.series.length; i++)
        whole += bar.series.points[i];
    size_t part = 0;
    for (; part + 1 < bar.series.length; part++) {
        reached += bar.series.points[part];
        if (reached * (float)cells > ((float)cell + 0.5F) * whole)
            break;
    }
    return part;
}

const char *stacked_part_glyph(size_t part, bool ascii)
{
    static const char *const glyphs[2][5] = {{"█", "▚", "▒", "░", "·"}, {"#", "x", "=", "-", "."}};
    return glyphs[ascii][part % COUNT_OF(glyphs[0])];
}

void value_format(struct buffer *out, struct value value, enum column_unit unit, bool ascii)
{
    if (value.is_time && value.kind != VALUE_NULL) {
        add_duration(out, (value.kind == VALUE_REAL ? value.real : (double)value.count) / 1e9);
        buffer_add_string(out, unit == UNIT_RATE ? "/s" : "");
        return;
    }
    switch (value.kind) {
    case VALUE_NULL:
        buffer_add_char(out, '-');
        break;
    case VALUE_INTEGER:
        add_whole(out, value.integer < 0, value.integer < 0 ? -value.count : value.count, unit);
        break;
    case VALUE_COUNT:
        add_whole(out, false, value.count, unit);
        break;
    case VALUE_REAL:
        if (isfinite(value.real))
            add_real(out, value.real, unit);
        else
            buffer_add_char(out, '-');
        break;
    case VALUE_ADDRESS:
        buffer_format(out, "0x%" PRIx64, value.address);
        break;
    case VALUE_BOOL:
        buffer_add_string(out, value.truth ? "yes" : "no");
        break;
    case VALUE_TEXT:
        text_escape(out, value.text ? value.text : "-", ascii);
        break;
    case VALUE_SERIES:
        for (size_t cell = 0; value.is_stacked && cell < STACKED_WIDTH; cell++)
            buffer_add_string(
                out, stacked_part_glyph(stacked_part_at(value, cell, STACKED_WIDTH), ascii));
        if (!value.is_stacked)
            add_series(out, value.series.points, value.series.length, ascii);
        break;
    }
}
