/* The tests of a fit with instruments. */
#ifndef FL_INFERENCE_INSTRUMENT_TESTS_H
#define FL_INFERENCE_INSTRUMENT_TESTS_H

#include "model/model.h"

/* The first stages of a summarized model as a model of their own, with a response for each, for the passes
 * that sum scores. It borrows from `model`. The caller destroys it. */
fitline_status fl_first_stage_model(const fitline_model *model, fitline_model **out, fitline_error *error);

/* Sets the model's tests of the excluded instruments under the meats of `stages`, and warns of weak ones. */
fitline_status fl_test_first_stages(fitline_model *model, const fitline_model *stages, const fitline_run *run,
                                    fitline_error *error);

/* Adds the first stages' tests, Wu and Hausman's and Sargan's to a summary that has its counts. */
void fl_summarize_instruments(const fitline_model *model, const fl_response_fit *fit,
                              fitline_summary *summary);

#endif
