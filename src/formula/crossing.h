/* The combinations of a few columns' values, as the levels of one key. */
#ifndef FL_CROSSING_H
#define FL_CROSSING_H

#include "formula/design.h"

enum { FL_MAX_CROSSED = 4 };

typedef struct fl_crossing fl_crossing;

/* Borrows `factors`, each of which is a bare column. Combinations are added to `levels`, named as in 1:day.
 */
fl_crossing *fl_crossing_create(fl_arena *arena, const fl_factor *factors, size_t count, fl_levels *levels);

/* `texts` and `numbers` have the cells of the schema's inputs. A row that lacks one gets FL_NO_LEVEL. */
fitline_status fl_code_crossing(fl_crossing *crossing, const fl_kernels *kernels,
                                const uint32_t *const *texts, const double *const *numbers, size_t rows,
                                uint32_t *codes, fitline_error *error);

const fl_factor *fl_crossed_factors(const fl_crossing *crossing, size_t *count);
/* The code in each of those factors, for one of the crossing's own. Not while rows are being coded. */
const uint32_t *fl_crossed_codes(const fl_crossing *crossing, uint32_t code);

/* The code of a key's level, by its name, as from another table. The key need not be a crossing. */
fitline_status fl_add_key_level(const fl_factor *key, const char *name, uint32_t *code, fitline_error *error);

#endif
