/* Converts elements to doubles. They are loaded with memcpy, since Arrow does not promise to align them. */
#include <math.h>

#include "base/calendar.h"
#include "data/arrow/array.h"

#define LARGEST_EXACT_POWER 1e22 /* of ten, in a double */

fl_column fl_column_of_type(const char *name, const fl_array_type *type) {
    fl_encoding encoding = (type->entries ? type->entries : type)->encoding;
    bool is_truth = encoding == FL_TRUTH_BYTES || encoding == FL_TRUTH_BITS;
    fl_kind kind = is_truth || type->entries || fl_holds_labels(type) ? FL_TEXT : FL_NUMBER;
    return (fl_column){.name = name,
                       .is_date = type->is_date,
                       .is_logical = is_truth,
                       .kind = kind,
                       .narrow_bits = fl_narrow_bits(type),
                       .category_kind = type->is_date ? FL_TEXT : kind};
}

static double from_half(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double finite = exponent ? (fraction + 1024) * 0x1p-25 * (1u << exponent) : fraction * 0x1p-24;
    double magnitude = exponent < 31 ? finite : fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static bool is_set(uint8_t byte) {
    return byte != 0;
}

/* Neighbouring elements get a loop of their own, which the compiler turns into vectors. */
#define CONVERTER(name, type, convert)                                                                       \
    FL_INLINE void name##_at_steps(const char *values, ptrdiff_t step, size_t count, double *restrict out) { \
        for (size_t row = 0; row < count; row++) {                                                           \
            type element;                                                                                    \
            memcpy(&element, values + (ptrdiff_t)row * step, sizeof element);                                \
            out[row] = (double)convert(element);                                                             \
        }                                                                                                    \
    }                                                                                                        \
    static void name(const char *values, ptrdiff_t step, size_t count, double *restrict out) {               \
        if (step == sizeof(type))                                                                            \
            name##_at_steps(values, sizeof(type), count, out);                                               \
        else                                                                                                 \
            name##_at_steps(values, step, count, out);                                                       \
    }

CONVERTER(from_halves, uint16_t, from_half)
CONVERTER(from_floats, float, +)
CONVERTER(from_doubles, double, +)
CONVERTER(from_int8, int8_t, +)
CONVERTER(from_int16, int16_t, +)
CONVERTER(from_int32, int32_t, +)
CONVERTER(from_any_int64, int64_t, +)
CONVERTER(from_uint8, uint8_t, +)
CONVERTER(from_uint16, uint16_t, +)
CONVERTER(from_uint32, uint32_t, +)
CONVERTER(from_uint64, uint64_t, +)
CONVERTER(from_truths, uint8_t, is_set)

/* Most vector units cannot convert 64-bit integers. But adding one of magnitude below 2^51 to the bits of
 * 1.5 * 2^52 adds it to that double's value, and leaves the exponent alone. */
static void from_int64(const char *values, ptrdiff_t step, size_t count, double *restrict out) {
    const uint64_t base_bits = 0x4338000000000000;
    uint64_t changes = 0;
    for (size_t row = 0; row < count && step == sizeof(int64_t); row++) {
        uint64_t bits;
        double sum;
        memcpy(&bits, values + row * sizeof bits, sizeof bits);
        bits += base_bits;
        changes |= bits ^ base_bits;
        memcpy(&sum, &bits, sizeof sum);
        out[row] = sum - 0x1.8p52;
    }
    if (changes >> 52 || step != sizeof(int64_t))
        from_any_int64(values, step, count, out);
}

/* By encoding, and by the logarithm of the size. */
static void (*const converters[][4])(const char *values, ptrdiff_t step, size_t count, double *out) = {
    [FL_REALS] = {NULL, from_halves, from_floats, from_doubles},
    [FL_SIGNED] = {from_int8, from_int16, from_int32, from_int64},
    [FL_UNSIGNED] = {from_uint8, from_uint16, from_uint32, from_uint64},
    [FL_TRUTH_BYTES] = {from_truths}};

/* Two's complement in several words, the least first, over `unit`. Most need only that word. The others are
 * divided before they are rounded to a double, so that a whole number stays one. */
static double from_words(const char *element, size_t size, long double unit) {
    int64_t words[4];
    size_t count = size / sizeof *words;
    memcpy(words, element, sizeof *words);
    if (count > 1)
        memcpy(words + 1, element + sizeof *words, sizeof *words);
    if (count > 2)
        memcpy(words + 2, element + 2 * sizeof *words, 2 * sizeof *words);
    while (count > 1 && words[count - 1] == (words[count - 2] < 0 ? -1 : 0))
        count--;
    if (count == 1 && fabs((double)words[0]) < 0x1p53 && unit <= LARGEST_EXACT_POWER)
        return (double)words[0] / (double)unit;
    long double value = words[--count];
    while (count > 0)
        value = value * 0x1p64L + (uint64_t)words[--count];
    return (double)(value / unit);
}

static void from_decimals(const fl_array *array, int64_t first, size_t count, double *out) {
    long double unit = powl(10, array->type->scale);
    for (size_t row = 0; row < count; row++)
        out[row] = from_words(fl_array_element(array, first + (int64_t)row), array->type->size, unit);
}

/* Databases store an infinite date as the largest integer. */
static void divide(const fl_array_type *type, size_t count, double *values) {
    double endless = !type->is_date ? INFINITY : type->size == 4 ? INT32_MAX : 0x1p63;
    double at_the_ends = type->marks_missing ? NAN : 0;
    for (size_t row = 0; row < count; row++)
        values[row] /= fabs(values[row]) >= endless ? at_the_ends : type->unit;
}

static void mark_nulls(fl_bitmap validity, int64_t first, size_t count, double *out) {
    size_t begin = (size_t)(validity.offset + first), end = begin + count, byte_end = (end + 7) / 8;
    for (size_t byte = begin / 8; byte < byte_end; byte += sizeof(uint64_t)) {
        uint64_t bits = UINT64_MAX;
        if (byte + sizeof bits <= byte_end)
            memcpy(&bits, validity.bytes + byte, sizeof bits);
        else
            memcpy(&bits, validity.bytes + byte, byte_end - byte);
        for (uint64_t nulls = ~bits; nulls; nulls &= nulls - 1) {
            size_t place = byte * 8 + (size_t)__builtin_ctzll(nulls);
            if (place >= begin && place < end)
                out[place - begin] = NAN;
        }
    }
}

void fl_array_numbers(const fl_array *array, int64_t first, size_t count, double *out) {
    const fl_array_type *type = array->type;
    bool is_wide = type->size > sizeof(int64_t) || (type->size == sizeof(int64_t) && type->scale != 0);
    if (type->encoding == FL_NULLS)
        for (size_t row = 0; row < count; row++)
            out[row] = NAN;
    else if (type->encoding == FL_TRUTH_BITS)
        for (size_t row = 0; row < count; row++)
            out[row] = fl_bit(array->truths, first + (int64_t)row);
    else if (is_wide)
        from_decimals(array, first, count, out);
    else
        converters[type->encoding][__builtin_ctzll(type->size)](
            fl_array_element(array, first), array->stride * (ptrdiff_t)type->size, count, out);
    if (type->unit != 0 && !is_wide)
        divide(type, count, out);
    for (size_t i = 0; i < FL_COUNT(array->validity); i++)
        if (array->validity[i].bytes)
            mark_nulls(array->validity[i], first, count, out);
}

/* The offset is added to the ticks, since in days a local midnight could round into the day before. */
void fl_array_localize(const fl_array *array, const fl_zone *zone, int64_t first, size_t count,
                       double *times) {
    double per_second = array->type->unit / FL_SECONDS_PER_DAY;
    for (size_t i = 0; i < count; i++) {
        if (!isfinite(times[i]))
            continue;
        int64_t row = first + (int64_t)i;
        double ticks = (double)fl_array_integer(array, row);
        int16_t minutes = 0;
        if (array->offsets)
            memcpy(&minutes, array->offsets + row * (int64_t)sizeof minutes, sizeof minutes);
        int seconds =
            array->offsets ? 60 * minutes : fl_zone_offset(zone, (int64_t)floor(ticks / per_second));
        times[i] = (ticks + seconds * per_second) / array->type->unit;
    }
}
