/* Hashes the cells that a pass reads, so that a later pass can tell whether it was given the same rows. */
#ifndef FL_DATA_FINGERPRINT_H
#define FL_DATA_FINGERPRINT_H

#include "data/table.h"

/* Those of different `fields` cannot be compared. */
typedef struct {
    uint64_t fields;
    uint64_t content; /* the same for the rows in any order */
    uint64_t order;
} fl_fingerprint;

typedef struct {
    fl_fingerprint found;
    const fl_pass *pass;
} fl_fingerprinter;

/* A pass that does all that `pass` does, and leaves a fingerprint in `state`. */
fl_pass fl_fingerprinted_pass(const fl_pass *pass, fl_fingerprinter *state);

#endif
