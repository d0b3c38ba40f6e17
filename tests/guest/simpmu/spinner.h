// SPDX-License-Identifier: GPL-2.0
// A hot function in a module, for the tests of modules' names: write milliseconds to `spin`.
#pragma once

#include <linux/jiffies.h>
#include <linux/module.h>
#include <linux/sched.h>

static __always_inline int spin_for(const char *text)
{
    unsigned milliseconds;
    const int error = kstrtouint(text, 10, &milliseconds);
    if (error)
        return error;
    const unsigned long end = jiffies + msecs_to_jiffies(milliseconds);
    while (time_before(jiffies, end)) {
        for (int i = 0; i < 10000; i++)
            barrier();
        cond_resched();
    }
    return 0;
}

#define SPINNER(name)                                                                \
    static noinline int name(const char *text, const struct kernel_param *parameter) \
    {                                                                                \
        return spin_for(text);                                                       \
    }                                                                                \
    module_param_call(spin, name, NULL, NULL, 0200)
