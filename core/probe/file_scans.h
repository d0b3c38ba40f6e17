// Keeps the list of the machine's open files, within a share of pmutop's time.
#pragma once

#include "core/probe/probes.h"

// The most descriptors of one file that are looked at.
enum { MOST_CANDIDATES = 256 };

// True if a new scan was made, and has ended.
bool file_scans_start(struct probes *probes);
// Goes on with a scan, if one is under way.
void file_scans_continue(struct probes *probes);
