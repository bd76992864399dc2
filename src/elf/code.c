#include "elf/code.h"

#include <elf.h>

/* The opcode of `lea`, and the prefixes of instructions on wide vectors. */
enum { LOAD_ADDRESS = 0x8d, SHORT_VEX = 0xc5, LONG_VEX = 0xc4, EVEX = 0x62 };

static bool is_code(const struct elf_object *object, const struct elf_section *s)
{
    return object->machine == EM_X86_64 && (s->flags & SHF_EXECINSTR);
}

/* Whether the four bytes at `at` can be a distance from the next instruction, by the byte before.
 */
static bool is_distance(struct elf_span code, uint64_t at)
{
    return at >= 2 && at < code.size && code.size - at >= sizeof(int32_t) &&
           (code.bytes[at - 1] & 0xc7) == 5;
}

static bool has_before(struct elf_span code, uint64_t at, uint64_t back, unsigned char byte)
{
    return at >= back && (unsigned char)code.bytes[at - back] == byte;
}

/* The most bytes that the instruction with that distance can read there. */
static uint64_t operand_width(struct elf_span code, uint64_t at)
{
    if (!is_distance(code, at) || has_before(code, at, 2, LOAD_ADDRESS))
        return 0;
    if (has_before(code, at, 6, EVEX))
        return 64;
    return has_before(code, at, 4, SHORT_VEX) || has_before(code, at, 5, LONG_VEX) ? 32
                                                                                   : CODE_BLOCK;
}

static uint64_t address_meant(const struct elf_section *code, uint64_t at)
{
    int32_t distance = 0;
    elf_get(code->bytes, at, &distance, sizeof distance);
    return code->address + at + sizeof distance + (uint64_t)(int64_t)distance;
}

/* The section of a linked object that has data at that address, or NULL. */
static const struct elf_section *data_at(const struct elf_object *object, uint64_t address)
{
    EACH (s, object->sections)
        if (address - s->address < s->size && (s->flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC)
            return s;
    return NULL;
}

static void add_operand(struct arena *a, const struct elf_section *data, uint64_t at,
                        uint64_t width, strs *out)
{
    for (uint64_t end = at + width; data && at < end && at < data->bytes.size; at += CODE_BLOCK)
        PUSH(a, *out, data->bytes.bytes + at);
}

static void add_linked(struct arena *a, const struct elf_object *object,
                       const struct elf_section *code, strs *out)
{
    for (uint64_t at = 0; at < code->bytes.size; at++) {
        uint64_t width = operand_width(code->bytes, at);
        if (!width)
            continue;
        uint64_t address = address_meant(code, at);
        const struct elf_section *data = data_at(object, address);
        add_operand(a, data, data ? address - data->address : 0, width, out);
    }
}

/* Until an object is linked, its relocations have the distances. */
static void add_unlinked(struct arena *a, const struct elf_object *object,
                         const struct elf_section *relocations, strs *out)
{
    const struct elf_section *all = object->sections.at;
    size_t count = object->sections.n;
    Elf64_Rela entry;
    Elf64_Sym symbol;
    if (relocations->info >= count || relocations->link >= count ||
        !is_code(object, &all[relocations->info]))
        return;
    for (uint64_t at = 0; elf_get(relocations->bytes, at, &entry, sizeof entry); at += sizeof entry)
        if (ELF64_R_TYPE(entry.r_info) == R_X86_64_PC32 &&
            elf_get(all[relocations->link].bytes, ELF64_R_SYM(entry.r_info) * sizeof symbol,
                    &symbol, sizeof symbol) &&
            symbol.st_shndx < count)
            add_operand(a, &all[symbol.st_shndx],
                        symbol.st_value + (uint64_t)entry.r_addend + sizeof(int32_t),
                        operand_width(all[relocations->info].bytes, entry.r_offset), out);
}

strs code_operands(struct arena *a, const struct elf_object *object)
{
    strs places = {0};
    EACH (s, object->sections)
        if (object->is_linked && is_code(object, s))
            add_linked(a, object, s, &places);
        else if (!object->is_linked && s->type == SHT_RELA)
            add_unlinked(a, object, s, &places);
    return places;
}

uint64_t code_loaded_size(const struct elf_object *object)
{
    uint64_t size = 0;
    EACH (s, object->sections)
        size += s->flags & SHF_ALLOC ? s->size : 0;
    return size;
}

/* An instruction that ends in a constant counts its distance from after that. */
static void blank_distances(const struct elf_object *object, const struct elf_section *code,
                            char *copy)
{
    for (uint64_t at = 0; at < code->bytes.size; at++)
        if (is_distance(code->bytes, at) &&
            (data_at(object, address_meant(code, at)) ||
             data_at(object, address_meant(code, at) + sizeof(int32_t)))) {
            memset(copy + at, 0, sizeof(int32_t));
            at += sizeof(int32_t);
        }
}

/* Data holds pointers, and tables of distances back to the code, as for a `switch`. */
static void blank_pointers(const struct elf_object *object, const struct elf_section *data,
                           char *copy)
{
    enum { LOWEST_ADDRESS = 4096 };
    uint64_t pointer, end = 0;
    int32_t distance;
    EACH (s, object->sections)
        end = s->address + s->size > end ? s->address + s->size : end;
    for (uint64_t at = 0; elf_get(data->bytes, at, &distance, sizeof distance);
         at += sizeof distance)
        if ((data->address + at) % sizeof pointer == 0 &&
            elf_get(data->bytes, at, &pointer, sizeof pointer) && pointer >= LOWEST_ADDRESS &&
            pointer < end && (data->flags & SHF_WRITE))
            memset(copy + at, 0, sizeof pointer);
        else if (distance < 0 && (uint64_t) - (int64_t)distance <= data->address + at &&
                 !(data->flags & SHF_WRITE))
            memset(copy + at, 0, sizeof distance);
}

/* The linker makes .eh_frame_hdr from the rest. It starts with its version and its encodings. */
static bool is_frame_index(const struct elf_section *s)
{
    static const char start[] = {1, 0x1b, 3, 0x3b};
    return s->bytes.size >= sizeof start && memcmp(s->bytes.bytes, start, sizeof start) == 0;
}

struct buf code_contents(struct arena *a, const struct elf_object *object, bool addresses)
{
    struct buf out = {.arena = a};
    EACH (s, object->sections) {
        if (s->type != SHT_PROGBITS || !(s->flags & SHF_ALLOC) || !s->bytes.size ||
            is_frame_index(s))
            continue;
        buf_add_n(&out, s->bytes.bytes, s->bytes.size);
        char *copy = out.bytes + out.n - s->bytes.size;
        if (!addresses && is_code(object, s))
            blank_distances(object, s, copy);
        else if (!addresses && !(s->flags & SHF_EXECINSTR))
            blank_pointers(object, s, copy);
    }
    return out;
}
