// Operands are the words that are no option's: PIDs, a process's name, a program or a recording.
#include "core/capture/capture.h"
#include "pmu/perfdata/format.h"
#include "pmu/target/process_names.h"
#include "tui/cli/option_readers.h"
#include "util/file.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum file_kind { FILE_ABSENT, FILE_PROGRAM, FILE_DATA };

static void read_head(const char *path, char head[CAPTURE_MAGIC_SIZE])
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    AUTO_CLOSE const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    file_read_at(fd, head, CAPTURE_MAGIC_SIZE, 0);
}

static bool begins_recording(const char head[CAPTURE_MAGIC_SIZE])
{
    const uint64_t perfdata_magic = PERFDATA_MAGIC;
    return capture_has_magic(head, CAPTURE_MAGIC_SIZE) ||
           !memcmp(head, &perfdata_magic, sizeof perfdata_magic);
}

static bool is_recording(const char *path)
{
    char head[CAPTURE_MAGIC_SIZE] = {0};
    read_head(path, head);
    return begins_recording(head);
}

// Content counts before the mode: on a shared drive every file is executable.
static enum file_kind classify_file(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == EACCES && strchr(path, '/') ? FILE_DATA : FILE_ABSENT;
    if (S_ISDIR(status.st_mode)) {
        AUTO_FREE char *records = alloc_format("%s/data", path); // as perf record --threads writes
        return strchr(path, '/') || access(records, F_OK) == 0 ? FILE_DATA : FILE_ABSENT;
    }
    char head[CAPTURE_MAGIC_SIZE] = {0};
    read_head(path, head);
    if (!S_ISREG(status.st_mode) || begins_recording(head))
        return FILE_DATA;
    const bool looks_runnable = !memcmp(head, ELFMAG, SELFMAG) || !memcmp(head, "#!", 2);
    return looks_runnable || access(path, X_OK) == 0 ? FILE_PROGRAM : FILE_DATA;
}

static bool is_in_path(const char *name)
{
    const char *path = getenv("PATH");
    AUTO_FREE char *folders = alloc_string(path ? path : "");
    for (char *rest = folders; rest;) {
        AUTO_FREE char *program = alloc_format("%s/%s", strsep(&rest, ":"), name);
        struct stat status;
        if (stat(program, &status) == 0 && S_ISREG(status.st_mode) && access(program, X_OK) == 0)
            return true;
    }
    return false;
}

static bool is_pid_list(const char *word)
{
    return strpbrk(word, "0123456789") && !word[strspn(word, "0123456789, \n")];
}

// The first of the list that is not running, or NULL.
static const char *find_missing_pid(const struct kernel *kernel, const char *list)
{
    for (char *end; *(list += strspn(list, ", \n")); list = end) {
        const unsigned long pid = strtoul(list, &end, 10);
        struct task_stat stat;
        if (!pid || pid > INT32_MAX ||
            (!procfs_read_stat(kernel, (int32_t)pid, (int32_t)pid, &stat) &&
             procfs_has_ended(kernel, (int32_t)pid, (int32_t)pid)))
            return intern_format("%.*s", (int)(end - list), list);
    }
    return NULL;
}

static bool names_process(const struct kernel *kernel, const char *word)
{
    struct id_list pids = {0};
    processes_named(kernel, word, true, &pids);
    const bool found = pids.ids.count;
    vector_free(&pids.ids);
    return found;
}

// Messages about conflicts then name the word, and not an option that the user never typed.
static void stand_for(struct option_parser *parser, enum option_id id, const char *word)
{
    parser->operand = word;
    if (!parser->given[id])
        parser->given[id] = intern_format("'%s'", word);
}

static bool refuse_second_target(struct option_parser *parser, const char *first, const char *word)
{
    return error_usage(parser->error, "%s and '%s' cannot be used together: choose one target",
                       first, word);
}

static bool take_pids(struct option_parser *parser, const char *word)
{
    if (parser->options->monitor.target.by_name)
        return refuse_second_target(parser, parser->given[OPTION_PID], word);
    stand_for(parser, OPTION_PID, word);
    return option_read_ids(parser, word);
}

static bool take_file(struct option_parser *parser, const char *word)
{
    stand_for(parser, OPTION_INPUT, word);
    return option_read_input(parser, word);
}

// A word with no slash is never run: a slip in an option would otherwise start a program.
static bool suggest_command(struct option_parser *parser, const char *before, const char *why)
{
    if (!parser->hint.mistake)
        parser->hint.mistake = why;
    buffer_add_string(&parser->hint.meant, before);
    parser->hint.is_joined = before[strlen(before) - 1] == '/';
    options_take_command(parser, parser->next - 1);
    return true;
}

static bool take_path(struct option_parser *parser, const char *word)
{
    const enum file_kind kind = classify_file(word);
    if (kind == FILE_ABSENT)
        return error_usage(parser->error, "there is no program or recording at %s", word);
    if (kind == FILE_DATA)
        return take_file(parser, word);
    if (access(word, X_OK) != 0)
        return error_usage(parser->error, "%s is a program, but is not executable; see chmod +x",
                           word);
    if (parser->operand)
        return error_usage(parser->error,
                           "unexpected '%s' after '%s'; to run a command, put -- before it", word,
                           parser->operand);
    options_take_command(parser, parser->next - 1);
    return true;
}

static bool take_processes(struct option_parser *parser, const char *word,
                           const struct id_list *pids)
{
    // In `pmutop sleep 5`, it is chance that some other sleep is running.
    const char *next = *parser->next;
    parser->hint.program = !parser->operand && is_in_path(word) ? word : NULL;
    if (parser->hint.program && next && *next != '-' && !names_process(parser->kernel, next))
        return suggest_command(
            parser, " --",
            intern_format("unexpected '%s' after '%s'; to run a command, put -- before it", next,
                          word));
    struct target *target = &parser->options->monitor.target;
    if (target->ids.count && !target->by_name)
        return refuse_second_target(
            parser, parser->given[parser->given[OPTION_PID] ? OPTION_PID : OPTION_TID], word);
    target->by_name = true;
    for_each (pid, &pids->ids)
        vector_push(&target->ids, *pid);
    stand_for(parser, OPTION_PID, word);
    return true;
}

static bool take_unknown(struct option_parser *parser, const char *word, const char *nearest)
{
    const char *absent = intern_format("no process or file is named '%s'", word);
    enum option_id id;
    if (is_in_path(word))
        return suggest_command(parser, " --",
                               intern_format("%s; to run a command, put -- before it", absent));
    if (option_find_name(word, &id, parser->error) && !strcmp(option_table[id].name, word))
        return error_usage(parser->error, "%s; did you mean --%s?", absent, word);
    if (nearest)
        return error_usage(parser->error, "%s; did you mean %s?", absent, nearest);
    return error_usage(parser->error, "%s; to run a command, put -- before it", absent);
}

static bool take_bare_word(struct option_parser *parser, const char *word,
                           const struct id_list *pids, const char *nearest)
{
    if (pids->ids.count)
        return take_processes(parser, word, pids);
    const enum file_kind kind = classify_file(word);
    if (kind == FILE_DATA)
        return take_file(parser, word);
    if (hint_take_subcommand(parser, word))
        return true;
    if (kind == FILE_PROGRAM)
        return suggest_command(
            parser, " ./",
            intern_format("no process is named '%s'; to run that program, give its path", word));
    if (is_pid_list(word))
        return error_usage(parser->error, "there is no process %s",
                           find_missing_pid(parser->kernel, word));
    return take_unknown(parser, word, nearest);
}

bool operand_take(struct option_parser *parser, const char *word)
{
    if (!*word)
        return error_usage(parser->error, "an argument is empty (did pgrep or pidof find none?)");
    if (strcmp(word, "-") == 0)
        return take_file(parser, word);
    if (strchr(word, '/'))
        return take_path(parser, word);
    if (is_pid_list(word) && !find_missing_pid(parser->kernel, word))
        return take_pids(parser, word);
    struct id_list pids = {0};
    const char *nearest = processes_named(parser->kernel, word, !is_recording(word), &pids);
    const bool done = take_bare_word(parser, word, &pids, nearest);
    vector_free(&pids.ids);
    return done;
}
