// SPDX-License-Identifier: GPL-2.0
#include "spinner.h"

SPINNER(second_spin);

MODULE_DESCRIPTION("A module that pmutop's tests load and unload");
MODULE_LICENSE("GPL");
