/* A pickle is a program for a stack machine; Python's pickletools module lists the opcodes. */
#include "model/weights/pickle.h"

/* BERT-large's state dictionary takes some 15,000 steps. */
enum { MAX_STEPS = 1 << 19, MAX_TEXT_BYTES = 1 << 10 };

#define ORDERED_DICT "collections.OrderedDict"

typedef struct {
    SmByteSpan *rest;
    bool (*is_known)(const char *import);
    GPtrArray *pool, *memo;
    GPtrArray *stack; /* a mark is NULL */
    size_t n_steps;
    GError **error;
} Machine;

static void free_value(void *data) {
    SmPickleValue *value = data;
    g_free(value->text);
    g_ptr_array_unref(value->items);
    g_free(value);
}

GPtrArray *sm_pickle_pool_new(void) {
    return g_ptr_array_new_with_free_func(free_value);
}

const SmPickleValue *sm_pickle_item(const SmPickleValue *value, size_t index, SmPickleType type) {
    const SmPickleValue *item =
        value && index < value->items->len ? value->items->pdata[index] : NULL;
    return item && item->type == type ? item : NULL;
}

static bool damaged(const Machine *machine, const char *cause) {
    return sm_bad_input(machine->error, "the pickle is damaged: %s", cause);
}

static bool take(const Machine *machine, uint64_t n, SmByteSpan *taken) {
    return sm_bytes_take(machine->rest, n, taken) || sm_bad_input(machine->error, SM_CUT_SHORT);
}

static SmPickleValue *push(const Machine *machine, SmPickleType type) {
    SmPickleValue *value = g_new(SmPickleValue, 1);
    *value = (SmPickleValue){.type = type, .items = g_ptr_array_new()};
    g_ptr_array_add(machine->pool, value);
    g_ptr_array_add(machine->stack, value);
    return value;
}

static SmPickleValue *top(const Machine *machine) {
    const GPtrArray *stack = machine->stack;
    SmPickleValue *value = stack->len ? stack->pdata[stack->len - 1] : NULL;
    if (!value)
        damaged(machine, "a value is missing");
    return value;
}

static SmPickleValue *pop(const Machine *machine) {
    return top(machine) ? g_ptr_array_steal_index(machine->stack, machine->stack->len - 1) : NULL;
}

enum { TO_MARK = 4 }; /* as a count of items: all above the last mark */

/* Returns them in their order on the stack. */
static GPtrArray *pop_items(const Machine *machine, uint64_t count) {
    GPtrArray *stack = machine->stack;
    guint first = stack->len;
    while (first > 0 && stack->pdata[first - 1] && (count == TO_MARK || stack->len - first < count))
        first--;
    if (count == TO_MARK ? first == 0 : stack->len - first < count) {
        damaged(machine, "a value or a mark is missing");
        return NULL;
    }
    GPtrArray *items = g_ptr_array_new();
    for (guint i = first; i < stack->len; i++)
        g_ptr_array_add(items, stack->pdata[i]);
    g_ptr_array_set_size(stack, (int)first - (count == TO_MARK));
    return items;
}

static bool push_empty(Machine *machine, uint64_t type) {
    return push(machine, (SmPickleType)type);
}

static bool push_mark(Machine *machine, G_GNUC_UNUSED uint64_t unused) {
    g_ptr_array_add(machine->stack, NULL);
    return true;
}

static bool push_integer(Machine *machine, uint64_t bits) {
    push(machine, SM_PICKLE_INTEGER)->integer = (int64_t)bits;
    return true;
}

static bool push_int32(Machine *machine, uint64_t bits) {
    return push_integer(machine, (uint64_t)(int32_t)bits);
}

static bool push_number(Machine *machine, G_GNUC_UNUSED uint64_t bits) {
    return push(machine, SM_PICKLE_NUMBER);
}

static bool push_long(Machine *machine, uint64_t n_bytes) {
    SmByteSpan digits;
    if (!take(machine, n_bytes, &digits))
        return false;
    if (n_bytes > 8)
        return push_number(machine, 0);
    uint64_t bits = n_bytes && digits.at[n_bytes - 1] & 0x80 ? UINT64_MAX : 0;
    memcpy(&bits, digits.at, n_bytes);
    return push_integer(machine, bits);
}

static bool push_text(Machine *machine, uint64_t n_bytes) {
    SmByteSpan text;
    if (!take(machine, n_bytes, &text))
        return false;
    if (n_bytes > MAX_TEXT_BYTES)
        return damaged(machine, "a string is too long for a name");
    push(machine, SM_PICKLE_TEXT)->text = g_strndup(text.at, text.size);
    return true;
}

static bool wrap_items(const Machine *machine, uint64_t count, SmPickleType type) {
    GPtrArray *items = pop_items(machine, count);
    if (items)
        g_ptr_array_extend_and_steal(push(machine, type)->items, items);
    return items;
}

static bool make_tuple(Machine *machine, uint64_t count) {
    return wrap_items(machine, count, SM_PICKLE_SEQUENCE);
}

static bool make_reference(Machine *machine, uint64_t count) {
    return wrap_items(machine, count, SM_PICKLE_REFERENCE);
}

static bool add_items(Machine *machine, uint64_t count) {
    g_autoptr(GPtrArray) items = pop_items(machine, count);
    const SmPickleValue *whole = items ? top(machine) : NULL;
    if (!whole)
        return false;
    if (whole->type != SM_PICKLE_SEQUENCE && (whole->type != SM_PICKLE_DICT || items->len % 2))
        return damaged(machine, "items do not fit their container");
    g_ptr_array_extend(whole->items, items, NULL, NULL);
    return true;
}

static bool import_from_stack(Machine *machine, G_GNUC_UNUSED uint64_t unused) {
    const SmPickleValue *name = pop(machine), *module = name ? pop(machine) : NULL;
    if (!module)
        return false;
    if (module->type != SM_PICKLE_TEXT || name->type != SM_PICKLE_TEXT)
        return damaged(machine, "an import has no name");
    char *import = g_strconcat(module->text, ".", name->text, NULL);
    push(machine, SM_PICKLE_IMPORT)->text = import;
    if (strcmp(import, ORDERED_DICT) == 0 || machine->is_known(import))
        return true;
    g_autofree char *printable = g_strescape(import, NULL);
    return sm_bad_input(machine->error,
                        "the pickle imports '%s', which is refused; expected only a dictionary of "
                        "tensors, as from torch.save(model.state_dict(), ...)",
                        printable);
}

static bool import_from_lines(Machine *machine, uint64_t unused) {
    for (int i = 0; i < 2; i++) {
        const char *end = memchr(machine->rest->at, '\n', machine->rest->size);
        SmByteSpan newline;
        if (!push_text(machine, end ? (uint64_t)(end - machine->rest->at) : UINT64_MAX) ||
            !take(machine, 1, &newline))
            return false;
    }
    return import_from_stack(machine, unused);
}

/* Python 2 passes the items as a list of pairs; Python 3 adds them afterwards. */
static bool make_dict(Machine *machine, const SmPickleValue *pairs) {
    GPtrArray *items = push(machine, SM_PICKLE_DICT)->items;
    for (size_t i = 0; pairs && i < pairs->items->len; i++, machine->n_steps++) {
        const SmPickleValue *pair = sm_pickle_item(pairs, i, SM_PICKLE_SEQUENCE);
        if (!pair || pair->items->len != 2)
            return damaged(machine, "a dictionary's item is not a pair");
        g_ptr_array_extend(items, pair->items, NULL, NULL);
    }
    return true;
}

static bool record_call(Machine *machine, G_GNUC_UNUSED uint64_t unused) {
    SmPickleValue *arguments = pop(machine), *callee = arguments ? pop(machine) : NULL;
    if (!callee)
        return false;
    if (callee->type != SM_PICKLE_IMPORT)
        return damaged(machine, "it calls something that it did not import");
    if (strcmp(callee->text, ORDERED_DICT) == 0)
        return make_dict(machine, sm_pickle_item(arguments, 0, SM_PICKLE_SEQUENCE));
    SmPickleValue *call = push(machine, SM_PICKLE_CALL);
    call->text = g_strdup(callee->text);
    g_ptr_array_add(call->items, arguments);
    return true;
}

/* A state dictionary's attributes hold only the version numbers of its modules. */
static bool drop_attributes(Machine *machine, G_GNUC_UNUSED uint64_t unused) {
    return pop(machine);
}

static bool remember(Machine *machine, uint64_t index) {
    if (index >= MAX_STEPS)
        return damaged(machine, "a memo number is too large");
    if (index >= machine->memo->len)
        g_ptr_array_set_size(machine->memo, (int)index + 1);
    return (machine->memo->pdata[index] = top(machine));
}

static bool remember_next(Machine *machine, G_GNUC_UNUSED uint64_t unused) {
    return remember(machine, machine->memo->len);
}

static bool recall(Machine *machine, uint64_t index) {
    if (index >= machine->memo->len || !machine->memo->pdata[index])
        return damaged(machine, "a memo number is unknown");
    g_ptr_array_add(machine->stack, machine->memo->pdata[index]);
    return true;
}

static bool ignore(G_GNUC_UNUSED Machine *machine, G_GNUC_UNUSED uint64_t unused) {
    return true;
}

typedef struct {
    bool (*run)(Machine *machine, uint64_t operand);
    size_t operand_bytes; /* that follow the opcode */
    uint64_t operand;     /* where none do */
} Opcode;

enum { STOP = '.' };

static const Opcode opcodes[256] = {
    [0x80] = {ignore, 1, 0},                     /* PROTO */
    [0x95] = {ignore, 8, 0},                     /* FRAME */
    ['('] = {push_mark, 0, 0},                   /* MARK */
    ['N'] = {push_empty, 0, SM_PICKLE_NONE},     /* NONE */
    [')'] = {push_empty, 0, SM_PICKLE_SEQUENCE}, /* EMPTY_TUPLE */
    [']'] = {push_empty, 0, SM_PICKLE_SEQUENCE}, /* EMPTY_LIST */
    ['}'] = {push_empty, 0, SM_PICKLE_DICT},     /* EMPTY_DICT */
    [0x88] = {push_integer, 0, 1},               /* NEWTRUE */
    [0x89] = {push_integer, 0, 0},               /* NEWFALSE */
    ['K'] = {push_integer, 1, 0},                /* BININT1 */
    ['M'] = {push_integer, 2, 0},                /* BININT2 */
    ['J'] = {push_int32, 4, 0},                  /* BININT */
    [0x8a] = {push_long, 1, 0},                  /* LONG1 */
    ['G'] = {push_number, 8, 0},                 /* BINFLOAT */
    ['U'] = {push_text, 1, 0},                   /* SHORT_BINSTRING */
    ['T'] = {push_text, 4, 0},                   /* BINSTRING */
    [0x8c] = {push_text, 1, 0},                  /* SHORT_BINUNICODE */
    ['X'] = {push_text, 4, 0},                   /* BINUNICODE */
    [0x85] = {make_tuple, 0, 1},                 /* TUPLE1 */
    [0x86] = {make_tuple, 0, 2},                 /* TUPLE2 */
    [0x87] = {make_tuple, 0, 3},                 /* TUPLE3 */
    ['t'] = {make_tuple, 0, TO_MARK},            /* TUPLE */
    ['a'] = {add_items, 0, 1},                   /* APPEND */
    ['s'] = {add_items, 0, 2},                   /* SETITEM */
    ['e'] = {add_items, 0, TO_MARK},             /* APPENDS */
    ['u'] = {add_items, 0, TO_MARK},             /* SETITEMS */
    ['Q'] = {make_reference, 0, 1},              /* BINPERSID */
    ['c'] = {import_from_lines, 0, 0},           /* GLOBAL */
    [0x93] = {import_from_stack, 0, 0},          /* STACK_GLOBAL */
    ['R'] = {record_call, 0, 0},                 /* REDUCE */
    ['b'] = {drop_attributes, 0, 0},             /* BUILD */
    ['q'] = {remember, 1, 0},                    /* BINPUT */
    ['r'] = {remember, 4, 0},                    /* LONG_BINPUT */
    [0x94] = {remember_next, 0, 0},              /* MEMOIZE */
    ['h'] = {recall, 1, 0},                      /* BINGET */
    ['j'] = {recall, 4, 0},                      /* LONG_BINGET */
};

static bool run_to_stop(Machine *machine) {
    for (; machine->n_steps < MAX_STEPS; machine->n_steps++) {
        uint64_t code, operand;
        if (!sm_bytes_take_number(machine->rest, 1, &code) ||
            !sm_bytes_take_number(machine->rest, opcodes[code].operand_bytes, &operand))
            return sm_bad_input(machine->error, SM_CUT_SHORT);
        if (code == STOP)
            return true;
        const Opcode *opcode = &opcodes[code];
        if (!opcode->run)
            return sm_bad_input(
                machine->error,
                "the pickle has opcode 0x%02x, which no dictionary of tensors needs",
                (unsigned)code);
        if (!opcode->run(machine, opcode->operand_bytes ? operand : opcode->operand))
            return false;
    }
    return sm_bad_input(machine->error, "the pickle takes over %d steps", MAX_STEPS);
}

const SmPickleValue *sm_pickle_read(SmByteSpan *rest, bool (*is_known)(const char *import),
                                    GPtrArray *pool, GError **error) {
    g_autoptr(GPtrArray) memo = g_ptr_array_new();
    g_autoptr(GPtrArray) stack = g_ptr_array_new();
    Machine machine = {rest, is_known, pool, memo, stack, pool->len, error};
    return run_to_stop(&machine) ? top(&machine) : NULL;
}
