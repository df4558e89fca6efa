/* From data to a penalised model: by moments or, with more columns than rows, by the rows. */
#include <inttypes.h>

#include "base/digits.h"
#include "estimators/penalty/from_design.h"
#include "estimators/penalty/path.h"
#include "moments/coding.h"

enum { USUAL_FOLDS = 10, FEWEST_WIDE_TERMS = 128 };

/* One attempt, which a retyped column or doubtful sums may void. It must not move. */
typedef struct {
    fl_arena arena;
    const fitline_penalty_options *options;
    const fl_engine *engine;
    fitline_data *data;
    fitline_model *model;
    bool may_round, must_repeat;
    fl_fold_plan plan;
    fl_schema schema, summed;
    fl_reading reading;
    fl_fold_sums sums;
    uint32_t **codes;
    fl_design design, summed_design;
    fl_design_reading design_reading;
    const fl_problem_source *source;
} attempt;

/* Binds to a view of the table in which neither `.` nor the default formula takes the column of folds. */
static fitline_status bind_schema(attempt *a, const fl_spec *spec, fitline_error *error) {
    fitline_data view = *a->data;
    if (a->plan.column) {
        size_t column;
        FL_TRY(fl_data_require(a->data, a->plan.column, &column, error));
        fl_kind kind = a->data->columns[column].category_kind;
        a->plan.field = (fl_field){
            .column = column, .kind = kind, .is_category = true, .levels = fl_levels_create(&a->arena)};
        view.columns = FL_NEW(&a->arena, fl_column, view.column_count);
        FL_TRY(fl_arena_status(&a->arena, error));
        memcpy(view.columns, a->data->columns, view.column_count * sizeof *view.columns);
        view.columns[column].is_row_names = true;
        if (!spec->formula && column + 1 == view.column_count && !spec->where)
            view.columns[column].name = NULL;
    }
    FL_TRY(fl_schema_create(&a->arena, spec, &view, &a->schema, error));
    FL_TRY(fl_reading_create(&a->arena, &a->schema, a->data, FL_FOR_FITTING, false, &a->engine->run,
                             &a->reading, error));
    a->plan.place = a->reading.field_count;
    return FITLINE_OK;
}

static bool needs_coding(const fl_part *part) {
    return part->index != FL_NONE && (part->kind == FL_CONTRASTS || part->kind == FL_ORTHOGONAL_POLYNOMIAL);
}

/* The terms to sum always have an intercept, for the means. A survey has only what the coding needs. */
static fitline_status choose_terms(attempt *a, bool is_survey, fitline_error *error) {
    const fl_schema *schema = &a->schema;
    fl_schema *summed = &a->summed;
    *summed = *schema;
    summed->has_intercept = true;
    summed->term_count = 1;
    summed->terms = FL_NEW(&a->arena, fl_term, 1 + (is_survey ? schema->part_count : schema->term_count));
    FL_TRY(fl_arena_status(&a->arena, error));
    for (size_t t = schema->has_intercept; t < schema->term_count && !is_survey; t++)
        summed->terms[summed->term_count++] = schema->terms[t];
    for (uint32_t part = 0; part < schema->part_count && is_survey; part++)
        if (needs_coding(&schema->parts[part]))
            summed->terms[summed->term_count++] = (fl_term){.count = 1, .parts = {part}};
    return FITLINE_OK;
}

static fitline_status require_rows(const attempt *a, fitline_error *error) {
    const fl_solution *solution = &a->model->solution;
    if (solution->rows > 0)
        return FITLINE_OK;
    return fl_fail(error, FITLINE_BAD_DATA, "there are no rows to fit%s",
                   solution->incomplete ? ": each lacks a value that the model needs" : "");
}

static fitline_status gather(attempt *a, bool is_survey, fitline_error *error) {
    fitline_model *model = a->model;
    fl_solution *solution = &model->solution;
    FL_TRY(choose_terms(a, is_survey, error));
    if (is_survey && a->summed.term_count == 1 && a->data->rows >= 0) {
        solution->rows = a->data->rows;
        solution->coding.polynomials = FL_NEW(&model->arena, fl_polynomials, a->schema.variable_count);
    } else {
        fl_fold_request request = {.reading = &a->reading,
                                   .summed = &a->summed,
                                   .plan = &a->plan,
                                   .may_round = a->may_round && !is_survey,
                                   .run = &a->engine->run,
                                   .warnings = &model->warnings};
        FL_TRY(fl_fold_sums_gather(&a->arena, a->data, &request, &a->sums, error));
        if ((a->must_repeat = a->sums.was_retyped))
            return FITLINE_OK;
        solution->rows = a->sums.total.rows;
        solution->incomplete = a->sums.total.incomplete;
        FL_TRY(require_rows(a, error));
        FL_TRY(fl_find_coding(&model->arena, &a->sums.total, a->engine->kernels, &solution->coding, &a->codes,
                              &model->warnings, error));
    }
    return fl_design_create(&model->arena, &a->schema, solution->coding, &a->design, error);
}

static fl_problem_source outline_of(const attempt *a) {
    size_t size = a->design.column_count - a->schema.has_intercept;
    return (fl_problem_source){.size = size,
                               .fold_count = fl_has_folds(&a->plan) ? a->sums.fold_count : 0,
                               .has_intercept = a->schema.has_intercept,
                               .is_standardized = !a->options->no_standardize,
                               .is_wide = (int64_t)size > a->model->solution.rows};
}

static fitline_status load_rows(attempt *a, fitline_error *error) {
    fl_solution *solution = &a->model->solution;
    FL_TRY(fl_design_reading_create(&a->arena, &a->design, &a->reading, &a->design_reading, error));
    fl_design_table rows = {a->data, &a->design_reading, &a->plan, solution->rows, 0};
    FL_TRY(fl_source_of_design_rows(&a->arena, outline_of(a), a->engine, &rows, &a->source, error));
    solution->rows = rows.rows;
    solution->incomplete = rows.incomplete;
    return require_rows(a, error);
}

static fitline_status find_source(attempt *a, fitline_error *error) {
    size_t terms = a->schema.term_count;
    if (terms >= FEWEST_WIDE_TERMS && a->data->rows < (int64_t)terms) {
        FL_TRY(gather(a, true, error));
        if (a->must_repeat)
            return FITLINE_OK;
        if (outline_of(a).is_wide)
            return load_rows(a, error);
    }
    FL_TRY(gather(a, false, error));
    if (a->must_repeat)
        return FITLINE_OK;
    FL_TRY(fl_design_create(&a->arena, &a->summed, a->model->solution.coding, &a->summed_design, error));
    fl_design_sums sums = {&a->sums, &a->summed_design, a->codes};
    return fl_source_of_design_sums(&a->arena, outline_of(a), a->engine, &sums, &a->source, error);
}

static fitline_status try_fit(attempt *a, const fl_spec *spec, fitline_error *error) {
    static const fl_estimator_kind methods[] = {
        [FITLINE_LASSO] = FL_LASSO, [FITLINE_RIDGE] = FL_RIDGE, [FITLINE_ELASTIC_NET] = FL_ELASTIC_NET};
    fitline_model *model = a->model;
    FL_TRY(bind_schema(a, spec, error));
    FL_TRY(find_source(a, error));
    if (a->must_repeat)
        return FITLINE_OK;
    if (fl_has_folds(&a->plan) && a->source->fold_count < 2)
        return fl_fail(error, FITLINE_BAD_DATA, "cross-validation needs rows in two folds or more");
    model->spec = fl_spec_copy(&model->arena, &a->schema.spec);
    FL_TRY(fl_check_level(&model->level, error));
    FL_TRY(fl_solution_init(&model->arena, &a->design, &model->solution, error));
    FL_TRY(fl_estimator_attach(model, methods[a->options->penalty], error));
    fl_path_job job = {.source = a->source, .engine = a->engine, .options = a->options, .model = model};
    for (size_t r = 0; r < a->schema.response_count && !job.needs_exact_sums; r++)
        FL_TRY(fl_fit_path(&job, r, error));
    a->must_repeat = job.needs_exact_sums;
    a->may_round = !job.needs_exact_sums;
    return a->must_repeat ? FITLINE_OK : fl_estimator_finish(model, error);
}

static fitline_status settle_options(fitline_penalty_options *o, fitline_error *error) {
    if ((unsigned)o->penalty > FITLINE_ELASTIC_NET)
        return fl_fail(error, FITLINE_BAD_CALL, "the penalty must be ridge, lasso or elastic net");
    if (o->l1_ratio != 0 && o->penalty != FITLINE_ELASTIC_NET)
        return fl_fail(error, FITLINE_BAD_CALL, "only the elastic net has an l1 ratio");
    if (!(o->l1_ratio >= 0 && o->l1_ratio <= 1))
        return fl_fail(error, FITLINE_BAD_CALL, "the l1 ratio is %s; it must lie between 0 and 1",
                       fl_show_number(o->l1_ratio, 0).text);
    if (o->l1_ratio == 0 && o->penalty != FITLINE_RIDGE)
        o->l1_ratio = o->penalty == FITLINE_LASSO ? 1 : 0.5;
    if (o->fixed_lambda && !(o->lambda >= 0 && o->lambda < INFINITY))
        return fl_fail(error, FITLINE_BAD_CALL, "lambda is %s; it must be finite, and 0 or more",
                       fl_show_number(o->lambda, 0).text);
    if (o->fixed_lambda && (o->folds || o->fold_column || o->one_se))
        return fl_fail(
            error, FITLINE_BAD_CALL,
            "folds and the one-standard-error rule choose lambda, so they do not go with a fixed one");
    if (o->folds && o->fold_column)
        return fl_fail(error, FITLINE_BAD_CALL, "give a number of folds or a column of them, not both");
    if (o->folds < 0 || o->folds == 1 || o->folds > FL_MAX_FOLDS)
        return fl_fail(error, FITLINE_BAD_CALL, "there must be from 2 to %d folds", FL_MAX_FOLDS);
    if (!o->fixed_lambda && !o->fold_column && !o->folds)
        o->folds = USUAL_FOLDS;
    return FITLINE_OK;
}

fitline_status fitline_fit_penalized(const char *formula, fitline_data *data,
                                     const fitline_penalty_options *given, fitline_model **out,
                                     fitline_error *error) {
    *out = NULL;
    fitline_penalty_options options = given ? *given : (fitline_penalty_options){0};
    fl_spec spec = {.formula = formula, .weights = options.weights, .where = options.where};
    fl_engine engine;
    FL_TRY(settle_options(&options, error));
    FL_TRY(fl_check_estimator_call(formula, data, "a penalty", error));
    FL_TRY(fl_engine_create(&options.run, &engine, error));
    /* Columns only ever turn from numbers to text, and sums from rounded to exact, so this ends. */
    for (bool may_round = true;;) {
        attempt a = {
            .options = &options,
            .engine = &engine,
            .data = data,
            .model = fl_model_create(),
            .may_round = may_round,
            .plan = {.count = (size_t)options.folds, .seed = options.seed, .column = options.fold_column}};
        fitline_status status = a.model ? try_fit(&a, &spec, error) : fl_no_memory(error);
        fl_arena_free(&a.arena);
        if (status != FITLINE_OK || !a.must_repeat)
            return fl_owner_hand_over(status, a.model, out);
        fitline_model_destroy(a.model);
        may_round = a.may_round;
    }
}
