/* The families and links of generalised linear models, and the responses that each takes. */
#ifndef FL_MODEL_FAMILY_H
#define FL_MODEL_FAMILY_H

#include "formula/design_rows.h"
#include "kernels/family_kernels.h"

typedef struct {
    const char *name;
    fl_distribution distribution; /* of a multinomial, that of two classes */
    fl_link link;                 /* the default, which is the canonical one */
    fl_response_form form;
    bool estimates_dispersion, has_likelihood;
} fl_glm_family;

/* NULL, or false, for a name that is unknown. */
const fl_glm_family *fl_find_family(const char *name);
bool fl_find_link(const char *name, fl_link *link);
const char *fl_link_name(fl_link link);
bool fl_family_takes(const fl_glm_family *family, fl_link link);

static inline bool fl_is_multinomial(const fl_glm_family *family) {
    return family && family->form == FL_CLASS_RESPONSE;
}

/* The predictor that has this mean. */
double fl_link_of(fl_link link, double mean);

/* The second derivative of the mean by the predictor, over the first. */
double fl_link_bend(fl_link link, double predictor, double mean);

/* What exp(coefficient) is called, such as "Odds ratio"; NULL if it means nothing. */
const char *fl_ratio_name(const fl_glm_family *family, fl_link link);

/* A row is separated if a model's separator moves its predictor by more than this. */
#define FL_SEPARATED_MARGIN 1e-6

/* The responses of a block, in the one form that the kernels take. */
typedef struct {
    const double *response; /* a share of successes, a count, an amount, or a class from 0 */
    const double *weights;  /* NULL for ones; they include the trials, and so may be 0 */
    const double *trials;   /* NULL unless the response is cbind(successes, failures) */
    const double *offset;   /* NULL for zeros */
    double *space;
    size_t stride;
} fl_outcomes;

/* A failure is recorded in the arena. */
fl_outcomes fl_outcomes_create(fl_arena *arena, size_t block_rows);

/* Refuses a response outside the family's range. The outcomes last until the next call. */
fitline_status fl_read_outcomes(const fl_glm_family *family, const fl_design_reading *reading,
                                const fl_design_rows *rows, fl_outcomes *out, fitline_error *error);

/* The names of the classes of a response that is a factor, with the baseline first; else none.
 * A failure is recorded in the arena. */
fl_level_list fl_list_classes(fl_arena *arena, const fl_design *design);

#endif
