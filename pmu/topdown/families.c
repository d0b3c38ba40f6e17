#include "pmu/topdown/families.h"

#include "pmu/proc/cpu_id.h"
#include "util/intern.h"

// clang-format off
#define EVENTS(...) {__VA_ARGS__, {0}}
#define ALIAS(term, name, flags) {TERM_##term, name, NULL, flags}
#define RAW(term, name, value, flags) {TERM_##term, name, "config=" #value, flags}
#define MODEL(number) {number, (number) + 1}
#define ANY_MODEL {{0, 0x100}}

// `slots` must lead the others.
#define METRICS                                                 \
    ALIAS(SLOTS, "slots", 0),                                   \
    ALIAS(RETIRED, "topdown-retiring", 0),                      \
    ALIAS(BAD_SPECULATION, "topdown-bad-spec", 0),              \
    ALIAS(FRONTEND, "topdown-fe-bound", 0),                     \
    ALIAS(BACKEND, "topdown-be-bound", 0),                      \
    ALIAS(HEAVY, "topdown-heavy-ops", TOPDOWN_LEVEL_2),         \
    ALIAS(MISPREDICTS, "topdown-br-mispredict", TOPDOWN_LEVEL_2), \
    ALIAS(FETCH_LATENCY, "topdown-fetch-lat", TOPDOWN_LEVEL_2), \
    ALIAS(MEMORY, "topdown-mem-bound", TOPDOWN_LEVEL_2)

static const struct topdown_event INTEL_METRICS[] = EVENTS(METRICS);
static const struct topdown_event GOLDEN_COVE[] = EVENTS(
    METRICS,
    RAW(DROPPED, "int_misc.uop_dropping", 0x10ad, TOPDOWN_OPTIONAL));

#define ATOM                                \
    ALIAS(RETIRED, "topdown-retiring", 0),  \
    ALIAS(FRONTEND, "topdown-fe-bound", 0), \
    ALIAS(BACKEND, "topdown-be-bound", 0)

static const struct topdown_event ATOM_OF_KNOWN_WIDTH[] = EVENTS(RAW(CYCLES, "cycles", 0x3c, 0), ATOM);
static const struct topdown_event ANY_ATOM[] = EVENTS(ATOM, ALIAS(BAD_SPECULATION, "topdown-bad-spec", 0));

#define ISSUE                                   \
    ALIAS(ISSUED, "topdown-slots-issued", 0),   \
    ALIAS(RETIRED, "topdown-slots-retired", 0), \
    ALIAS(FRONTEND, "topdown-fetch-bubbles", 0)

static const struct topdown_event SILVERMONT[] = EVENTS(ALIAS(SLOTS, "topdown-total-slots", 0), ISSUE);
static const struct topdown_event INTEL_SLOTS[] = EVENTS(
    ALIAS(SLOTS, "topdown-total-slots", 0),
    ISSUE,
    ALIAS(RECOVERY, "topdown-recovery-bubbles", 0));
// With SMT on, two of those aliases count both threads of a core, and need privilege.
static const struct topdown_event INTEL_SLOTS_SMT[] = EVENTS(
    RAW(CYCLES, "cycles", 0x3c, 0),
    ISSUE,
    {TERM_RECOVERY, "int_misc.recovery_cycles", "topdown-recovery-bubbles,any=0", 0},
    RAW(TICKS_ALONE, "cpu_clk_unhalted.one_thread_active", 0x023c, TOPDOWN_PAIRED),
    RAW(TICKS, "cpu_clk_unhalted.ref_xclk", 0x013c, 0));

// With SMT contention, level 1 takes all six counters, of which the NMI watchdog may hold one.
#define ZEN(resyncs, empty_cycles)                                                             \
    RAW(CYCLES, "ls_not_halted_cyc", 0x76, 0),                                                 \
    RAW(RETIRED, "ex_ret_ops", 0xc1, 0),                                                       \
    RAW(ISSUED, "de_src_op_disp.all", 0x07aa, 0),                                              \
    RAW(FRONTEND, "de_no_dispatch_per_slot.no_ops_from_frontend", 0x1000001a0, 0),             \
    RAW(BACKEND, "de_no_dispatch_per_slot.backend_stalls", 0x100001ea0, 0),                    \
    RAW(SMT, "de_no_dispatch_per_slot.smt_contention", 0x1000060a0, TOPDOWN_OPTIONAL),         \
    RAW(MISPREDICTS, "ex_ret_brn_misp", 0xc3, TOPDOWN_LEVEL_2 | TOPDOWN_PAIRED),               \
    RAW(RESYNCS, "resyncs_or_nc_redirects", resyncs, TOPDOWN_LEVEL_2),                         \
    RAW(MEMORY, "ex_no_retire.load_not_complete", 0xa2d6, TOPDOWN_LEVEL_2 | TOPDOWN_PAIRED),   \
    RAW(INCOMPLETE, "ex_no_retire.not_complete", 0x02d6, TOPDOWN_LEVEL_2),                     \
    RAW(HEAVY, "ex_ret_ucode_ops", 0x1000000c2, TOPDOWN_LEVEL_2),                              \
    RAW(FETCH_LATENCY, "de_no_dispatch_per_slot.no_ops_from_frontend,cmask", empty_cycles, TOPDOWN_LEVEL_2)

static const struct topdown_event ZEN_4[] = EVENTS(ZEN(0x96, 0x1060001a0));
static const struct topdown_event ZEN_5[] = EVENTS(ZEN(0x019f, 0x1080001a0));

#define STALLS                                    \
    ALIAS(CYCLES, "cpu_cycles", 0),               \
    ALIAS(STALLED, "stall_slot", 0),              \
    ALIAS(FRONTEND, "stall_slot_frontend", 0),    \
    ALIAS(BACKEND, "stall_slot_backend", 0),      \
    ALIAS(ISSUED, "op_spec", TOPDOWN_PAIRED),     \
    ALIAS(RETIRED, "op_retired", 0)

static const struct topdown_event ANY_ARM[] = EVENTS(STALLS);
static const struct topdown_event NEOVERSE[] = EVENTS(STALLS, ALIAS(MISPREDICTS, "br_mis_pred", TOPDOWN_OPTIONAL));

#define INTEL .vendor = "GenuineIntel", .cpu_family = 6
#define AMD(family) .vendor = "AuthenticAMD", .cpu_family = (family), .formula = formula_amd
#define ARM .alias = "stall_slot", .formula = formula_arm, .has_width_in_sysfs = true
#define ARM_PART(part) ARM, .vendor = "Arm", .cpu_family = (part), .events = NEOVERSE
#define ALDER_AND_RAPTOR_LAKE MODEL(0x97), MODEL(0x9a), MODEL(0xb7), MODEL(0xba), {0xbe, 0xc0}

// The first row that matches is taken.
static const struct topdown_family FAMILIES[] = {
    {"Golden Cove", "slots", INTEL, .models = {ALDER_AND_RAPTOR_LAKE, MODEL(0x8f), MODEL(0xcf)},
     .events = GOLDEN_COVE, formula_intel_metrics},
    {"Intel with slots", "slots", .events = INTEL_METRICS, formula_intel_metrics},
    {"Gracemont", "topdown-retiring", INTEL, .models = {ALDER_AND_RAPTOR_LAKE},
     .events = ATOM_OF_KNOWN_WIDTH, formula_intel_atom, {.width = 5}},
    {"Crestmont", "topdown-retiring", INTEL, .models = {MODEL(0xaa), MODEL(0xac), MODEL(0xaf), MODEL(0xb6)},
     .events = ATOM_OF_KNOWN_WIDTH, formula_intel_atom, {.width = 6}},
    {"Intel E-core", "topdown-retiring", .events = ANY_ATOM, formula_intel_atom},
    {"Intel before Ice Lake, with SMT", "topdown-total-slots", "any=1",
     .events = INTEL_SLOTS_SMT, formula_intel_slots_smt, {.width = 4}, .is_estimate = true},
    {"Intel before Ice Lake", "topdown-recovery-bubbles", .events = INTEL_SLOTS, formula_intel_slots},
    {"Silvermont", "topdown-total-slots", .events = SILVERMONT, formula_intel_slots},
    {"Neoverse N2 before r0p3", ARM_PART(0xd49), .models = {{0, 3}},
     .constants = {.has_extra_stall = true, .frontend_penalty = 1, .backend_penalty = 3}},
    {"Neoverse N2", ARM_PART(0xd49), .models = ANY_MODEL, .constants = {.frontend_penalty = 1, .backend_penalty = 3}},
    {"Neoverse V2", ARM_PART(0xd4f), .models = ANY_MODEL, .constants = {.frontend_penalty = 1, .backend_penalty = 3}},
    {"Neoverse V1", ARM_PART(0xd40), .models = ANY_MODEL, .constants = {.frontend_penalty = 4}},
    {"Arm with stall_slot", ARM, .events = ANY_ARM},
    // The models are as Linux tells them apart: these families also hold Zen 3 and Zen 6.
    {"Zen 4", AMD(0x19), .models = {{0x10, 0x20}, {0x60, 0xb0}}, .events = ZEN_4, .constants = {.width = 6}},
    {"Zen 5", AMD(0x1a), .models = {{0, 0x30}, {0x40, 0x50}, {0x60, 0x80}, {0xd0, 0xd8}},
     .events = ZEN_5, .constants = {.width = 8}},
};
// clang-format on

// As it is written in sysfs, in hexadecimal; 0 where there is none.
static uint64_t read_hex(const struct kernel *kernel, const char *path)
{
    AUTO_BUFFER struct buffer text = {0};
    return kernel_read_sys(kernel, &text, "%s", path) ? strtoull(buffer_text(&text), NULL, 16) : 0;
}

static struct cpu_id identify_core(const struct kernel *kernel, const struct pmu *pmu)
{
    enum { ARM_IMPLEMENTER = 0x41 };
    AUTO_FREE char *path = alloc_format("devices/system/cpu/cpu%d/regs/identification/midr_el1",
                                        MAX(cpuset_next(&pmu->cpus, -1), 0));
    const uint32_t midr = (uint32_t)read_hex(kernel, path);
    if (midr >> 24 != ARM_IMPLEMENTER)
        return cpu_id_read(kernel);
    return (struct cpu_id){"Arm", midr >> 4 & 0xfff, (midr >> 16 & 0xf0) | (midr & 0xf)};
}

static bool matches_sysfs(const struct topdown_family *family, const struct kernel *kernel,
                          const struct pmu *pmu)
{
    if (!family->alias)
        return true;
    struct pmu_alias alias = {0};
    const bool matches =
        pmu_read_alias(kernel, pmu, family->alias, &alias) &&
        (!family->alias_term || strstr(buffer_text(&alias.terms), family->alias_term));
    buffer_free(&alias.terms);
    return matches;
}

static bool matches_model(const struct topdown_family *family, const struct cpu_id *id)
{
    if (!family->vendor)
        return true;
    if (strcmp(family->vendor, id->vendor) != 0 || family->cpu_family != id->family)
        return false;
    for (size_t i = 0; i < COUNT_OF(family->models); i++)
        if (id->model >= family->models[i].first && id->model < family->models[i].end)
            return true;
    return false;
}

const struct topdown_family *topdown_find_family(const struct kernel *kernel, const struct pmu *pmu,
                                                 struct topdown_constants *constants)
{
    const struct cpu_id id = identify_core(kernel, pmu);
    for (const struct topdown_family *family = FAMILIES; family < FAMILIES + COUNT_OF(FAMILIES);
         family++) {
        if (!matches_model(family, &id) || !matches_sysfs(family, kernel, pmu))
            continue;
        *constants = family->constants;
        if (!family->has_width_in_sysfs)
            return family;
        AUTO_FREE char *path = alloc_format("bus/event_source/devices/%s/caps/slots", pmu->name);
        constants->width = (uint8_t)read_hex(kernel, path);
        return constants->width ? family : NULL;
    }
    return NULL;
}

const char *topdown_explain_absence(const struct kernel *kernel)
{
    CLEANUP(pmu_list_free) struct pmu_list pmus = {0};
    pmu_list_load(&pmus, kernel);
    if (!pmus.core_count)
        return intern(no_hardware_pmu);
    for (size_t i = 0; i < pmus.core_count; i++)
        if (topdown_find_family(kernel, &pmus.list.items[i], &(struct topdown_constants){0}))
            return NULL;
    return intern("this PMU has no top-down events that pmutop knows: sysfs lists none, as in many "
                  "VMs, and the CPU is no Zen 4 or 5");
}
