/* Each row's residual and influence, as CSV or in an array. Threads do all but the row numbers, which
 * depend on the rows before. */
#include <stdlib.h>
#include <string.h>

#include "base/csv_cell.h"
#include "base/digits.h"
#include "fit/group_walk.h"
#include "inference/family_rows.h"
#include "inference/row_pass.h"
#include "platform/output_file.h"

enum { LINEAR_STATISTICS = 5, STATISTICS = 7, BATCH_ROWS = 64 };

/* Comes before each line of a task. */
typedef struct {
    int64_t row;
    size_t size;
} line_head;

typedef struct {
    const fitline_writer *writer;
    fl_powers_of_ten powers;
    const fitline_run *run;
    fl_text prefix; /* the cells of the group, and of the response if there are several */
    fl_text lines;
} stream;

static void find_statistics(const fl_row_pass *pass, const fl_fitted_rows *rows, size_t row,
                            double *statistics) {
    const fitline_summary *summary = &pass->source.model->summaries[pass->source.response];
    *statistics++ = fl_fitted_value(pass, rows, row);
    *statistics++ =
        summary->sse == 0 && !(summary->sigma > 0) ? 0 : rows->residuals[row]; /* exact, but for rounding */
    fl_influence influence = rows->means
                                 ? fl_family_influence(pass, rows, row)
                                 : fl_influence_of(summary, rows->standardized[row], rows->leverages[row]);
    *statistics++ = influence.studentized;
    *statistics++ = influence.leverage;
    *statistics++ = influence.cooks_distance;
    *statistics++ = rows->means ? copysign(sqrt(fmax(rows->deviances[row], 0)), rows->residuals[row]) : NAN;
    *statistics = rows->means ? rows->pearson[row] : NAN;
}

static void visit(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    const stream *s = pass->context;
    double statistics[BATCH_ROWS * STATISTICS];
    char text[BATCH_ROWS * STATISTICS * FL_NUMBER_BYTES + FL_TEXT_MARGIN];
    size_t width = rows->means ? STATISTICS : LINEAR_STATISTICS;
    uint32_t ends[BATCH_ROWS + 1] = {0};
    for (size_t first = 0; first < rows->count; first += BATCH_ROWS) {
        size_t count = fl_min(BATCH_ROWS, rows->count - first);
        for (size_t i = 0; i < count; i++)
            find_statistics(pass, rows, first + i, statistics + i * width);
        pass->kernels->write_numbers(&(fl_number_rows){statistics, count, width, ""}, &s->powers, text,
                                     ends + 1);
        for (size_t i = 0; i < count; i++) {
            line_head head = {partial->rows_read + (int64_t)fl_rows_origin(rows->rows, first + i),
                              ends[i + 1] - ends[i]};
            fl_text_add_bytes(&partial->records, (const char *)&head, sizeof head);
            fl_text_add_bytes(&partial->records, text + ends[i], head.size);
        }
    }
}

static fitline_status commit(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    stream *s = pass->context;
    for (size_t at = 0; at < partial->records.size;) {
        line_head head;
        memcpy(&head, partial->records.bytes + at, sizeof head);
        fl_text_add_bytes(&s->lines, s->prefix.bytes, s->prefix.size);
        fl_text_add_integer(&s->lines, fl_original_row(pass->source.data, pass->rows_read + head.row) + 1);
        fl_text_add(&s->lines, ",");
        fl_text_add_bytes(&s->lines, partial->records.bytes + at + sizeof head, head.size);
        at += sizeof head + head.size;
    }
    s->lines.failed |= s->prefix.failed;
    return fl_text_flush(&s->lines, s->writer, error);
}

/* A lone model is a group with no name. */
static fitline_status write_group(void *context, const fl_visited_group *group, fitline_error *error) {
    stream *s = context;
    const fitline_model *model = group->model;
    for (size_t r = 0; r < model->solution.response_count; r++) {
        s->prefix.size = 0;
        if (group->name)
            fl_text_add_leading_cell(&s->prefix, group->name);
        if (model->solution.response_count > 1)
            fl_text_add_leading_cell(&s->prefix, model->summaries[r].response);
        fl_arena arena = {0};
        fl_row_pass pass = {.source = {.model = model, .response = r, .data = group->table, .run = s->run},
                            .needs = FL_NEEDS_LEVERAGES,
                            .context = s,
                            .visit = visit,
                            .commit = commit};
        fitline_status status = fl_row_pass_run(&arena, &pass, error);
        fl_arena_free(&arena);
        FL_TRY(status);
    }
    return FITLINE_OK;
}

fitline_status fitline_residuals_write(const fitline_model *model, fitline_data *data, const fitline_run *run,
                                       const fitline_writer *writer, fitline_error *error) {
    if (!model || !data || !writer)
        return fl_fail(error, FITLINE_BAD_CALL, "residuals need a model, its data and a writer");
    stream s = {.writer = writer, .run = run};
    fl_powers_of_ten_fill(&s.powers);
    fl_text_format(&s.lines, "%s%srow,fitted,residual,studentized,leverage,cooks_distance%s\n",
                   model->groups ? "group," : "", model->solution.response_count > 1 ? "response," : "",
                   model->solution.family ? ",deviance_residual,pearson_residual" : "");
    fitline_status status = model->groups
                                ? fl_walk_groups(model->groups, data, run, write_group, &s, error)
                                : write_group(&s, &(fl_visited_group){.model = model, .table = data}, error);
    fl_text_free(&s.prefix);
    fl_text_free(&s.lines);
    return status;
}

fitline_status fitline_residuals_save(const fitline_model *model, fitline_data *data, const fitline_run *run,
                                      const char *path, fitline_error *error) {
    if (!path)
        return fl_fail(error, FITLINE_BAD_CALL, "a file of residuals needs a path");
    fl_output_file file;
    FL_TRY(fl_output_open(&file, path, error));
    return fl_output_close(&file, fitline_residuals_write(model, data, run, &file.writer, error), error);
}

typedef struct {
    fitline_residual *next, *end;
    size_t response;
    const fitline_run *run;
} residual_array;

static void record_rows(const fl_row_pass *pass, const fl_fitted_rows *rows, fl_partial *partial) {
    for (size_t row = 0; row < rows->count; row++) {
        double f[STATISTICS];
        find_statistics(pass, rows, row, f);
        int64_t origin = partial->rows_read + (int64_t)fl_rows_origin(rows->rows, row);
        fitline_residual record = {origin, f[0], f[1], f[2], f[3], f[4], f[5], f[6]};
        fl_text_add_bytes(&partial->records, (const char *)&record, sizeof record);
    }
}

static fitline_status copy_rows(const fl_row_pass *pass, fl_partial *partial, fitline_error *error) {
    residual_array *array = pass->context;
    for (size_t at = 0; at < partial->records.size; at += sizeof *array->next) {
        if (array->next == array->end)
            return fl_fail(error, FITLINE_BAD_DATA, "the data has more rows than the model was fitted to");
        memcpy(array->next, partial->records.bytes + at, sizeof *array->next);
        array->next->row = fl_original_row(pass->source.data, pass->rows_read + array->next->row);
        array->next++;
    }
    return FITLINE_OK;
}

static fitline_status list_group(void *context, const fl_visited_group *group, fitline_error *error) {
    residual_array *array = context;
    fl_arena arena = {0};
    fl_row_pass pass = {.source = {.model = group->model,
                                   .response = array->response,
                                   .data = group->table,
                                   .run = array->run},
                        .needs = FL_NEEDS_LEVERAGES,
                        .context = array,
                        .visit = record_rows,
                        .commit = copy_rows};
    fitline_status status = fl_row_pass_run(&arena, &pass, error);
    fl_arena_free(&arena);
    return status;
}

static int by_row(const void *first, const void *second) {
    const fitline_residual *a = first, *b = second;
    return (a->row > b->row) - (a->row < b->row);
}

fitline_status fitline_residuals(const fitline_model *model, size_t response, fitline_data *data,
                                 const fitline_run *run, fitline_residual *residuals, fitline_error *error) {
    if (!model || !data || !residuals || response >= model->solution.response_count)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "residuals need a model, one of its responses, its data and room");
    size_t count = (size_t)model->summaries[response].n;
    residual_array array = {residuals, residuals + count, response, run};
    if (!model->groups)
        return list_group(&array, &(fl_visited_group){.model = model, .table = data}, error);
    FL_TRY(fl_walk_groups(model->groups, data, run, list_group, &array, error));
    qsort(residuals, count, sizeof *residuals, by_row);
    return FITLINE_OK;
}
