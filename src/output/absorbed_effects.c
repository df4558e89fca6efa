/* The effects of the absorbed levels, as CSV. */
#include <string.h>

#include "base/csv_cell.h"
#include "model/groups.h"
#include "platform/output_file.h"

enum { FLUSHED_BYTES = 1 << 16 };

/* The largest factor is numbered last, and has no reference. */
static const char *role_of(const fitline_model *model, size_t f, size_t level, double effect) {
    const fl_coding *coding = &model->solution.coding;
    if (coding->is_omitted && coding->is_omitted[level])
        return isnan(effect) ? "left out" : "singleton";
    bool is_largest = fl_first_level(coding, f) + coding->absorbed_factors[f].count == coding->absorbed.count;
    return effect == 0 && !is_largest ? "reference" : "";
}

/* `group` may be NULL. */
static fitline_status write_model(const fitline_model *model, const char *group, fl_text *out,
                                  const fitline_writer *writer, fitline_error *error) {
    const fl_coding *coding = &model->solution.coding;
    for (size_t r = 0; r < model->solution.response_count; r++)
        for (size_t f = 0, listed = 0; f < model->absorbed.factor_count; f++)
            for (size_t i = 0; i < coding->absorbed_factors[f].count; i++) {
                double effect;
                const char *name = fitline_model_effect(model, r, listed++, &effect);
                if (group)
                    fl_text_add_leading_cell(out, group);
                if (model->solution.response_count > 1)
                    fl_text_add_leading_cell(out, model->solution.responses[r].label);
                fl_text_add_leading_cell(out, model->absorbed.factors[f].term);
                fl_text_add_leading_cell(out, name);
                if (isfinite(effect))
                    fl_text_add_number(out, effect);
                fl_text_format(out, ",%s\n", role_of(model, f, fl_first_level(coding, f) + i, effect));
                if (out->size >= FLUSHED_BYTES)
                    FL_TRY(fl_text_flush(out, writer, error));
            }
    return fl_text_flush(out, writer, error);
}

static fitline_status write_groups(const fitline_groups *groups, fl_text *out, const fitline_writer *writer,
                                   fitline_error *error) {
    for (size_t i = 0; i < groups->count; i++) {
        if (!groups->groups[i].has_fit)
            continue;
        const fitline_model *model;
        fitline_model *own;
        FL_TRY(fl_borrow_group_model(groups, i, &model, &own, error));
        fitline_status status = write_model(model, groups->groups[i].name, out, writer, error);
        fitline_model_destroy(own);
        FL_TRY(status);
    }
    return FITLINE_OK;
}

fitline_status fitline_fixed_effects_write(const fitline_model *model, const fitline_writer *writer,
                                           fitline_error *error) {
    if (!model || !writer || !model->absorbed.label)
        return fl_fail(error, FITLINE_BAD_CALL,
                       "fixed effects need a model that absorbs factors, as in y ~ x | firm");
    fl_text out = {0};
    fl_text_format(&out, "%s%sfactor,level,effect,role\n", model->groups ? "group," : "",
                   model->solution.response_count > 1 ? "response," : "");
    fitline_status status = model->groups ? write_groups(model->groups, &out, writer, error)
                                          : write_model(model, NULL, &out, writer, error);
    fl_text_free(&out);
    return status;
}

fitline_status fitline_fixed_effects_save(const fitline_model *model, const char *path,
                                          fitline_error *error) {
    if (!path)
        return fl_fail(error, FITLINE_BAD_CALL, "a file of fixed effects needs a path");
    fl_output_file file;
    FL_TRY(fl_output_open(&file, path, error));
    return fl_output_close(&file, fitline_fixed_effects_write(model, &file.writer, error), error);
}
