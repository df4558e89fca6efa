#include "absorb/projection.h"

#include "base/vectors.h"
#include "kernels/dense_kernels.h"
#include "linalg/conjugate_gradients_panel.h"
#include "platform/parallel.h"
#include "platform/resources.h"

/* Residuals in double-double, and in doubles, are rounding below these shares of their column. */
static const double EXACT_NOISE = 0x1p-92, ROUNDED_NOISE = 0x1p-46;
/* Doubles serve for the residuals that steps start from, if no tolerance is a smaller share of its column. */
static const double FINEST_ROUNDED_START = 1e-12;
/* Residuals in doubles put the cross-products off by as much as an error of this share in the effects does.
 */
static const double ROUNDED_ERROR = 0x1p-24;

/* When each preconditioner gives way to the next. */
static const struct {
    double slowest_rate;
    size_t most_steps;
} patience[] = {
    [FL_BY_LEVEL_WEIGHTS] = {0.55, 60}, [FL_BY_LAPLACIANS] = {0, 200}, [FL_BY_ALL_PAIRS] = {0, 4000}};

/* Each task has its own sums for the remaining levels, which so many cells for each repay. */
enum { CELLS_PER_LEVEL = 24, FEWEST_TASK_CELLS = 1 << 15, MOST_TASKS = 64, MOST_ROUNDS = 5, PANELS = 5 };

/* The work on one panel of slots. */
typedef struct {
    fl_projection *p;
    size_t size; /* the remaining levels */
    size_t first_slot;
    size_t *first_groups; /* of each task, and one more */
    fl_reduce reduce;
    double *partial_sums; /* for each slot of the reduce: room for a panel in double-double */
    /* The product in hand. Without the groups' sums it is that of the equations' matrix. */
    bool is_exact, has_sums;
    const double *in;
    double *out;
    double *panels;
} panel_solver;

/* The doubles in a panel of the product in hand. */
static size_t count_words(const panel_solver *s) {
    return s->size * FL_PANEL * (s->is_exact ? 2 : 1);
}

static double *partial_sums_of(const panel_solver *s, const fl_task *task) {
    return s->partial_sums + task->slot * 2 * s->size * FL_PANEL;
}

static fitline_status fit_groups(void *context, const fl_task *task, fitline_error *error) {
    const panel_solver *s = context;
    const fl_sparse_kernels *kernels = s->p->kernels->sparse;
    (void)error;
    size_t first = s->first_groups[task->index];
    fl_grouped_dummies dummies = s->p->graph->dummies;
    dummies.starts += first;
    dummies.group_count = s->first_groups[task->index + 1] - first;
    fl_group_intercepts own = {.v = s->in, .out = partial_sums_of(s, task)};
    if (s->has_sums) {
        own.sums = fl_level_panel(s->p->sums, s->size + first, s->first_slot);
        own.intercepts = fl_level_panel(&s->p->effects, s->size + first, s->first_slot);
    }
    fl_clear(own.out, count_words(s));
    (s->is_exact ? kernels->fit_intercepts_exactly : kernels->fit_intercepts)(&dummies, &own);
    return FITLINE_OK;
}

static fitline_status add_product(void *context, fl_task *task, fitline_error *error) {
    const panel_solver *s = context;
    (void)error;
    s->p->kernels->dense->add_scaled(s->out, 1, partial_sums_of(s, task), count_words(s));
    return FITLINE_OK;
}

static fitline_status multiply(void *context, const double *in, double *out, fitline_error *error) {
    panel_solver *s = context;
    s->is_exact = s->has_sums = false;
    s->in = in;
    s->out = out;
    fl_clear(out, count_words(s));
    s->reduce.commit = add_product;
    return fl_reduce_run(&s->reduce, error);
}

static void precondition(void *context, const double *in, double *out) {
    fl_precondition(&((const panel_solver *)context)->p->preconditioner, in, out);
}

static fitline_status subtract_fitted(void *context, fl_task *task, fitline_error *error) {
    const panel_solver *s = context;
    (void)error;
    double *fitted = partial_sums_of(s, task);
    for (size_t level = 0; level < s->size; level++, fitted += FL_PANEL * (s->is_exact ? 2 : 1))
        s->p->kernels->add_multiple(fl_dd_of(-1),
                                    (fl_dd_array){fitted, s->is_exact ? fitted + FL_PANEL : NULL}, FL_PANEL,
                                    fl_level_panel(&s->p->residuals, level, s->first_slot).values);
    return FITLINE_OK;
}

/* Sets the largest factor's effects to suit the others', and finds the residuals of the others' equations. */
static fitline_status find_residuals(panel_solver *s, bool is_exact, fitline_error *error) {
    const bool *is_omitted = s->p->graph->is_omitted;
    double *packed = s->panels;
    for (size_t level = 0; level < s->size; level++, packed += FL_PANEL * (is_exact ? 2 : 1)) {
        fl_dd_array effects = fl_level_panel(&s->p->effects, level, s->first_slot).values;
        fl_copy(packed, effects.hi, FL_PANEL);
        fl_copy(packed + FL_PANEL, effects.lo, is_exact ? FL_PANEL : 0);
        if (is_omitted && is_omitted[level]) /* its sums may be a singleton's row, which is in no equation */
            continue;
        fl_dd_array from = fl_level_panel(s->p->sums, level, s->first_slot).values;
        fl_dd_array to = fl_level_panel(&s->p->residuals, level, s->first_slot).values;
        fl_copy(to.hi, from.hi, FL_PANEL);
        fl_copy(to.lo, from.lo, FL_PANEL);
    }
    s->is_exact = is_exact;
    s->has_sums = true;
    s->in = s->panels;
    s->reduce.commit = subtract_fitted;
    return fl_reduce_run(&s->reduce, error);
}

static bool is_wanted(const fl_projection *p, size_t slot) {
    return p->norms[slot] > 0 && isfinite(p->tolerances[slot]);
}

/* The least tolerance in the panel, as a share of its column. */
static double finest_tolerance(const panel_solver *s) {
    double finest = 1;
    for (size_t slot = s->first_slot; slot < s->first_slot + FL_PANEL; slot++)
        if (is_wanted(s->p, slot))
            finest = fmin(finest, s->p->tolerances[slot] / s->p->norms[slot]);
    return finest;
}

/* Each system is scaled to its column, so that no square leaves the range of doubles. */
static void pose_systems(const panel_solver *s, fl_conjugate_gradients *cg, double *scales) {
    const fl_projection *p = s->p;
    for (size_t k = 0, slot = s->first_slot; k < FL_PANEL; k++, slot++) {
        scales[k] = is_wanted(p, slot) ? ldexp(1, -ilogb(p->norms[slot])) : 0;
        cg->tolerances[k] = scales[k] ? p->tolerances[slot] * scales[k] : 0;
        cg->noise[k] = s->is_exact ? EXACT_NOISE : ROUNDED_NOISE;
    }
    for (size_t level = 0; level < s->size; level++)
        for (size_t k = 0; k < FL_PANEL; k++)
            cg->residual[level * FL_PANEL + k] =
                scales[k] ? fl_level_record(&p->residuals, level).hi[s->first_slot + k] * scales[k] : 0;
    fl_clear(cg->solution, s->size * FL_PANEL);
}

/* The first level of each component keeps its effect of 0, as the largest factor will make up for that. The
 * null vector is left as it is. */
static void apply_solution(const panel_solver *s, const double *solution, const double *scales) {
    size_t null_lane = fl_null_slot(&s->p->effects) - s->first_slot;
    for (size_t level = 0; level < s->size; level++) {
        fl_dd_array effects = fl_level_panel(&s->p->effects, level, s->first_slot).values;
        const double *own = solution + level * FL_PANEL;
        const double *first = solution + (size_t)s->p->graph->components[level] * FL_PANEL;
        for (size_t k = 0; k < FL_PANEL; k++)
            if (scales[k]) {
                fl_dd step = fl_dd_subtract(fl_dd_of(own[k] / scales[k]),
                                            fl_dd_of(k == null_lane ? 0 : first[k] / scales[k]));
                fl_dd_set(effects, k, fl_dd_add(fl_dd_get(effects, k), step));
            }
    }
}

/* Moves on to a dearer preconditioner for as long as one is too slow. Returns the steps in `steps`. */
static fitline_status iterate(const panel_solver *s, fl_conjugate_gradients *cg, bool may_step, size_t *steps,
                              fitline_error *error) {
    fl_projection *p = s->p;
    for (*steps = 0;;) {
        fl_preconditioner_kind kind = p->preconditioner.kind;
        cg->slowest_rate = patience[kind].slowest_rate;
        cg->most_steps = may_step ? patience[kind].most_steps : 0;
        cg->least_eigenvalue = p->least_eigenvalue;
        FL_TRY(fl_conjugate_gradients_run(cg, error));
        p->least_eigenvalue = cg->least_eigenvalue;
        *steps += cg->steps;
        if (cg->is_solved || !may_step || kind == FL_BY_ALL_PAIRS)
            return FITLINE_OK;
        FL_TRY(fl_preconditioner_build(&p->preconditioner, kind + 1, p->graph, p->sums, p->run, error));
        p->least_eigenvalue = 1;
    }
}

/* It ends on a round that finds the true residuals small enough, and so takes no step. */
static fitline_status solve_panel(panel_solver *s, fitline_error *error) {
    fl_projection *p = s->p;
    size_t count = s->size * FL_PANEL, steps;
    fl_conjugate_gradients cg = {.size = s->size,
                                 .context = s,
                                 .multiply = multiply,
                                 .precondition = precondition,
                                 .run = p->run,
                                 .solution = s->panels,
                                 .residual = s->panels + count,
                                 .scratch = s->panels + 2 * count};
    double scales[FL_PANEL], finest = finest_tolerance(s);
    bool ends_exactly = finest < ROUNDED_ERROR;
    bool starts_exactly = ends_exactly && (p->is_current || finest < FINEST_ROUNDED_START);
    for (int round = 0;; round++) {
        bool is_exact = round == 0 ? starts_exactly : ends_exactly;
        FL_TRY(find_residuals(s, is_exact, error));
        pose_systems(s, &cg, scales);
        FL_TRY(iterate(s, &cg, round < MOST_ROUNDS, &steps, error));
        if (steps == 0 && is_exact == ends_exactly)
            break;
        p->steps += (int64_t)steps;
        apply_solution(s, cg.solution, scales);
    }
    p->is_solved &= cg.is_solved;
    p->is_rounded |= !ends_exactly;
    for (size_t k = 0, slot = s->first_slot; k < FL_PANEL; k++, slot++)
        p->errors[slot] =
            scales[k] ? fmax(cg.errors[k] / scales[k], ends_exactly ? 0 : ROUNDED_ERROR * p->norms[slot])
                      : p->norms[slot];
    return FITLINE_OK;
}

/* Tasks have about equally many cells. */
static fitline_status plan_tasks(fl_arena *scratch, panel_solver *s, fitline_error *error) {
    const fl_grouped_dummies *d = &s->p->graph->dummies;
    size_t cells = d->starts[d->group_count];
    size_t tasks = fl_min(cells / FEWEST_TASK_CELLS, fl_max(cells / (CELLS_PER_LEVEL * s->size), 2));
    tasks = tasks < 2 ? 1 : fl_min(tasks / 2 * 2, MOST_TASKS);
    s->reduce = (fl_reduce){.context = s, .tasks = (int64_t)tasks, .work = fit_groups};
    s->reduce.workers = fl_worker_count(s->p->run, s->reduce.tasks);
    size_t slots = s->reduce.workers * FL_SLOTS_PER_WORKER;
    FL_TRY(fl_check_absorbing_memory(
        (double)(2 * slots + PANELS) * (double)s->size * sizeof(double[FL_PANEL]), error));
    s->first_groups = FL_NEW(scratch, size_t, tasks + 1);
    s->panels = fl_arena_scratch(scratch, (2 * slots + PANELS) * s->size, sizeof(double[FL_PANEL]));
    FL_TRY(fl_arena_status(scratch, error));
    s->partial_sums = s->panels + PANELS * s->size * FL_PANEL;
    for (size_t task = 1, group = 0; task < tasks; task++) {
        while (d->starts[group] < cells * task / tasks)
            group++;
        s->first_groups[task] = group;
    }
    s->first_groups[tasks] = d->group_count;
    return FITLINE_OK;
}

static fitline_status solve_panels(fl_arena *scratch, fl_projection *p, fitline_error *error) {
    panel_solver s = {.p = p, .size = fl_remaining_levels(p->graph)};
    FL_TRY(plan_tasks(scratch, &s, error));
    for (; s.first_slot < p->effects.stride; s.first_slot += FL_PANEL)
        FL_TRY(solve_panel(&s, error));
    return FITLINE_OK;
}

static void take_means(const fl_projection *p) {
    const fl_level_table *table = &p->effects;
    for (size_t level = 0; level < table->level_count; level++) {
        fl_dd_array record = fl_level_record(table, level);
        fl_dd weight = fl_dd_get(record, 0);
        if (!(weight.hi > 0))
            continue;
        fl_dd inverse = fl_dd_divide(fl_dd_of(1), weight);
        p->kernels->scale(inverse, record, table->stride);
        fl_dd_set(record, 0, weight);
        for (size_t at = fl_first_entry(table, level); at < fl_first_entry(table, level + 1); at++)
            table->entries[at].value = fl_dd_multiply(table->entries[at].value, inverse);
    }
}

static bool is_done(const fl_projection *p) {
    bool is_met = p->is_current && !p->is_rounded;
    for (size_t slot = 0; slot < p->sums->stride; slot++)
        is_met &= !is_wanted(p, slot) || p->errors[slot] < p->tolerances[slot];
    return is_met;
}

fitline_status fl_project(fl_projection *p, fitline_error *error) {
    if (is_done(p))
        return FITLINE_OK;
    p->is_solved = true;
    p->is_rounded = false;
    if (p->graph->factor_count == 1) {
        p->effects = *p->sums;
        take_means(p);
        p->is_current = true;
        return FITLINE_OK;
    }
    if (!p->is_current) {
        FL_TRY(fl_preconditioner_build(&p->preconditioner, p->preconditioner.kind, p->graph, p->sums, p->run,
                                       error));
        p->least_eigenvalue = 1;
    }
    fl_arena scratch = {0};
    fitline_status status = solve_panels(&scratch, p, error);
    fl_arena_free(&scratch);
    p->is_current = true;
    return status;
}

fitline_status fl_projection_init(fl_projection *p, fl_arena *arena, fl_arena *scratch,
                                  const fl_level_graph *graph, const fl_level_table *sums,
                                  const fitline_run *run, fitline_error *error) {
    fl_arena_free(&p->preconditioner.arena);
    *p = (fl_projection){.graph = graph,
                         .run = run,
                         .sums = sums,
                         .effects = *sums,
                         .residuals = *sums,
                         .tolerances = fl_vector(scratch, sums->stride),
                         .errors = fl_vector(scratch, sums->stride),
                         .norms = fl_vector(scratch, sums->stride)};
    FL_TRY(fl_kernels_select(run, &p->kernels, error));
    fl_arena_attach(&p->preconditioner.arena, scratch);
    if (graph->factor_count == 1 || scratch->failed)
        return fl_arena_status(scratch, error);
    p->residuals.level_count = fl_remaining_levels(graph);
    FL_TRY(fl_level_table_allocate(scratch, &p->residuals, error));
    return fl_level_table_allocate(arena, &p->effects, error);
}
