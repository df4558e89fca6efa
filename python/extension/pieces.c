/* Later passes over the pieces of a table. */
#include "binding.h"

PyMethodDef py_piece_functions[] = {{0}};
