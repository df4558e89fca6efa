/* Prints the slope of the table in a file and, given a second name, draws the fit there. */
#include <fitline.h>
#include <stdio.h>

int main(int count, char **arguments) {
    if (count < 2)
        return 2;
    const char *path = arguments[1];
    fitline_error error;
    fitline_data *data = NULL;
    fitline_model *model = NULL;
    fitline_figure *figure = NULL;
    fitline_status status = fitline_data_from_files(&path, 1, NULL, &data, &error);
    if (status == FITLINE_OK)
        status = fitline_fit(NULL, data, NULL, &model, &error);
    if (status == FITLINE_OK && count > 2)
        status = fitline_figure_of_fit(model, data, NULL, &figure, &error);
    if (figure)
        status = fitline_figure_save(figure, arguments[2], NULL, &error);
    if (status == FITLINE_OK)
        printf("%g\n", fitline_model_summary(model, 0)->coefficients[1].estimate);
    else
        fprintf(stderr, "%s\n", error.message);
    fitline_figure_destroy(figure);
    fitline_model_destroy(model);
    fitline_data_destroy(data);
    return status != FITLINE_OK;
}
