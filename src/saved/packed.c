#include "saved/packed.h"

#include <string.h>

enum { DIGITS_PER_WORD = 16 };

void fl_pack_doubles(fl_text *packed, const double *values, size_t count) {
    char *out = count ? fl_text_room(packed, count * DIGITS_PER_WORD) : NULL;
    if (!out)
        return;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        for (int shift = 60; shift >= 0; shift -= 4)
            *out++ = "0123456789abcdef"[bits >> shift & 15];
    }
    packed->size += count * DIGITS_PER_WORD;
}

void fl_pack(fl_text *packed, fl_dd_array values, size_t count) {
    for (size_t i = 0; i < count; i++)
        fl_pack_doubles(packed, (double[]){values.hi[i], values.lo[i]}, 2);
}

json_t *fl_packed_json(fl_text *packed) {
    const char *digits = fl_text_string(packed);
    json_t *string = packed->failed ? NULL : json_stringn_nocheck(digits, packed->size);
    fl_text_free(packed);
    return string;
}

fl_unpacker fl_unpacker_of_doubles(json_t *string, size_t count) {
    const char *digits = json_string_value(string);
    size_t size = json_string_length(string);
    bool fits = digits && size % DIGITS_PER_WORD == 0 && size / DIGITS_PER_WORD == count;
    return (fl_unpacker){.next = digits, .failed = !fits || strspn(digits, "0123456789abcdef") != size};
}

fl_unpacker fl_unpacker_of(json_t *string, size_t count) {
    return fl_unpacker_of_doubles(string, 2 * count);
}

void fl_unpack_doubles(fl_unpacker *unpacker, double *values, size_t count) {
    for (size_t i = 0; i < count && !unpacker->failed; i++) {
        uint64_t bits = 0;
        for (const char *digit = unpacker->next; digit < unpacker->next + DIGITS_PER_WORD; digit++)
            bits = bits << 4 | (uint64_t)((*digit & 15) + (*digit >> 6) * 9);
        unpacker->next += DIGITS_PER_WORD;
        memcpy(&values[i], &bits, sizeof bits);
        unpacker->failed = !unpacker->takes_any && !isfinite(values[i]);
    }
}

void fl_unpack(fl_unpacker *unpacker, fl_dd_array values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        fl_unpack_doubles(unpacker, &values.hi[i], 1);
        fl_unpack_doubles(unpacker, &values.lo[i], 1);
    }
}

json_t *fl_packed_array_json(fl_dd_array values, size_t count) {
    fl_text packed = {0};
    fl_pack(&packed, values, count);
    return fl_packed_json(&packed);
}

bool fl_unpack_array(json_t *string, fl_dd_array values, size_t count) {
    fl_unpacker unpacker = fl_unpacker_of(string, count);
    fl_unpack(&unpacker, values, count);
    return !unpacker.failed;
}
