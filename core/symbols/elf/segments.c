#include "core/symbols/elf/segments.h"

enum { SEGMENT_LIMIT = 256 };

bool segments_read(struct elf_segments *segments, const struct elf_file *file)
{
    segments->is_fixed = file->header.e_type == ET_EXEC;
    GElf_Phdr segment;
    for (size_t i = 0; i < SEGMENT_LIMIT && elf_segment_at(file, i, &segment); i++)
        if (segment.p_type == PT_LOAD)
            vector_push(&segments->loads, segment);
    return segments->loads.count;
}

static uint64_t page_floor(uint64_t value)
{
    return value & ~(SMALLEST_PAGE - 1);
}

static bool fills_mapping(const GElf_Phdr *segment, uint64_t length)
{
    const uint64_t end = page_floor(segment->p_vaddr + segment->p_memsz + SMALLEST_PAGE - 1);
    return end - page_floor(segment->p_vaddr) == length;
}

// lld and mold let segments share a page of the file, so an offset alone does not tell which of
// them a mapping is of. The likelier this one, the higher the result; 0 where it cannot be.
static unsigned likelihood(const GElf_Phdr *segment, uint64_t length, uint64_t file_offset)
{
    if (!segment->p_filesz || segment->p_offset >= file_offset + length ||
        segment->p_offset + segment->p_filesz <= file_offset)
        return 0;
    return 1u + (segment->p_flags & PF_X ? 4u : 0u) +
           2u * (page_floor(segment->p_offset) == file_offset) + fills_mapping(segment, length);
}

static bool find_bias(const struct elf_segments *segments, uint64_t start, uint64_t length,
                      uint64_t file_offset, uint64_t *bias)
{
    unsigned best = 0;
    for_each (segment, &segments->loads) {
        // A separate debug file keeps a segment's addresses, but not its place in the file.
        if ((segment->p_flags & PF_X) && segment->p_filesz < segment->p_memsz &&
            fills_mapping(segment, length)) {
            *bias = start - page_floor(segment->p_vaddr);
            return true;
        }
        const uint64_t candidate = start - file_offset + segment->p_offset - segment->p_vaddr;
        unsigned score = likelihood(segment, length, file_offset);
        if (score && segments->is_fixed && !candidate)
            score += 8;
        if (score > best) {
            best = score;
            *bias = candidate;
        }
    }
    return best;
}

struct placement segments_place(const struct elf_segments *segments, uint64_t start,
                                uint64_t length, uint64_t file_offset)
{
    uint64_t bias = start - file_offset;
    if (!find_bias(segments, start, length, file_offset, &bias))
        return (struct placement){.bias = bias};
    return segments_place_at(segments, bias);
}

struct placement segments_place_at(const struct elf_segments *segments, uint64_t bias)
{
    uint64_t low = UINT64_MAX, high = 0;
    for_each (segment, &segments->loads) {
        low = MIN(low, segment->p_vaddr);
        high = MAX(high, segment->p_vaddr + segment->p_memsz);
    }
    if (bias + low >= bias + high)
        return (struct placement){.bias = bias};
    return (struct placement){bias, bias + low, bias + high};
}

bool segments_read_code(int fd, uint64_t address, uint64_t size, struct machine_code *code)
{
    AUTO_ELF struct elf_file file;
    uint64_t offset = 0;
    if (!elf_file_open(&file, fd) || elf_offset_of(&file, address, &offset) < MAX(size, 1))
        return false;
    code->machine = file.header.e_machine;
    const bool done =
        file_read_at(fd, buffer_room(&code->bytes, (size_t)size), (size_t)size, offset);
    buffer_commit(&code->bytes, done ? (size_t)size : 0);
    return done;
}
