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
 *   target            gcn5, rdna2 (the default), rdna3, rdna4 or generic
 *   target-text       the text of a target file
 *   without           bfe, scalar-bfe or vector-bfe; set it after the target
 *   float             module (the default), exact or fast
 *   assume-text       the text of an assumption file
 *   rules             the path of a rule file or directory, to use instead of all other rules
 *   extra-rules-text  the text of rules to add
 *   effort            0, 1, 2 (the default) or 3
 *   strip-debug       true or false (the default) */
int satura_set_option(satura_optimizer *optimizer, const char *name, const char *value,
                      char **error);

/* Optimizes a SPIR-V module in the host's byte order. Threads may share one optimizer.
 * *output is overwritten, with zeros on failure. */
int satura_optimize(const satura_optimizer *optimizer, const uint32_t *words, size_t word_count,
                    satura_output *output, char **error);

/* Each of these accepts NULL. Free an output with its fields as satura_optimize left them. */
void satura_free(satura_optimizer *optimizer);
void satura_free_output(satura_output *output);
void satura_free_error(char *error);

#ifdef __cplusplus
}
#endif

#endif
