// Names in a loadable kernel module.
#include "tests/guest/guest.h"
#include "tests/support/names.h"

GUEST_TEST(a_loaded_module_s_functions_carry_its_name)
{
    char *line = format(
        "%s", succeed("tail -n 300 /proc/kallsyms | grep ' t .*simpmu.$' | sort | uniq -u -w16 | "
                      "grep -m1 -v -e __pfx_ -e '[.]'"));
    const uint64_t address = strtoull(line, &line, 16);
    line += strlen(" t ");
    struct module *kernel = symbolizer_kernel(test_symbolizer(), NULL);
    ck_assert_str_eq(function_at(kernel, address + 1), strsep(&line, "\t"));
    ck_assert_str_eq(module_function(kernel, address)->dso, "[simpmu]");
    module_release(kernel);
}

GUEST_TEST(addresses_hidden_even_from_root_are_explained)
{
    guest_set("kptr_restrict", 2);
    const json_t *table = pmutop_total("-e cpu-clock --view functions -- counted_faults 3000 0 0");
    guest_set("kptr_restrict", 0);
    assert_contains(dump(json_object_get(table, "notes")), "kptr_restrict");
    ck_assert(is_null_at(row_with(table, "dso", "[kernel.kallsyms]"), "symbol"));
}

static double samples_of(const json_t *intervals, const char *dso, const char *symbol)
{
    double sum = 0;
    const json_t *interval, *row;
    size_t i, j;
    json_array_foreach (intervals, i, interval) {
        json_array_foreach (json_object_get(interval, "rows"), j, row) {
            const bool named = !is_null_at(row, "dso") && !is_null_at(row, "symbol");
            if (named && !strcmp(string_at(row, "dso"), dso) &&
                !strcmp(string_at(row, "symbol"), symbol))
                sum += number_at(row, "samples");
        }
    }
    return sum;
}

GUEST_TEST(modules_that_come_and_go_during_a_run_have_their_own_names)
{
    // Each step waits until pmutop has printed the last one's function.
    write_file("visits", "spin() { n=0; until grep -q $2 out.json || [ $((n += 1)) = 60 ]; do\n"
                         "  echo 300 >/sys/module/$1/parameters/spin; done; }\n"
                         "spin simpmu simpmu_spin\n"
                         "for which in first second; do\n"
                         "  insmod /${which}_visitor.ko; spin ${which}_visitor ${which}_spin\n"
                         "  sleep 3; rmmod ${which}_visitor\n"
                         "done\n");
    succeed("pmutop -e cpu-clock -F 200 --view functions -o out.json -- sh visits");
    const json_t *intervals = parse_lines(read_file("out.json"));
    ck_assert_double_gt(samples_of(intervals, "[first_visitor]", "first_spin"), 20);
    ck_assert_double_gt(samples_of(intervals, "[second_visitor]", "second_spin"), 20);
}

GUEST_TEST(a_recording_names_a_module_that_is_newer_than_perf_s_copy_of_the_names)
{
    setenv("HOME", succeed("printf %%s \"$PWD\""), 1);
    succeed("perf record -e cpu-clock -o old.data -- dd if=/dev/zero of=/dev/null count=20000 && "
            "ls .debug/*kernel*/*/kallsyms && insmod /first_visitor.ko");
    // perf records the kernel's build id only if the kernel itself has a sample, which dd gives it.
    succeed("perf record -e cpu-clock -F 200 -o new.data -- "
            "sh -c 'echo 700 >/sys/module/first_visitor/parameters/spin; "
            "dd if=/dev/zero of=/dev/null count=20000'");
    const json_t *intervals = pmutop_intervals("--input new.data --view functions");
    succeed("rmmod first_visitor");
    ck_assert_msg(samples_of(intervals, "[first_visitor]", "first_spin") > 20, "%s",
                  dump(intervals));
}

GUEST_TEST(an_unloaded_module_keeps_the_names_that_were_shown)
{
    struct module *kernel = symbolizer_kernel(test_symbolizer(), NULL);
    const uint64_t address = strtoull(
        succeed("insmod /first_visitor.ko && tail -n 400 /proc/kallsyms | grep ' first_spin'"),
        NULL, 16);
    ck_assert_str_eq(function_at(kernel, address), "first_spin");
    succeed("rmmod first_visitor; sleep 0.3");
    ck_assert_str_eq(function_at(kernel, address), "first_spin");
    module_release(kernel);
}
