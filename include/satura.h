/* satura: an equality-saturation optimizer for GPU shaders. docs/library.md says how to link it.
 *
 * A function that returns int gives 0 for success and 1 for failure. Unless its `error` is NULL,
 * it sets *error: to NULL on success, and on failure to UTF-8 text for satura_free_error. */

#ifndef SATURA_H
#define SATURA_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct satura_optimizer satura_optimizer;

typedef struct satura_output {
    uint32_t *words; /* The optimized module. */
    size_t word_count;
    double cost_before; /* Under the target's model, in vector instructions. */
    double cost_after;
} satura_output;

/* An optimizer with the default options, or NULL after an internal error. */
satura_optimizer *satura_new(void);

/* Sets one option. A failure changes nothing. No other thread may use the optimizer meanwhile.
 *
 *   name              value (UTF-8)
 *   target            gcn5, rdna2 (the default), rdna3, rdna4, intel, nvidia, adreno, apple,
 *                     mali or generic
 *   target-text       the text of a target file
 *   without           bfe, scalar-bfe or vector-bfe; set it after the target
 *   float             module (the default), exact or fast
 *   assume-text       the text of an assumption file
 *   rules             the path of a rule file or directory, to use instead of all other rules
 *   extra-rules-text  the text of rules to add
 *   effort            0, 1, 2 (the default) or 3
 *   preshader         SET:BINDING; then call satura_optimize_with_preshader
 *   preshader-bytes   the greatest size of its block, 1024 by default; set it after the preshader
 *   strip-debug       true or false (the default) */
int satura_set_option(satura_optimizer *optimizer, const char *name, const char *value,
                      char **error);

/* Optimizes a SPIR-V module in the host's byte order. Threads may share one optimizer.
 * *output is overwritten, with zeros on failure. */
int satura_optimize(const satura_optimizer *optimizer, const uint32_t *words, size_t word_count,
                    satura_output *output, char **error);

/* Fills the uniform block that an optimized shader reads. See docs/preshader.md. */
typedef struct satura_preshader satura_preshader;

enum { SATURA_NO_SOURCE, SATURA_UNIFORM, SATURA_PUSH_CONSTANTS, SATURA_SPECIALIZATION };

typedef struct satura_source {
    uint32_t kind;
    uint32_t numbers[2]; /* A uniform block's set and binding, or a constant's id and default. */
    uint32_t size;       /* How many bytes are read, from the start. */
} satura_source;

/* Like satura_optimize. *preshader is overwritten, with NULL if the result reads no new block. */
int satura_optimize_with_preshader(const satura_optimizer *optimizer, const uint32_t *words,
                                   size_t word_count, satura_output *output,
                                   satura_preshader **preshader, char **error);

/* The size of the block in bytes, and the JSON manifest, which lives as long as the preshader. */
size_t satura_preshader_size(const satura_preshader *preshader);
const char *satura_preshader_manifest(const satura_preshader *preshader);

/* The sources are numbered from 0. After the last, the kind is SATURA_NO_SOURCE. */
satura_source satura_preshader_source(const satura_preshader *preshader, size_t index);

/* Writes the block from the bytes of each source. Threads may share one preshader. */
int satura_preshader_run(const satura_preshader *preshader, const void *const *sources,
                         void *block, char **error);

/* Each of these accepts NULL. Free an output with its fields as satura_optimize left them. */
void satura_free(satura_optimizer *optimizer);
void satura_free_output(satura_output *output);
void satura_free_preshader(satura_preshader *preshader);
void satura_free_error(char *error);

#ifdef __cplusplus
}
#endif

#endif
