#include "core/findings/evidence.h"

// Shorter intervals are a series of counts, and judging each would cost more than making it.
#define SHORTEST_WINDOW (45 * NS_PER_MS)

enum { MOST_OF_A_KIND = 5 };

const char *finding_kind_name(enum finding_kind kind)
{
#define NAME_RULE(kind, name, find) [kind] = (name),
    static const char *const NAMES[] = {EACH_RULE(NAME_RULE)};
    return NAMES[kind];
}

static void free_finding(struct finding *finding)
{
    buffer_free(&finding->text);
    vector_free(&finding->threads);
}

void findings_free(struct findings *findings)
{
    for_each (finding, findings)
        free_finding(finding);
    vector_free(findings);
    buffer_free(&findings->remark);
    saved_tuples_free(&findings->pins);
    *findings = (struct findings){0};
}

static int compare_findings(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    return COMPARE(a->kind, b->kind)   ?: COMPARE(b->weight, a->weight)
           ?: strcmp(buffer_text(&a->text), buffer_text(&b->text));
}

static int compare_tids(const void *left, const void *right)
{
    return COMPARE(((const struct thread_id *)left)->tid, ((const struct thread_id *)right)->tid);
}

static void keep_the_worst(struct findings *findings)
{
    vector_sort(findings, compare_findings);
    size_t kept = 0;
    for_each (finding, findings) {
        vector_sort(&finding->threads, compare_tids);
        if (kept >= MOST_OF_A_KIND && findings->items[kept - MOST_OF_A_KIND].kind == finding->kind)
            free_finding(finding);
        else
            findings->items[kept++] = *finding;
    }
    findings->count = kept;
}

static void apply_rules(struct evidence *evidence)
{
#define APPLY_RULE(kind, name, find) find(evidence);
    EACH_RULE(APPLY_RULE)
    keep_the_worst(&evidence->found);
    if (!evidence->found.count)
        remark_on_waits(evidence);
    evidence->found.are_judged = true;
}

bool findings_update(struct findings *findings, const struct query_input *input)
{
    const struct summary *summary = &input->window->summary;
    struct evidence evidence = {0};
    if (summary->end - summary->start >= SHORTEST_WINDOW)
        evidence_gather(&evidence, input);
    if (evidence.waits_table)
        apply_rules(&evidence);
    evidence_free(&evidence);
    if (input->interruption && input->interruption->came) {
        findings_free(&evidence.found);
        return false;
    }
    findings_free(findings);
    *findings = evidence.found;
    return true;
}

struct query findings_rows(const struct findings *findings, const struct finding *finding)
{
    struct query rows = finding->rows;
    for (size_t i = 0; i < rows.pin_count; i++)
        rows.pins[i].value =
            saved_tuple_copy(saved_tuples_of_user(), &findings->pins, rows.pins[i].value);
    return rows;
}
