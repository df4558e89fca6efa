#include "optimize/multistart.h"

#include <stdlib.h>

#include "base/random.h"
#include "optimize/drivers/driver.h"
#include "optimize/search/convergence.h"
#include "platform/parallel.h"

enum { MOST_DRAWS = 100 };
static const double DEFAULT_RADIUS = 5, SAME_PLACE = 1e-4, SAME_VALUE = 1e-9;

typedef struct {
    double *start, *end;
    double value;            /* negated under `maximize`; NaN if no start inside the domain was found */
    fitline_outcome outcome; /* converged if it is at a minimum, even after fixed steps */
    int64_t evaluations;
} local_search;

typedef struct {
    fitline_descent *result;
    const fl_search_settings *settings;
    size_t size;
    local_search *searches; /* for each slot */
    local_search best;
    fitline_found *minima;
    size_t minimum_count, minimum_capacity;
    int64_t done;
} multistart;

static void draw_start(const multistart *s, fl_random *random, bool is_given, double *start) {
    const fitline_descent_options *options = &s->settings->options;
    for (size_t i = 0; i < s->size; i++) {
        double centre = options->start ? options->start[i] : 0;
        double radius = options->spread > 0 ? options->spread : DEFAULT_RADIUS * fl_larger(fabs(centre), 1);
        start[i] = is_given ? centre : centre + radius * fl_random_signed(random);
    }
}

static bool is_at_minimum(fl_search *search) {
    const fitline_descent_options *options = &search->settings->options;
    fl_convergence_test test = fl_convergence_test_create(search);
    return !search->arena.failed &&
           fl_test_convergence(&test, options->probe + options->gradient.h, true) == FL_AT_MINIMUM;
}

static fitline_status search_from(const multistart *s, local_search *a, fitline_error *error) {
    fl_search search;
    fitline_status status = fl_search_begin(&search, s->result->searched, s->settings, a->start, 1, error);
    if (status == FITLINE_OK)
        status = fl_search_run(&search);
    if (status == FITLINE_OK) {
        fl_copy(a->end, search.now.point, s->size);
        a->value = isnan(search.now.value) ? INFINITY : search.now.value;
        a->outcome = search.outcome;
        if (s->settings->options.fixed_steps && a->outcome == FITLINE_STOPPED && is_at_minimum(&search))
            a->outcome = FITLINE_CONVERGED;
        a->evaluations = search.evaluator.evaluations;
    }
    fl_search_free(&search);
    return status;
}

/* A start outside the domain is drawn again. */
static fitline_status try_start(void *context, const fl_task *task, fitline_error *error) {
    multistart *s = context;
    local_search *a = &s->searches[task->slot];
    fl_random random = {
        .seed = s->settings->options.seed, .purpose = FL_FOR_STARTS, .stream = (uint64_t)task->index};
    a->value = NAN;
    fitline_status status = FITLINE_BAD_DATA;
    for (int draw = 0; draw < (task->index ? MOST_DRAWS : 1) && status == FITLINE_BAD_DATA; draw++) {
        draw_start(s, &random, task->index == 0, a->start);
        status = search_from(s, a, error);
    }
    return status == FITLINE_BAD_DATA ? FITLINE_OK : status;
}

static bool is_same_minimum(const multistart *s, const double *a, const double *b) {
    const fitline_descent_options *options = &s->settings->options;
    double share = fl_larger(SAME_PLACE, 10 * options->tolerance);
    double resolution = 2 * fl_larger(options->probe, options->gradient.h);
    for (size_t i = 0; i < s->size; i++)
        if (fabs(a[i] - b[i]) > share * fl_larger(fabs(a[i]), 1) + resolution)
            return false;
    return true;
}

static void add_minimum(multistart *s, const local_search *a) {
    fl_arena *arena = &s->result->arena;
    /* A cost is convex: it has one minimum, though that may be a whole valley floor. */
    for (size_t i = 0; i < s->minimum_count; i++)
        if (s->result->objective->finite_sum || is_same_minimum(s, s->minima[i].point, a->end)) {
            s->minima[i].count++;
            return;
        }
    if (FL_RESERVE(arena, s->minima, s->minimum_capacity, s->minimum_count + 1))
        s->minima[s->minimum_count++] =
            (fitline_found){.point = fl_duplicate(arena, a->end, s->size), .value = a->value, .count = 1};
}

static int rank_of(fitline_outcome outcome) {
    return outcome == FITLINE_CONVERGED ? 0 : outcome == FITLINE_DIVERGED ? 2 : 1;
}

/* Of minima that are equally low, the one found first stays best. */
static bool is_better(const local_search *a, const local_search *best) {
    if (isnan(best->value) || rank_of(a->outcome) != rank_of(best->outcome))
        return isnan(best->value) || rank_of(a->outcome) < rank_of(best->outcome);
    return a->value < best->value - SAME_VALUE * fabs(best->value);
}

static fitline_status commit_search(void *context, fl_task *task, fitline_error *error) {
    multistart *s = context;
    const local_search *a = &s->searches[task->slot];
    if (isnan(a->value))
        return FITLINE_OK;
    s->result->start_count++;
    s->result->summary.evaluations += a->evaluations;
    if (a->outcome == FITLINE_CONVERGED)
        add_minimum(s, a);
    if (is_better(a, &s->best)) {
        fl_copy(s->best.start, a->start, s->size);
        s->best = (local_search){
            .start = s->best.start, .value = a->value, .outcome = a->outcome, .evaluations = a->evaluations};
    }
    return fl_arena_status(&s->result->arena, error);
}

static bool keep_going(void *context) {
    multistart *s = context;
    const fitline_run *run = &s->settings->options.run;
    return !run->progress || run->progress(run->progress_context, ++s->done, 0);
}

static int by_value(const void *a, const void *b) {
    double gap = ((const fitline_found *)a)->value - ((const fitline_found *)b)->value;
    return (gap > 0) - (gap < 0);
}

static void publish(multistart *s) {
    if (s->minimum_count)
        qsort(s->minima, s->minimum_count, sizeof *s->minima, by_value);
    for (size_t i = 0; i < s->minimum_count && s->settings->options.rule.maximize; i++)
        s->minima[i].value = 0 - s->minima[i].value;
    const fitline_objective *unscaled = s->result->searched->unscaled;
    for (size_t i = 0; i < s->minimum_count && unscaled; i++)
        unscaled->finite_sum->from_standard(unscaled, (double *)s->minima[i].point);
    s->result->summary.minima = s->minima;
    s->result->summary.minimum_count = s->minimum_count;
    /* The best search is run again for the record, and counted then. */
    s->result->summary.evaluations -= s->best.evaluations;
}

fitline_status fl_multistart(fitline_descent *result, const fl_search_settings *settings, double *best_start,
                             fitline_error *error) {
    multistart s = {.result = result,
                    .settings = settings,
                    .size = result->objective->size,
                    .best = {.start = best_start, .value = NAN}};
    fl_reduce reduce = {.context = &s,
                        .tasks = settings->options.starts + 1,
                        .work = try_start,
                        .commit = commit_search,
                        .keep_going = keep_going};
    reduce.workers =
        result->objective->function.evaluate ? 1 : fl_worker_count(&settings->options.run, reduce.tasks);
    size_t slots = reduce.workers * FL_SLOTS_PER_WORKER;
    s.searches = FL_NEW(&result->arena, local_search, slots);
    for (size_t i = 0; s.searches && i < slots; i++)
        s.searches[i] = (local_search){.start = fl_vector(&result->arena, s.size),
                                       .end = fl_vector(&result->arena, s.size)};
    FL_TRY(fl_arena_status(&result->arena, error));
    draw_start(&s, NULL, true, best_start);
    FL_TRY(fl_reduce_run(&reduce, error));
    publish(&s);
    return FITLINE_OK;
}
