#include "util/notes.h"

void notes_add_note(struct notes *notes, struct note note)
{
    for (struct note *kept = notes->items; kept < notes->items + notes->count; kept++) {
        if (kept->text == note.text)
            return;
        if (kept->kind == NOTE_OVER_BUDGET && note.kind == NOTE_OVER_BUDGET) {
            *kept = note.permille > kept->permille ? note : *kept;
            return;
        }
    }
    if (notes->count < NOTE_LIMIT)
        notes->items[notes->count++] = note;
    else
        notes->items[NOTE_LIMIT - 1] = (struct note){.text = intern("further notes were left out")};
}

void notes_add_text(struct notes *notes, const char *text)
{
    notes_add_note(notes, (struct note){.text = intern(text)});
}

void notes_merge(struct notes *notes, const struct notes *more)
{
    for (size_t i = 0; i < more->count; i++)
        notes_add_note(notes, more->items[i]);
}

const char *notes_find(const struct notes *notes, enum note_kind kind, size_t event)
{
    for (size_t i = 0; i < notes->count; i++)
        if (notes->items[i].kind == kind && notes->items[i].event == event)
            return notes->items[i].text;
    return NULL;
}
