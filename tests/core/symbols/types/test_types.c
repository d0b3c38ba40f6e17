// The type and field of a sample, on programs whose every page fault has a known answer.
#include "tests/support/names.h"
#include "tests/support/terminal.h"

#include <stdlib.h>

// A function, and what it touches; "-" is null.
struct answer {
    const char *symbol, *type, *field;
};

static const struct answer C_ANSWERS[] = {
    {"set_price", "struct order", "price"},
    {"price_new_order", "struct order", "price"},
    {"through_chain", "struct item", "count"},
    {"through_table", "struct item", "key"},
    {"through_result", "struct item", "twin"},
    {"across_call", "struct item", "head.previous"},
    {"through_stack_slot", "struct item", "count"},
    {"inlined", "struct item", "head.next"},
    {"in_loop", "struct item", "count"},
    {"by_index", "struct item", "twin"},
    {"any_element", "struct item", "slots[]"},
    {"one_element", "struct item", "slots[3]"},
    {"in_switch", "struct item", "count"},
    {"flexible", "series", "values[]"},
    {"bit_field", "struct item", "dirty|pinned"},
    {"union_by_size", "struct item", "payload.number"},
    {"union_of_equals", "struct item", "whole|real"},
    {"union_by_variable", "struct other", "second"},
    {"through_union", "struct order", "id"},
    {"before_any_variable", "struct item", "count"},
    {"after_payload", "struct link", "previous"},
    {"static_array", "struct item", "count"},
    {"untyped", "-", "-"},
    {"cast_from_bytes", "-", "-"},
    {"after_header", "-", "-"},
    {"element_before", "-", "-"},
    {"biased_index", "-", "-"},
    {"either_field", "-", "-"},
    {"by_byte_offset", "-", "-"},
    {"misaligned", "-", "-"},
    {"either_type", "-", "-"},
    {"register_reused", "-", "-"},
    {"fetched", "-", "-"},
    {0},
};

static const struct answer CPP_ANSWERS[] = {
    {"by_reference", "class shop::Order", "id"},
    {"second_base", "class shop::Order", "count"},
    {"inlined_method", "class shop::Order", "price"},
    {"atomic_member", "class shop::Order", "hits"},
    {"in_template", "struct shop::Box<int>", "value"},
    {"smart_pointer", "class shop::Order", "count"},
    {"in_vector", "struct shop::Order::Line", "tax"},
    {0},
};

static const struct answer RUST_ANSWERS[] = {
    {"by_reference", "struct typed::Order", "price"},
    {"atomic_member", "struct typed::Order", "hits"},
    {"in_slice", "struct typed::Order", "pair.1"},
    {"in_vec", "struct typed::Order", "pair.0"},
    {"through_option", "struct typed::Order", "price"},
    {0},
};

#define FAULTS "-e page-faults:u -c 1 "
#define BY_TYPE "-s symbol,type,field "

static const char *text_at(const json_t *row, const char *name)
{
    return is_null_at(row, name) ? "-" : string_at(row, name);
}

// A function may also fault on its code or its stack, which has no type.
static void assert_answers(const json_t *table, const struct answer *answers)
{
    const char *faults = "";
    for (const struct answer *answer = answers; answer->symbol; answer++) {
        bool found = false;
        size_t i;
        const json_t *row;
        json_array_foreach (json_object_get(table, "rows"), i, row) {
            if (strcmp(text_at(row, "symbol"), answer->symbol) != 0)
                continue;
            const bool is_right = strcmp(text_at(row, "type"), answer->type) == 0 &&
                                  strcmp(text_at(row, "field"), answer->field) == 0;
            found |= is_right;
            if (!is_right && !is_null_at(row, "type"))
                faults = format("%s wrong: %s;", faults, dump(row));
        }
        if (!found)
            faults = format("%s missing: %s;", faults, answer->symbol);
    }
    ck_assert_msg(!*faults, "%.3000s", faults);
}

#define LANGUAGE_TEST(name, command, source, answers)                       \
    TEST(name)                                                              \
    {                                                                       \
        need_perf();                                                        \
        build_subject(command, source, "typed");                            \
        assert_answers(pmutop_total(FAULTS BY_TYPE "-- ./typed"), answers); \
    }

LANGUAGE_TEST(c_from_gcc, "gcc -g", "typed.c", C_ANSWERS)
LANGUAGE_TEST(c_from_clang, "clang -g", "typed.c", C_ANSWERS)
LANGUAGE_TEST(c_at_a_fixed_address_with_compressed_dwarf_4, "gcc -gdwarf-4 -gz -fno-pie -no-pie",
              "typed.c", C_ANSWERS)
LANGUAGE_TEST(cpp_from_gcc, "g++ -g", "typed.cc", CPP_ANSWERS)
LANGUAGE_TEST(cpp_from_clang, "clang++ -g", "typed.cc", CPP_ANSWERS)

TEST(rust)
{
    need_perf();
    need_program("rustc");
    succeed("rustc -O -g '%s/typed.rs' -o typed", staged("fixtures/names"));
    assert_answers(pmutop_total(FAULTS BY_TYPE "-- ./typed"), RUST_ANSWERS);
}

// The code is only read, so what takes a data address to tell is left out.
static void assert_arm64_answers(const char *compiler)
{
    build_subject(compiler, "typed.c", "typed");
    need_program("aarch64-linux-gnu-objdump");
    succeed("mkdir bin && ln -s \"$(command -v aarch64-linux-gnu-objdump)\" bin/objdump");
    setenv("PATH", format("bin:%s", getenv("PATH")), 1);
    struct module *module = module_of_file("typed");
    for (const struct answer *answer = C_ANSWERS; strcmp(answer->symbol, "misaligned") != 0;
         answer++) {
        const struct symbol *function =
            module_function(module, address_in("typed", answer->symbol));
        const char *found = "";
        for (uint64_t at = function->start; at < function->start + function->size; at += 4) {
            const struct typed_access *access = module_access(module, at);
            if (access->type)
                found = format("%s<%s.%s>", found, access->type->name, access->field.name ?: "-");
        }
        const char *wanted = format("<%s.%s>", answer->type, answer->field);
        ck_assert_msg(*answer->type == '-' ? !*found : strstr(found, wanted) != NULL, "%s: %s",
                      answer->symbol, found);
    }
}

TEST(arm64_from_gcc)
{
    assert_arm64_answers("aarch64-linux-gnu-gcc -g");
}

TEST(arm64_from_clang)
{
    assert_arm64_answers("clang --target=aarch64-linux-gnu -g");
}

static void build_typed(const char *flags)
{
    need_perf();
    build_subject(format("gcc %s", flags), "typed.c", "typed");
}

// Past 16,384 faults in an interval, addresses are folded away.
TEST(every_fault_on_a_price_is_named_even_where_its_address_is_folded)
{
    build_typed("-g");
    const json_t *table = pmutop_total(FAULTS "-d 60 --view types -- ./typed 5000");
    const json_t *price = row_with(table, "field", "price");
    ck_assert_str_eq(string_at(price, "type"), "struct order");
    ck_assert_double_eq(number_at(price, "samples"), 10000);
    ck_assert_double_eq(number_at(price, "offset"), 8192);
    ck_assert_double_eq(number_at(price, "size"), 8);
}

TEST(a_capture_has_types_and_layouts_without_the_binary)
{
    build_typed("-g");
    succeed("pmutop " FAULTS "--format capture -o run.pmutop -- ./typed 10 && rm typed");
    assert_answers(pmutop_total("--input run.pmutop -s symbol,type,typeoff"), C_ANSWERS);
    const json_t *heap =
        row_with(pmutop_total("--input run.pmutop --view data --symbols set_price"), "symbol_daddr",
                 "[heap]");
    ck_assert_str_eq(string_at(heap, "type"), "struct order");
    ck_assert_str_eq(string_at(heap, "field"), "price");
}

static void assert_nulls_and_one_note(const json_t *table, const char *part)
{
    size_t i, count = 0;
    const json_t *item;
    json_array_foreach (json_object_get(table, "rows"), i, item)
        ck_assert_msg(is_null_at(item, "type") && is_null_at(item, "field"), "%s", dump(item));
    ck_assert_uint_gt(i, 0);
    json_array_foreach (json_object_get(table, "notes"), i, item)
        count += strstr(json_string_value(item), "no types") != NULL;
    ck_assert_uint_eq(count, 1);
    assert_contains(dump(json_object_get(table, "notes")), part);
}

#define OF_SUBJECT FAULTS BY_TYPE "--dsos typed "

TEST(missing_or_damaged_dwarf_gives_nulls_and_one_note)
{
    static const char NOTE[] = "no types for code in typed: debug information is missing";
    build_typed("-g0");
    assert_nulls_and_one_note(pmutop_total(OF_SUBJECT "-- ./typed"), NOTE);
    build_typed("-g1");
    assert_nulls_and_one_note(pmutop_total(OF_SUBJECT "-- ./typed"), NOTE);
    build_typed("-g");
    succeed("yes | head -c 4000 >junk && objcopy --update-section .debug_info=junk typed");
    assert_nulls_and_one_note(pmutop_total(OF_SUBJECT "-- ./typed"), NOTE);
}

TEST(without_objdump_a_note_asks_for_it)
{
    build_typed("-g");
    const char *out = succeed("PATH=/nowhere '%s' --total --format json " OF_SUBJECT "-- ./typed",
                              staged("pmutop"));
    assert_nulls_and_one_note(json_array_get(parse_lines(out), 0), "install binutils");
}

TEST(a_clock_is_not_exact_and_gives_no_type)
{
    build_typed("-g");
    assert_nulls_and_one_note(pmutop_total("-e cpu-clock -F 20000 " BY_TYPE "-- ./typed 5000"),
                              "the exact instruction");
}

TEST(enter_shows_a_types_layout_and_annotation_the_field, CONCURRENT)
{
    build_typed("-g");
    terminal_open(120, 50);
    terminal_run("pmutop " FAULTS "--window all --view types -- sh -c './typed 200; sleep 600'");
    terminal_await("\\[Types\\]");
    terminal_await(" 400 .*struct order +price ");
    terminal_keys("/");
    terminal_type("struct order");
    terminal_keys("Enter");
    terminal_await_gone("struct item");
    terminal_keys("Enter");
    terminal_await(" 0 .* 0-127 +8 +8,184 +notes +char\\[8184\\]");
    terminal_await(" 400 +-- 128 +8192 +8 +price +long");
    terminal_keys("Down Down a");
    terminal_await("0x2000\\(%r..\\) +; struct order.price|0x2000\\]? +; struct order.price");
}

TEST(keys_are_answered_and_samples_kept_while_types_are_held_up, CONCURRENT)
{
    build_typed("-g");
    // pmutop gives objdump its own session, which Check does not end. So the mock waits for a file
    // to go, as it does with the scratch folder, and not for one to come.
    write_file("bin/objdump", format("#!/bin/sh\necho asked >log\n"
                                     "while [ -e hold ]; do sleep 0.1; done\nexec %s \"$@\"\n",
                                     succeed("printf %%s \"$(command -v objdump)\"")));
    succeed("chmod +x bin/objdump && touch log hold");
    terminal_open(120, 50);
    terminal_run("env PATH=\"$PWD/bin:$PATH\" pmutop " FAULTS "--window all --view types -- "
                 "sh -c './typed; until [ -e more ]; do sleep 0.1; done; ./typed 200; sleep 600'");
    wait_for_text("log", "asked");
    write_file("more", "");
    terminal_keys("Left");
    terminal_await("\\[Data\\]");
    terminal_keys("Right");
    terminal_await("\\[Types\\]");
    succeed("rm hold");
    terminal_await(" 402 .*struct order +price ");
    terminal_keys("q");
    ck_assert_int_eq(terminal_status(), 0);
}
