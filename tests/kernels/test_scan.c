#include <string.h>

#include "kernels/kernels.h"
#include "support/check.h"

enum {
    SHORT_BYTES = 400,
    BATCH_BYTES = 4096,
    MOST_BYTES = 3 * BATCH_BYTES,
    ROOM = MOST_BYTES + 2 * FL_TEXT_MARGIN
};

typedef struct {
    int32_t field_ends[ROOM], row_ends[ROOM];
    fl_scan scan;
} scanned;

static bool is_gap(char byte) {
    return byte == ' ' || byte == '\t';
}

/* The rules, a byte at a time. */
static void scan_slowly(fl_scan *scan) {
    enum { STARTING, BARE, QUOTED, CLOSED } state = STARTING;
    bool spans_lines = false;
    for (int32_t at = 0; at < (int32_t)scan->size; at++) {
        char byte = scan->text[at], next = scan->text[at + 1];
        bool breaks = byte == '\n' || (byte == '\r' && next != '\n');
        bool separates = scan->delimiter == ' ' ? is_gap(byte) && state != STARTING : byte == scan->delimiter;
        if (state == QUOTED) {
            spans_lines |= breaks;
            state = byte == '"' ? CLOSED : QUOTED;
            if (state == CLOSED && spans_lines && !strchr("\"\r\n \t", next) && next != scan->delimiter) {
                scan->is_malformed = true;
                return;
            }
        } else if (breaks || separates) {
            if (breaks)
                scan->row_ends[scan->row_count++] = (int32_t)scan->field_count;
            scan->field_ends[scan->field_count++] = at;
            state = STARTING;
        } else if (byte == '"' && state != BARE) {
            spans_lines &= state == CLOSED;
            state = QUOTED;
        } else if (!is_gap(byte) || state != STARTING) {
            state = BARE;
        }
    }
}

static void prepare(scanned *s, const char *text, size_t size, char delimiter) {
    s->scan = (fl_scan){.text = text,
                        .size = size,
                        .delimiter = delimiter,
                        .capacity = MOST_BYTES,
                        .field_ends = s->field_ends,
                        .row_ends = s->row_ends};
}

static void check_scanners(const char *text, size_t size, char delimiter) {
    static scanned want, got;
    prepare(&want, text, size, delimiter);
    scan_slowly(&want.scan);
    for (size_t k = 0; fl_kernels_available(k); k++) {
        prepare(&got, text, size, delimiter);
        fl_kernels_available(k)->scan(&got.scan);
        assert_int_equal(got.scan.is_malformed, want.scan.is_malformed);
        assert_int_equal(got.scan.field_count, want.scan.field_count);
        assert_int_equal(got.scan.row_count, want.scan.row_count);
        assert_memory_equal(got.field_ends, want.field_ends, want.scan.field_count * sizeof(int32_t));
        assert_memory_equal(got.row_ends, want.row_ends, want.scan.row_count * sizeof(int32_t));
    }
}

static void fill(uint64_t *seed, const char *alphabet, char *text, size_t size) {
    for (size_t i = 0; i < size; i++)
        text[i] = alphabet[test_below(seed, strlen(alphabet))];
}

TEST(every_scanner_agrees_with_a_byte_by_byte_one_on_random_text) {
    static const char *const alphabets[] = {"aaaa,,\n", "aaaaaaaa,,,\"\n\r ", "a,\"\"", "aaa  \t\"\n\r",
                                            ",\n"};
    uint64_t seed = 1;
    for (int round = 0; round < 10000; round++) {
        char buffer[SHORT_BYTES + 2 * FL_TEXT_MARGIN] = {0}, *text = buffer + FL_TEXT_MARGIN;
        const char *alphabet = alphabets[test_below(&seed, FL_COUNT(alphabets))];
        size_t size = test_below(&seed, SHORT_BYTES);
        fill(&seed, alphabet, text, size);
        check_scanners(text, size, strchr(alphabet, ',') ? ',' : ' ');
    }
}

TEST(quotes_and_returns_are_followed_from_one_batch_of_text_into_the_next) {
    uint64_t seed = 2;
    char buffer[ROOM] = {0}, *text = buffer + FL_TEXT_MARGIN;
    fill(&seed, "aaaa,,\n", text, MOST_BYTES);
    for (int round = 0; round < 150; round++) {
        for (size_t edge = BATCH_BYTES; edge < MOST_BYTES; edge += BATCH_BYTES)
            fill(&seed, "a,,\"\"\r\n", text + edge - 3, 6);
        check_scanners(text, MOST_BYTES, ',');
    }
}
