#include "absorb/projection.h"

#include "base/vectors.h"
#include "kernels/dense_kernels.h"
#include "linalg/conjugate_gradients_panel.h"
#include "platform/parallel.h"
#include "platform/resources.h"

/* Residuals in double-double are rounding below this share of their column. */
static const double EXACT_NOISE = 0x1p-92;

/* When each preconditioner gives way to the next. */
static const struct {
    double slowest_rate;
    size_t most_steps;
} patience[] = {
    [FL_BY_LEVEL_WEIGHTS] = {0.45, 60}, [FL_BY_LAPLACIANS] = {0, 200}, [FL_BY_ALL_PAIRS] = {0, 4000}};

/* Each task has its own sums for the remaining levels, which so many cells for each repay. */
enum { CELLS_PER_LEVEL = 24, FEWEST_TASK_CELLS = 1 << 15, MOST_TASKS = 64, MOST_ROUNDS = 5, PANELS = 5 };

/* The work on one panel of slots. */
typedef struct {
    fl_projection *p;
    size_t size; /* the remaining levels */
    size_t first_slot;
    size_t *first_groups; /* of each task, and one more */
    fl_reduce reduce;
    double **partial_sums;  /* for each slot of the reduce: a panel in double-double */
    fl_exact_panel effects; /* of the remaining levels */
    const double *in;
    double *out;
    double *panels;
} panel_solver;

static fl_grouped_dummies groups_of(const panel_solver *s, const fl_task *task) {
    fl_grouped_dummies dummies = s->p->graph->dummies;
    dummies.starts += s->first_groups[task->index];
    dummies.group_count = s->first_groups[task->index + 1] - s->first_groups[task->index];
    return dummies;
}

static fitline_status multiply_groups(void *context, const fl_task *task, fitline_error *error) {
    const panel_solver *s = context;
    (void)error;
    fl_grouped_dummies dummies = groups_of(s, task);
    fl_clear(s->partial_sums[task->slot], s->size * FL_PANEL);
    s->p->kernels->sparse->add_within_product(&dummies, s->in, s->partial_sums[task->slot]);
    return FITLINE_OK;
}

static fitline_status add_product(void *context, fl_task *task, fitline_error *error) {
    const panel_solver *s = context;
    (void)error;
    s->p->kernels->dense->add_scaled(s->out, 1, s->partial_sums[task->slot], s->size * FL_PANEL);
    return FITLINE_OK;
}

static fitline_status multiply(void *context, const double *in, double *out, fitline_error *error) {
    panel_solver *s = context;
    s->in = in;
    s->out = out;
    fl_clear(out, s->size * FL_PANEL);
    s->reduce.work = multiply_groups;
    s->reduce.commit = add_product;
    return fl_reduce_run(&s->reduce, error);
}

static void precondition(void *context, const double *in, double *out) {
    fl_precondition(&((const panel_solver *)context)->p->preconditioner, in, out);
}

static fl_exact_panel partial_panel(const panel_solver *s, const fl_task *task) {
    return (fl_exact_panel){{s->partial_sums[task->slot], s->partial_sums[task->slot] + FL_PANEL},
                            2 * (size_t)FL_PANEL};
}

static fitline_status fit_groups(void *context, const fl_task *task, fitline_error *error) {
    const panel_solver *s = context;
    const fl_projection *p = s->p;
    (void)error;
    fl_grouped_dummies dummies = groups_of(s, task);
    size_t level = s->size + s->first_groups[task->index];
    fl_clear(s->partial_sums[task->slot], 2 * s->size * FL_PANEL);
    p->kernels->sparse->fit_group_intercepts(
        &dummies, s->effects, fl_level_panel(p->sums, level, s->first_slot),
        fl_level_panel(&p->effects, level, s->first_slot), partial_panel(s, task));
    return FITLINE_OK;
}

static fitline_status subtract_fitted(void *context, fl_task *task, fitline_error *error) {
    const panel_solver *s = context;
    (void)error;
    fl_exact_panel fitted = partial_panel(s, task);
    for (size_t level = 0; level < s->size; level++)
        s->p->kernels->add_multiple(fl_dd_of(-1), fl_dd_from(fitted.values, level * fitted.stride), FL_PANEL,
                                    fl_level_panel(&s->p->residuals, level, s->first_slot).values);
    return FITLINE_OK;
}

/* Effects start as zeros. One record then stands for them all, which spares the kernel most of its work. */
static fl_exact_panel remaining_effects(const panel_solver *s) {
    fl_exact_panel panel = fl_level_panel(&s->p->effects, 0, s->first_slot);
    for (size_t level = 0; level < s->size; level++)
        for (size_t k = 0; k < FL_PANEL; k++)
            if (panel.values.hi[level * panel.stride + k] != 0)
                return panel;
    return (fl_exact_panel){panel.values, 0};
}

/* Sets the largest factor's effects to suit the others', and finds the residuals of the others' equations. */
static fitline_status find_residuals(panel_solver *s, fitline_error *error) {
    const bool *is_omitted = s->p->graph->is_omitted;
    for (size_t level = 0; level < s->size; level++) {
        if (is_omitted && is_omitted[level]) /* its sums may be a singleton's row, which is in no equation */
            continue;
        fl_dd_array from = fl_level_panel(s->p->sums, level, s->first_slot).values;
        fl_dd_array to = fl_level_panel(&s->p->residuals, level, s->first_slot).values;
        fl_copy(to.hi, from.hi, FL_PANEL);
        fl_copy(to.lo, from.lo, FL_PANEL);
    }
    s->effects = remaining_effects(s);
    s->reduce.work = fit_groups;
    s->reduce.commit = subtract_fitted;
    return fl_reduce_run(&s->reduce, error);
}

/* Each system is scaled to its column, so that no square leaves the range of doubles. */
static void pose_systems(const panel_solver *s, fl_conjugate_gradients *cg, double *scales) {
    const fl_projection *p = s->p;
    for (size_t k = 0, slot = s->first_slot; k < FL_PANEL; k++, slot++) {
        bool is_wanted = p->norms[slot] > 0 && isfinite(p->tolerances[slot]);
        scales[k] = is_wanted ? ldexp(1, -ilogb(p->norms[slot])) : 0;
        cg->tolerances[k] = is_wanted ? p->tolerances[slot] * scales[k] : 0;
        cg->noise[k] = is_wanted ? EXACT_NOISE : 0;
    }
    for (size_t level = 0; level < s->size; level++)
        for (size_t k = 0; k < FL_PANEL; k++)
            cg->residual[level * FL_PANEL + k] =
                scales[k] ? fl_level_record(&p->residuals, level).hi[s->first_slot + k] * scales[k] : 0;
    fl_clear(cg->solution, s->size * FL_PANEL);
}

static void apply_solution(const panel_solver *s, const double *solution, const double *scales) {
    for (size_t level = 0; level < s->size; level++) {
        fl_dd_array effects = fl_level_panel(&s->p->effects, level, s->first_slot).values;
        for (size_t k = 0; k < FL_PANEL; k++)
            if (scales[k])
                fl_dd_set(
                    effects, k,
                    fl_dd_add(fl_dd_get(effects, k), fl_dd_of(solution[level * FL_PANEL + k] / scales[k])));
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
    double scales[FL_PANEL];
    for (int round = 0;; round++) {
        FL_TRY(find_residuals(s, error));
        pose_systems(s, &cg, scales);
        FL_TRY(iterate(s, &cg, round < MOST_ROUNDS, &steps, error));
        if (steps == 0)
            break;
        p->steps += (int64_t)steps;
        apply_solution(s, cg.solution, scales);
    }
    p->is_solved &= cg.is_solved;
    for (size_t k = 0; k < FL_PANEL; k++)
        p->errors[s->first_slot + k] = scales[k] ? cg.errors[k] / scales[k] : 0;
    return FITLINE_OK;
}

/* Tasks have about equally many cells. */
static fitline_status plan_tasks(fl_arena *scratch, panel_solver *s, fitline_error *error) {
    const fl_grouped_dummies *d = &s->p->graph->dummies;
    size_t cells = d->starts[d->group_count];
    size_t tasks = fl_min(cells / FEWEST_TASK_CELLS, fl_max(cells / (CELLS_PER_LEVEL * s->size), 2));
    tasks = tasks < 2 ? 1 : fl_min(tasks / 2 * 2, MOST_TASKS);
    s->reduce = (fl_reduce){.context = s, .tasks = (int64_t)tasks};
    s->reduce.workers = fl_worker_count(s->p->run, s->reduce.tasks);
    size_t slots = s->reduce.workers * FL_SLOTS_PER_WORKER;
    FL_TRY(fl_check_absorbing_memory(
        (double)(2 * slots + PANELS) * (double)s->size * sizeof(double[FL_PANEL]), error));
    s->first_groups = FL_NEW(scratch, size_t, tasks + 1);
    s->partial_sums = FL_NEW(scratch, double *, slots);
    s->panels = fl_arena_scratch(scratch, PANELS * s->size, sizeof(double[FL_PANEL]));
    FL_TRY(fl_arena_status(scratch, error));
    for (size_t slot = 0; slot < slots; slot++)
        s->partial_sums[slot] = fl_arena_scratch(scratch, 2 * s->size, sizeof(double[FL_PANEL]));
    for (size_t task = 1, group = 0; task < tasks; task++) {
        while (d->starts[group] < cells * task / tasks)
            group++;
        s->first_groups[task] = group;
    }
    s->first_groups[tasks] = d->group_count;
    return fl_arena_status(scratch, error);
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

fitline_status fl_project(fl_projection *p, bool is_reweighted, fitline_error *error) {
    p->is_solved = true;
    if (p->graph->factor_count == 1) {
        p->effects = *p->sums;
        if (is_reweighted)
            take_means(p);
        return FITLINE_OK;
    }
    if (is_reweighted) {
        FL_TRY(fl_preconditioner_build(&p->preconditioner, p->preconditioner.kind, p->graph, p->sums, p->run,
                                       error));
        p->least_eigenvalue = 1;
    }
    fl_arena scratch = {0};
    fitline_status status = solve_panels(&scratch, p, error);
    fl_arena_free(&scratch);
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
