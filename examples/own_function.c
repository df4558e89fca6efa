/* Two ways to minimise a function of your own: drive the steps yourself, or hand the function over. */
#include <stdio.h>

#include <fitline.h>

/* A curved valley whose lowest point is (1, 1). */
static double valley(void *context, const double *point, double *gradient) {
    (void)context;
    double x = point[0];
    double bend = point[1] - x * x;
    if (gradient) {
        gradient[0] = 2 * (x - 1) - 400 * x * bend;
        gradient[1] = 200 * bend;
    }
    return (x - 1) * (x - 1) + 100 * bend * bend;
}

static fitline_status drive_the_steps(fitline_error *error) {
    fitline_rule rule = {.method = "adam", .rate = 0.02};
    fitline_stepper *stepper;
    double point[2] = {-1.2, 1};
    fitline_status status = fitline_stepper_create(2, &rule, &stepper, error);
    for (int step = 0; step < 5000 && status == FITLINE_OK; step++) {
        double gradient[2];
        valley(NULL, point, gradient);
        status = fitline_stepper_step(stepper, gradient, point, error);
    }
    if (status == FITLINE_OK)
        printf("5000 steps of Adam end at (%.2f, %.2f)\n", point[0], point[1]);
    fitline_stepper_destroy(stepper);
    return status;
}

static fitline_status hand_it_over(fitline_error *error) {
    fitline_function function = {.size = 2, .evaluate = valley};
    fitline_descent_options options = {.rule = {.method = "lbfgs"}, .start = (double[]){-1.2, 1}};
    fitline_objective *objective;
    fitline_descent *descent = NULL;
    fitline_status status = fitline_objective_from_function(&function, &objective, error);
    if (status == FITLINE_OK)
        status = fitline_minimize(objective, &options, &descent, error);
    if (status == FITLINE_OK) {
        const fitline_descent_summary *result = fitline_descent_result(descent);
        printf("L-BFGS ends at (%.6f, %.6f). %s\n", result->point[0], result->point[1], result->verdict);
    }
    fitline_descent_destroy(descent);
    fitline_objective_destroy(objective);
    return status;
}

int main(void) {
    fitline_error error;
    if (drive_the_steps(&error) == FITLINE_OK && hand_it_over(&error) == FITLINE_OK)
        return 0;
    fprintf(stderr, "%s\n", error.message);
    return 1;
}
