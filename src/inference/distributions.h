/* Tails and quantiles. Each gives NaN for an argument outside its domain. */
#ifndef FL_INFERENCE_DISTRIBUTIONS_H
#define FL_INFERENCE_DISTRIBUTIONS_H

#ifdef __cplusplus
extern "C" {
#endif

double fl_t_two_tails(double t, double df);
/* The t that has `level` of the distribution between -t and t. */
double fl_t_critical(double level, double df);
double fl_f_upper_tail(double f, double numerator_df, double denominator_df);
double fl_chi_squared_upper_tail(double value, double df);
double fl_beta(double a, double b);

#ifdef __cplusplus
}
#endif

#endif
