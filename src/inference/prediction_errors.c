/* Each row's response less its prediction, on any table. */
#include "base/vectors.h"
#include "inference/predictor.h"

typedef struct {
    fl_predictor predictor;
    size_t width;
    double *next, *end; /* the caller's room that is left */
} comparison;

static void *create_scratch(void *context, fl_arena *arena, size_t block_rows) {
    return fl_prediction_space_create(arena, &((comparison *)context)->predictor, block_rows);
}

static void *create_part(void *context, fl_arena *arena) {
    (void)context;
    fl_text *errors = FL_NEW(arena, fl_text, 1);
    if (errors)
        fl_text_attach(errors, arena);
    return errors;
}

static void reset(void *context, void *part) {
    (void)context;
    ((fl_text *)part)->size = 0;
}

static fitline_status add(void *context, void *space, void *part, const fl_block *block,
                          fitline_error *error) {
    const comparison *c = context;
    const double *figures;
    FL_TRY(fl_predict_block(space, block, &figures, &(fitline_predict_counts){0}, error));
    size_t size = block->rows * c->width * sizeof(double);
    double *errors = (double *)(void *)fl_text_room(part, size);
    if (!errors)
        return fl_no_memory(error);
    ((fl_text *)part)->size += size;
    fl_fill(errors, NAN, block->rows * c->width);
    const fl_rows *rows = fl_predicted_rows(space);
    for (size_t row = 0; row < rows->count; row++) {
        size_t origin = fl_rows_origin(rows, row);
        const double *own = figures + origin * c->predictor.width;
        for (size_t r = 0; r < c->width; r++) {
            double observed = c->predictor.adds_outcomes ? own[c->width]
                                                         : fl_observed_response(&c->predictor, rows, row, r);
            bool is_class = fl_is_multinomial(c->predictor.model->solution.family);
            errors[origin * c->width + r] = (is_class ? observed == (double)r : observed) - own[r];
        }
    }
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *part, fitline_error *error) {
    comparison *c = context;
    const fl_text *errors = part;
    size_t count = errors->size / sizeof(double);
    if (count > (size_t)(c->end - c->next))
        return fl_fail(error, FITLINE_BAD_CALL, "the data has more rows than there is room for");
    if (count > 0)
        memcpy(c->next, errors->bytes, errors->size);
    c->next += count;
    return FITLINE_OK;
}

static fitline_status compare(fl_arena *arena, const fitline_model *model, fitline_data *data,
                              const fitline_run *run, double *errors, int64_t capacity,
                              fitline_error *error) {
    comparison c = {.next = errors};
    fitline_predict_options options = {.run = run ? *run : (fitline_run){0}};
    FL_TRY(fl_predictor_create(arena, model, data, &options, FL_PREDICTS, &c.predictor, error));
    c.width = c.predictor.width;
    c.end = errors + (size_t)capacity * c.width;
    fl_fill(errors, NAN, (size_t)capacity * c.width);
    fitline_status status =
        fl_predictor_create(arena, model, data, &options, FL_PREDICTS | FL_RESPONDS, &c.predictor, error);
    if (status != FITLINE_OK)
        return status == FITLINE_BAD_DATA ? FITLINE_OK
                                          : status; /* only the response's columns can be lacking */
    fl_pass pass = fl_reading_pass(&c.predictor.source.reading, &options.run);
    pass.keeps_blank_rows = true;
    pass.consumer = (fl_consumer){&c, create_scratch, create_part, reset, add, commit, 0, pass.field_count};
    return data->pass(data, &pass, error);
}

fitline_status fitline_prediction_errors(const fitline_model *model, fitline_data *data,
                                         const fitline_run *run, double *errors, int64_t capacity,
                                         fitline_error *error) {
    if (!errors || capacity < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "the errors of predictions need room");
    fl_arena arena = {0};
    fitline_status status = compare(&arena, model, data, run, errors, capacity, error);
    fl_arena_free(&arena);
    return status;
}
