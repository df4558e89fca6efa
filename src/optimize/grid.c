/* Every point of a grid, in parallel, with the improvements in the order of a plain loop. */
#include <inttypes.h>

#include "base/digits.h"
#include "base/spelling.h"
#include "base/unicode.h"
#include "base/vectors.h"
#include "optimize/result.h"
#include "platform/parallel.h"

enum { MOST_IMPROVEMENTS = 10000, MOST_DECIMALS = 15, MOST_TASK_POINTS = 1 << 16 };
static const double MOST_WORK = 3e11, TASK_WORK = 1e6, BLOCK_SPEEDUP = 8, END_SLACK = 1e-9;

/* Place i is at (first + i * step) / divisor. With whole numbers over a power of ten, 0:1:0.1 has 0.3 in it
 * rather than 0.30000000000000004. */
typedef struct {
    double first, step, divisor;
    int64_t count;
} ticks;

typedef struct {
    fl_evaluator evaluator;
    double **columns;
    int64_t *places;
} worker;

typedef struct {
    double *values; /* negated under `maximize`, and infinite outside the domain */
    double lowest;
    int64_t count, outside_domain;
} chunk;

typedef struct {
    fl_arena arena;
    fitline_grid *grid;
    const fitline_run *run;
    size_t size;
    ticks *axes;
    int64_t total, task_points, reported;
    size_t worker_count;
    worker *workers;
    chunk *chunks;        /* for each slot */
    fitline_found *found; /* with no points yet */
    double *values;       /* of every point, or NULL */
    double lowest;
} sweep;

static bool is_whole(double value, double divisor) {
    return fabs(value * divisor) < 0x1p51 && round(value * divisor) / divisor == value;
}

static ticks ticks_of(const fitline_axis *axis) {
    double divisor = 1;
    for (int decimals = 0; decimals <= MOST_DECIMALS; decimals++) {
        if (is_whole(axis->low, divisor) && is_whole(axis->step, divisor) && is_whole(axis->high, divisor)) {
            ticks t = {round(axis->low * divisor), round(axis->step * divisor), divisor, 1};
            t.count += (int64_t)(round(axis->high * divisor) - t.first) / (int64_t)t.step;
            return t;
        }
        divisor *= 10;
    }
    double intervals = (axis->high - axis->low) / axis->step;
    return (ticks){axis->low, axis->step, 1, 1 + (int64_t)(intervals + END_SLACK)};
}

static double tick(const ticks *t, double place) {
    return (t->first + place * t->step) / t->divisor;
}

static double point_work(const fitline_objective *objective) {
    return objective->work / (objective->evaluate_block ? BLOCK_SPEEDUP : 1) + (double)objective->size;
}

static fitline_status check_axes(const fitline_objective *objective, const fitline_grid_options *options,
                                 fitline_error *error) {
    if (options->axis_count != objective->size)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "the grid has %zu ax%ss, but needs %zu: one %s for each variable, %s first",
                       options->axis_count, options->axis_count == 1 ? "i" : "e", objective->size,
                       FL_OPTION(options->run.spelling, "grid"), fl_show(objective->names[0]).text);
    double points = 1;
    for (size_t i = 0; i < objective->size; i++) {
        const fitline_axis *axis = &options->axes[i];
        if (!isfinite(axis->high - axis->low) || !isfinite(axis->step) || axis->step <= 0 ||
            axis->high < axis->low)
            return fl_fail(error, FITLINE_BAD_CALL,
                           "the grid of %s must run from LOW up to HIGH, in steps above 0",
                           fl_show(objective->names[i]).text);
        points *= 1 + floor((axis->high - axis->low) / axis->step + END_SLACK);
    }
    double most = floor(MOST_WORK / point_work(objective));
    if (points > most)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "the grid has %s points, too many to finish; the limit for this function is %s. Take "
                       "larger steps, or descend instead",
                       fl_show_number(points, 3).text, fl_show_number(most, 2).text);
    return FITLINE_OK;
}

static void find_places(const sweep *s, int64_t index, int64_t *places) {
    for (size_t i = s->size; i-- > 0; index /= s->axes[i].count)
        places[i] = index % s->axes[i].count;
}

/* Writes the next points, a run of the last axis at a time, and moves the worker's places past them. */
static void fill_columns(const sweep *s, worker *w, int count) {
    size_t last = s->size - 1;
    const ticks fastest = s->axes[last];
    for (int done = 0; done < count;) {
        int64_t left = fastest.count - w->places[last];
        int run = left < count - done ? (int)left : count - done;
        for (size_t i = 0; i < last; i++) {
            double value = tick(&s->axes[i], (double)w->places[i]);
            for (int k = 0; k < run; k++)
                w->columns[i][done + k] = value;
        }
        double place = (double)w->places[last];
        for (int k = 0; k < run; k++)
            w->columns[last][done + k] = tick(&fastest, place + k);
        done += run;
        w->places[last] += run;
        for (size_t i = last; i > 0 && w->places[i] == s->axes[i].count; i--) {
            w->places[i] = 0;
            w->places[i - 1]++;
        }
    }
}

static void orient(chunk *part, double *values, size_t count, double sign) {
    double lowest = part->lowest;
    for (size_t k = 0; k < count; k++) {
        values[k] *= sign;
        if (!isfinite(values[k])) {
            values[k] = INFINITY;
            part->outside_domain++;
        }
        if (__builtin_expect(values[k] < lowest, 0))
            lowest = values[k];
    }
    part->lowest = lowest;
}

static fitline_status evaluate_chunk(void *context, const fl_task *task, fitline_error *error) {
    sweep *s = context;
    worker *w = &s->workers[task->worker];
    chunk *part = &s->chunks[task->slot];
    int64_t first = task->index * s->task_points;
    size_t count = fl_min((size_t)s->task_points, (size_t)(s->total - first));
    *part = (chunk){.values = part->values, .lowest = INFINITY, .count = (int64_t)count};
    find_places(s, first, w->places);
    for (size_t done = 0; done < count; done += FL_POINT_BLOCK) {
        size_t block = fl_min(FL_POINT_BLOCK, count - done);
        fill_columns(s, w, (int)block);
        fl_evaluate_block(&w->evaluator, (const double *const *)w->columns, block, part->values + done);
        orient(part, part->values + done, block, s->grid->maximize ? -1 : 1);
    }
    return w->evaluator.status == FITLINE_OK ? FITLINE_OK : fl_no_memory(error);
}

/* Once the list is full, its last entry gives way to each new best. */
static fitline_status note_improvements(void *context, fl_task *task, fitline_error *error) {
    (void)error;
    sweep *s = context;
    fitline_grid_summary *summary = &s->grid->summary;
    const chunk *part = &s->chunks[task->slot];
    for (int64_t k = 0; part->lowest < s->lowest; k++) {
        if (part->values[k] >= s->lowest)
            continue;
        s->lowest = part->values[k];
        bool is_full = summary->improvement_count == MOST_IMPROVEMENTS;
        summary->improvements_left_out += is_full;
        summary->improvement_count += !is_full;
        s->found[summary->improvement_count - 1] = (fitline_found){
            .value = s->grid->maximize ? -s->lowest : s->lowest, .count = summary->evaluations + k + 1};
    }
    for (int64_t k = 0; s->values && k < part->count; k++) {
        double value = s->grid->maximize ? -part->values[k] : part->values[k];
        s->values[summary->evaluations + k] = isfinite(value) ? value : NAN;
    }
    summary->evaluations += part->count;
    summary->outside_domain += part->outside_domain;
    return FITLINE_OK;
}

static bool keep_going(void *context) {
    sweep *s = context;
    s->reported += s->task_points * (int64_t)s->worker_count;
    return !s->run->progress || s->run->progress(s->run->progress_context,
                                                 s->reported < s->total ? s->reported : s->total, s->total);
}

static void allocate_workers(sweep *s) {
    fl_arena *arena = &s->arena;
    s->workers = FL_NEW(arena, worker, s->worker_count);
    s->chunks = FL_NEW(arena, chunk, s->worker_count * FL_SLOTS_PER_WORKER);
    for (size_t i = 0; i < s->worker_count * FL_SLOTS_PER_WORKER && !arena->failed; i++)
        s->chunks[i].values = fl_vector(arena, fl_round_up((size_t)s->task_points, FL_POINT_BLOCK));
    for (size_t i = 0; i < s->worker_count && !arena->failed; i++) {
        worker *w = &s->workers[i];
        w->evaluator = fl_evaluator_create(arena, s->grid->objective);
        w->evaluator.threads = 1;
        w->places = FL_NEW(arena, int64_t, s->size);
        w->columns = FL_NEW(arena, double *, s->size);
        for (size_t c = 0; w->columns && c < s->size; c++)
            w->columns[c] = fl_vector(arena, FL_POINT_BLOCK);
    }
}

static fitline_status publish(sweep *s, fitline_error *error) {
    fitline_grid *grid = s->grid;
    size_t count = grid->summary.improvement_count;
    if (count == 0)
        return fl_fail(error, FITLINE_BAD_DATA, "the function has no finite value anywhere on the grid");
    double *points = fl_vector(&grid->arena, count * s->size);
    FL_TRY(fl_arena_status(&grid->arena, error));
    int64_t *places = s->workers[0].places;
    for (size_t k = 0; k < count; k++, points += s->size) {
        find_places(s, s->found[k].count - 1, places);
        for (size_t i = 0; i < s->size; i++)
            points[i] = tick(&s->axes[i], (double)places[i]);
        s->found[k].point = points;
    }
    for (size_t i = 0; i < s->size; i++)
        grid->best_is_on_edge |=
            s->axes[i].count > 1 && (places[i] == 0 || places[i] == s->axes[i].count - 1);
    grid->summary.improvements = s->found;
    grid->summary.best = s->found[count - 1];
    return FITLINE_OK;
}

static void keep_every_point(sweep *s) {
    fitline_grid *grid = s->grid;
    grid->summary.values = s->values = fl_vector(&grid->arena, (size_t)s->total);
    grid->ticks = FL_NEW(&grid->arena, const double *, s->size);
    grid->tick_counts = FL_NEW(&grid->arena, size_t, s->size);
    for (size_t i = 0; i < s->size && !grid->arena.failed; i++) {
        size_t count = grid->tick_counts[i] = (size_t)s->axes[i].count;
        double *coordinates = fl_vector(&grid->arena, count);
        for (size_t place = 0; coordinates && place < count; place++)
            coordinates[place] = tick(&s->axes[i], (double)place);
        grid->ticks[i] = coordinates;
    }
}

static fitline_status search(sweep *s, const fitline_axis *axes, fitline_error *error) {
    fitline_grid *grid = s->grid;
    s->axes = FL_NEW(&s->arena, ticks, s->size);
    grid->axes = FL_NEW(&grid->arena, fitline_axis, s->size);
    if (!s->axes || !grid->axes)
        return fl_no_memory(error);
    for (size_t i = 0; i < s->size; i++) {
        grid->axes[i] = axes[i];
        s->axes[i] = ticks_of(&axes[i]);
        s->total *= s->axes[i].count;
    }
    s->task_points = (int64_t)fmin(fmin(ceil(TASK_WORK / point_work(grid->objective)), MOST_TASK_POINTS),
                                   (double)s->total);
    fl_reduce reduce = {
        .context = s, .work = evaluate_chunk, .commit = note_improvements, .keep_going = keep_going};
    reduce.tasks = (s->total + s->task_points - 1) / s->task_points;
    reduce.workers = s->worker_count =
        grid->objective->function.evaluate ? 1 : fl_worker_count(s->run, reduce.tasks);
    allocate_workers(s);
    s->found = FL_NEW(&grid->arena, fitline_found, fl_min(MOST_IMPROVEMENTS, (size_t)s->total));
    if (s->total <= FITLINE_MOST_GRID_VALUES)
        keep_every_point(s);
    if (s->arena.failed || grid->arena.failed)
        return fl_no_memory(error);
    FL_TRY(fl_reduce_run(&reduce, error));
    return publish(s, error);
}

fitline_status fitline_grid_search(const fitline_objective *objective, const fitline_grid_options *options,
                                   fitline_grid **out, fitline_error *error) {
    *out = NULL;
    if (!options)
        return fl_fail(error, FITLINE_BAD_CALL, "a grid needs axes");
    FL_TRY(check_axes(objective, options, error));
    fitline_grid *grid = fl_owner_create(sizeof *grid);
    if (!grid)
        return fl_no_memory(error);
    grid->objective = objective;
    grid->maximize = options->maximize;
    sweep s = {.grid = grid, .run = &options->run, .size = objective->size, .total = 1, .lowest = INFINITY};
    fitline_status status = search(&s, options->axes, error);
    fl_arena_free(&s.arena);
    return fl_owner_hand_over(status, grid, out);
}

const fitline_grid_summary *fitline_grid_result(const fitline_grid *grid) {
    return &grid->summary;
}

void fitline_grid_destroy(fitline_grid *grid) {
    fl_owner_destroy(grid);
}
