/* Finds the separators of delimited text, 64 bytes at a time, as masks with a bit for each byte. */
#include "kernels/simd/vector.h"

enum { STRIDE = 64, BATCH = 64, USUAL_BITS = 10 };

FL_INLINE uint64_t matches(const char *text, char wanted) {
#if defined(__AVX512F__)
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(text), _mm512_set1_epi8(wanted));
#else
    uint64_t mask = 0;
    UNROLLED
    for (size_t at = 0; at < STRIDE; at += sizeof(octets)) {
        octets bytes;
        memcpy(&bytes, text + at, sizeof bytes);
        words equal = (words)(bytes == (uint8_t)wanted);
#if defined(__AVX2__)
        mask |= (uint64_t)(uint32_t)_mm256_movemask_epi8((__m256i)equal) << at;
#elif defined(__x86_64__)
        mask |= (uint64_t)(uint32_t)_mm_movemask_epi8((__m128i)equal) << at;
#else
        /* Give each byte its own bit, and add the bytes up with a product. */
        for (size_t lane = 0; lane < LANES; lane++)
            mask |= ((equal[lane] & 0x8040201008040201u) * 0x0101010101010101u >> 56) << (at + 8 * lane);
#endif
    }
    return mask;
#endif
}

/* Bit i of the result is the parity of bits 0 to i. */
FL_INLINE uint64_t running_parity(uint64_t mask) {
#if defined(__PCLMUL__)
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)mask), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
#else
    UNROLLED
    for (int distance = 1; distance < 64; distance *= 2)
        mask ^= mask << distance;
    return mask;
#endif
}

/* The bits of `mask` that stand where `among` has one, packed together. */
FL_INLINE uint64_t packed(uint64_t mask, uint64_t among) {
#if defined(__BMI2__)
    return _pext_u64(mask, among);
#else
    uint64_t result = 0;
    for (; mask; mask &= mask - 1)
        result |= (uint64_t)1 << __builtin_popcountll(among & ((mask & -mask) - 1));
    return result;
#endif
}

/* Writes base + the place of each set bit, and returns how many. It may write up to 70 entries: writing as
 * many as a mask usually has at most keeps the branches predictable. */
FL_INLINE size_t list_bits(uint64_t mask, int32_t base, int32_t *out) {
    size_t count = (size_t)__builtin_popcountll(mask);
    size_t at = 0;
#if defined(__AVX512F__)
    const words places = (words){0, 1, 2, 3, 4, 5, 6, 7} * 0x0808080808080808u + 0x0706050403020100u;
    /* The merging form, because some processors make the zeroing one wait for its old destination. */
    __m512i listed = _mm512_mask_compress_epi8((__m512i)places, mask, (__m512i)places);
    for (;; listed = _mm512_alignr_epi32(listed, listed, 4)) {
        __m512i widened = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(listed));
        _mm512_storeu_si512(out + at, _mm512_add_epi32(widened, _mm512_set1_epi32(base)));
        if (__builtin_expect((at += 16) >= count, 1))
            break;
    }
#else
    do {
        UNROLLED
        for (size_t i = 0; i < USUAL_BITS; i++) {
#if defined(__BMI__)
            int32_t place = (int32_t)_tzcnt_u64(mask);
#else
            int32_t place = __builtin_ctzll(mask | (uint64_t)1 << 63);
#endif
            ((volatile int32_t *)out)[at + i] = base + place;
            mask &= mask - 1;
        }
    } while ((at += USUAL_BITS) < count);
#endif
    return count;
}

static bool is_break(char byte) {
    return byte == '\n' || byte == '\r';
}

static bool is_space(char byte) {
    return byte == ' ' || byte == '\t';
}

static bool separates(const fl_scan *scan, char byte) {
    return byte == scan->delimiter || is_break(byte) || (scan->delimiter == ' ' && is_space(byte));
}

static bool starts_field(const fl_scan *scan, ptrdiff_t at) {
    while (at > 0 && !separates(scan, scan->text[at - 1]) && is_space(scan->text[at - 1]))
        at--;
    return at == 0 || separates(scan, scan->text[at - 1]);
}

typedef struct {
    uint64_t inside;      /* all ones if the last stride ended inside quotes */
    uint64_t just_closed; /* 1 if its last byte was a closing quote */
    ptrdiff_t opened;     /* the last quote that opened a field */
    ptrdiff_t last_break; /* the last line break inside quotes */
} quote_state;

/* A quote that was never closed shows itself where the next field's opening quote seems to close it. */
static bool closes_badly(const fl_scan *scan, ptrdiff_t opened, ptrdiff_t at, ptrdiff_t last_break) {
    char next = scan->text[at + 1];
    if (next == '"' || next == '\0' || separates(scan, next) || is_space(next))
        return false;
    for (ptrdiff_t i = at; i > opened && at - i < STRIDE; i--)
        if (is_break(scan->text[i]))
            return true;
    return last_break > opened;
}

/* Takes the quotes one by one. Returns those that open or close, without those that are mere characters. */
static __attribute__((noinline)) uint64_t special_quotes(fl_scan *scan, quote_state state, ptrdiff_t base,
                                                         uint64_t quotes) {
    uint64_t special = 0;
    bool is_inside = state.inside != 0;
    ptrdiff_t closed = state.just_closed ? base - 1 : -2;
    for (; quotes; quotes &= quotes - 1) {
        ptrdiff_t at = base + __builtin_ctzll(quotes);
        if (is_inside) {
            if (closes_badly(scan, state.opened, at, state.last_break)) {
                scan->is_malformed = true;
                break;
            }
            closed = at;
        } else if (at != closed + 1) {
            if (!starts_field(scan, at))
                continue;
            state.opened = at;
        }
        is_inside = !is_inside;
        special |= quotes & -quotes;
    }
    return special;
}

FL_INLINE ptrdiff_t last_bit(uint64_t mask, ptrdiff_t base, ptrdiff_t otherwise) {
    return mask ? base + 63 - __builtin_clzll(mask) : otherwise;
}

/* The mask of bytes inside quotes. `marks` are the delimiters and line breaks. */
FL_INLINE uint64_t quoted_bytes(fl_scan *scan, quote_state *state, ptrdiff_t base, uint64_t quotes,
                                uint64_t marks) {
    const char *text = scan->text + base;
    uint64_t inside = running_parity(quotes) ^ state->inside;
    uint64_t before = (uint64_t)(text[-1] == scan->delimiter) | (text[-1] == '\n') | state->just_closed;
    uint64_t after = (uint64_t)(text[STRIDE] == scan->delimiter) | (text[STRIDE] == '\n');
    uint64_t may_open = (marks | quotes) << 1 | before;
    uint64_t may_close = (marks | quotes) >> 1 | after << 63;
    if (__builtin_expect((quotes & ~((inside & may_open) | (~inside & may_close))) != 0, 0)) {
        quotes = special_quotes(scan, *state, base, quotes);
        inside = running_parity(quotes) ^ state->inside;
    }
    uint64_t closing = quotes & ~inside;
    state->opened = last_bit(quotes & inside & ~(closing << 1 | state->just_closed), base, state->opened);
    state->just_closed = closing >> 63;
    state->inside = (uint64_t)((int64_t)inside >> 63);
    return inside;
}

FL_INLINE uint64_t space_matches(const char *text) {
    return matches(text, ' ') | matches(text, '\t');
}

/* Of each run of spaces that follows a field, the first. */
FL_INLINE uint64_t first_spaces(const char *text, bool is_first_stride) {
    uint64_t after_gap = space_matches(text - 1) | matches(text - 1, '\n') | matches(text - 1, '\r');
    return space_matches(text) & ~(after_gap | is_first_stride);
}

/* Some strides. Each step has a short loop over them, which keeps more of them under way than one long one.
 */
typedef struct {
    size_t base, count;
    uint64_t ends[BATCH], breaks[BATCH]; /* of fields, and of rows */
    bool has_returns, has_quotes;
} batch;

/* Takes no account of quotes, nor of returns unless it minds them, but notes whether there are any. */
FL_INLINE void find_separators(const fl_scan *scan, batch *b, bool by_spaces, bool minds_returns) {
    const char delimiter = scan->delimiter, *text = scan->text + b->base;
    uint64_t all_returns = 0, all_quotes = 0;
    for (size_t i = 0, count = b->count; i < count; i++, text += STRIDE) {
        uint64_t returns = matches(text, '\r'), breaks = matches(text, '\n');
        uint64_t delimiters = by_spaces ? first_spaces(text, text == scan->text) : matches(text, delimiter);
        if (minds_returns)
            breaks |= returns & ~(breaks >> 1 | (uint64_t)(text[STRIDE] == '\n') << 63);
        all_returns |= returns;
        all_quotes |= matches(text, '"');
        b->breaks[i] = breaks;
        b->ends[i] = delimiters | breaks;
    }
    b->has_returns = all_returns != 0;
    b->has_quotes = all_quotes != 0;
}

/* A malformed quote cuts the batch short. */
FL_INLINE void drop_quoted_separators(fl_scan *scan, batch *b, quote_state *state, bool by_spaces) {
    for (size_t i = 0; i < b->count; i++) {
        ptrdiff_t base = (ptrdiff_t)(b->base + i * STRIDE);
        const char *text = scan->text + base;
        uint64_t marks = b->ends[i] | matches(text, '\r') | (by_spaces ? space_matches(text) : 0);
        uint64_t inside = quoted_bytes(scan, state, base, matches(text, '"'), marks);
        state->last_break = last_bit(b->breaks[i] & inside, base, state->last_break);
        b->ends[i] &= ~inside;
        b->breaks[i] &= ~inside;
        if (scan->is_malformed)
            b->count = i + 1;
    }
}

/* The rows are listed from a bit for each field, which is set if the field ends a row. */
FL_INLINE void list_separators(fl_scan *scan, const batch *b) {
    int32_t *field_ends = scan->field_ends + scan->field_count;
    uint64_t ends_row[BATCH + 1], word = 0;
    size_t fields = 0;
    for (size_t i = 0, count = b->count; i < count; i++) {
        uint64_t bits = packed(b->breaks[i], b->ends[i]);
        size_t next = fields + list_bits(b->ends[i], (int32_t)(b->base + i * STRIDE), field_ends + fields);
        ends_row[fields / 64] = word |= bits << fields % 64;
        uint64_t overflow = bits >> 1 >> (63 - fields % 64);
        word = (word & -(uint64_t)((fields ^ next) < 64)) | overflow;
        fields = next;
    }
    ends_row[fields / 64] = word;
    size_t rows = scan->row_count;
    for (size_t field = 0; field < fields; field += 64)
        rows += list_bits(ends_row[field / 64], (int32_t)(scan->field_count + field), scan->row_ends + rows);
    scan->row_count = rows;
    scan->field_count += fields;
}

FL_INLINE void scan_text(fl_scan *scan, bool by_spaces) {
    quote_state state = {.opened = -1, .last_break = -1};
    batch b;
    for (b.base = 0; b.base < scan->size && scan->field_count < scan->capacity && !scan->is_malformed;
         b.base += b.count * STRIDE) {
        size_t most_bytes = fl_min(scan->size - b.base, scan->capacity - scan->field_count);
        b.count = fl_min((most_bytes + STRIDE - 1) / STRIDE, BATCH);
        if (!scan->has_returns) {
            find_separators(scan, &b, by_spaces, false);
            scan->has_returns = b.has_returns;
        }
        if (scan->has_returns)
            find_separators(scan, &b, by_spaces, true);
        if (b.has_quotes || state.inside || state.just_closed)
            drop_quoted_separators(scan, &b, &state, by_spaces);
        list_separators(scan, &b);
    }
    scan->open_quote = state.inside ? state.opened : -1;
    scan->has_quotes = state.opened >= 0;
    scan->has_quoted_breaks = state.last_break >= 0;
}

void FL_KERNEL(scan)(fl_scan *scan) {
    scan->field_count = scan->row_count = 0;
    scan->is_malformed = scan->has_returns = false;
    if (scan->delimiter == ' ')
        scan_text(scan, true);
    else
        scan_text(scan, false);
}
