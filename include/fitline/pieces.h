/* A fit of rows that lie in pieces, as on many machines. Part of <fitline.h>.
 *
 * The fit goes in rounds. In each, one question goes to every piece, and their answers are merged. Messages
 * hold sums and no rows, and pass only between copies of one version of the library. */
#ifndef FITLINE_PIECES_H
#define FITLINE_PIECES_H

#include "fit.h"

typedef struct {
    const char *bytes;
    size_t size;
} fitline_message;

typedef struct {
    /* Makes one round, and writes the merged answer of all the pieces, which must have the same rows each
     * time. It runs on the thread of the fit, which it cancels by returning false. */
    bool (*ask)(void *context, fitline_message question, const fitline_writer *answer);
    void *context;
} fitline_pieces;

/* As fitline_fit. The moments take one round, a family one for each step, and robust errors one more. */
FITLINE_API fitline_status fitline_fit_pieces(const char *formula, const fitline_pieces *pieces,
                                              const fitline_fit_options *options, fitline_model **out,
                                              fitline_error *error);
/* Writes the answer of one piece. `run` may be NULL. */
FITLINE_API fitline_status fitline_piece_answer(fitline_message question, fitline_data *data,
                                                const fitline_run *run, const fitline_writer *writer,
                                                fitline_error *error);
/* Writes the answer of several pieces together, from their own or from merged ones, in the order of the rows.
 */
FITLINE_API fitline_status fitline_answers_merge(const fitline_message *answers, size_t count,
                                                 const fitline_writer *writer, fitline_error *error);

#endif
