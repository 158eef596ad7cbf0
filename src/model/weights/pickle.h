/* Python's pickle format, as far as state dictionaries use it. Nothing is imported or called: an
 * import or a call is only recorded. */
#pragma once
#include "model/weights/bytes.h"

typedef enum {
    SM_PICKLE_NONE,
    SM_PICKLE_INTEGER, /* or a bool */
    SM_PICKLE_NUMBER,  /* a float, or an integer past 64 bits; its value is not kept */
    SM_PICKLE_TEXT,
    SM_PICKLE_SEQUENCE,  /* a tuple or a list */
    SM_PICKLE_DICT,      /* its items are key, value, key, value */
    SM_PICKLE_IMPORT,    /* its text is "module.name" */
    SM_PICKLE_CALL,      /* of the import that its text names; item 0 holds the arguments */
    SM_PICKLE_REFERENCE, /* to data outside the pickle; item 0 is the persistent id */
} SmPickleType;

/* Values may share items, and may contain themselves. */
typedef struct {
    SmPickleType type;
    int64_t integer;
    char *text;
    GPtrArray *items; /* never NULL */
} SmPickleValue;

/* Owns every value that is read with it. The pickles of a pool share one limit on their size. */
GPtrArray *sm_pickle_pool_new(void);

/* Reads one pickle from the front of *rest. An OrderedDict becomes a dict; any other import that
 * `is_known` does not accept is an error. */
const SmPickleValue *sm_pickle_read(SmByteSpan *rest, bool (*is_known)(const char *import),
                                    GPtrArray *pool, GError **error);

/* NULL unless `value` is not NULL and has such an item. */
const SmPickleValue *sm_pickle_item(const SmPickleValue *value, size_t index, SmPickleType type);
