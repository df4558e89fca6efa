/* The section of the kernels for the likelihoods of generalised linear models. */
#ifndef FL_FAMILY_KERNELS_H
#define FL_FAMILY_KERNELS_H

#include "kernels/kernels.h"

typedef enum { FL_BINOMIAL, FL_POISSON, FL_GAMMA } fl_distribution;
/* The first three are the binomial's alone. */
typedef enum { FL_LOGIT, FL_PROBIT, FL_CLOGLOG, FL_LOG, FL_IDENTITY, FL_INVERSE } fl_link;

enum { FL_AHEAD_BYTES = 64 };

/* Inputs need no padding. Outputs may be NULL, and are padded with zeros to a multiple of FL_MAX_LANES. */
typedef struct {
    fl_distribution distribution;
    fl_link link;
    size_t count;
    const double *predictor, *response;
    const double *weights; /* NULL for ones; a row of weight 0 gives zeros, whatever its other values */
    bool is_observed;      /* the information is the second derivative itself, and not its expectation */
    double *deviance;      /* of each row */
    double *score;         /* the slope of the log-likelihood by the predictor: y - mean, if canonical */
    double *information;   /* the working weight */
    const char *ahead;     /* may be NULL; memory to prefetch, FL_AHEAD_BYTES for each row */
} fl_family_rows;

/* The same for classes. Class 0 has a predictor like the others, which is zeros for a baseline. */
typedef struct {
    size_t count, classes;
    size_t stride;          /* between the columns of `values`; at least `count` rounded up to FL_MAX_LANES */
    double *values;         /* for each class: its predictors, which become its probabilities */
    const double *response; /* each row's class, from 0 */
    const double *weights;  /* NULL for ones */
    double *scores;         /* may be NULL; laid out as `values`, and padded with zeros */
    double *deviance;       /* may be NULL; of each row, and padded with zeros */
} fl_class_rows;

/* Dense columns, each with a place among the coefficients, and a vector of those for each column of values.
 */
typedef struct {
    const double *const *columns;
    const uint32_t *places;
    size_t width, outputs;
    size_t rows; /* a multiple of FL_MAX_LANES */
    double *coefficients, *values;
    size_t stride, value_stride;
    fl_prefetch *prefetch; /* may be NULL */
} fl_linear_map;

/* Rows of a row-major array less their centres, one vector of coefficients, and a value for each row. */
typedef struct {
    const void *cells;
    bool are_floats;
    size_t rows, stride;
    size_t width; /* FL_MAX_LANES or more */
    const double *centres;
    double *coefficients, *values;
    const char *ahead;  /* memory to prefetch */
    size_t ahead_bytes; /* for each row */
} fl_row_map;

struct fl_family_kernels {
    /* These return the sum of the deviances, which is infinite if a mean is outside the family's range.
     * For a response of 0 and 1 the deviance is twice the cross-entropy. */
    double (*evaluate)(const fl_family_rows *rows);
    double (*softmax)(const fl_class_rows *rows);
    /* The inverse link and its slope, for any count. Either output may be NULL; they are padded as above. */
    void (*inverse_link)(fl_link link, const double *predictor, size_t count, double *mean, double *slope);
    bool (*are_between)(const double *values, size_t count, double least, double most);
    /* values += the columns times the coefficients; and coefficients += their transpose times the values. */
    void (*add_predictors)(const fl_linear_map *map);
    void (*add_gradients)(const fl_linear_map *map);
    /* The same two for rows where they lie. The values have room for a multiple of FL_MAX_LANES. */
    void (*add_row_predictors)(const fl_row_map *map);
    void (*add_row_gradients)(const fl_row_map *map);
    /* Writes the rows times their values, which are padded with zeros, as columns `stride` apart. Raises each
     * column's peak to its largest magnitude before that product. */
    void (*weigh_rows)(const fl_row_map *map, double *columns, size_t stride, double *peaks);
};

#endif
