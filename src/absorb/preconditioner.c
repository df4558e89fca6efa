/* With one factor's effects negated, the equations of two factors are the Laplacian of the graph whose edges
 * are the cells, and eliminating the levels of one leaves another Laplacian. With more factors the inverses
 * of those are added up (additive Schwarz). */
#include "absorb/preconditioner.h"

#include "base/vectors.h"
#include "linalg/laplacian.h"

enum {
    GROUP_SAMPLES = 2,  /* the many groups that share levels average out what sampling gets wrong */
    EDGES_PER_CELL = 2, /* so that factoring costs about as much as a few products */
    FREE_EDGES = 1 << 18,
    CELLS_PER_PAIR_OF_LEVELS = 16 /* with more, as years have, a factor's weights serve */
};

/* A large graph with more edges than this for each level mixes well, and is slow to factor. */
enum { EDGES_PER_MIXED_LEVEL = 24 };

static double weight_of(const fl_grouped_dummies *d, size_t row) {
    return d->weights.hi ? d->weights.hi[row] : d->common_weight;
}

static fitline_status factor_graph(fl_preconditioner *p, fl_laplacian *laplacian, const fitline_run *run,
                                   fl_sparse_factor *factor, fitline_error *error) {
    const fl_grouped_dummies *d = &p->graph->dummies;
    size_t budget = EDGES_PER_CELL * (size_t)d->starts[d->group_count] + FREE_EDGES;
    fitline_status status = fl_laplacian_factor(laplacian, budget, run, &p->arena, factor, error);
    fl_owner_destroy(laplacian);
    return status;
}

static fitline_status factor_with_largest(fl_preconditioner *p, const fitline_run *run,
                                          fitline_error *error) {
    const fl_grouped_dummies *d = &p->graph->dummies;
    fl_laplacian *laplacian = fl_laplacian_create(fl_remaining_levels(p->graph));
    if (!laplacian)
        return fl_no_memory(error);
    size_t most_edges = p->kind < FL_BY_ALL_PAIRS
                            ? EDGES_PER_MIXED_LEVEL * fl_remaining_levels(p->graph) + FREE_EDGES
                            : SIZE_MAX;
    unsigned covered = 0;
    for (size_t place = 0; place < d->per_row; place++) {
        const fl_graph_factor *factor = fl_remaining_factor(p->graph, place);
        double pairs = (double)factor->kept * factor->kept;
        if (p->kind < FL_BY_ALL_PAIRS && d->per_row > 1 &&
            CELLS_PER_PAIR_OF_LEVELS * pairs <= d->starts[d->group_count])
            continue;
        covered |= 1u << place;
        for (size_t group = 0; group < d->group_count && fl_laplacian_edge_count(laplacian) <= most_edges;
             group++) {
            for (size_t row = d->starts[group]; row < d->starts[group + 1]; row++)
                fl_laplacian_add_to_star(laplacian, d->columns[row * d->per_row + place], weight_of(d, row));
            fl_laplacian_eliminate_star(laplacian, GROUP_SAMPLES);
        }
    }
    if (fl_laplacian_edge_count(laplacian) > most_edges) { /* the weights serve for more steps */
        fl_owner_destroy(laplacian);
        return FITLINE_OK;
    }
    for (size_t place = 0; place < d->per_row; place++) {
        const fl_graph_factor *factor = fl_remaining_factor(p->graph, place);
        fl_clear(p->inverse_weights + factor->first, covered >> place & 1 ? factor->count : 0);
    }
    return factor_graph(p, laplacian, run, &p->with_largest, error);
}

static fitline_status factor_pairs(fl_preconditioner *p, const fitline_run *run, fitline_error *error) {
    const fl_grouped_dummies *d = &p->graph->dummies;
    fl_sparse_factor *next = p->of_pairs = FL_NEW(&p->arena, fl_sparse_factor, d->per_row * d->per_row / 2);
    FL_TRY(fl_arena_status(&p->arena, error));
    for (size_t second = 1; second < d->per_row; second++)
        for (size_t first = 0; first < second; first++) {
            fl_laplacian *laplacian = fl_laplacian_create(fl_remaining_levels(p->graph));
            if (!laplacian)
                return fl_no_memory(error);
            for (size_t row = 0; row < d->starts[d->group_count]; row++)
                fl_laplacian_add_edge(laplacian, d->columns[row * d->per_row + first],
                                      d->columns[row * d->per_row + second], weight_of(d, row));
            FL_TRY(factor_graph(p, laplacian, run, next++, error));
        }
    return FITLINE_OK;
}

fitline_status fl_preconditioner_build(fl_preconditioner *p, fl_preconditioner_kind kind,
                                       const fl_level_graph *graph, const fl_level_table *sums,
                                       const fitline_run *run, fitline_error *error) {
    size_t size = fl_remaining_levels(graph);
    fl_arena_free(&p->arena);
    *p = (fl_preconditioner){.graph = graph, .kind = kind};
    FL_TRY(fl_kernels_select(run, &p->kernels, error));
    p->inverse_weights = fl_vector(&p->arena, size);
    p->scratch = fl_arena_scratch(&p->arena, size * FL_PANEL, sizeof(double));
    FL_TRY(fl_arena_status(&p->arena, error));
    for (size_t level = 0; level < size; level++) {
        double inverse = 1 / fl_level_record(sums, level).hi[0];
        p->inverse_weights[level] = isfinite(inverse) ? inverse : 0;
    }
    if (kind >= FL_BY_LAPLACIANS)
        FL_TRY(factor_with_largest(p, run, error));
    return kind >= FL_BY_ALL_PAIRS ? factor_pairs(p, run, error) : FITLINE_OK;
}

/* The levels of factors that are not in a graph have no edges, and get zeros. `negated` may be NULL. */
static void add_solution(const fl_preconditioner *p, const fl_sparse_factor *factor,
                         const fl_graph_factor *negated, const double *in, double *out) {
    size_t count = factor->size * FL_PANEL;
    double *own = p->scratch + (negated ? (size_t)negated->first * FL_PANEL : 0);
    size_t own_count = negated ? (size_t)negated->count * FL_PANEL : 0;
    fl_copy(p->scratch, in, count);
    fl_scale(own, -1, own_count);
    p->kernels->sparse->solve(factor, p->scratch);
    fl_scale(own, -1, own_count);
    fl_add_scaled(out, out, 1, p->scratch, count);
}

void fl_precondition(const fl_preconditioner *p, const double *in, double *out) {
    for (size_t level = 0; level < fl_remaining_levels(p->graph); level++)
        for (size_t at = level * FL_PANEL; at < (level + 1) * FL_PANEL; at++)
            out[at] = in[at] * p->inverse_weights[level];
    if (p->kind >= FL_BY_LAPLACIANS)
        add_solution(p, &p->with_largest, NULL, in, out);
    const fl_sparse_factor *next = p->of_pairs;
    for (size_t second = 1; next && second < p->graph->dummies.per_row; second++)
        for (size_t first = 0; first < second; first++)
            add_solution(p, next++, fl_remaining_factor(p->graph, second), in, out);
}
