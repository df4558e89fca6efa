/* A Wald form that is too large to factor. The meat is near the identity, so conjugate gradients solve with
 * it in a few products. Made least along the free directions, the form is d'(PBP)^+ d, where P projects them
 * out. If B is singular or indefinite there, the residual cannot vanish before a direction shows that. */
#include "inference/covariance.h"
#include "inference/wald.h"
#include "linalg/conjugate_gradients_single.h"
#include "linalg/schur.h"

/* Of the residual's squares, as a share of the first. */
static const double TOLERANCE = 1e-24;
/* In exact arithmetic one for each dimension would do. */
enum { STEPS_PER_DIMENSION = 2, SPARE_STEPS = 1000 };

typedef struct {
    const fl_meat_form *form;
    const fl_kernels *kernels;
    double *variances;
    /* The preconditioner: the inverse factor of each level's block, and a weight for each other column. */
    fl_schur block;
    double *weights;
    size_t nullity; /* the pivots that have no variance */
    fl_dd *room;
    fl_dd_array image;
    double first_squares;
} iteration;

/* Projects what is in the room. */
static void project(const iteration *it, double *out) {
    const fl_meat_form *form = it->form;
    if (form->free)
        fl_project_off_span(form->free, it->room);
    for (size_t j = 0; j < form->count; j++)
        out[j] = form->is_left_out[j] ? 0 : it->room[j].hi;
}

static fitline_status multiply(void *context, const double *vector, double *out, fitline_error *error) {
    const iteration *it = context;
    size_t count = it->form->count;
    double share = it->form->meat->matrix.lo ? FL_EXACT_VARIANCE_NOISE : FL_ROUNDED_VARIANCE_NOISE, noise = 0;
    (void)error;
    fl_meat_times(it->kernels, it->form->meat, vector, count, it->image);
    for (size_t j = 0; j < count; j++) {
        it->room[j] = fl_dd_get(it->image, j);
        noise += vector[j] * vector[j] * (share * fabs(it->variances[j]) + FL_EXACT_VARIANCE_NOISE);
    }
    project(it, out);
    if (!(fl_dot(vector, out, count) > noise))
        fl_clear(out, count);
    return FITLINE_OK;
}

static void precondition(void *context, const double *residual, double *out) {
    const iteration *it = context;
    for (size_t j = 0; j < it->form->count; j++)
        it->room[j] = fl_dd_of(residual[j] * it->weights[j]);
    const fl_arrowhead *layout = it->block.layout;
    for (size_t level = 0; layout && level < layout->level_count; level++) {
        const size_t *columns = layout->members[level].columns;
        for (size_t s = 0; s < layout->members[level].count; s++) {
            const double *row = it->block.matrix.hi + s * it->block.stride;
            double part = 0;
            for (size_t t = 0; t <= s; t++)
                part += row[columns[t]] * residual[columns[t]];
            for (size_t t = 0; t <= s; t++)
                it->room[columns[t]].hi += part * row[columns[t]];
        }
    }
    project(it, out);
}

static bool is_solved(void *context, const double *residual, double squares) {
    iteration *it = context;
    (void)residual;
    it->first_squares = it->first_squares > 0 ? it->first_squares : squares;
    return squares <= TOLERANCE * it->first_squares;
}

/* Marks a column that has none with a weight of NaN. */
static bool has_variance(void *context, size_t j, fl_dd left_over) {
    iteration *it = context;
    double share = it->form->meat->matrix.lo ? FL_EXACT_VARIANCE_NOISE : FL_ROUNDED_VARIANCE_NOISE;
    bool is_kept = left_over.hi > share * it->variances[j] + FL_EXACT_VARIANCE_NOISE;
    it->nullity += !is_kept;
    it->weights[j] = is_kept ? 0 : NAN;
    return is_kept;
}

static fitline_status create_preconditioner(fl_arena *arena, iteration *it, fitline_error *error) {
    const fl_meat *meat = it->form->meat;
    size_t count = it->form->count, cells = fl_block_depth(meat->layout) * meat->stride;
    it->block = (fl_schur){meat->layout, count, meat->stride, fl_dd_array_create(arena, cells), NULL};
    FL_TRY(fl_arena_status(arena, error));
    for (size_t i = 0; i < cells; i++)
        fl_dd_set(it->block.matrix, i, (fl_dd){meat->matrix.hi[i], meat->matrix.lo ? meat->matrix.lo[i] : 0});
    double least = 1;
    for (size_t j = 0; j < count; j++) {
        double variance = it->variances[j] = meat->matrix.hi ? fl_meat_at(meat, j, j).hi : 1;
        least = variance > FL_EXACT_VARIANCE_NOISE ? fmin(least, variance) : least;
        if (!fl_is_in_block(meat->layout, j) && !it->form->is_left_out[j] &&
            has_variance(it, j, fl_dd_of(variance)))
            it->weights[j] = 1 / variance;
    }
    if (meat->layout)
        FL_TRY(fl_schur_factor_block(arena, &it->block, has_variance, it, error));
    for (size_t j = 0; j < count; j++)
        it->weights[j] = isnan(it->weights[j]) ? 1 / least : it->weights[j];
    return FITLINE_OK;
}

fitline_status fl_iterate_wald(fl_arena *arena, fl_wald *wald, const fl_meat_form *form,
                               const fitline_run *run, fitline_error *error) {
    size_t count = form->count;
    fl_engine engine;
    FL_TRY(fl_engine_create(run, &engine, error));
    iteration it = {.form = form,
                    .kernels = engine.kernels,
                    .variances = fl_vector(arena, count),
                    .weights = fl_vector(arena, count),
                    .room = FL_NEW(arena, fl_dd, count),
                    .image = fl_dd_array_create(arena, fl_round_up(count, FL_MAX_LANES))};
    double *distances = fl_vector(arena, count), *residual = fl_vector(arena, count);
    double *point = fl_vector(arena, count), *scratch = fl_vector(arena, FL_CG_VECTORS * count);
    FL_TRY(fl_arena_status(arena, error));
    FL_TRY(create_preconditioner(arena, &it, error));
    wald->value = NAN;
    if (it.nullity > (form->free ? form->free->rank : 0)) /* each free direction can hide only one */
        return FITLINE_OK;
    memcpy(it.room, form->distances, count * sizeof *it.room);
    project(&it, distances);
    fl_copy(residual, distances, count);
    fl_cg cg = {&engine,   count,    STEPS_PER_DIMENSION * count + SPARE_STEPS,
                &it,       multiply, precondition,
                is_solved, scratch,  0};
    FL_TRY(fl_cg_solve(&cg, residual, point, error));
    precondition(&it, residual, scratch);
    wald->rank = is_solved(&it, residual, fl_dot(residual, scratch, count)) ? wald->size : 0;
    wald->value = wald->rank ? fl_dot(distances, point, count) : NAN;
    return FITLINE_OK;
}
