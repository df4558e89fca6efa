/* Wolfe's search for the point of a convex hull nearest to zero. Each new corner is the gradient a short
 * way down the best direction so far. */
#include "optimize/search/subgradient.h"

enum { MOST_CORNERS = 64, MOST_SAMPLES = 1000, MOST_VARIABLES = 10000 };
static const double ZERO = 1e-12;

typedef struct {
    size_t size, count;
    double *corners, *basis;
    double *nearest;
    double weights[MOST_CORNERS], free_weights[MOST_CORNERS];
    double triangle[MOST_CORNERS][MOST_CORNERS];
} hull;

static double *corner(const hull *h, size_t index) {
    return h->corners + index * h->size;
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

/* The nearest point of the plane through the corners, and its weights, which may be negative. */
static bool project(hull *h) {
    size_t edges = h->count - 1;
    for (size_t j = 0; j < edges; j++) {
        double *edge = h->basis + j * h->size;
        fl_add_scaled(edge, corner(h, j + 1), -1, corner(h, 0), h->size);
        orthogonalise(h, j, edge, h->triangle[j]);
        h->triangle[j][j] = sqrt(fl_dot(edge, edge, h->size));
        if (!isnormal(h->triangle[j][j]))
            return false;
        fl_scale(edge, 1 / h->triangle[j][j], h->size);
    }
    double *along = h->free_weights + 1;
    fl_copy(h->nearest, corner(h, 0), h->size);
    orthogonalise(h, edges, h->nearest, along);
    h->free_weights[0] = 1;
    for (size_t j = edges; j-- > 0;) {
        along[j] /= -h->triangle[j][j];
        fl_add_scaled(along, along, along[j], h->triangle[j], j);
        h->free_weights[0] -= along[j];
    }
    return true;
}

/* Moves the weights toward the plane's, dropping each corner whose weight reaches zero on the way. */
static bool settle(hull *h) {
    while (project(h)) {
        double share = 1;
        size_t leaving = h->count;
        for (size_t i = 0; i < h->count; i++)
            if (h->free_weights[i] < 0 && h->weights[i] <= share * (h->weights[i] - h->free_weights[i])) {
                share = h->weights[i] / (h->weights[i] - h->free_weights[i]);
                leaving = i;
            }
        for (size_t i = 0; i < h->count; i++)
            h->weights[i] += share * (h->free_weights[i] - h->weights[i]);
        if (leaving == h->count)
            return true;
        h->weights[leaving] = h->weights[--h->count];
        memmove(corner(h, leaving), corner(h, h->count), h->size * sizeof(double));
    }
    return false;
}

/* Writes the next corner: the gradient at `direction` from the point, in units of the radii. */
static bool sample(fl_search *search, hull *h, const double *radii, const double *direction) {
    double *gradient = corner(h, h->count);
    fl_add_scaled(search->trial.point, search->now.point, 1, direction, h->size);
    double value = fl_search_value(search, search->trial.point, gradient);
    for (size_t i = 0; i < h->size; i++)
        gradient[i] *= radii[i];
    return isfinite(value) && fl_all_finite(gradient, h->size);
}

static bool surrounds_zero(fl_search *search, hull *h, const double *radii, double *direction) {
    for (int samples = 0; samples < MOST_SAMPLES && h->count < MOST_CORNERS; samples++) {
        if (!sample(search, h, radii, direction))
            return false;
        double squares = fl_dot(h->nearest, h->nearest, h->size);
        if (h->count && fl_dot(corner(h, h->count), h->nearest, h->size) > 0.5 * squares)
            return false;
        h->weights[h->count] = h->count == 0;
        h->count++;
        if (!settle(h))
            return false;
        double length = fl_largest(h->nearest, h->size);
        if (length <= ZERO * fl_largest(h->corners, h->count * h->size))
            return true;
        for (size_t i = 0; i < h->size; i++)
            direction[i] = -h->nearest[i] / length * radii[i];
    }
    return false;
}

bool fl_gradients_surround_zero(fl_search *search, const double *radii, double *direction) {
    fl_clear(direction, search->size);
    if (search->size > MOST_VARIABLES)
        return false;
    fl_arena arena = {0};
    hull *h = FL_NEW(&arena, hull, 1);
    if (h) {
        h->size = search->size;
        h->corners = fl_vector(&arena, MOST_CORNERS * h->size);
        h->basis = fl_vector(&arena, MOST_CORNERS * h->size);
        h->nearest = fl_vector(&arena, h->size);
    }
    bool is_surrounded = !arena.failed && surrounds_zero(search, h, radii, direction);
    search->arena.failed |= arena.failed;
    fl_arena_free(&arena);
    return is_surrounded;
}
