// C++ for Boost.Math alone, set up so that it never throws.
#include "inference/distributions.h"

#include <boost/math/distributions/chi_squared.hpp>
#include <boost/math/distributions/fisher_f.hpp>
#include <boost/math/distributions/students_t.hpp>

namespace {

namespace policies = boost::math::policies;
using quiet = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>, policies::evaluation_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>>;
using quick = policies::normalise<quiet, policies::promote_double<false>>::type;
// Long doubles take several times longer, and only many degrees of freedom need their digits.
constexpr double FEW_DEGREES = 1000;
// From here on t is the normal to every digit.
constexpr double ENDLESS_DEGREES = 1e18;
using student = boost::math::students_t_distribution<double, quiet>;
using quick_student = boost::math::students_t_distribution<double, quick>;
using chi_squared = boost::math::chi_squared_distribution<double, quiet>;
using fisher = boost::math::fisher_f_distribution<double, quiet>;

} // namespace

double fl_t_two_tails(double t, double df) {
    if (!std::isfinite(t) || !(df > 0))
        return NAN;
    if (df >= ENDLESS_DEGREES)
        return std::erfc(std::fabs(t) * M_SQRT1_2);
    if (df <= FEW_DEGREES)
        return 2 * cdf(complement(quick_student(df), std::fabs(t)));
    return 2 * cdf(complement(student(df), std::fabs(t)));
}

double fl_t_critical(double level, double df) {
    if (!(df > 0))
        return NAN;
    if (df >= ENDLESS_DEGREES)
        return M_SQRT2 * boost::math::erfc_inv(1 - level, quiet());
    if (df <= FEW_DEGREES)
        return quantile(complement(quick_student(df), (1 - level) / 2));
    return quantile(complement(student(df), (1 - level) / 2));
}

double fl_f_upper_tail(double f, double numerator_df, double denominator_df) {
    if (!std::isfinite(f) || !(numerator_df > 0) || !(denominator_df > 0))
        return NAN;
    if (denominator_df >= ENDLESS_DEGREES)
        return fl_chi_squared_upper_tail(f * numerator_df, numerator_df);
    if (numerator_df + denominator_df <= FEW_DEGREES)
        return cdf(
            complement(boost::math::fisher_f_distribution<double, quick>(numerator_df, denominator_df), f));
    return cdf(complement(fisher(numerator_df, denominator_df), f));
}

double fl_chi_squared_upper_tail(double value, double df) {
    return std::isfinite(value) && value >= 0 && df > 0 ? cdf(complement(chi_squared(df), value)) : NAN;
}

double fl_beta(double a, double b) {
    return boost::math::beta(a, b, quiet());
}
