/* Streams predictions, in order, as CSV, as JSON or into an array. Threads do the formatting. */
#include <inttypes.h>
#include <string.h>

#include "base/csv_cell.h"
#include "base/digits.h"
#include "inference/predictor.h"
#include "output/json_writer.h"

typedef enum { AS_DOUBLES, AS_CSV, AS_JSON } row_format;

/* One row's values. `block` is NULL for a blank row. */
typedef struct {
    const double *values;
    const char *csv; /* the same as a line of text, for CSV output */
    size_t csv_size;
    const fl_block *block;
    size_t row;
    fl_number_batch *batch; /* for JSON output; may be NULL */
} predicted_row;

typedef struct {
    fl_predictor predictor;
    row_format format;
    const fitline_writer *writer;
    size_t *kept, kept_columns;
    fl_powers_of_ten powers;
    fl_text head; /* held back until there is a row, so that an early failure writes nothing */
    fl_text blank_row;
    int64_t waiting_blanks; /* written only if data follows */
    fitline_predict_counts counts;
} stream;

typedef struct {
    fl_text text;
    fitline_predict_counts counts;
    int64_t leading_blanks, trailing_blanks;
} stream_part;

static const char *const value_names[] = {"fit", "lower", "upper"};

typedef struct {
    fl_prediction_space *space;
    fl_text csv;
    uint32_t *row_ends;
    fl_number_batch batch;
} stream_scratch;

static bool has_classes(const stream *s) {
    return fl_is_multinomial(s->predictor.model->solution.family);
}

/* Of one response or class. */
static size_t values_of_each(const stream *s) {
    return s->predictor.interval ? FL_COUNT(value_names) : 1;
}

/* NULL for a row with no prediction. */
static const char *likeliest_class(const stream *s, const double *values) {
    size_t likeliest = 0, each = values_of_each(s);
    for (size_t i = each; i < s->predictor.width; i += each)
        likeliest = values[i] > values[likeliest] ? i : likeliest;
    return isnan(values[0]) ? NULL : s->predictor.model->solution.classes.names[likeliest / each];
}

static void add_csv_row(const stream *s, const predicted_row *row, fl_text *out) {
    if (s->kept_columns && row->block)
        row->block->copy_row(row->block, row->row, out);
    else
        fl_text_repeat(out, ',', s->kept_columns);
    if (has_classes(s)) {
        const char *likeliest = likeliest_class(s, row->values);
        fl_text_add_leading_cell(out, likeliest ? likeliest : "");
    }
    fl_text_add_bytes(out, row->csv, row->csv_size);
}

static void add_csv_values(const stream *s, const double *values, size_t rows, uint32_t *row_ends,
                           fl_text *out) {
    size_t width = s->predictor.width;
    /* Readers skip an empty line, so a lone missing cell is quoted. */
    fl_number_rows numbers = {values, rows, width, width + s->kept_columns == 1 ? "\"\"" : ""};
    char *room = fl_text_room(out, rows * width * FL_NUMBER_BYTES + FL_TEXT_MARGIN);
    if (room)
        out->size += s->predictor.source.reading.kernels->write_numbers(&numbers, &s->powers, room, row_ends);
}

static void add_json_members(fl_json *json, const double *values, bool has_interval) {
    fl_json_add_number(json, "fit", values[0]);
    if (has_interval) {
        fl_json_add_number(json, "lower", values[1]);
        fl_json_add_number(json, "upper", values[2]);
    }
}

static void add_json_classes(const stream *s, fl_json *json, const double *values) {
    fl_json_add_string(json, "class", likeliest_class(s, values));
    const char *name = s->predictor.scale == FITLINE_LINK_SCALE ? "log_odds" : "probabilities";
    for (size_t figure = 0, each = values_of_each(s); figure < each; figure++) {
        fl_json_open_object(json, figure ? value_names[figure] : name);
        for (size_t i = figure; i < s->predictor.width; i += each) {
            fl_json_add_name(json, s->predictor.model->solution.classes.names[i / each]);
            fl_json_add_number(json, NULL, values[i]);
        }
        fl_json_close_object(json);
    }
}

/* With several responses, a row has a member for each. Every row starts with a comma; the first one's is not
 * written. */
static void add_json_row(const stream *s, const predicted_row *row, fl_text *out) {
    const fl_solution *solution = &s->predictor.model->solution;
    size_t responses = has_classes(s) ? 0 : solution->response_count;
    fl_json json = fl_json_resume_records(out, true);
    json.batch = row->batch;
    fl_json_open_object(&json, NULL);
    if (has_classes(s))
        add_json_classes(s, &json, row->values);
    if (responses == 1)
        add_json_members(&json, row->values, s->predictor.interval);
    for (size_t r = 0; r < responses && responses > 1; r++) {
        fl_json_add_name(&json, solution->responses[r].label);
        fl_json_open_object(&json, NULL);
        add_json_members(&json, row->values + r * (s->predictor.width / responses), s->predictor.interval);
        fl_json_close_object(&json);
    }
    fl_json_close_object(&json);
}

static void add_row(const stream *s, const predicted_row *row, fl_text *out) {
    if (s->format == AS_CSV)
        add_csv_row(s, row, out);
    else if (s->format == AS_JSON)
        add_json_row(s, row, out);
    else
        fl_text_add_bytes(out, (const char *)row->values, s->predictor.width * sizeof(double));
}

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    const stream *s = context;
    stream_scratch *scratch = FL_NEW(arena, stream_scratch, 1);
    if (!scratch)
        return NULL;
    scratch->space = fl_prediction_space_create(arena, &s->predictor, block_rows);
    scratch->row_ends = FL_NEW(arena, uint32_t, block_rows);
    scratch->batch =
        (fl_number_batch){s->predictor.source.reading.kernels, &s->powers, .width = 1, .missing = "null"};
    fl_text_attach(&scratch->csv, arena);
    fl_text_attach(&scratch->batch.text, arena);
    return scratch;
}

static void *create_part(void *context, fl_arena *arena) {
    (void)context;
    stream_part *part = FL_NEW(arena, stream_part, 1);
    if (part)
        fl_text_attach(&part->text, arena);
    return part;
}

static void reset(void *context, void *argument) {
    stream_part *part = argument;
    (void)context;
    part->text.size = 0;
    *part = (stream_part){.text = part->text};
}

static void add_row_or_blank(const stream *s, const predicted_row *row, stream_part *part) {
    if (row->block->is_blank && row->block->is_blank[row->row]) {
        *(part->counts.rows ? &part->trailing_blanks : &part->leading_blanks) += 1;
        part->counts.incomplete -= s->predictor.source.reading.field_count > 0;
        return;
    }
    fl_text *out = row->batch ? &row->batch->text : &part->text;
    for (; part->trailing_blanks > 0; part->trailing_blanks--, part->counts.rows++)
        fl_text_add_bytes(out, s->blank_row.bytes, s->blank_row.size);
    add_row(s, row, out);
    part->counts.rows++;
}

static fitline_status add(void *context, void *space, void *argument, const fl_block *block,
                          fitline_error *error) {
    const stream *s = context;
    stream_scratch *scratch = space;
    stream_part *part = argument;
    predicted_row row = {.block = block};
    FL_TRY(fl_predict_block(scratch->space, block, &row.values, &part->counts, error));
    bool is_csv = s->format == AS_CSV;
    bool has_text = s->format == AS_JSON || s->kept_columns || (is_csv && has_classes(s));
    if (!has_text && !block->is_blank && !part->trailing_blanks) {
        if (is_csv)
            add_csv_values(s, row.values, block->rows, scratch->row_ends, &part->text);
        else
            fl_text_add_bytes(&part->text, (const char *)row.values,
                              block->rows * s->predictor.width * sizeof(double));
        part->counts.rows += (int64_t)block->rows;
        return FITLINE_OK;
    }
    scratch->csv.size = 0;
    if (is_csv)
        add_csv_values(s, row.values, block->rows, scratch->row_ends, &scratch->csv);
    if (scratch->csv.failed)
        return fl_no_memory(error);
    scratch->batch.out = &part->text;
    row.batch = s->format == AS_JSON ? &scratch->batch : NULL;
    for (; row.row < block->rows; row.row++, row.values += s->predictor.width) {
        if (is_csv) {
            size_t start = row.row ? scratch->row_ends[row.row - 1] : 0;
            row.csv = scratch->csv.bytes + start;
            row.csv_size = scratch->row_ends[row.row] - start;
        }
        add_row_or_blank(s, &row, part);
    }
    if (row.batch)
        fl_number_batch_flush(row.batch);
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *argument, fitline_error *error) {
    stream *s = context;
    stream_part *part = argument;
    s->waiting_blanks += part->leading_blanks;
    if (part->counts.rows == 0)
        return FITLINE_OK;
    if (s->counts.rows == 0) {
        s->waiting_blanks = 0;
        FL_TRY(fl_text_flush(&s->head, s->writer, error));
        if (s->format == AS_JSON && part->text.size)
            memmove(part->text.bytes, part->text.bytes + 1, --part->text.size);
    }
    for (; s->waiting_blanks > 0; s->waiting_blanks--, s->counts.rows++) {
        fl_text copy = s->blank_row;
        FL_TRY(fl_text_flush(&copy, s->writer, error));
    }
    s->waiting_blanks = part->trailing_blanks;
    s->counts.rows += part->counts.rows;
    s->counts.incomplete += part->counts.incomplete;
    s->counts.unfitted += part->counts.unfitted;
    s->counts.inestimable += part->counts.inestimable;
    return fl_text_flush(&part->text, s->writer, error);
}

static void begin_csv(stream *s, const fitline_data *data, bool keeps_columns, fl_arena *arena) {
    const fl_solution *solution = &s->predictor.model->solution;
    s->kept = keeps_columns ? FL_NEW(arena, size_t, data->column_count) : NULL;
    for (const fl_column *column = data->columns; s->kept && column < data->columns + data->column_count;
         column++)
        if (column->name) {
            fl_text_add_leading_cell(&s->head, column->is_row_names ? "" : column->name);
            s->kept[s->kept_columns++] = (size_t)(column - data->columns);
        }
    size_t each = values_of_each(s);
    fl_text_add(&s->head, has_classes(s) ? "class," : "");
    for (size_t i = 0; i < s->predictor.width; i++) {
        const char *name = value_names[i % each];
        if (has_classes(s))
            name = i % each ? fl_arena_format(arena, "%s_%s", solution->classes.names[i / each], name)
                            : solution->classes.names[i / each];
        else if (solution->response_count > 1)
            name = fl_arena_format(arena, "%s_%s", solution->responses[i / each].label, name);
        if (name)
            fl_text_add_csv_cell(&s->head, name, strlen(name));
        fl_text_add(&s->head, i + 1 < s->predictor.width ? "," : "\n");
    }
}

static fitline_status run_stream(stream *s, fl_arena *arena, const fitline_model *model, fitline_data *data,
                                 const fitline_predict_options *options, fitline_error *error) {
    FL_TRY(fl_predictor_create(arena, model, data, options, FL_PREDICTS, &s->predictor, error));
    if (options->keep_columns && (s->format != AS_CSV || data->arrays))
        return fl_fail(error, FITLINE_BAD_CALL,
                       "the input's columns can be kept only from a file, in CSV output");
    if (s->format != AS_DOUBLES)
        fl_powers_of_ten_fill(&s->powers);
    if (s->format == AS_CSV)
        begin_csv(s, data, options->keep_columns, arena);
    fl_json json = {.out = &s->head, .layout = FL_JSON_RECORDS};
    if (s->format == AS_JSON) {
        fl_json_open_object(&json, NULL);
        fl_json_open_array(&json, "predictions");
    }
    double *missing = FL_NEW(arena, double, s->predictor.width);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < s->predictor.width; i++)
        missing[i] = NAN;
    add_row(s, &(predicted_row){.values = missing}, &s->blank_row);
    if (s->format == AS_CSV)
        add_csv_values(s, missing, 1, &(uint32_t){0}, &s->blank_row);
    if (s->blank_row.failed)
        return fl_no_memory(error);
    fl_pass pass = fl_reading_pass(&s->predictor.source.reading, &options->run);
    pass.keeps_blank_rows = true;
    pass.copied_columns = s->kept;
    pass.copied_count = s->kept_columns;
    pass.consumer = (fl_consumer){s, create_scratch, create_part, reset, add, commit, 0, pass.field_count};
    FL_TRY(data->pass(data, &pass, error));
    if (s->format == AS_JSON) {
        json.has_values = s->counts.rows > 0;
        fl_json_close_array(&json);
        fl_json_close_object(&json);
    }
    return fl_text_flush(&s->head, s->writer, error);
}

static fitline_status predict(const fitline_model *model, fitline_data *data,
                              const fitline_predict_options *options, row_format format,
                              const fitline_writer *writer, fitline_predict_counts *counts,
                              fitline_error *error) {
    fl_arena arena = {0};
    stream s = {.format = format, .writer = writer};
    fitline_status status =
        run_stream(&s, &arena, model, data, options ? options : &(fitline_predict_options){0}, error);
    if (counts)
        *counts = s.counts;
    fl_text_free(&s.head);
    fl_text_free(&s.blank_row);
    fl_arena_free(&arena);
    return status;
}

fitline_status fitline_predict_write(const fitline_model *model, fitline_data *data,
                                     const fitline_predict_options *options, fitline_format format,
                                     const fitline_writer *writer, fitline_predict_counts *counts,
                                     fitline_error *error) {
    return predict(model, data, options, format == FITLINE_JSON ? AS_JSON : AS_CSV, writer, counts, error);
}

fitline_status fitline_predict_stream(const fitline_model *model, fitline_data *data,
                                      const fitline_predict_options *options, const fitline_writer *writer,
                                      fitline_predict_counts *counts, fitline_error *error) {
    return predict(model, data, options, AS_DOUBLES, writer, counts, error);
}

typedef struct {
    char *next;
    size_t room;
    bool is_full;
} array_sink;

static int copy_to_array(void *context, const char *bytes, size_t size) {
    array_sink *sink = context;
    if ((sink->is_full = size > sink->room))
        return -1;
    memcpy(sink->next, bytes, size);
    sink->next += size;
    sink->room -= size;
    return 0;
}

fitline_status fitline_predict(const fitline_model *model, fitline_data *data,
                               const fitline_predict_options *options, double *values, int64_t capacity,
                               fitline_predict_counts *counts, fitline_error *error) {
    if (!model || !values || capacity < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "a prediction needs a model and room for its values");
    size_t width = fitline_predict_width(model, options);
    array_sink sink = {.room = (size_t)capacity * width * sizeof *values};
    sink.next = (char *)values;
    fitline_status status =
        predict(model, data, options, AS_DOUBLES, &(fitline_writer){copy_to_array, &sink}, counts, error);
    if (sink.is_full)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "the data has more rows than the %" PRId64 " that there is room for", capacity);
    return status;
}
