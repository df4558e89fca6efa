/* What the scikit-learn estimators call. */
#include "binding.h"

PyMethodDef py_estimator_functions[] = {{0}};
