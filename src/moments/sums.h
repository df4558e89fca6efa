/* The moments of some rows: all the cell sums of a basis, about an origin. */
#ifndef FL_SUMS_H
#define FL_SUMS_H

#include "moments/cell_sums.h"

enum { FL_LEAST_EXPONENT = -1000, FL_GREATEST_EXPONENT = 1022 };

/* A variable x enters the sums as (x - shift) / 2^exponent, which loses nothing. The shift spares digits
 * that would cancel; the exponent keeps squares of 1e200 and 1e-200 in range. */
typedef struct {
    double shift;
    int exponent;
} fl_origin;

typedef struct {
    fl_arena *arena;
    const fl_basis *basis;
    bool is_exact;      /* if not, products of variables are summed in plain doubles within each task */
    bool has_low_words; /* if not, those of cells[0] are zeros whose pages need never be touched */
    bool has_origin;    /* the first rows choose it */
    fl_origin *origins;
    double origin_weight; /* of the heaviest of the rows that chose it; 0 if that is not known */
    int weight_exponent;  /* even, so that its square root is exact */
    int64_t rows, incomplete;
    fl_dd log_weights;
    fl_dd objective; /* under working weights */
    fl_cell_sums *cells;
    struct fl_cluster_sums *clusters; /* may be NULL; only the gather fills them */
} fl_sums;

/* A failure is recorded in the arena. */
void fl_sums_init(fl_sums *sums, fl_arena *arena, const fl_basis *basis, bool is_exact);
/* Empties the sums, and gives them the origin of `model`, if that has one. */
void fl_sums_reset(fl_sums *sums, const fl_sums *model);

/* Whether the variable's shift must stay near or below every one of its values. A row far smaller than the
 * shift keeps no digits of its own in the sums of its powers, which is fatal where such rows decide a term.
 */
bool fl_has_bounded_shift(const fl_sums *sums, size_t variable);

/* Whether rows of this weight should choose the shifts afresh. The weighted mean is the best shift, and it
 * lies among the heaviest rows, however large the values of far lighter ones are. */
static inline bool fl_outweighs(double weight, double origin_weight) {
    return weight > 0x1p8 * origin_weight;
}

/* Restates the sums about other origins, whose exponents are no smaller. */
void fl_sums_move_origin(fl_sums *sums, const fl_origin *origins, int weight_exponent);

/* Adds `from`, which it first restates about a common origin. Both have the same codes for levels. */
fitline_status fl_sums_absorb(fl_sums *into, fl_sums *from, const fl_kernels *kernels, fitline_error *error);

/* Adds them all, and leaves them about the origin of the total. */
fitline_status fl_sums_add_parts(fl_sums *total, fl_sums *parts, size_t count, const fl_kernels *kernels,
                                 fitline_error *error);

/* Gives each cell the code `merged[code]` for the factor, and adds up those that then have the same key. */
fitline_status fl_sums_recode(fl_sums *sums, size_t factor, const uint32_t *merged, fitline_error *error);

/* Fails once a factor has more levels than a model may. */
fitline_status fl_check_level_counts(const fl_sums *sums, fitline_error *error);

/* Fills empty sums from those of a matching basis, translating levels by name. */
fitline_status fl_sums_translate(fl_sums *into, const fl_sums *from, fitline_error *error);

#endif
