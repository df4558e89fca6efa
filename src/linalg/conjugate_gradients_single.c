#include "linalg/conjugate_gradients_single.h"

fitline_status fl_cg_solve(fl_cg *cg, double *residual, double *point, fitline_error *error) {
    const fl_dense_kernels *dense = cg->engine->dense;
    size_t size = cg->size;
    double *direction = cg->scratch, *image = cg->scratch + size, former = INFINITY;
    fl_clear(direction, size);
    for (cg->steps = 0; cg->steps < cg->most_steps; cg->steps++) {
        cg->precondition(cg->context, residual, image);
        double squares = dense->dot(residual, image, size);
        if (!(squares > 0) || cg->is_solved(cg->context, residual, squares))
            break;
        fl_add_scaled(direction, image, squares / former, direction, size);
        FL_TRY(cg->multiply(cg->context, direction, image, error));
        double length = squares / dense->dot(direction, image, size);
        if (!(length > 0 && length < INFINITY))
            break;
        dense->add_scaled(point, length, direction, size);
        dense->add_scaled(residual, -length, image, size);
        former = squares;
        FL_TRY(fl_engine_poll(cg->engine, error));
    }
    return FITLINE_OK;
}
