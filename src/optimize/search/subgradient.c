/* Wolfe's search for the point of a convex hull nearest to zero. Each new vertex is the gradient a short
 * way down the best direction so far. */
#include "optimize/search/subgradient.h"

enum { MOST_VERTICES = 64, MOST_SAMPLES = 1000, MOST_VARIABLES = 10000 };
static const double ZERO = 1e-12;

typedef struct {
    size_t size, count;
    double *vertices, *basis;
    double *nearest;
    double weights[MOST_VERTICES], affine_weights[MOST_VERTICES];
    double r_factor[MOST_VERTICES][MOST_VERTICES];
} hull;

static double *vertex(const hull *h, size_t index) {
    return h->vertices + index * h->size;
}

/* Takes from `vector` its parts along the first `count` edges, twice over so that none is left. */
static void orthogonalise(const hull *h, size_t count, double *vector, double *parts) {
    fl_clear(parts, count);
    for (size_t i = 0; i < 2 * count; i++) {
        const double *edge = h->basis + i % count * h->size;
        double part = fl_dot(edge, vector, h->size);
        parts[i % count] += part;
        fl_add_scaled(vector, vector, -part, edge, h->size);
    }
}

/* The nearest point of the plane through the vertices, and its weights, which may be negative. */
static bool project(hull *h) {
    size_t edges = h->count - 1;
    for (size_t j = 0; j < edges; j++) {
        double *edge = h->basis + j * h->size;
        fl_add_scaled(edge, vertex(h, j + 1), -1, vertex(h, 0), h->size);
        orthogonalise(h, j, edge, h->r_factor[j]);
        h->r_factor[j][j] = sqrt(fl_dot(edge, edge, h->size));
        if (!isnormal(h->r_factor[j][j]))
            return false;
        fl_scale(edge, 1 / h->r_factor[j][j], h->size);
    }
    double *along = h->affine_weights + 1;
    fl_copy(h->nearest, vertex(h, 0), h->size);
    orthogonalise(h, edges, h->nearest, along);
    h->affine_weights[0] = 1;
    for (size_t j = edges; j-- > 0;) {
        along[j] /= -h->r_factor[j][j];
        fl_add_scaled(along, along, along[j], h->r_factor[j], j);
        h->affine_weights[0] -= along[j];
    }
    return true;
}

/* Moves the weights toward the plane's, dropping each vertex whose weight reaches zero on the way. */
static bool run_minor_cycles(hull *h) {
    while (project(h)) {
        double share = 1;
        size_t leaving = h->count;
        for (size_t i = 0; i < h->count; i++)
            if (h->affine_weights[i] < 0 && h->weights[i] <= share * (h->weights[i] - h->affine_weights[i])) {
                share = h->weights[i] / (h->weights[i] - h->affine_weights[i]);
                leaving = i;
            }
        for (size_t i = 0; i < h->count; i++)
            h->weights[i] += share * (h->affine_weights[i] - h->weights[i]);
        if (leaving == h->count)
            return true;
        h->weights[leaving] = h->weights[--h->count];
        memmove(vertex(h, leaving), vertex(h, h->count), h->size * sizeof(double));
    }
    return false;
}

/* Writes the next vertex: the gradient at `direction` from the point, in units of the radii. */
static bool sample(fl_search *search, hull *h, const double *radii, const double *direction) {
    double *gradient = vertex(h, h->count);
    fl_add_scaled(search->trial.point, search->now.point, 1, direction, h->size);
    double value = fl_search_value(search, search->trial.point, gradient);
    for (size_t i = 0; i < h->size; i++)
        gradient[i] *= radii[i];
    return isfinite(value) && fl_all_finite(gradient, h->size);
}

static bool hull_contains_zero(fl_search *search, hull *h, const double *radii, double *direction) {
    for (int samples = 0; samples < MOST_SAMPLES && h->count < MOST_VERTICES; samples++) {
        if (!sample(search, h, radii, direction))
            return false;
        double squares = fl_dot(h->nearest, h->nearest, h->size);
        if (h->count && fl_dot(vertex(h, h->count), h->nearest, h->size) > 0.5 * squares)
            return false;
        h->weights[h->count] = h->count == 0;
        h->count++;
        if (!run_minor_cycles(h))
            return false;
        double length = fl_largest(h->nearest, h->size);
        if (length <= ZERO * fl_largest(h->vertices, h->count * h->size))
            return true;
        for (size_t i = 0; i < h->size; i++)
            direction[i] = -h->nearest[i] / length * radii[i];
    }
    return false;
}

bool fl_has_zero_subgradient(fl_search *search, const double *radii, double *direction) {
    fl_clear(direction, search->size);
    if (search->size > MOST_VARIABLES)
        return false;
    fl_arena arena = {0};
    hull *h = FL_NEW(&arena, hull, 1);
    if (h) {
        h->size = search->size;
        h->vertices = fl_vector(&arena, MOST_VERTICES * h->size);
        h->basis = fl_vector(&arena, MOST_VERTICES * h->size);
        h->nearest = fl_vector(&arena, h->size);
    }
    bool contains_zero = !arena.failed && hull_contains_zero(search, h, radii, direction);
    search->arena.failed |= arena.failed;
    fl_arena_free(&arena);
    return contains_zero;
}
