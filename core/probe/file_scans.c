#include "core/probe/file_scans.h"

#include "util/clock.h"

enum { SCAN_TIME_SHARE = 500 };
#define SCAN_BURST (5 * NS_PER_SECOND)
#define SCAN_STEP (10 * NS_PER_MS)

static void scan(struct probes *probes)
{
    const struct unpaid_time began = time_share_begin();
    open_files_scan(&probes->open_files, probes->kernel, clock_now() + SCAN_STEP);
    time_share_end(&probes->file_scans, began, SCAN_TIME_SHARE);
}

void file_scans_continue(struct probes *probes)
{
    if (probes->open_files.began_at)
        scan(probes);
}

bool file_scans_start(struct probes *probes)
{
    if (probes->open_files.began_at || !time_share_allows(&probes->file_scans, SCAN_BURST))
        return false;
    scan(probes);
    return !probes->open_files.began_at;
}
