#include <string.h>

#include "kernels/dense_kernels.h"

extern const fl_dense_kernels fl_dense_kernels_portable, fl_dense_kernels_avx2, fl_dense_kernels_avx512;

const fl_dense_kernels *fl_dense_kernels_for(const fl_kernels *kernels) {
#ifdef __x86_64__
    if (strcmp(kernels->name, "avx512") == 0)
        return &fl_dense_kernels_avx512;
    if (strcmp(kernels->name, "avx2") == 0)
        return &fl_dense_kernels_avx2;
#endif
    (void)kernels;
    return &fl_dense_kernels_portable;
}
