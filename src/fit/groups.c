/* Fits each group from its moments or, where the options need them, from its rows. */
#include "fit/groups.h"

#include <inttypes.h>

#include "base/unicode.h"
#include "estimators/least_squares/small_fits.h"
#include "estimators/least_squares/solve.h"
#include "fit/fit.h"
#include "fit/group_rows.h"
#include "fit/summary_copies.h"
#include "platform/parallel.h"

enum { MOST_GROUPS_IN_A_TASK = 256, FEWEST_TASKS = 64, GROUPS_WARNED_OF = 10 };

/* One thread's share of the results. */
typedef struct {
    fl_summary_copies kept;
    fl_critical_values known;
    fl_tail_constants t_constants, f_constants;
} worker;

typedef struct {
    fitline_groups *out;
    fl_plan plan;
    fitline_run run;
    fl_grouped_moments *moments;
    fl_group_rows rows; /* has no cells if the moments are enough */
    uint32_t *codes;
    size_t task_groups;
    worker **workers;
    /* For every group, if the model and the options allow fits straight from the records. Else NULL. */
    fitline_summary *small_summaries;
    fitline_coefficient *small_coefficients;
    fl_small_fitter small_fitter;
} fitting;

static fitline_status fit_rows(const fitting *f, uint32_t code, worker *w, fitline_model **model,
                               fitline_error *error) {
    fl_plan plan = f->plan;
    plan.spec = f->moments->shared->schema.spec;
    plan.spec.where = NULL;
    plan.spec.column_count = 0;
    fitline_data *table;
    FL_TRY(fl_group_table(&f->rows, code, &table, error));
    fitline_status status = fl_fit(&plan, table, &w->known, model, error);
    fitline_data_destroy(table);
    return status;
}

static fitline_status fit_group(const fitting *f, uint32_t code, worker *w, fitline_model **model,
                                fitline_error *error) {
    const fl_grouped_moments *moments = f->moments;
    if (fl_rows_of_group(moments, code) == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "each of its rows lacks a value that the model needs");
    if (f->rows.cells)
        return fit_rows(f, code, w, model, error);
    fitline_model *m = *model = fl_model_create(f->plan.estimator, f->plan.options.level);
    if (!m)
        return fl_no_memory(error);
    m->spec = moments->shared->schema.spec;
    fl_sums sums;
    if (fl_group_records_rows(&moments->records, code) > 0)
        FL_TRY(fl_group_records_expand(&m->arena, &moments->records, code, &sums, error));
    else
        sums = moments->sums[code];
    FL_TRY(fl_solve(&m->arena, &sums, &f->plan.options.run, &m->solution, &m->warnings, error));
    return fl_infer(m, &(fl_inference){.options = &f->plan.options, .known = &w->known}, error);
}

/* A group whose data allows no fit is left with the reason, and no summaries. */
static fitline_status fit_and_keep(const fitting *f, size_t index, worker *w, fitline_error *error) {
    fitline_group *group = &f->out->groups[index];
    fitline_model *model = NULL;
    fitline_error reason;
    fitline_status status = fit_group(f, f->codes[index], w, &model, &reason);
    if (status == FITLINE_OK)
        fl_keep_model(&w->kept, model, fl_incomplete_of_group(f->moments, f->codes[index]), group);
    fitline_model_destroy(model);
    if (status == FITLINE_BAD_DATA)
        fl_keep_reason(&w->kept, reason.message, group);
    else if (status != FITLINE_OK)
        return fl_fail(error, status, "%s", reason.message);
    return fl_arena_status(&w->kept.arena, error);
}

static void fit_small(const fitting *f, size_t first, size_t end, worker *w) {
    static const char *const no_warnings[] = {NULL};
    fl_small_fitter fitter = f->small_fitter;
    fitter.critical_values = &w->known;
    fitter.t_constants = &w->t_constants;
    fitter.f_constants = &w->f_constants;
    size_t terms = f->moments->shared->schema.term_count;
    for (size_t i = first; i < end; i += FL_SMALL_FITS)
        fl_fit_small_groups(&fitter, f->codes + i, fl_min(FL_SMALL_FITS, end - i), f->small_summaries + i,
                            f->small_coefficients + i * terms);
    for (size_t i = first; i < end; i++)
        if (f->small_summaries[i].n > 0) {
            f->small_summaries[i].n_dropped = fl_incomplete_of_group(f->moments, f->codes[i]);
            f->out->groups[i].summaries = &f->small_summaries[i];
            f->out->groups[i].warnings = no_warnings;
        }
}

static fitline_status fit_some(void *context, const fl_task *task, fitline_error *error) {
    const fitting *f = context;
    worker *w = f->workers[task->worker];
    size_t first = (size_t)task->index * f->task_groups, end = fl_min(first + f->task_groups, f->out->count);
    const fl_name *names = fl_levels_names(f->moments->shared->schema.keys[FL_GROUP_KEY].levels);
    for (size_t i = first; i < end; i++)
        __builtin_prefetch(names[f->codes[i]].text);
    for (size_t i = first; i < end; i++)
        f->out->groups[i].name =
            fl_arena_copy(&w->kept.arena, names[f->codes[i]].text, names[f->codes[i]].size);
    FL_TRY(fl_arena_status(&w->kept.arena, error));
    if (f->small_summaries)
        fit_small(f, first, end, w);
    for (size_t i = first; i < end; i++)
        if (!f->out->groups[i].summaries)
            FL_TRY(fit_and_keep(f, i, w, error));
    return FITLINE_OK;
}

static fitline_status prepare_small_fits(fitting *f, fitline_error *error) {
    const fitline_inference_options *wanted = &f->plan.options.inference;
    if (f->moments->records.records.columns == 0 || wanted->test || wanted->anova || wanted->covariance)
        return FITLINE_OK;
    const fl_schema *schema = &f->moments->shared->schema;
    fl_arena *arena = &f->out->arena;
    fl_design design;
    FL_TRY(fl_design_create(arena, schema, (fl_coding){0}, &design, error));
    f->small_fitter = (fl_small_fitter){.records = &f->moments->records,
                                        .response = fl_arena_string(arena, schema->responses[0].label),
                                        .terms = design.names,
                                        .level = f->plan.options.level};
    f->small_summaries = fl_arena_scratch(arena, f->out->count, sizeof(fitline_summary));
    f->small_coefficients =
        fl_arena_scratch(arena, f->out->count * design.column_count, sizeof(fitline_coefficient));
    FL_TRY(fl_arena_status(arena, error));
    return fl_kernels_select(&f->run, &f->small_fitter.kernels, error);
}

static bool keep_going(void *context) {
    const fitline_run *run = &((const fitting *)context)->run;
    return !run->progress || run->progress(run->progress_context, 0, 0);
}

static fitline_status fit_all(fitting *f, fl_arena *scratch, fitline_error *error) {
    f->task_groups = fl_min(f->out->count / FEWEST_TASKS + 1, MOST_GROUPS_IN_A_TASK);
    fl_reduce reduce = {.context = f, .work = fit_some, .keep_going = keep_going};
    reduce.tasks = (int64_t)((f->out->count + f->task_groups - 1) / f->task_groups);
    reduce.workers = fl_worker_count(&f->run, reduce.tasks);
    f->workers = FL_NEW(scratch, worker *, reduce.workers);
    FL_TRY(fl_arena_status(scratch, error));
    for (size_t i = 0; i < reduce.workers; i++) {
        worker *w = f->workers[i] = fl_owner_create(sizeof *w);
        if (!w)
            return fl_no_memory(error);
        w->kept.texts.arena = &w->kept.arena;
        fl_arena_defer(&f->out->arena, fl_owner_destroy, w);
        FL_TRY(fl_arena_status(&f->out->arena, error));
    }
    return fl_reduce_run(&reduce, error);
}

static fitline_status list_groups(fitting *f, fl_arena *scratch, fitline_error *error) {
    const fl_grouped_moments *moments = f->moments;
    const fl_factor *key = &moments->shared->schema.keys[FL_GROUP_KEY];
    fl_level_list list = {.names = FL_NEW(scratch, const char *, moments->count)};
    f->codes = FL_NEW(scratch, uint32_t, moments->count);
    FL_TRY(fl_arena_status(scratch, error));
    const fl_name *names = fl_levels_names(key->levels);
    for (uint32_t code = 0; code < moments->count; code++)
        if (fl_rows_of_group(moments, code) + fl_incomplete_of_group(moments, code) > 0) {
            list.names[list.count] = names[code].text;
            f->codes[list.count++] = code;
        }
    if (list.count == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "there are no rows to fit that have a value in column '%s'",
                       fl_show(key->label).text);
    fl_sort_levels(key, &list, f->codes, scratch);
    FL_TRY(fl_arena_status(scratch, error));
    f->out->count = list.count;
    f->out->groups = FL_NEW(&f->out->arena, fitline_group, list.count);
    return fl_arena_status(&f->out->arena, error);
}

/* The terms of another group's summary, with no figures. */
static fitline_summary blank_summary(fl_arena *arena, const fitline_summary *like,
                                     const fl_grouped_moments *moments, uint32_t code) {
    fitline_coefficient *coefficients = FL_NEW(arena, fitline_coefficient, like->coefficient_count);
    for (size_t i = 0; i < like->coefficient_count && coefficients; i++)
        coefficients[i] = (fitline_coefficient){like->coefficients[i].term, NAN, NAN, NAN, NAN, NAN, NAN};
    fitline_summary s = {.response = like->response,
                         .n = fl_rows_of_group(moments, code),
                         .n_dropped = fl_incomplete_of_group(moments, code),
                         .coefficient_count = like->coefficient_count,
                         .coefficients = coefficients,
                         .errors = like->errors};
    s.sse = s.sigma = s.r_squared = s.adj_r_squared = s.r_squared_within = NAN;
    s.f_statistic = s.f_p_value = s.log_likelihood = s.aic = s.bic = NAN;
    return s;
}

static fitline_status fill_blanks(const fitting *f, fitline_error *error) {
    fitline_groups *out = f->out;
    size_t fitted = 0, responses = out->shared->solution.response_count;
    while (fitted < out->count && !out->groups[fitted].summaries)
        fitted++;
    if (fitted == out->count)
        return fl_fail(error, FITLINE_BAD_DATA, "no group can be fitted; in \"%s\", %s",
                       fl_show(out->groups[0].name).text, out->groups[0].warnings[0]);
    for (size_t i = 0; i < out->count; i++) {
        if (out->groups[i].summaries)
            continue;
        fitline_summary *blanks = FL_NEW(&out->arena, fitline_summary, responses);
        for (size_t r = 0; r < responses && blanks; r++)
            blanks[r] =
                blank_summary(&out->arena, &out->groups[fitted].summaries[r], f->moments, f->codes[i]);
        out->groups[i].summaries = blanks;
    }
    return fl_arena_status(&out->arena, error);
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

static fitline_status describe(const fitting *f, fitline_error *error) {
    const fl_schema *schema = &f->moments->shared->schema;
    fitline_model *shared = f->out->shared = fl_model_create(f->plan.estimator, f->plan.options.level);
    if (!shared)
        return fl_no_memory(error);
    fl_arena_defer(&f->out->arena, fl_owner_destroy, shared);
    FL_TRY(fl_arena_status(&f->out->arena, error));
    shared->spec = fl_spec_copy(&shared->arena, &schema->spec);
    shared->absorbed.label = fl_arena_string(&shared->arena, schema->keys[FL_ABSORBED_KEY].label);
    shared->solution.response_count = schema->response_count;
    shared->solution.has_intercept = schema->has_intercept;
    if (schema->offset != FL_NONE)
        shared->solution.offset_label =
            fl_arena_string(&shared->arena, schema->variables[schema->offset].label);
    fl_warnings_add_all(&shared->warnings, &f->moments->shared->warnings);
    f->out->ungrouped = f->moments->shared->sums.incomplete;
    return fl_arena_status(&shared->arena, error);
}

static fitline_status fit_groups(fitting *f, fl_arena *scratch, const fl_spec *spec, fitline_data *data,
                                 fitline_error *error) {
    bool needs_rows = fl_needs_rows(&f->plan.options.inference);
    FL_TRY(fl_gather_groups(spec, data, &f->run, needs_rows, &f->moments, error));
    FL_TRY(describe(f, error));
    FL_TRY(list_groups(f, scratch, error));
    if (needs_rows || f->out->shared->absorbed.label)
        FL_TRY(fl_group_rows_read(scratch, f->moments, data, &f->run, &f->rows, error));
    FL_TRY(prepare_small_fits(f, error));
    FL_TRY(fit_all(f, scratch, error));
    FL_TRY(fill_blanks(f, error));
    gather_warnings(f->out);
    return fl_arena_status(&f->out->shared->arena, error);
}

fitline_status fitline_fit_groups(const char *formula, const char *by, fitline_data *data,
                                  const fitline_fit_options *options, fitline_groups **out,
                                  fitline_error *error) {
    *out = NULL;
    fitting f = {0};
    FL_TRY(fl_plan_fit(formula, options, &f.plan, error));
    if (f.plan.options.method.name)
        return fl_fail(error, FITLINE_BAD_CALL, "a fit by group is by least squares");
    if (!data || !by)
        return fl_fail(error, FITLINE_BAD_CALL, "a fit by group needs data and the name of a column");
    FL_TRY(fl_plan_keep_rows(&f.plan, data, error));
    /* The threads share out the groups, so each fit has one. */
    f.run = f.plan.options.run;
    f.plan.options.run = (fitline_run){.threads = 1, .instructions = f.run.instructions};
    fl_spec spec = f.plan.spec;
    spec.by = by;
    if (!(f.out = fl_owner_create(sizeof *f.out)))
        return fl_no_memory(error);
    fl_arena scratch = {0};
    fitline_status status = fit_groups(&f, &scratch, &spec, data, error);
    fl_arena_free(&scratch);
    fl_owner_destroy(f.moments);
    return fl_owner_hand_over(status, f.out, out);
}

size_t fitline_groups_count(const fitline_groups *groups) {
    return groups->count;
}

size_t fitline_groups_response_count(const fitline_groups *groups) {
    return groups->shared->solution.response_count;
}

const fitline_group *fitline_groups_get(const fitline_groups *groups, size_t index) {
    return index < groups->count ? &groups->groups[index] : NULL;
}

const char *fitline_groups_warning(const fitline_groups *groups, size_t index) {
    return fitline_model_warning(groups->shared, index);
}

void fitline_groups_destroy(fitline_groups *groups) {
    fl_owner_destroy(groups);
}
