#include "kernels/simd/vector.h"

#define QUOTED_EXPANDED(word) #word
#define QUOTED(word) QUOTED_EXPANDED(word)

extern const fl_dense_kernels FL_KERNEL(dense_kernels);
extern const fl_descent_kernels FL_KERNEL(descent_kernels);
extern const fl_sparse_kernels FL_KERNEL(sparse_kernels);
extern const fl_family_kernels FL_KERNEL(family_kernels);

const fl_kernels FL_KERNEL(kernels) = {
    .name = QUOTED(FL_ISA),
    .dense = &FL_KERNEL(dense_kernels),
    .descent = &FL_KERNEL(descent_kernels),
    .sparse = &FL_KERNEL(sparse_kernels),
    .family = &FL_KERNEL(family_kernels),
    .scan = FL_KERNEL(scan),
    .count_plain_rows = FL_KERNEL(count_plain_rows),
    .find_spans = FL_KERNEL(find_spans),
    .unwrap = FL_KERNEL(unwrap),
    .read_numbers = FL_KERNEL(read_numbers),
    .read_amounts = FL_KERNEL(read_amounts),
    .read_dates = FL_KERNEL(read_dates),
    .write_numbers = FL_KERNEL(write_numbers),
    .gather_columns = FL_KERNEL(gather_columns),
    .largest = FL_KERNEL(largest),
    .are_within = FL_KERNEL(are_within),
    .mark_missing = FL_KERNEL(mark_missing),
    .sum_present = FL_KERNEL(sum_present),
    .shift = FL_KERNEL(shift),
    .norm = FL_KERNEL(norm),
    .multiply = FL_KERNEL(multiply),
    .scale = FL_KERNEL(scale),
    .add_multiple = FL_KERNEL(add_multiple),
    .add_products = FL_KERNEL(add_products),
    .add_scattered_products = FL_KERNEL(add_scattered_products),
    .eliminate = FL_KERNEL(eliminate),
    .add_to_records = FL_KERNEL(add_to_records),
    .solve_records = FL_KERNEL(solve_records),
    .beta_fractions = FL_KERNEL(beta_fractions),
    .combine = FL_KERNEL(combine),
    .scale_each = FL_KERNEL(scale_each),
    .add_squares = FL_KERNEL(add_squares),
};
