/* Which check showed that a search had converged. */
#ifndef FL_OPTIMIZE_OBJECTIVES_EVIDENCE_H
#define FL_OPTIMIZE_OBJECTIVES_EVIDENCE_H

typedef enum {
    FL_NO_EVIDENCE,
    FL_NEAR_SOLUTION,
    FL_NEAR_SOLUTION_WITH_ZEROS, /* some coordinates of the solution are zero, and were given another scale */
    FL_LEAST_VALUE,              /* at another of the points that share the minimum */
    FL_SMALL_NEWTON_STEP,
    FL_SMALL_ABSOLUTE_STEP, /* a Newton step, with coordinates below 1 counted as 1 */
    FL_ZERO_SUBGRADIENT
} fl_evidence;

#endif
