/* An approximate Cholesky factor of the Laplacian of a weighted graph, for a preconditioner.
 *
 * Eliminating a vertex joins all its neighbours. Where that clique is too large, a sample of its edges with
 * the same expectation takes its place (Kyng and Sachdeva 2016; Gao, Kyng and Spielman 2023). Nothing is ever
 * subtracted, so weights of any spread keep their digits, and the last pivot of a component is exactly 0. */
#ifndef FL_LINALG_LAPLACIAN_H
#define FL_LINALG_LAPLACIAN_H

#include "kernels/sparse_kernels.h"

typedef struct fl_laplacian fl_laplacian;

/* A graph of so many vertices and no edges. Free it with fl_owner_destroy. NULL when memory runs out. */
fl_laplacian *fl_laplacian_create(size_t size);

/* These keep a failure for fl_laplacian_factor to report. Weights of 0 are ignored. */
void fl_laplacian_add_edge(fl_laplacian *graph, uint32_t a, uint32_t b, double weight);
/* A vertex outside the graph is given by its edges, of which several may have one end, and then eliminated.
 * Each neighbour gets at most `samples` new edges. */
void fl_laplacian_add_to_star(fl_laplacian *graph, uint32_t neighbour, double weight);
void fl_laplacian_eliminate_star(fl_laplacian *graph, size_t samples);

size_t fl_laplacian_edge_count(const fl_laplacian *graph);

/* Eliminates in order of least degree, and uses the graph up. Cliques are exact while about `budget` new
 * edges in all allow. The same calls give the same factor. */
fitline_status fl_laplacian_factor(fl_laplacian *graph, size_t budget, const fitline_run *run,
                                   fl_arena *arena, fl_sparse_factor *factor, fitline_error *error);

#endif
