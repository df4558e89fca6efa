#include "optimize/rules/methods.h"

#include "base/text.h"
#include "base/unicode.h"
#include "base/vectors.h"

static const double ADAM_FIRST_BETA = 0.9;

static const fl_method methods[] = {
    {.name = "gd", .title = "Gradient descent", .update = FL_PLAIN, .takes_momentum = true},
    {.name = "sgd",
     .title = "Stochastic gradient descent",
     .update = FL_PLAIN,
     .takes_momentum = true,
     .is_stochastic = true},
    {.name = "adagrad", .title = "Adagrad", .update = FL_ADAGRAD},
    {.name = "rmsprop", .title = "RMSprop", .update = FL_RMSPROP, .takes_momentum = true},
    {.name = "adam", .title = "Adam", .update = FL_ADAM, .takes_momentum = true},
    {.name = "lbfgs", .title = "L-BFGS", .family = FL_LBFGS},
    {.name = "coordinate", .title = "Descent on one variable after another", .family = FL_COORDINATE},
    {.name = "neighbours", .title = "Probing every neighbour", .family = FL_NEIGHBOURS},
    {.name = "axes", .title = "Probing along each axis", .family = FL_AXES},
};

static fitline_status fail_unknown(const char *name, fitline_error *error) {
    fl_text names = {0};
    for (size_t i = 0; i < FL_COUNT(methods); i++)
        fl_text_format(&names, "%s%s", i ? ", " : "", methods[i].name);
    bool is_option = strcmp(name, "momentum") == 0 || strcmp(name, "nesterov") == 0;
    fl_explain(error, "'%s' is not a method; the methods are %s%s", fl_show(name).text,
               fl_text_string(&names), is_option ? ". For momentum, give gd a momentum such as 0.9" : "");
    fl_text_free(&names);
    return FITLINE_BAD_CALL;
}

static fitline_status check_rule(const fitline_rule *rule, const fl_method *method, fitline_error *error) {
    if (!isfinite(rule->rate) || rule->rate < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "the rate must be a number above 0");
    if (!isfinite(rule->momentum) || rule->momentum < 0)
        return fl_fail(error, FITLINE_BAD_CALL, "the momentum must be 0 or more");
    if (rule->momentum >= 1 && (rule->rate == 0 || method->update == FL_ADAM))
        return fl_fail(error, FITLINE_BAD_CALL, "under adam, or with no rate, the momentum must be below 1");
    if (rule->momentum != 0 && !method->takes_momentum)
        return fl_fail(error, FITLINE_BAD_CALL, "the method %s takes no momentum", method->name);
    if (rule->nesterov && (!fl_is_linear(method) || rule->momentum == 0))
        return fl_fail(error, FITLINE_BAD_CALL, "nesterov needs gd or sgd, and a momentum such as 0.9");
    return FITLINE_OK;
}

fitline_status fl_find_method(const fitline_rule *rule, const fl_method **method, fitline_error *error) {
    const char *name = rule->method ? rule->method : "gd";
    if (strcmp(name, "neighbors") == 0)
        name = "neighbours";
    for (size_t i = 0; i < FL_COUNT(methods); i++)
        if (strcmp(methods[i].name, name) == 0) {
            *method = &methods[i];
            return check_rule(rule, *method, error);
        }
    return fail_unknown(name, error);
}

fl_update fl_update_create(fl_arena *arena, const fl_method *method, const fitline_rule *rule, size_t width) {
    fl_update update = {.kind = method->update,
                        .rate = rule->rate,
                        .momentum = rule->momentum,
                        .width = width,
                        .velocity = fl_vector(arena, width),
                        .squares = fl_vector(arena, width),
                        .first_decay = 1,
                        .second_decay = 1};
    if (update.kind == FL_PLAIN && rule->momentum != 0)
        update.kind = rule->nesterov ? FL_NESTEROV : FL_MOMENTUM;
    if (update.kind == FL_ADAM && rule->momentum == 0)
        update.momentum = ADAM_FIRST_BETA;
    return update;
}

void fl_update_reset(fl_update *update) {
    fl_clear(update->velocity, update->width);
    fl_clear(update->squares, update->width);
    update->first_decay = update->second_decay = 1;
}
