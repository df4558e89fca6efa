/* Reads lag(), lead() and diff(). The lag of an expression is that expression of lagged columns, so only
 * columns are ever moved between rows. */
#include <math.h>
#include <stdlib.h>

#include "formula/transforms.h"

bool fl_is_lag_call(const fl_node *node) {
    return fl_node_is(node, FL_NODE_CALL, "lag") || fl_node_is(node, FL_NODE_CALL, "lead");
}

fitline_status fl_read_lags(const fl_scope *scope, const fl_node *call, const fl_node **of,
                            fl_numbers *lags) {
    const fl_node *values[2] = {0};
    bool is_diff = !fl_is_lag_call(call);
    FL_TRY(fl_match_arguments(scope, call, (const char *[]){"x", is_diff ? "lag" : "k", NULL}, values,
                              is_diff ? "diff(x) or diff(x, 12)" : "lag(x), lag(x, 2) or lead(x)"));
    *of = values[0];
    FL_TRY(fl_read_numbers(
        scope, values[1] ? values[1] : &(fl_node){.kind = FL_NODE_NUMBER, .text = "", .number = 1}, lags));
    for (double *lag = lags->values; lag < lags->values + lags->count; lag++) {
        if (lags->is_unlearnt || *lag != floor(*lag) || fabs(*lag) > FL_MAX_LAG)
            return fl_scope_fail(scope, call, "a lag must be a whole number, up to the limit of %d",
                                 FL_MAX_LAG);
        *lag = fl_node_is(call, FL_NODE_CALL, "lead") ? -*lag : *lag;
    }
    return FITLINE_OK;
}

fitline_status fl_enter_lag(fl_scope *scope, const fl_node *call, const fl_node **of) {
    fl_numbers lags;
    FL_TRY(fl_read_lags(scope, call, of, &lags));
    if (lags.count > 1)
        return fl_scope_fail(scope, call, "several lags must be a term of their own, as in y ~ lag(x, 1:3)");
    scope->lag += (int)lags.values[0];
    return FITLINE_OK;
}

fitline_status fl_compile_lag(fl_scope *scope, fl_compiler *c, const fl_node *call) {
    int outer = scope->lag;
    const fl_node *of;
    FL_TRY(fl_enter_lag(scope, call, &of));
    FL_TRY(fl_compile_node(c, of, NULL));
    scope->lag = outer;
    return FITLINE_OK;
}

fitline_status fl_compile_diff(fl_scope *scope, fl_compiler *c, const fl_node *call) {
    fl_scope earlier = *scope;
    const fl_node *of;
    FL_TRY(fl_enter_lag(&earlier, call, &of));
    FL_TRY(fl_compile_node(c, of, NULL));
    size_t current = fl_last_step(c);
    FL_TRY(fl_compile_lag(scope, c, call));
    return fl_emit_operation(c, FL_OP_SUBTRACT, current, call);
}
