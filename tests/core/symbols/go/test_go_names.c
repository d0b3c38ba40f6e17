// Stripped Go programs. Names and lines are held against what the program's own runtime says.
#include "tests/support/names.h"

#include <elf.h>
#include <stdio.h>
#include <unistd.h>

static void build_go(const char *go, const char *settings, const char *flags, const char *ldflags)
{
    need_program(go);
    // Recent releases first compile their runtime, which is too slow to do for every test.
    const char *runtimes = getenv("PMUTOP_RUNTIMES");
    succeed("cp '%s' . && env GOCACHE='%s/cache/go-%d' GOFLAGS= GO111MODULE=off CGO_ENABLED=0 %s "
            "'%s' build -ldflags='-s -w %s' %s -o subject subject.go",
            staged("fixtures/names/subject.go"), runtimes ? runtimes : getenv("HOME"), getuid(),
            settings, go, ldflags, flags);
}

static void check_lines(bool has_inlining)
{
    char *expected = format("%s", succeed("DO=lines ./subject 2>&1"));
    const uint64_t entry =
        strtoull(succeed("readelf -h subject | awk '/Entry/ {print $4}'"), NULL, 0);
    struct module *module = module_of_file("subject");
    size_t count = 0, inlined = 0;
    for (char *row; (row = strsep(&expected, "\n")) && *row; count++) {
        const uint64_t address = entry + (uint64_t)strtoll(strsep(&row, " "), NULL, 10);
        const char *outermost = strsep(&row, " "), *innermost = strsep(&row, " ");
        ck_assert_str_eq(function_at(module, address), outermost);
        const struct source *source = module_source(module, address);
        ck_assert_ptr_nonnull(source);
        ck_assert_str_eq(format("%s %u", source->frames[0].file, source->frames[0].line), row);
        ck_assert_str_eq(source->frames[source->count - 1].function, outermost);
        ck_assert_str_eq(source->frames[0].function, has_inlining ? innermost : outermost);
        if (strcmp(source->frames[0].function, "main.mix") != 0)
            continue;
        inlined++;
        ck_assert_uint_eq(source->count, 3);
        ck_assert_str_eq(source->frames[1].function, "main.step");
        ck_assert_uint_eq(source->frames[1].line, source->frames[0].line + 2);
    }
    ck_assert_uint_gt(count, 200);
    ck_assert(has_inlining == (inlined > 0));
}

static double stacks_with(const char *pattern)
{
    return strtod(
        succeed("awk '/%s/ { n += $NF } { all += $NF } END { print n / all }' folded", pattern),
        NULL);
}

static void check_stacks(void)
{
    need_perf();
    succeed("pmutop -e cpu-clock:u --call-graph dwarf -o folded --format folded -- ./subject");
    ck_assert_double_gt(
        stacks_with(";runtime.goexit;runtime.main;main.main;main...Worker..(heavy|light)"), 0.8);
    succeed("rm folded; DO=walk pmutop -e cpu-clock:u --call-graph dwarf -o folded --format folded "
            "-- ./subject");
    const double cut = stacks_with(";.cut off.;runtime.systemstack;");
    ck_assert_double_gt(cut, 0.5);
    ck_assert_double_eq(stacks_with(";runtime.systemstack;"), cut);
    // Frame pointers lead across the switch only in later releases, and then to the true caller.
    succeed("rm folded; DO=walk pmutop -e cpu-clock:u -g -o folded --format folded -- ./subject");
    ck_assert_double_gt(stacks_with(";(.cut off.|runtime.callers);runtime.systemstack;"), 0.5);
    ck_assert_double_eq(stacks_with(";runtime.Callers;runtime.systemstack;"), 0);
    succeed("rm folded; pmutop -e cpu-clock:u -g -o folded --format folded -- ./subject");
    ck_assert_double_gt(
        stacks_with(";runtime.goexit;runtime.main;main.main;main...Worker..(heavy|light)"), 0.8);
}

TEST(the_distributions_go)
{
    build_go("go", "", "", "");
    check_lines(true);
    check_stacks();
}

TEST(the_oldest_go)
{
    build_go(runtime_program("go-oldest", "go"), "", "", "");
    check_lines(false);
    check_stacks();
}

TEST(the_newest_go)
{
    build_go(runtime_program("go-newest", "go"), "", "", "");
    check_lines(true);
    check_stacks();
}

#ifdef __x86_64__
// The kernel's chain ends before the stack does, so the unwinder goes on to the switch of stacks.
TEST(a_chain_that_is_cut_repeats_no_frames)
{
    need_perf();
    build_go(runtime_program("go-newest", "go"), "", "", "");
    succeed("DO=deep pmutop -e cpu-clock:u -g -o folded --format folded -- ./subject");
    ck_assert_double_gt(stacks_with(";main.dive;main.walk;.*;runtime.systemstack;"), 0.5);
    ck_assert_double_eq(stacks_with(";runtime.systemstack;(.*;)?runtime.systemstack;"), 0);
}
#endif

// The table then has no section of its own, and its pointers are only in relocations.
TEST(position_independent_and_linked_by_lld)
{
    need_program("ld.lld");
    build_go("go", "CGO_ENABLED=1", "-buildmode=pie",
             "-linkmode=external -extldflags=-fuse-ld=lld");
    check_lines(true);
}

TEST(without_section_headers)
{
    build_go("go", "", "", "");
    succeed("dd if=/dev/zero of=subject bs=1 seek=%zu count=8 conv=notrunc && "
            "dd if=/dev/zero of=subject bs=1 seek=%zu count=4 conv=notrunc",
            offsetof(Elf64_Ehdr, e_shoff), offsetof(Elf64_Ehdr, e_shnum));
    check_lines(true);
}

ROOT_AND_USER_TEST(an_attached_program_shows_its_three_to_one_split)
{
    build_go("go", "", "", "");
    const pid_t target = start_ready("env DO=stay ./subject");
    const json_t *table = profile(format("-p %d -F 4000 --duration 2", target));
    stop(target);
    assert_hottest(table, "subject", "main.(*Worker).heavy");
    ck_assert_double_eq_tol(number_at(row_with(table, "symbol", "main.(*Worker).heavy"), "percent"),
                            75, 7);
}

static const char *diagnosis_with_magic(const char *magic)
{
    succeed("cp subject changed && printf '%s' | dd of=changed bs=1 conv=notrunc seek=$((0x$("
            "objdump -h subject | awk '/gopclntab/ {print $6}'))) && mv changed changed-$$ && "
            "ln -sf changed-$$ latest",
            magic);
    struct module *module = module_of_file(succeed("readlink -n latest"));
    const uint64_t entry =
        strtoull(succeed("readelf -h subject | awk '/Entry/ {print $4}'"), NULL, 0);
    ck_assert_str_eq(function_at(module, entry), "(none)");
    return diagnosis_of(module);
}

TEST(an_unknown_or_damaged_table_gives_a_note_and_no_name)
{
    build_go("go", "", "", "");
    assert_contains(diagnosis_with_magic("\\362"), "update pmutop");
    assert_contains(diagnosis_with_magic("abcd"), "damaged or obfuscated");
}
