// SPDX-License-Identifier: GPL-2.0
// The module has no exit function: it stays until the guest powers off.
#include "simpmu.h"
#include "spinner.h"

SPINNER(simpmu_spin);

static int __init simpmu_init(void)
{
    if (!counter_can_overflow())
        return -EINVAL;
    return core_register() ?: uncore_register();
}
module_init(simpmu_init);

MODULE_DESCRIPTION("Simulated PMUs for pmutop's tests");
MODULE_LICENSE("GPL");
