/* The parallel reader against a naive one, with task bounds falling everywhere. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "data/csv/csv.h"
#include "support/fits.h"

typedef struct {
    char delimiter, decimal;
    const char *line_end;
} style;

static void add_number(uint64_t *seed, style s, fl_text *text) {
    static const char *const gaps[] = {"", "NA", "n/a", "\"\""};
    char digits[64];
    double value = test_uniform(seed) * 1000;
    snprintf(digits, sizeof digits, test_below(seed, 4) ? "%.*f" : "%.*e", (int)test_below(seed, 17), value);
    if (strchr(digits, '.'))
        *strchr(digits, '.') = s.decimal;
    const char *wrapping = (const char *[]){"", "", "\"", " "}[test_below(seed, 4)];
    if (test_below(seed, 10) == 0)
        fl_text_add(text, gaps[test_below(seed, FL_COUNT(gaps))]);
    else
        fl_text_format(text, "%s%s%s", wrapping, digits, wrapping);
}

/* Quoted cells hold what looks like rows. */
static void add_word(uint64_t *seed, style s, fl_text *text) {
    static const char *const pieces[] = {
        "\"\"", "\n", "1", "b", "\"\"", "\r\n", "a rather long piece of text"};
    if (test_below(seed, 2)) {
        fl_text_add(text, (const char *[]){"ok", "5\" pipe", "서울", ""}[test_below(seed, 4)]);
        return;
    }
    fl_text_add(text, "\"w");
    for (size_t count = test_below(seed, 9); count > 0; count--)
        if (test_below(seed, 3))
            fl_text_add(text, pieces[test_below(seed, FL_COUNT(pieces))]);
        else
            fl_text_repeat(text, s.delimiter, 1);
    fl_text_add(text, "w\"");
}

static void write_table(uint64_t *seed, style s, fl_text *text) {
    fl_text_format(text, "x%cnote%cy", s.delimiter, s.delimiter);
    for (size_t rows = test_below(seed, 120); rows > 0; rows--) {
        fl_text_add(text, s.line_end);
        if (test_below(seed, 20) == 0)
            fl_text_add(text, s.line_end);
        add_number(seed, s, text);
        fl_text_repeat(text, s.delimiter, 1);
        add_word(seed, s, text);
        fl_text_repeat(text, s.delimiter, 1);
        add_number(seed, s, text);
    }
    fl_text_add(text, test_below(seed, 2) ? s.line_end : "");
}

static const char *read_cell_naively(const char *at, style s, char *cell) {
    bool is_inside = *at == '"';
    for (at += is_inside; *at && (is_inside || (*at != s.delimiter && *at != '\n' && *at != '\r')); at++) {
        if (is_inside && *at == '"')
            is_inside = *++at == '"' ? true : (at--, false);
        if ((*at != '"' || is_inside || at[1] == ' ') && *at != '\r')
            *cell++ = *at;
    }
    *cell = '\0';
    return at;
}

static double read_number_naively(char *cell, style s) {
    char *end;
    if (strchr(cell, s.decimal))
        *strchr(cell, s.decimal) = '.';
    double value = strtod(cell, &end);
    return end == cell ? NAN : value;
}

static void describe_row(double x, const char *note, double y, fl_text *out) {
    fl_text_format(out, "%a|%s|%a\n", isnan(x) ? NAN : x, note, isnan(y) ? NAN : y);
}

static void read_naively(const char *at, style s, fl_text *out) {
    for (at += strcspn(at, "\r\n"); *(at += strspn(at, "\r\n"));) {
        char x[64], note[512], y[64];
        at = read_cell_naively(read_cell_naively(read_cell_naively(at, s, x) + 1, s, note) + 1, s, y);
        if (*x || *note || *y)
            describe_row(read_number_naively(x, s), note, read_number_naively(y, s), out);
    }
}

typedef struct {
    fl_levels *notes;
    fl_text all;
} listing;

static void *create_text(void *context, fl_arena *arena) {
    (void)context;
    fl_text *text = FL_NEW(arena, fl_text, 1);
    fl_text_attach(text, arena);
    return text;
}

static void *create_nothing(void *context, fl_arena *arena, size_t rows) {
    (void)arena;
    (void)rows;
    return context;
}

static void clear_text(void *context, void *text) {
    (void)context;
    ((fl_text *)text)->size = 0;
}

static fitline_status list_rows(void *context, void *scratch, void *text, const fl_block *block,
                                fitline_error *error) {
    (void)scratch;
    (void)error;
    for (size_t row = 0; row < block->rows; row++) {
        uint32_t code = block->cells[1].codes[row];
        const char *note = code == FL_NO_LEVEL ? "" : fl_levels_name(((listing *)context)->notes, code);
        describe_row(block->cells[0].numbers[row], note, block->cells[2].numbers[row], text);
    }
    return FITLINE_OK;
}

static fitline_status append_rows(void *context, void *text, fitline_error *error) {
    (void)error;
    fl_text_add(&((listing *)context)->all, fl_text_string(text));
    return FITLINE_OK;
}

static void expect_rows(fitline_data *data, const fl_kernels *kernels, int threads, const char *want) {
    fl_arena arena = {0};
    listing got = {.notes = fl_levels_create(&arena)};
    const fl_field fields[] = {{.column = 0, .kind = FL_NUMBER, .is_settled = true},
                               {.column = 1, .kind = FL_TEXT, .is_settled = true, .levels = got.notes},
                               {.column = 2, .kind = FL_NUMBER, .is_settled = true}};
    fl_pass pass = {.fields = fields,
                    .field_count = 3,
                    .consumer = {&got, create_nothing, create_text, clear_text, list_rows, append_rows, 0, 0},
                    .run = &(fitline_run){.threads = threads},
                    .kernels = kernels};
    EXPECT_OK(data->pass(data, &pass, &test_error));
    assert_string_equal(fl_text_string(&got.all), want);
    fl_text_free(&got.all);
    fl_arena_free(&arena);
}

TEST(any_split_into_tasks_gives_the_rows_that_a_naive_reader_gives) {
    static const style styles[] = {
        {',', '.', "\n"}, {';', ',', "\r\n"}, {'\t', '.', "\r"}, {',', '.', "\r\n"}};
    uint64_t seed = 5;
    for (size_t round = 0; round < 200; round++) {
        style s = styles[round % FL_COUNT(styles)];
        fl_text text = {0}, want = {0};
        write_table(&seed, s, &text);
        read_naively(fl_text_string(&text), s, &want);
        /* An encoding sends the text through the window that pipes use. */
        fitline_csv_options options = {.delimiter = s.delimiter,
                                       .decimal = s.decimal,
                                       .header = FITLINE_HEADER_PRESENT,
                                       .fixed_skip = true,
                                       .encoding = round % 3 ? NULL : "ISO-10646/UTF-8/"};
        fitline_data *data;
        EXPECT_OK(fitline_data_from_bytes("random", text.bytes, text.size, &options, &data, &test_error));
        for (size_t k = 0; fl_kernels_available(k); k++) {
            ((fl_csv_table *)data)->task_bytes = 1 + test_below(&seed, round % 2 ? 40 : 4000);
            expect_rows(data, fl_kernels_available(k), 1 + (int)test_below(&seed, 3), fl_text_string(&want));
        }
        fitline_data_destroy(data);
        fl_text_free(&text);
        fl_text_free(&want);
    }
}

TEST(an_error_names_its_physical_line_wherever_the_tasks_are_cut) {
    static const struct {
        const char *last_rows, *message;
    } faults[] = {{"oops,,1\n2,,2\n", "test.csv:8: column 'x' holds \"oops\""},
                  {"1,,2,3\n2,,2\n", "test.csv:8: the row has 4 fields"},
                  {"2,,2\r\n-1,,1", "test.csv:9: log(x) has no finite value"},
                  {"1,\"open,2\n3,\"next\",4\n", "test.csv:8: the quote that opens field 2"}};
    for (size_t i = 0; i < FL_COUNT(faults); i++)
        for (size_t task_bytes = 1; task_bytes < 80; task_bytes++) {
            char text[128];
            snprintf(text, sizeof text, "x,note,y\n1,\"a\n1,2,3\r\nb\",2\n\n2,,3\r3,c,5\n%s",
                     faults[i].last_rows);
            fitline_data *data = csv_table(text);
            ((fl_csv_table *)data)->task_bytes = task_bytes;
            fitline_model *model;
            EXPECT_FAILURE(fitline_fit("y ~ log(x)", data, NULL, &model, &test_error), FITLINE_BAD_DATA,
                           faults[i].message);
            fitline_data_destroy(data);
        }
}
