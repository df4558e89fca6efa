/* From data to a penalised model: by moments or, with more columns than rows, by the rows. */
#include "estimators/penalty/penalty.h"

#include <inttypes.h>

#include "base/digits.h"
#include "estimators/penalty/from_design.h"
#include "estimators/penalty/path.h"
#include "inference/summarize.h"
#include "moments/coding.h"

enum { USUAL_FOLDS = 10, FEWEST_WIDE_TERMS = 128 };

/* One attempt, which a retyped column or doubtful sums may void. It must not move. */
typedef struct {
    fl_arena arena;
    const fitline_method_options *options;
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
    fitline_model *model = a->model;
    FL_TRY(bind_schema(a, spec, error));
    FL_TRY(find_source(a, error));
    if (a->must_repeat)
        return FITLINE_OK;
    if (fl_has_folds(&a->plan) && a->source->fold_count < 2)
        return fl_fail(error, FITLINE_BAD_DATA, "cross-validation needs rows in two folds or more");
    model->spec = fl_spec_copy(&model->arena, &a->schema.spec);
    FL_TRY(fl_solution_init(&model->arena, &a->design, &model->solution, error));
    fl_model_begin_estimates(model);
    fl_path_job job = {.source = a->source, .engine = a->engine, .options = a->options, .model = model};
    for (size_t r = 0; r < a->schema.response_count && !job.needs_exact_sums; r++)
        FL_TRY(fl_fit_path(&job, r, error));
    a->must_repeat = job.needs_exact_sums;
    a->may_round = !job.needs_exact_sums;
    return FITLINE_OK;
}

static fitline_status check(const fl_estimator *estimator, fitline_method_options *o, fitline_error *error) {
    if (o->l1_ratio != 0 && estimator != &fl_elastic_net)
        return fl_fail(error, FITLINE_BAD_CALL, "only the elastic net has an l1 ratio");
    if (!(o->l1_ratio >= 0 && o->l1_ratio <= 1))
        return fl_fail(error, FITLINE_BAD_CALL, "the l1 ratio is %s; it must lie between 0 and 1",
                       fl_show_number(o->l1_ratio, 0).text);
    if (o->l1_ratio == 0 && estimator != &fl_ridge)
        o->l1_ratio = estimator == &fl_lasso ? 1 : 0.5;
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

static fitline_status fit(const fl_fit_request *request, fitline_model **out, fitline_error *error) {
    const fitline_method_options *options = &request->options->method;
    fl_engine engine;
    FL_TRY(fl_engine_create(&request->options->run, &engine, error));
    /* Columns only ever turn from numbers to text, and sums from rounded to exact, so this ends. */
    for (bool may_round = true;;) {
        attempt a = {
            .options = options,
            .engine = &engine,
            .data = request->data,
            .model = fl_model_create(request->estimator, request->options->level),
            .may_round = may_round,
            .plan = {.count = (size_t)options->folds, .seed = options->seed, .column = options->fold_column}};
        fitline_status status = a.model ? try_fit(&a, request->spec, error) : fl_no_memory(error);
        fl_arena_free(&a.arena);
        if (status != FITLINE_OK || !a.must_repeat)
            return fl_owner_hand_over(status, a.model, out);
        fitline_model_destroy(a.model);
        may_round = a.may_round;
    }
}

static void summarize(const fl_solution *solution, fl_response_fit *fit, fitline_summary *summary) {
    (void)solution;
    summary->r_squared = fl_r_squared(fit);
}

static void describe(fl_text *out, const fl_solution *solution, const fitline_estimate *statistics) {
    fl_text_format(out, "Penalty     %s", statistics->method);
    fl_text_add_statistic(out, ", lambda ", statistics->lambda, "");
    if (strcmp(statistics->method, fl_elastic_net.name) == 0)
        fl_text_add_statistic(out, ", l1 ratio ", statistics->l1_ratio, "");
    fl_text_format(out, "; %" PRId64 " of %zu predictors are not 0\n", statistics->nonzero,
                   solution->column_count - solution->has_intercept);
    if (statistics->folds)
        fl_text_format(out, "Folds       %" PRId64, statistics->folds);
    fl_text_add_statistic(out, "; best lambda ", statistics->lambda_min, "");
    fl_text_add_statistic(out, ", largest within one standard error ", statistics->lambda_1se, "\n");
    for (size_t i = 0; i < statistics->path_count; i++)
        if (statistics->path[i].lambda == statistics->lambda) {
            fl_text_add_statistic(out, "CV error    ", statistics->path[i].cv_error, " (mean squared)");
            fl_text_add_statistic(out, ", standard error ", statistics->path[i].cv_std_error, "\n");
        }
}

#define PENALTY(own_name, own_title)                                                                         \
    {                                                                                                        \
        .name = (own_name), .title = (own_title),                                                            \
        .refusals = {[FL_STANDARD_ERRORS] = "the penalty biases the estimates by an unknown amount",         \
                     [FL_ANOVA] = "sums of squares add up only under least squares",                         \
                     [FL_DIAGNOSTICS] = "their distributions are those of least-squares residuals",          \
                     [FL_ABSORBING] = "the levels' effects would escape the penalty; add it as a term",      \
                     [FL_FITTING_MOMENTS] = "it reads the rows"},                                            \
        .check = check, .fit = fit, .summarize = summarize, .describe = describe                             \
    }

const fl_estimator fl_ridge = PENALTY("ridge", "a ridge regression");
const fl_estimator fl_lasso = PENALTY("lasso", "a lasso");
const fl_estimator fl_elastic_net = PENALTY("elastic-net", "an elastic net");
