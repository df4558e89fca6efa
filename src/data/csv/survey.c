/* Reads each column's notation off the file: from its first rows and, when a pass meets a cell that those
 * leave in doubt, from as many more as it takes. So it does not matter where the deciding cell stands. */
#include "data/csv/survey.h"

#include "base/limits.h"
#include "data/notation.h"
#include "platform/progress.h"

enum { SURVEY_BYTES = 64 << 10 };

/* Of the columns from `first` up to `end`. */
typedef struct {
    fl_dialect *dialect;
    size_t first, end;
    fl_clue_counts *counts;
} survey;

static void count_rows(const survey *s, const fl_chunk *chunk, size_t row, size_t end) {
    for (; row < end; row++) {
        if (!fl_is_table_row(chunk, row, &s->dialect->layout))
            continue;
        for (size_t field = s->first; field < s->end; field++)
            fl_count_clues(&s->counts[field - s->first], &s->dialect->given,
                           fl_chunk_cell(chunk, row, field));
    }
}

static void settle(const survey *s, bool is_complete) {
    fl_table_clues table = {.is_complete = is_complete, .has_semicolons = s->dialect->delimiter == ';'};
    for (size_t field = s->first; field < s->end; field++)
        fl_pool_clues(&table, &s->counts[field - s->first]);
    for (size_t field = s->first; field < s->end; field++) {
        fl_notation *notation = &s->dialect->notations[field];
        const fl_clue_counts *counts = &s->counts[field - s->first];
        fl_notation former = *notation;
        fl_settle_notation(notation, counts, &table);
        size_t misread =
            counts->clues[FL_DOUBTFUL_POINT] + (former.doubts_commas ? 0 : counts->clues[FL_DOUBTFUL_COMMA]);
        s->dialect->was_misread[field] |=
            former.decimal && former.decimal != notation->decimal && misread > 0;
    }
}

fitline_status fl_survey_first_rows(fl_arena *arena, const fl_chunk *chunk, size_t rows, fl_dialect *dialect,
                                    fitline_error *error) {
    size_t count = dialect->column_count;
    survey s = {dialect, 0, count, FL_NEW(chunk->arena, fl_clue_counts, count)};
    dialect->notations = FL_NEW(arena, fl_notation, count);
    dialect->was_misread = FL_NEW(arena, bool, count);
    FL_TRY(fl_arena_status(chunk->arena, error));
    FL_TRY(fl_arena_status(arena, error));
    for (size_t field = 0; field < count; field++)
        dialect->notations[field] = dialect->given;
    count_rows(&s, chunk, dialect->layout.data_row, rows);
    settle(&s, false);
    return FITLINE_OK;
}

static bool is_open(const fl_notation *notation, fl_cell_class doubt) {
    bool has_mark = notation->decimal && !notation->doubts_commas;
    return fl_may_be_settled(notation, doubt) && !(doubt == FL_CELL_AMBIGUOUS_NUMBER && has_mark);
}

/* Rows before `read_end` have been used, so all of those are counted before anything is changed. */
static fitline_status count_until_settled(const survey *s, fl_chunk *chunk, const fl_doubt *doubt,
                                          int64_t read_end, fitline_error *error) {
    int64_t offset = s->dialect->data_offset;
    FL_TRY(fl_source_rewind(chunk->source, error));
    while (is_open(&s->dialect->notations[doubt->place], doubt->class)) {
        FL_TRY(fl_progress_check(chunk->source->input.progress, error));
        FL_TRY(fl_chunk_read(chunk, offset, SURVEY_BYTES, FL_MAX_ROW_BYTES, error));
        size_t used = fl_chunk_row_start(chunk, chunk->scan.row_count);
        count_rows(s, chunk, 0, chunk->scan.row_count);
        chunk->line = fl_chunk_line_at(chunk, used);
        offset += (int64_t)used;
        bool is_complete = chunk->reaches_end && used == chunk->scan.size;
        if (offset >= read_end || is_complete)
            settle(s, is_complete);
        fl_source_release(chunk->source, offset);
    }
    return FITLINE_OK;
}

static fitline_status survey_file(fl_csv_file *file, const fl_kernels *kernels, const fl_doubt *doubt,
                                  int64_t read_end, fitline_error *error) {
    fl_dialect *dialect = &file->dialect;
    fl_arena scratch = {0};
    fl_chunk chunk = {.arena = &scratch,
                      .kernels = kernels,
                      .source = &file->source,
                      .line = dialect->data_line,
                      .scan.delimiter = dialect->delimiter};
    /* Any column may show the decimal mark, but only a column's own dates show their order. */
    bool is_of_dates = doubt->class == FL_CELL_AMBIGUOUS_DATE;
    survey s = {dialect, is_of_dates ? doubt->place : 0,
                is_of_dates ? doubt->place + 1 : dialect->column_count, NULL};
    s.counts = FL_NEW(&scratch, fl_clue_counts, s.end - s.first);
    fitline_status status = fl_arena_status(&scratch, error);
    if (status == FITLINE_OK)
        status = count_until_settled(&s, &chunk, doubt, is_of_dates ? 0 : read_end, error);
    fl_arena_free(&scratch);
    return status;
}

static size_t find_place(const fl_dialect *dialect, const char *name) {
    for (size_t place = 0; place < dialect->column_count; place++)
        if (dialect->columns[place].name && strcmp(dialect->columns[place].name, name) == 0)
            return place;
    return FL_NO_COLUMN;
}

/* The files are one table, so one whose dates show no order takes that of the others, if they agree. */
static fitline_status borrow_date_order(const fl_csv_table *table, fl_csv_file *file,
                                        const fl_kernels *kernels, size_t place, fitline_error *error) {
    unsigned orders = 0;
    for (fl_csv_file *other = table->files; other < table->files + table->file_count; other++) {
        fl_doubt doubt = {FL_CELL_AMBIGUOUS_DATE,
                          find_place(&other->dialect, file->dialect.columns[place].name)};
        if (other == file || doubt.place == FL_NO_COLUMN)
            continue;
        if (!other->dialect.notations[doubt.place].is_order_final) {
            other->source.input.progress = file->source.input.progress;
            fitline_status status = survey_file(other, kernels, &doubt, 0, error);
            fl_source_rest(&other->source);
            FL_TRY(status);
        }
        orders |= 1u << other->dialect.notations[doubt.place].date_order;
    }
    for (fitline_date_order order = FITLINE_DAY_FIRST; order <= FITLINE_MONTH_FIRST; order++)
        if ((orders & ~(1u << FITLINE_ORDER_DETECT)) == 1u << order)
            file->dialect.notations[place].date_order = order;
    return FITLINE_OK;
}

fitline_status fl_resolve_doubt(const fl_csv_table *table, fl_csv_file *file, const fl_kernels *kernels,
                                const fl_doubt *doubt, int64_t read_end, fitline_error *error) {
    fl_notation *notation = &file->dialect.notations[doubt->place];
    FL_TRY(survey_file(file, kernels, doubt, read_end, error));
    if (doubt->class != FL_CELL_AMBIGUOUS_DATE || notation->date_order != FITLINE_ORDER_DETECT)
        return FITLINE_OK;
    FL_TRY(borrow_date_order(table, file, kernels, doubt->place, error));
    for (fl_csv_file *other = table->files; other < table->files + table->file_count; other++) {
        size_t place = find_place(&other->dialect, file->dialect.columns[doubt->place].name);
        if (place != FL_NO_COLUMN && other->dialect.notations[place].date_order == FITLINE_ORDER_DETECT)
            other->dialect.notations[place].date_order = notation->date_order;
    }
    return FITLINE_OK;
}
