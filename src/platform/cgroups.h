/* The limits that Linux's control groups, of version 1 or 2, put on this process. */
#ifndef FL_PLATFORM_CGROUPS_H
#define FL_PLATFORM_CGROUPS_H

/* Infinity where there is none. */
typedef struct {
    double bytes;
    double cores; /* the CPU quota over its period, so not always whole */
} fl_cgroup_limits;

/* The least of its groups' limits and of those of the groups above them. `root` goes before /proc and /sys:
 * "" for the system's own. */
fl_cgroup_limits fl_read_cgroup_limits(const char *root);

#endif
