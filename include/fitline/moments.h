/* Least squares in pieces. Part of <fitline.h>. */
#ifndef FITLINE_MOMENTS_H
#define FITLINE_MOMENTS_H

#include "fit.h"

typedef struct fitline_moments fitline_moments;

/* Copies the formula, `weights`, `where`, `by` and the clusters, without which a row is left out. The first
 * data added fixes the columns and their kinds. */
FITLINE_API fitline_status fitline_moments_create(const char *formula, const fitline_fit_options *options,
                                                  fitline_moments **out, fitline_error *error);
/* Adds every row of `data`. If the data is at fault, the moments are unchanged. */
FITLINE_API fitline_status fitline_moments_add(fitline_moments *moments, fitline_data *data,
                                               const fitline_run *run, fitline_error *error);
/* Adds moments of the same model, matching levels by name. If they do not match, `into` is unchanged. */
FITLINE_API fitline_status fitline_moments_merge(fitline_moments *into, const fitline_moments *from,
                                                 fitline_error *error);
/* Reads `level`, `run` and `inference`, of which it refuses what needs rows. More rows may be added later.
 * Moments by group give a model of groups. */
FITLINE_API fitline_status fitline_moments_solve(const fitline_moments *moments,
                                                 const fitline_fit_options *options, fitline_model **out,
                                                 fitline_error *error);
FITLINE_API fitline_status fitline_moments_save(const fitline_moments *moments, const char *path,
                                                fitline_error *error);
FITLINE_API fitline_status fitline_moments_load(const char *path, fitline_moments **out,
                                                fitline_error *error);
/* The same as the bytes of that file. */
FITLINE_API fitline_status fitline_moments_to_bytes(const fitline_moments *moments,
                                                    const fitline_writer *writer, fitline_error *error);
FITLINE_API fitline_status fitline_moments_from_bytes(const char *bytes, size_t size, fitline_moments **out,
                                                      fitline_error *error);
FITLINE_API void fitline_moments_destroy(fitline_moments *moments);

/* ---- Robust errors in pieces ---------------------------------------------------------------- */

/* The sums that a second pass over some of a model's rows leaves for its robust errors. */
typedef struct fitline_sandwich fitline_sandwich;

/* Passes over one piece of the rows of `model`, which was solved from the moments of all pieces. Reads `run`
 * and `inference`. The clusters must be those of the moments, and Newey-West needs `fixed_lags`. */
FITLINE_API fitline_status fitline_sandwich_create(const fitline_model *model, fitline_data *data,
                                                   const fitline_fit_options *options, fitline_sandwich **out,
                                                   fitline_error *error);
/* Adds the sums of the rows that follow those of `into`, matching clusters by name. Only Newey-West depends
 * on that order. If they are of different models or errors, `into` is unchanged. */
FITLINE_API fitline_status fitline_sandwich_merge(fitline_sandwich *into, const fitline_sandwich *from,
                                                  fitline_error *error);
/* As fitline_moments_solve, with the robust errors of a sandwich of all the rows, made under these options.
 */
FITLINE_API fitline_status fitline_sandwich_solve(const fitline_sandwich *sandwich,
                                                  const fitline_moments *moments,
                                                  const fitline_fit_options *options, fitline_model **out,
                                                  fitline_error *error);
FITLINE_API fitline_status fitline_sandwich_to_bytes(const fitline_sandwich *sandwich,
                                                     const fitline_writer *writer, fitline_error *error);
FITLINE_API fitline_status fitline_sandwich_from_bytes(const char *bytes, size_t size, fitline_sandwich **out,
                                                       fitline_error *error);
FITLINE_API void fitline_sandwich_destroy(fitline_sandwich *sandwich);

#endif
