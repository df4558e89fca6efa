#include "formula/number_codes.h"

#include <string.h>

#include "base/digits.h"
#include "kernels/dense_kernels.h"

/* Whole numbers below this, as identifiers mostly are, find their codes in a plain array. */
enum { LISTED_NUMBERS = 1 << 22 };

/* As in the cache, threads read without the levels' lock, and outgrown lists stay. */
typedef struct {
    _Atomic uint32_t *codes; /* a code plus one, or 0; one more than `size`, which stays 0 */
    size_t size;
} list;

struct fl_number_codes {
    const fl_factor *factor;
    _Atomic(const list *) listed;
    fl_level_cache others;
    fl_arena lists;
    /* How many of the first levels are whole numbers, whose names no other whole number repeats. */
    size_t own_levels;
};

fl_number_codes *fl_number_codes_create(fl_arena *arena, const fl_factor *factor) {
    static const _Atomic uint32_t no_code;
    static const list empty = {(_Atomic uint32_t *)&no_code, 0};
    fl_number_codes *known = factor->program.count > 0 ? FL_NEW(arena, fl_number_codes, 1) : NULL;
    if (known) {
        known->factor = factor;
        known->listed = &empty;
        fl_arena_attach(&known->lists, arena);
        fl_level_cache_init(&known->others, arena);
    }
    return known;
}

/* Returns its size. */
static size_t write_name(const fl_factor *factor, double value, fl_number_text *name) {
    bool is_condition = fl_program_is_condition(&factor->program);
    if (!is_condition && value == floor(value))
        return fl_write_number(value + 0.0, name->text);
    /* As in R, values that agree to 15 digits are one level, but long whole numbers stay apart. */
    *name = !is_condition ? fl_show_number(value, 15)
            : value != 0  ? (fl_number_text){"TRUE"}
                          : (fl_number_text){"FALSE"};
    return strlen(name->text);
}

/* Past the end of any list for a number that has no place in one. */
FL_INLINE size_t place_of(double value) {
    /* Adding 2^52 leaves a whole number in the low bits. */
    double raised = value + 0x1p52;
    uint64_t bits;
    memcpy(&bits, &raised, sizeof bits);
    return raised - 0x1p52 == value ? bits - 0x4330000000000000u : SIZE_MAX;
}

bool fl_is_hashed_number(double value) {
    return place_of(value) >= LISTED_NUMBERS;
}

FL_INLINE uint32_t listed_code(list listed, size_t place) {
    return place < listed.size ? atomic_load_explicit(&listed.codes[place], memory_order_acquire) - 1
                               : FL_UNSEEN;
}

static const list *list_with_place(fl_number_codes *known, size_t place) {
    const list *old = known->listed;
    if (place < old->size)
        return old;
    size_t size = fl_min(2 * (place + 1), LISTED_NUMBERS);
    list *longer = FL_NEW(&known->lists, list, 1);
    _Atomic uint32_t *codes = FL_NEW(&known->lists, _Atomic uint32_t, size + 1);
    if (known->lists.failed)
        return NULL;
    /* A few large numbers touch only a few pages. */
    for (size_t i = 0; i < old->size; i++)
        if (old->codes[i])
            atomic_store_explicit(&codes[i], old->codes[i], memory_order_relaxed);
    *longer = (list){codes, size};
    known->listed = longer;
    return longer;
}

static fitline_status add_level(fl_number_codes *known, double value, uint32_t *code, fitline_error *error) {
    fl_number_text name;
    size_t size = write_name(known->factor, value, &name);
    bool is_whole = value == floor(value);
    FL_TRY(fl_levels_add_locked(known->factor->levels, name.text, size, is_whole ? known->own_levels : 0,
                                code, error));
    known->own_levels += is_whole && *code == known->own_levels;
    return FITLINE_OK;
}

static fitline_status learn_listed(fl_number_codes *known, size_t place, uint32_t *code,
                                   fitline_error *error) {
    if ((*code = listed_code(*known->listed, place)) != FL_UNSEEN)
        return FITLINE_OK;
    FL_TRY(add_level(known, (double)place, code, error));
    const list *listed = list_with_place(known, place);
    if (listed)
        atomic_store_explicit(&listed->codes[place], *code + 1, memory_order_release);
    return listed ? FITLINE_OK : fl_no_memory(error);
}

static fitline_status learn(fl_number_codes *known, double value, uint32_t *code, fitline_error *error) {
    if (!fl_is_hashed_number(value))
        return learn_listed(known, place_of(value), code, error);
    *code = FL_NO_LEVEL;
    if (isnan(value) || fl_level_cache_search(&known->others, (const char *)&value, sizeof value, code))
        return FITLINE_OK;
    FL_TRY(add_level(known, value, code, error));
    return fl_level_cache_add(&known->others, (const char *)&value, sizeof value, *code, error);
}

fitline_status fl_code_numbers(fl_number_codes *known, const fl_kernels *kernels, const double *values,
                               size_t count, uint32_t *codes, fitline_error *error) {
    const list listed = *known->listed;
    kernels->dense->find_places(values, count, (uint32_t)listed.size, codes);
#pragma GCC unroll 4
    for (size_t row = 0; row < count; row++)
        codes[row] = atomic_load_explicit(&listed.codes[codes[row]], memory_order_acquire) - 1;
    uint32_t unseen = 0;
    for (size_t row = 0; row < count; row++)
        unseen += codes[row] == FL_UNSEEN;
    if (unseen > count / 2 && fl_is_hashed_number(values[count / 2]))
        fl_level_cache_find_numbers(&known->others, values, count, codes);
    size_t row = unseen ? 0 : count;
    while (row < count && (codes[row] != FL_UNSEEN || isnan(values[row])))
        row++;
    if (row == count)
        return FITLINE_OK;
    fitline_status status = FITLINE_OK;
    fl_levels_lock(known->factor->levels);
    for (; row < count && status == FITLINE_OK; row++)
        if (row > 0 && values[row] == values[row - 1])
            codes[row] = codes[row - 1];
        else if (codes[row] == FL_UNSEEN)
            status = learn(known, values[row], &codes[row], error);
    fl_levels_unlock(known->factor->levels);
    return status;
}
