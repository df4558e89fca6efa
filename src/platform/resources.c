#include "platform/resources.h"

#include <inttypes.h>
#include <math.h>
#include <sys/resource.h>
#include <unistd.h>

#include "platform/cgroups.h"
#include "platform/extras.h"

static const double MEGABYTE = 1 << 20;
enum { LEAST_CHECKED_BYTES = 16 << 20 }; /* less is taken sooner than the limits are read */

static fl_cgroup_limits container_limits(void) {
    const char *root = fl_extra_cgroup_root();
    return root ? fl_read_cgroup_limits(root) : (fl_cgroup_limits){INFINITY, INFINITY};
}

/* Read once and constant from then on, since reading it takes longer than a step of a descent. */
static double cpu_quota;

static void read_cpu_quota(void) {
    cpu_quota = container_limits().cores;
}

size_t fl_usable_cores(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_cpu_quota);
    return (size_t)fmin((double)fl_extra_core_count(), ceil(cpu_quota));
}

static double soft_limit(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY ? (double)limit.rlim_cur
                                                                               : INFINITY;
}

typedef struct {
    const char *source;
    double bytes, held;
} memory_limit;

static memory_limit tightest_limit(void) {
    fl_memory_use use = fl_extra_memory_use();
    double pages = (double)sysconf(_SC_PHYS_PAGES);
    const memory_limit limits[] = {
        {"the machine has", pages > 0 ? pages * (double)sysconf(_SC_PAGESIZE) : INFINITY, use.resident},
        {"its container allows", container_limits().bytes, use.resident},
        {"ulimit -v allows", soft_limit(RLIMIT_AS), use.mapped},
        {"ulimit -d allows", soft_limit(RLIMIT_DATA), use.writable}};
    memory_limit tightest = limits[0];
    for (size_t i = 1; i < FL_COUNT(limits); i++)
        if (limits[i].bytes - limits[i].held < tightest.bytes - tightest.held)
            tightest = limits[i];
    return tightest;
}

fitline_status fl_check_memory_for(double bytes, const char *job, const char *advice, fitline_error *error) {
    if (bytes < LEAST_CHECKED_BYTES)
        return FITLINE_OK;
    memory_limit limit = tightest_limit();
    double left = fmax(limit.bytes - limit.held, 0);
    if (bytes <= left)
        return FITLINE_OK;
    return fl_fail(error, FITLINE_NO_MEMORY,
                   "%s needs %" PRId64 " MB of memory, and this process may use %" PRId64
                   " MB more of the %" PRId64 " MB that %s; %s",
                   job, (int64_t)ceil(bytes / MEGABYTE), (int64_t)(left / MEGABYTE),
                   (int64_t)(limit.bytes / MEGABYTE), limit.source, advice);
}

bool fl_has_memory_for(double bytes) {
    return fl_check_memory_for(bytes, "", "", NULL) == FITLINE_OK;
}
