/* A stepper's pass of mini-batches over the rows of a linear model. */
#include "base/vectors.h"
#include "estimators/descent/samples.h"
#include "optimize/rules/stepper.h"

static fitline_status check_epoch(const fitline_stepper *stepper, const fitline_matrix *rows,
                                  const fitline_epoch_options *options, fitline_error *error) {
    if (!rows || !rows->x || !rows->y || rows->rows < 1 || (unsigned)rows->type > FITLINE_FLOAT)
        return fl_fail(error, FITLINE_BAD_CALL, "an epoch needs rows of x and y, as doubles or floats");
    if (rows->columns + 1 != stepper->size)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "%zu columns and an intercept need a stepper of size %zu, not %zu", rows->columns,
                       rows->columns + 1, stepper->size);
    if (options->batch < 0 || (unsigned)options->cost > FITLINE_LOG_LOSS)
        return fl_fail(error, FITLINE_BAD_CALL, "an epoch needs a known cost, and a batch of 1 or more rows");
    return options->in_order ? FITLINE_OK : fl_check_shuffle(rows->rows, error);
}

static bool has_two_classes(const fitline_matrix *rows) {
    for (int64_t i = 0; i < rows->rows; i++) {
        double y = rows->type == FITLINE_FLOAT ? ((const float *)rows->y)[i] : ((const double *)rows->y)[i];
        if (y != 0 && y != 1)
            return false;
    }
    return true;
}

static void list_arrays(const fitline_matrix *rows, fitline_column *arrays) {
    size_t bytes = rows->type == FITLINE_FLOAT ? sizeof(float) : sizeof(double);
    size_t gap = rows->column_major ? (size_t)rows->rows : 1;
    for (size_t c = 0; c < rows->columns; c++)
        arrays[c] = (fitline_column){.type = rows->type,
                                     .values = (const char *)rows->x + c * gap * bytes,
                                     .stride = rows->column_major ? 1 : (ptrdiff_t)rows->columns};
    arrays[rows->columns] = (fitline_column){.type = rows->type, .values = rows->y, .stride = 1};
}

/* The kernels want the intercept last. */
static double *for_rows(fl_arena *arena, const fitline_stepper *stepper, const double *vector) {
    double *copy = fl_vector(arena, stepper->update.width);
    if (copy) {
        fl_copy(copy, vector + 1, stepper->size - 1);
        copy[stepper->size - 1] = vector[0];
    }
    return copy;
}

static void from_rows(const fitline_stepper *stepper, const double *copy, double *vector) {
    vector[0] = copy[stepper->size - 1];
    fl_copy(vector + 1, copy, stepper->size - 1);
}

static fitline_status pass_over(fl_arena *arena, const fitline_stepper *stepper, const fitline_matrix *matrix,
                                const fitline_epoch_options *options, fl_batches *batches,
                                fitline_error *error) {
    const fl_kernels *kernels;
    FL_TRY(fl_kernels_select(&options->run, &kernels, error));
    size_t count = (size_t)matrix->rows;
    fitline_column *arrays = FL_NEW(arena, fitline_column, stepper->size);
    uint32_t *order = options->in_order ? NULL : FL_NEW(arena, uint32_t, count);
    FL_TRY(fl_arena_status(arena, error));
    fl_samples rows = fl_samples_create(kernels->descent, count, matrix->columns, 1, true, options->cost);
    list_arrays(matrix, arrays);
    fl_samples_borrow(&rows, arrays);
    if (options->cost == FITLINE_LOG_LOSS && !has_two_classes(matrix))
        return fl_fail(error, FITLINE_BAD_DATA, "under the log loss each response must be 0 or 1");
    if (order)
        fl_shuffle(order, count, options->seed, stepper->epochs);
    FL_TRY(fl_samples_pass(&rows, &(fl_row_view){.order = order}, &options->run, batches, error));
    if (!isfinite(batches->loss) || !fl_all_finite(batches->point, stepper->size))
        return fl_fail(
            error, FITLINE_BAD_DATA,
            "the epoch gave no finite cost: a value is missing or infinite, or the rate is too large");
    return FITLINE_OK;
}

fitline_status fitline_stepper_epoch(fitline_stepper *stepper, const fitline_matrix *rows,
                                     const fitline_epoch_options *given, double *point, double *cost,
                                     fitline_error *error) {
    const fitline_epoch_options options = given ? *given : (fitline_epoch_options){.cost = FITLINE_MSE};
    FL_TRY(check_epoch(stepper, rows, &options, error));
    fl_arena arena = {0};
    fl_update update = stepper->update;
    update.velocity = for_rows(&arena, stepper, update.velocity);
    update.squares = for_rows(&arena, stepper, update.squares);
    fl_batches batches =
        fl_batches_for(options.cost, 1, options.batch ? options.batch : 1, stepper->sign < 0);
    batches.update = &update;
    batches.point = for_rows(&arena, stepper, point);
    batches.sums = fl_vector(&arena, update.width);
    fitline_status status = pass_over(&arena, stepper, rows, &options, &batches, error);
    if (status == FITLINE_OK) {
        from_rows(stepper, batches.point, point);
        from_rows(stepper, update.velocity, stepper->update.velocity);
        from_rows(stepper, update.squares, stepper->update.squares);
        stepper->update.first_decay = update.first_decay;
        stepper->update.second_decay = update.second_decay;
        stepper->epochs++;
        if (cost)
            *cost = batches.loss * fl_loss_weight(options.cost, (double)rows->rows);
    }
    fl_arena_free(&arena);
    return status;
}
