/* Residual norms from the rows, for fits so close that rounded sums cannot give them. */
#ifndef FL_INFERENCE_RESIDUAL_NORMS_H
#define FL_INFERENCE_RESIDUAL_NORMS_H

#include "model/model.h"

/* Replaces the residual norms by those of a pass over the rows that were fitted. */
fitline_status fl_measure_residuals(fitline_model *model, fitline_data *data, const fitline_run *run,
                                    fitline_error *error);

#endif
