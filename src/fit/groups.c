/* Fits each group: by least squares from its moments where they are enough, and else as a table of its own.
 */
#include <inttypes.h>
#include <stdatomic.h>

#include "base/unicode.h"
#include "estimators/least_squares/least_squares.h"
#include "estimators/least_squares/small_fits.h"
#include "estimators/least_squares/solve.h"
#include "fit/fit.h"
#include "fit/group_results.h"
#include "fit/group_rows.h"
#include "platform/parallel.h"
#include "platform/progress.h"

enum { MOST_GROUPS_IN_A_TASK = 256, FEWEST_TASKS = 64, GROUPS_WARNED_OF = 10 };

/* Models are kept from the first fit while they take about this much in all. Others are made on demand. */
static const double KEPT_MODELS_BYTES = 64 << 20, SMALL_MODEL_BYTES = 16 << 10;

/* One thread's share of the results. */
typedef struct {
    fl_summary_copies *kept;
    fl_critical_values known;
    fl_tail_constants t_constants, f_constants;
} worker;

/* All that fits a group. It lives as long as the groups do. */
typedef struct {
    fl_plan plan; /* for the table of one group */
    fl_grouped_moments *moments;
    fl_group_rows rows;              /* has no cells if the moments are enough */
    uint32_t *codes;                 /* of the groups, in their order */
    const fl_sandwiches *sandwiches; /* in place of the rows; may be NULL */
} group_source;

typedef struct {
    fitline_model *shared;
    fitline_groups *out;
    group_source *source;
    const fl_merged_groups *merged; /* in place of data; may be NULL */
    fitline_run run;
    size_t task_groups;
    worker **workers;
    /* For every group, if the model and the options allow fits straight from the records. Else NULL. */
    fitline_summary *small_summaries;
    fitline_coefficient *small_coefficients;
    fl_small_fitter small_fitter;
} fitting;

static fitline_status fit_rows(const group_source *s, uint32_t code, fl_critical_values *known,
                               fitline_model **out, fitline_error *error) {
    fitline_data *table;
    FL_TRY(fl_group_table(&s->rows, code, &table, error));
    fitline_status status = fl_fit(&s->plan, table, known, out, error);
    fitline_data_destroy(table);
    return status;
}

/* A group has none if it has too few rows for the lags. */
static fitline_status find_sandwich(const group_source *s, uint32_t code, const fitline_model *model,
                                    const fitline_sandwich **out, fitline_error *error) {
    FL_TRY(fl_score_shape_of(model, &s->plan.options.inference, &(fl_score_shape){0}, error));
    const char *name = fl_levels_name(s->moments->shared->schema.keys[FL_GROUP_KEY].levels, code);
    uint32_t index = fl_names_find(&s->sandwiches->groups, name, strlen(name));
    if (index == FL_NO_NAME)
        return fl_fail_rows_changed(error);
    *out = s->sandwiches->items[index];
    return FITLINE_OK;
}

static fitline_status fit_moments(const group_source *s, uint32_t code, fl_critical_values *known,
                                  fitline_model **out, fitline_error *error) {
    const fl_grouped_moments *moments = s->moments;
    fitline_model *m = fl_model_create(s->plan.estimator, s->plan.options.level);
    if (!m)
        return fl_no_memory(error);
    m->spec = moments->shared->schema.spec;
    m->spec.where = NULL; /* as for the table of a group, which its sandwich is of */
    fl_inference inference = {.options = &s->plan.options, .known = known};
    fl_sums sums;
    fitline_status status = fl_sums_of_group(&m->arena, moments, code, &sums, error);
    if (status == FITLINE_OK)
        status =
            fl_solve(&m->arena, &sums, FL_ANY_FORM, &s->plan.options.run, &m->solution, &m->warnings, error);
    if (status == FITLINE_OK && s->sandwiches)
        status = find_sandwich(s, code, m, &inference.sandwich, error);
    if (status != FITLINE_OK)
        return fl_owner_hand_over(status, m, out);
    return fl_finish_fit(m, &inference, out, error);
}

/* By an estimator other than least squares, from moments that were merged. */
static fitline_status fit_merged(const group_source *s, uint32_t code, fl_critical_values *known,
                                 fitline_model **out, fitline_error *error) {
    const fl_bound_moments *shared = s->moments->shared;
    fl_bound_moments own = {.schema = shared->schema, .basis = shared->basis, .sums = s->moments->sums[code]};
    fl_fit_request request = {
        .estimator = s->plan.estimator, .spec = &own.schema.spec, .options = &s->plan.options};
    fitline_model *model = NULL;
    FL_TRY(s->plan.estimator->fit_moments(&request, &own, &model, error));
    return fl_finish_fit(model, &(fl_inference){.options = &s->plan.options, .known = known}, out, error);
}

static fitline_status fit_group(const group_source *s, uint32_t code, fl_critical_values *known,
                                fitline_model **out, fitline_error *error) {
    if (fl_rows_of_group(s->moments, code) == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "each of its rows lacks a value that the model needs");
    if (s->rows.cells)
        FL_TRY(fit_rows(s, code, known, out, error));
    else if (s->plan.estimator == &fl_least_squares)
        FL_TRY(fit_moments(s, code, known, out, error));
    else
        FL_TRY(fit_merged(s, code, known, out, error));
    /* Its own table had neither the condition nor the incomplete rows. */
    fitline_model *model = *out;
    fl_learnt learnt = model->spec.learnt;
    model->spec = s->moments->shared->schema.spec;
    model->spec.learnt = learnt;
    model->solution.incomplete =
        (s->rows.cells ? model->solution.incomplete : 0) + fl_incomplete_of_group(s->moments, code);
    for (size_t r = 0; r < model->solution.response_count; r++)
        model->summaries[r].n_dropped = model->solution.incomplete;
    return FITLINE_OK;
}

static fitline_status refit(const fitline_groups *groups, size_t index, fitline_model **out,
                            fitline_error *error) {
    const group_source *s = groups->source;
    return fit_group(s, s->codes[index], NULL, out, error);
}

static bool is_worth_keeping(const fitline_model *model, size_t group_count) {
    double columns = (double)model->solution.column_count;
    double bytes = SMALL_MODEL_BYTES + columns * (columns + (double)fl_absorbed_count(model)) * sizeof(fl_dd);
    return bytes * (double)group_count <= KEPT_MODELS_BYTES;
}

/* A group whose data allows no fit is left with the reason. */
static fitline_status fit_and_keep(const fitting *f, size_t index, worker *w, fitline_error *error) {
    fitline_group *group = &f->out->groups[index];
    const fl_grouped_moments *moments = f->source->moments;
    uint32_t code = f->source->codes[index];
    fitline_model *model = NULL;
    fitline_error reason;
    fitline_status status = fit_group(f->source, code, &w->known, &model, &reason);
    if (status == FITLINE_BAD_DATA) {
        fl_keep_reason(w->kept, reason.message, fl_rows_of_group(moments, code),
                       fl_incomplete_of_group(moments, code), group);
        return fl_arena_status(&w->kept->arena, error);
    }
    if (status != FITLINE_OK)
        return fl_fail(error, status, "%s", reason.message);
    fl_keep_model(w->kept, model, group);
    if (is_worth_keeping(model, f->out->count))
        atomic_store(&f->out->models[index], model);
    else
        fitline_model_destroy(model);
    return fl_arena_status(&w->kept->arena, error);
}

static void fit_small(const fitting *f, size_t first, size_t end, worker *w) {
    static const char *const no_warnings[] = {NULL};
    fl_small_fitter fitter = f->small_fitter;
    fitter.critical_values = &w->known;
    fitter.t_constants = &w->t_constants;
    fitter.f_constants = &w->f_constants;
    size_t terms = f->source->moments->shared->schema.term_count;
    for (size_t i = first; i < end; i += FL_SMALL_FITS)
        fl_fit_small_groups(&fitter, f->source->codes + i, fl_min(FL_SMALL_FITS, end - i),
                            f->small_summaries + i, f->small_coefficients + i * terms);
    for (size_t i = first; i < end; i++)
        if (f->small_summaries[i].n > 0) {
            f->small_summaries[i].n_dropped = fl_incomplete_of_group(f->source->moments, f->source->codes[i]);
            f->out->groups[i].summaries = &f->small_summaries[i];
            f->out->groups[i].warnings = no_warnings;
            f->out->groups[i].has_fit = true;
        }
}

static fitline_status fit_some(void *context, const fl_task *task, fitline_error *error) {
    const fitting *f = context;
    worker *w = f->workers[task->worker];
    size_t first = (size_t)task->index * f->task_groups, end = fl_min(first + f->task_groups, f->out->count);
    const fl_name *names = fl_levels_names(f->source->moments->shared->schema.keys[FL_GROUP_KEY].levels);
    for (size_t i = first; i < end; i++)
        __builtin_prefetch(names[f->source->codes[i]].text);
    for (size_t i = first; i < end; i++)
        f->out->groups[i].name =
            fl_arena_copy(&w->kept->arena, names[f->source->codes[i]].text, names[f->source->codes[i]].size);
    FL_TRY(fl_arena_status(&w->kept->arena, error));
    if (f->small_summaries)
        fit_small(f, first, end, w);
    for (size_t i = first; i < end; i++)
        if (!f->out->groups[i].has_fit)
            FL_TRY(fit_and_keep(f, i, w, error));
    return FITLINE_OK;
}

static fitline_status prepare_small_fits(fitting *f, fitline_error *error) {
    const fitline_inference_options *wanted = &f->source->plan.options.inference;
    if (f->source->moments->records.records.columns == 0 || wanted->test || wanted->anova ||
        wanted->covariance)
        return FITLINE_OK;
    const fl_schema *schema = &f->source->moments->shared->schema;
    fl_arena *arena = &f->shared->arena;
    fl_design design;
    FL_TRY(fl_design_create(arena, schema, (fl_coding){0}, &design, error));
    f->small_fitter = (fl_small_fitter){.records = &f->source->moments->records,
                                        .response = fl_arena_string(arena, schema->responses[0].label),
                                        .terms = design.names,
                                        .level = f->source->plan.options.level};
    f->small_summaries = fl_arena_scratch(arena, f->out->count, sizeof(fitline_summary));
    f->small_coefficients =
        fl_arena_scratch(arena, f->out->count * design.column_count, sizeof(fitline_coefficient));
    FL_TRY(fl_arena_status(arena, error));
    return fl_kernels_select(&f->run, &f->small_fitter.kernels, error);
}

static bool keep_going(void *context) {
    return fl_check_cancelled(&((const fitting *)context)->run, NULL) == FITLINE_OK;
}

static fitline_status fit_all(fitting *f, fl_arena *scratch, fitline_error *error) {
    f->task_groups = fl_min(f->out->count / FEWEST_TASKS + 1, MOST_GROUPS_IN_A_TASK);
    fl_reduce reduce = {.context = f, .work = fit_some, .keep_going = keep_going};
    reduce.tasks = (int64_t)((f->out->count + f->task_groups - 1) / f->task_groups);
    reduce.workers = fl_worker_count(&f->run, reduce.tasks);
    f->workers = FL_NEW(scratch, worker *, reduce.workers);
    FL_TRY(fl_arena_status(scratch, error));
    for (size_t i = 0; i < reduce.workers; i++) {
        f->workers[i] = FL_NEW(scratch, worker, 1);
        if (!f->workers[i] || !(f->workers[i]->kept = fl_summary_copies_create(&f->shared->arena)))
            return fl_no_memory(error);
    }
    return fl_reduce_run(&reduce, error);
}

static fitline_status list_groups(fitting *f, fl_arena *scratch, fitline_error *error) {
    const fl_grouped_moments *moments = f->source->moments;
    const fl_factor *key = &moments->shared->schema.keys[FL_GROUP_KEY];
    fl_level_list list = {.names = FL_NEW(scratch, const char *, moments->count)};
    f->source->codes = FL_NEW(&f->shared->arena, uint32_t, moments->count);
    if (!list.names || !f->source->codes)
        return fl_no_memory(error);
    const fl_name *names = fl_levels_names(key->levels);
    for (uint32_t code = 0; code < moments->count; code++)
        if (fl_rows_of_group(moments, code) + fl_incomplete_of_group(moments, code) > 0) {
            list.names[list.count] = names[code].text;
            f->source->codes[list.count++] = code;
        }
    if (list.count == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "there are no rows to fit that have a value in column '%s'",
                       fl_show(key->label).text);
    fl_sort_levels(key, &list, f->source->codes, scratch);
    FL_TRY(fl_arena_status(scratch, error));
    FL_TRY(fl_groups_create(f->shared, list.count, error));
    f->out = f->shared->groups;
    f->out->run = (fitline_run){
        .threads = f->run.threads, .instructions = f->run.instructions, .spelling = f->run.spelling};
    f->out->refit = refit;
    f->out->source = f->source;
    f->out->ungrouped = moments->shared->sums.incomplete;
    return FITLINE_OK;
}

static void gather_warnings(const fitline_groups *out) {
    fl_warnings *warnings = &out->shared->warnings;
    size_t count = 0;
    for (const fitline_group *group = out->groups; group < out->groups + out->count; group++) {
        count += group->warnings[0] != NULL;
        for (size_t i = 0; group->warnings[i] && count <= GROUPS_WARNED_OF; i++)
            fl_warn(warnings, "group \"%s\": %s", fl_show(group->name).text, group->warnings[i]);
    }
    if (count > GROUPS_WARNED_OF)
        fl_warn(warnings, "%zu more groups have warnings, which JSON output lists", count - GROUPS_WARNED_OF);
    if (out->ungrouped > 0)
        fl_warn(warnings, "rows left out for lack of a value in column '%s': %" PRId64,
                fl_show(out->shared->spec.by).text, out->ungrouped);
}

/* The threads share out the groups, and only those left over work within a fit. */
static void plan_for_one_group(const fitting *f) {
    fl_plan *plan = &f->source->plan;
    size_t threads = fl_max(fl_worker_count(&f->run, INT64_MAX) / f->out->count, 1);
    plan->options.run = (fitline_run){
        .threads = (int)threads, .instructions = f->run.instructions, .spelling = f->run.spelling};
    fl_plan_keep_options(&f->shared->arena, plan);
    plan->spec = f->shared->spec;
    plan->spec.where = plan->spec.folds = plan->spec.panel = NULL;
    plan->spec.column_count = 0;
}

/* From a copy, since more rows may be added to the moments while the groups live. */
static fitline_status copy_merged(const fl_bound_moments *merged, fl_grouped_moments **out,
                                  fitline_error *error) {
    fl_grouped_moments *moments = fl_owner_create(sizeof *moments);
    if (!moments)
        return fl_no_memory(error);
    fitline_status status = fl_moments_copy(merged, &moments->shared, error);
    if (status == FITLINE_OK) {
        moments->sums = moments->shared->groups;
        moments->count = moments->capacity = moments->shared->group_count;
        fl_arena_defer(&moments->arena, fl_owner_destroy, moments->shared);
        status = fl_arena_status(&moments->arena, error);
    }
    return fl_owner_hand_over(status, moments, out);
}

static fitline_status read_groups(fitting *f, fl_arena *scratch, fitline_data *data, fitline_error *error) {
    group_source *s = f->source;
    fl_arena *arena = &f->shared->arena;
    bool needs_rows =
        !f->merged && (s->plan.estimator != &fl_least_squares || fl_needs_rows(&s->plan.options.inference));
    FL_TRY(f->merged ? copy_merged(f->merged->moments, &s->moments, error)
                     : fl_gather_groups(&s->plan.spec, data, &f->run, needs_rows, &s->moments, error));
    fl_arena_defer(arena, fl_owner_destroy, s->moments);
    FL_TRY(fl_arena_status(arena, error));
    const fl_schema *schema = &s->moments->shared->schema;
    f->shared->spec = schema->spec;
    fl_warnings_add_all(&f->shared->warnings, &s->moments->shared->warnings);
    FL_TRY(list_groups(f, scratch, error));
    if (needs_rows || schema->keys[FL_ABSORBED_KEY].label || schema->is_unlearnt)
        FL_TRY(fl_group_rows_read(arena, s->moments, data, &f->run, false, &s->rows, error));
    return FITLINE_OK;
}

static fitline_status fit_groups(fitting *f, fl_arena *scratch, const fl_plan *plan, fitline_data *data,
                                 fitline_error *error) {
    if (!(f->source = FL_NEW(&f->shared->arena, group_source, 1)))
        return fl_no_memory(error);
    f->source->plan = *plan;
    f->source->sandwiches = f->merged ? f->merged->sandwiches : NULL;
    FL_TRY(read_groups(f, scratch, data, error));
    plan_for_one_group(f);
    FL_TRY(fl_arena_status(&f->shared->arena, error));
    FL_TRY(prepare_small_fits(f, error));
    FL_TRY(fit_all(f, scratch, error));
    FL_TRY(fl_groups_complete(f->out, error));
    gather_warnings(f->out);
    return fl_arena_status(&f->shared->arena, error);
}

fitline_status fl_fit_groups(const fl_plan *plan, fitline_data *data, const fl_merged_groups *merged,
                             fitline_model **out, fitline_error *error) {
    fitting f = {.shared = fl_model_create(plan->estimator, plan->options.level),
                 .merged = merged,
                 .run = plan->options.run};
    if (!f.shared)
        return fl_no_memory(error);
    fl_arena scratch = {0};
    fitline_status status = fit_groups(&f, &scratch, plan, data, error);
    fl_arena_free(&scratch);
    return fl_owner_hand_over(status, f.shared, out);
}
