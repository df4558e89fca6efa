#include "estimators/glm/likelihood/likelihood.h"

#include "estimators/glm/likelihood/block.h"
#include "linalg/block_cholesky.h"
#include "moments/origin.h"
#include "platform/resources.h"

/* A task has many blocks, so that a sample of them is a small part of it. */
enum { FEWEST_TASK_ROWS = 1 << 13, MOST_TASK_ROWS = 1 << 16, TASKS = 32 };
/* Below so many products a pass, exact sums cost little more than calling at all. */
enum { FEWEST_ROUNDED_PRODUCTS = 1 << 20 };
/* A column is centred if its mean is more than this share of its largest magnitude. */
static const double TOLERATED_MEAN = 0.6;

static size_t count_pairs(const fl_likelihood *l) {
    return l->predictors * (l->predictors + 1) / 2;
}

static double count_products(const fl_likelihood *l) {
    double size = (double)(l->predictors * l->columns),
           entries = (double)(l->predictors * l->source->span_count);
    return (double)l->source->rows * entries * entries + size * size * size;
}

/* The covariance between a multinomial's classes is dense, so elimination would save it little. */
static size_t choose_block_entry(const fl_likelihood *l) {
    size_t widest = FL_NONE, most = FL_FEWEST_ELIMINATED - 1;
    for (size_t s = 0; s < l->layout.sparse_count && !fl_is_multinomial(l->family); s++) {
        size_t width = fl_sparse_span(l->source, &l->layout, s)->width;
        widest = width > most ? s : widest;
        most = fl_max(most, width);
    }
    return widest;
}

fitline_status fl_likelihood_create(fl_arena *arena, const fl_glm_source *source, const fl_engine *engine,
                                    const fl_glm_family *family, fl_link link, bool has_baseline,
                                    fl_likelihood *out, fitline_error *error) {
    *out = (fl_likelihood){.source = source,
                           .engine = engine,
                           .family = family,
                           .link = link,
                           .columns = source->columns,
                           .stride = fl_round_up(source->columns + 1, FL_MAX_LANES),
                           .predictors = source->classes ? source->classes - has_baseline : 1,
                           .layout = fl_information_layout_create(arena, source),
                           .centres = fl_vector(arena, source->columns + 1),
                           .scales = fl_vector(arena, source->columns + 1)};
    FL_TRY(fl_arena_status(arena, error));
    for (size_t j = 0; j <= source->columns; j++)
        out->scales[j] = 1;
    out->block_entry = choose_block_entry(out);
    fl_fill_factorial_rests(out->factorial_rests);
    out->is_exact = count_products(out) < FEWEST_ROUNDED_PRODUCTS;
    double copies = (double)(FL_SLOTS_PER_WORKER * fl_worker_count(&engine->run, TASKS) + 2);
    return out->is_exact
               ? FITLINE_OK
               : fl_check_memory(copies * (double)count_pairs(out) * (double)out->layout.size * sizeof(fl_dd),
                                 "this model", error);
}

/* Zeros, with room for what the pass asks. A failure is recorded in the arena. */
static fl_glm_sums create_sums(fl_arena *arena, const fl_likelihood *l, const fl_glm_pass *pass) {
    fl_glm_sums s = {.peak_count = FL_GLM_PEAKS + l->source->span_count};
    s.peaks = fl_vector(arena, s.peak_count);
    size_t copies = pass->folds + 1;
    const struct {
        fl_dd_array *array;
        size_t size;
    } parts[] = {{&s.totals, FL_GLM_TOTALS},
                 {&s.class_weights, l->source->classes},
                 {&s.deviances, copies},
                 {&s.tested_deviances, copies},
                 {&s.weights, copies},
                 {&s.gradient, copies * fl_point_size(l)},
                 {&s.information, pass->information_step ? count_pairs(l) * l->layout.size : 0}};
    for (size_t i = 0; i < FL_COUNT(parts); i++)
        s.size += fl_round_up(parts[i].size, FL_MAX_LANES);
    s.all = fl_dd_array_create(arena, s.size);
    for (size_t i = 0, at = 0; i < FL_COUNT(parts) && !arena->failed; i++) {
        *parts[i].array = fl_dd_from(s.all, at);
        at += fl_round_up(parts[i].size, FL_MAX_LANES);
    }
    return s;
}

void fl_glm_sums_add(const fl_kernels *kernels, fl_glm_sums *total, const fl_glm_sums *more) {
    kernels->add_multiple(fl_dd_of(1), more->all, total->size, total->all);
    for (size_t i = 0; i < total->peak_count; i++)
        total->peaks[i] = fl_larger(more->peaks[i], total->peaks[i]);
}

static void clear_sums(const fl_glm_sums *sums) {
    fl_clear(sums->all.hi, sums->size);
    fl_clear(sums->all.lo, sums->size);
    fl_clear(sums->peaks, sums->peak_count);
}

typedef struct {
    const fl_likelihood *likelihood;
    const fl_glm_source *source;
    const fl_glm_pass *pass;
    fl_glm_sums *total;
} summing;

typedef struct {
    void *reader;
    fl_glm_block *block;
    uint32_t *folds;
} worker;

typedef struct {
    fl_glm_sums sums;
    size_t blocks;
    fl_fold_assignment assignment;
} task_part;

static bool needs_folds(const fl_glm_pass *pass) {
    return pass->folds > 0 || pass->left_out_fold > 0;
}

static void *create_worker(void *context, fl_arena *arena, size_t block_rows) {
    const summing *s = context;
    const fl_glm_source *source = s->source;
    worker *w = FL_NEW(arena, worker, 1);
    if (w)
        *w = (worker){
            source->create_reader(source->context, arena, block_rows),
            fl_block_create(arena, s->likelihood, s->pass, block_rows, source != s->likelihood->source),
            FL_NEW(arena, uint32_t, needs_folds(s->pass) ? block_rows : 0)};
    return w;
}

static void *create_part(void *context, fl_arena *arena) {
    const summing *s = context;
    task_part *part = FL_NEW(arena, task_part, 1);
    if (part)
        part->sums = create_sums(arena, s->likelihood, s->pass);
    return part;
}

static void reset(void *context, void *argument) {
    const summing *s = context;
    task_part *part = argument;
    clear_sums(&part->sums);
    part->blocks = 0;
    if (needs_folds(s->pass) && s->likelihood->folds.count)
        fl_fold_assignment_start(&part->assignment, &s->likelihood->folds);
}

static fitline_status add(void *context, void *scratch, void *argument, const fl_block *block,
                          fitline_error *error) {
    const summing *s = context;
    const worker *w = scratch;
    task_part *part = argument;
    fl_glm_rows *rows = &w->block->rows;
    FL_TRY(s->source->read(w->reader, block, rows, error));
    if (needs_folds(s->pass) && s->likelihood->folds.count) {
        for (size_t row = 0; row < rows->count; row++)
            w->folds[row] = (uint32_t)fl_next_fold(&part->assignment);
        rows->folds = w->folds;
    }
    size_t step = s->pass->information_step;
    w->block->prefetch = block->prefetch;
    w->block->adds_information = step && part->blocks++ % step == 0;
    fl_block_add(w->block, &part->sums);
    return FITLINE_OK;
}

static fitline_status commit(void *context, void *part, fitline_error *error) {
    const summing *s = context;
    const fl_kernels *kernels = s->likelihood->engine->kernels;
    fl_glm_sums_add(kernels, s->total, &((const task_part *)part)->sums);
    /* Rows in place are not checked, but any cell that is not finite shows in the gradient. */
    if (s->source != s->likelihood->source &&
        !isfinite(kernels->largest(s->total->gradient.hi, s->source->columns)))
        return fl_fail(error, FITLINE_BAD_DATA, "a value is not finite");
    return FITLINE_OK;
}

static fitline_status sum_source(const fl_likelihood *l, const fl_glm_source *source,
                                 const fl_glm_pass *request, fl_glm_sums *out, fitline_error *error) {
    size_t task_rows = fl_min(fl_max((size_t)source->rows / TASKS, FEWEST_TASK_ROWS), MOST_TASK_ROWS);
    fl_pass pass = source->pass;
    pass.most_task_rows = source == l->source ? 0 : task_rows;
    pass.ignores_order = !needs_folds(request);
    pass.block_step = request->block_step;
    pass.consumer = (fl_consumer){.context = &(summing){l, source, request, out},
                                  .create_scratch = create_worker,
                                  .create_part = create_part,
                                  .reset = reset,
                                  .add = add,
                                  .commit = commit,
                                  .task_rows = fl_max(task_rows, l->layout.size / source->span_count),
                                  .columns = source->span_count + 2 * source->classes};
    return source->data->pass(source->data, &pass, error);
}

static bool may_read_in_place(const fl_likelihood *l, const fl_glm_pass *pass) {
    bool may = l->source->in_place && !l->source->in_place->has_gaps && !l->is_exact && !l->separator.hi;
    may &= (pass->kind == FL_FITTED || pass->kind == FL_FLAT) && !pass->direction.hi && !needs_folds(pass);
    for (size_t j = 0; j < l->columns && may; j++)
        may = l->scales[j] == 1;
    return may;
}

fitline_status fl_likelihood_pass(fl_arena *arena, const fl_likelihood *l, const fl_glm_pass *request,
                                  fl_glm_sums *out, fitline_error *error) {
    *out = create_sums(arena, l, request);
    FL_TRY(fl_arena_status(arena, error));
    if (l->source->sum_pieces)
        return l->source->sum_pieces(l->source->context, l, request, out, error);
    if (may_read_in_place(l, request)) {
        fitline_status status = sum_source(l, l->source->in_place, request, out, error);
        if (status != FITLINE_BAD_DATA)
            return status;
        l->source->in_place->has_gaps = true;
        clear_sums(out);
    }
    return sum_source(l, l->source, request, out, error);
}

static double mean_within_range(const fl_likelihood *l, const double *totals) {
    double mean = totals[FL_SUM_OF_RESPONSES] / totals[FL_SUM_OF_WEIGHTS];
    double half_a_row = 0.5 / (totals[FL_ROWS_USED] + 1);
    if (!(mean > 0))
        return half_a_row;
    return l->family->distribution == FL_BINOMIAL && mean >= 1 ? 1 - half_a_row : mean;
}

static void choose_columns(fl_likelihood *l, const fl_glm_sums *sums) {
    const fl_glm_source *source = l->source;
    for (size_t e = source->has_intercept; e < source->span_count; e++) {
        const fl_entry_span *span = &source->spans[e];
        double largest = sums->peaks[FL_GLM_PEAKS + e];
        double mean = sums->gradient.hi[span->first] / sums->totals.hi[FL_SUM_OF_WEIGHTS];
        if (span->is_dense && source->has_intercept && isfinite(mean) &&
            fabs(mean) > TOLERATED_MEAN * largest)
            l->centres[span->first] = mean;
        for (size_t j = span->first; largest > 0 && j < span->first + span->width; j++)
            l->scales[j] = ldexp(1, -fl_exponent_for(largest, 1));
    }
}

fitline_status fl_likelihood_survey(fl_likelihood *l, size_t block_step, fitline_error *error) {
    fl_arena arena = {0};
    fl_glm_sums sums;
    fitline_status status = fl_likelihood_pass(
        &arena, l, &(fl_glm_pass){.kind = FL_SURVEY, .block_step = block_step}, &sums, error);
    bool has_rows = status == FITLINE_OK && sums.totals.hi[FL_ROWS_USED] > 0;
    if (has_rows) {
        choose_columns(l, &sums);
        l->mean = mean_within_range(l, sums.totals.hi);
    } else if (status == FITLINE_OK && block_step <= 1) {
        status = fl_fail(error, FITLINE_BAD_DATA, "there are no rows to fit%s",
                         sums.totals.hi[FL_ROWS_INCOMPLETE] > 0 ? ": each lacks a value that the model needs"
                                                                : "");
    }
    fl_arena_free(&arena);
    return has_rows || status != FITLINE_OK ? status : fl_likelihood_survey(l, 1, error);
}

void fl_restate(const fl_likelihood *l, fl_dd_array combination, size_t count) {
    for (size_t j = 0; j < count; j++) {
        if (l->scales[j] != 1)
            fl_dd_set(combination, j, fl_dd_multiply(fl_dd_get(combination, j), fl_dd_of(l->scales[j])));
        if (l->centres[j] != 0)
            fl_dd_set(combination, 0,
                      fl_dd_add_product(fl_dd_get(combination, 0), fl_dd_get(combination, j),
                                        fl_dd_of(-l->centres[j])));
    }
}
