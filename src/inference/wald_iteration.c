/* A Wald form that is too large to factor. The meat is near the identity, so conjugate gradients solve with
 * it in a few products. Made least along the free directions, the form is d'(PBP)^+ d, where P projects them
 * out. If B is singular or indefinite there, the residual cannot vanish before a direction shows that. */
#include "inference/covariance.h"
#include "inference/wald.h"
#include "linalg/conjugate_gradients_single.h"

/* Of the residual's squares, as a share of the first. */
static const double TOLERANCE = 1e-24;
/* In exact arithmetic one for each dimension would do. */
enum { STEPS_PER_DIMENSION = 4 };

typedef struct {
    const fl_meat_form *form;
    const fl_kernels *kernels;
    double *variances; /* 1 in place of 0 */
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
    double noise = 0;
    (void)error;
    fl_meat_times(it->kernels, it->form->meat, vector, count, it->image);
    for (size_t j = 0; j < count; j++) {
        it->room[j] = fl_dd_get(it->image, j);
        noise += vector[j] * vector[j] * it->variances[j];
    }
    project(it, out);
    noise *= it->form->meat->matrix.lo ? FL_EXACT_VARIANCE_NOISE : FL_ROUNDED_VARIANCE_NOISE;
    if (!(fl_dot(vector, out, count) > noise))
        fl_clear(out, count);
    return FITLINE_OK;
}

static void precondition(void *context, const double *residual, double *out) {
    const iteration *it = context;
    for (size_t j = 0; j < it->form->count; j++)
        it->room[j] = fl_dd_of(residual[j] / it->variances[j]);
    project(it, out);
}

static bool is_solved(void *context, const double *residual, double squares) {
    iteration *it = context;
    (void)residual;
    it->first_squares = it->first_squares > 0 ? it->first_squares : squares;
    return squares <= TOLERANCE * it->first_squares;
}

fitline_status fl_iterate_wald(fl_arena *arena, fl_wald *wald, const fl_meat_form *form,
                               const fitline_run *run, fitline_error *error) {
    size_t count = form->count;
    fl_engine engine;
    FL_TRY(fl_engine_create(run, &engine, error));
    iteration it = {.form = form,
                    .kernels = engine.kernels,
                    .variances = fl_vector(arena, count),
                    .room = FL_NEW(arena, fl_dd, count),
                    .image = fl_dd_array_create(arena, fl_round_up(count, FL_MAX_LANES))};
    double *distances = fl_vector(arena, count), *residual = fl_vector(arena, count);
    double *point = fl_vector(arena, count), *scratch = fl_vector(arena, FL_CG_VECTORS * count);
    FL_TRY(fl_arena_status(arena, error));
    for (size_t j = 0; j < count; j++) {
        double variance = form->meat->matrix.hi ? fl_meat_at(form->meat, j, j).hi : 1;
        it.variances[j] = variance > FL_EXACT_VARIANCE_NOISE ? variance : 1;
        it.room[j] = form->distances[j];
    }
    project(&it, distances);
    fl_copy(residual, distances, count);
    fl_cg cg = {&engine, count, STEPS_PER_DIMENSION * count, &it, multiply, precondition, is_solved,
                scratch, 0};
    FL_TRY(fl_cg_solve(&cg, residual, point, error));
    precondition(&it, residual, scratch);
    wald->rank = is_solved(&it, residual, fl_dot(residual, scratch, count)) ? wald->size : 0;
    wald->value = wald->rank ? fl_dot(distances, point, count) : NAN;
    return FITLINE_OK;
}
