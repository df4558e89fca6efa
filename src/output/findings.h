/* What the diagnostics of a fit suggest, in words. */
#ifndef FL_OUTPUT_FINDINGS_H
#define FL_OUTPUT_FINDINGS_H

#include "model/model.h"

typedef struct {
    const char *name;
    char result[512];
    const char *meaning;
    char advice[256]; /* may be empty */
} fl_finding;

enum { FL_FINDING_COUNT = 4 };

/* The summary must have its diagnostics. */
void fl_list_findings(const fitline_model *model, const fitline_summary *summary,
                      fl_finding findings[FL_FINDING_COUNT]);

#endif
