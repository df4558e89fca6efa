#include "figure/equation.h"

#include <string.h>

#include "base/digits.h"
#include "stats/model.h"

enum { DIGITS = 5 };

static void add_term(fl_text *text, const fitline_coefficient *coefficient, bool is_first) {
    if (coefficient->estimate < 0)
        fl_text_add(text, is_first ? "−" : " − ");
    else if (!is_first)
        fl_text_add(text, " + ");
    fl_text_add(text, fl_show_plain(fabs(coefficient->estimate), DIGITS).text);
    if (strcmp(coefficient->term, "(Intercept)") != 0)
        fl_text_format(text, " × %s", coefficient->term);
}

void fl_text_add_equation(fl_text *text, const fitline_model *model, size_t response, size_t most_terms) {
    const fitline_summary *summary = fitline_model_summary(model, response);
    fl_text_format(text, "%s = ", summary->response);
    size_t terms = 0;
    for (size_t i = 0; i < summary->coefficient_count; i++) {
        if (isnan(summary->coefficients[i].estimate))
            continue;
        if (terms < most_terms)
            add_term(text, &summary->coefficients[i], terms == 0);
        terms++;
    }
    if (terms == 0)
        fl_text_add(text, "0");
    if (terms > most_terms)
        fl_text_format(text, " + … (%zu more)", terms - most_terms);
    const fl_schema *schema = model->design.schema;
    if (schema->offset != FL_NONE)
        fl_text_format(text, " + %s", schema->variables[schema->offset].label);
}
