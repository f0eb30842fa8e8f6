/* Tries the failures of the C interface, then optimizes the module argv[1] into argv[2]. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "satura.h"

#define REQUIRE(condition) require(condition, #condition)

static char *error;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "%s does not hold: %s\n", what, error ? error : "no error text");
        exit(1);
    }
}

static void fails_with(int status, const char *text) {
    require(status == 1 && error && strstr(error, text), text);
    satura_free_error(error);
    error = NULL;
}

static void try_failures(satura_optimizer *optimizer, const uint32_t *words) {
    satura_output output;
    fails_with(satura_set_option(optimizer, "speed", "1", &error), "speed: there is no such option");
    fails_with(satura_set_option(optimizer, "target", "rdna9", &error), "no built-in target");
    fails_with(satura_set_option(optimizer, "effort", "4", &error), "from 0 to 3");
    fails_with(satura_set_option(optimizer, "assume-text", "\n[", &error), "line 2");
    fails_with(satura_set_option(optimizer, "extra-rules-text", "(rule", &error), "line 1");
    fails_with(satura_set_option(optimizer, "float", NULL, &error), "the value is NULL");
    fails_with(satura_set_option(optimizer, "float", "\xff", &error), "not UTF-8");
    fails_with(satura_optimize(NULL, words, 3, &output, &error), "the optimizer is NULL");
    fails_with(satura_optimize(optimizer, NULL, 0, &output, &error), "the words are NULL");
    fails_with(satura_optimize(optimizer, words, 3, NULL, &error), "the output is NULL");
    fails_with(satura_optimize(optimizer, words, 3, &output, &error), "the module is cut off");
    REQUIRE(satura_optimize(optimizer, words, 3, &output, NULL) == 1);
    REQUIRE(output.words == NULL && output.word_count == 0);
    satura_free_output(&output);
    satura_free_output(NULL);
    satura_free_error(NULL);
    satura_free(NULL);
}

/* The shader has a block of two floats, and multiplies them. */
static void try_preshader(satura_optimizer *optimizer, const char *path) {
    static uint32_t words[4096];
    FILE *file = fopen(path, "rb");
    REQUIRE(file != NULL);
    size_t count = fread(words, sizeof *words, sizeof words / sizeof *words, file);
    REQUIRE(fclose(file) == 0);
    satura_output output;
    satura_preshader *preshader;
    REQUIRE(satura_set_option(optimizer, "preshader", "1:2", NULL) == 0);
    REQUIRE(satura_optimize(optimizer, words, count, &output, NULL) == 1);
    REQUIRE(satura_optimize_with_preshader(optimizer, words, count, &output, &preshader, NULL) == 0);
    satura_source source = satura_preshader_source(preshader, 0);
    REQUIRE(source.kind == SATURA_UNIFORM && source.numbers[1] == 4 && source.size == 8);
    REQUIRE(satura_preshader_source(preshader, 1).kind == SATURA_NO_SOURCE);
    float uniforms[2] = {3, 5}, block[4];
    const void *sources[] = {uniforms}, *missing[] = {NULL};
    REQUIRE(satura_preshader_size(preshader) == sizeof block);
    REQUIRE(satura_preshader_run(preshader, missing, block, NULL) == 1);
    REQUIRE(satura_preshader_run(preshader, sources, block, NULL) == 0 && block[0] == 15);
    REQUIRE(satura_preshader_manifest(preshader)[0] == '{');
    satura_free_preshader(preshader);
    satura_free_output(&output);
}

int main(int argc, char **argv) {
    static uint32_t words[1 << 16];
    REQUIRE(argc >= 3);
    FILE *file = fopen(argv[1], "rb");
    REQUIRE(file != NULL);
    size_t count = fread(words, sizeof *words, sizeof words / sizeof *words, file);
    REQUIRE(feof(file) && fclose(file) == 0);

    satura_optimizer *optimizer = satura_new();
    REQUIRE(satura_set_option(optimizer, "target", "rdna3", &error) == 0 && error == NULL);
    REQUIRE(satura_set_option(optimizer, "float", "fast", &error) == 0);
    REQUIRE(satura_set_option(optimizer, "float", "exact", &error) == 0);
    REQUIRE(satura_set_option(optimizer, "strip-debug", "true", &error) == 0);
    try_failures(optimizer, words);

    satura_output output;
    REQUIRE(satura_optimize(optimizer, words, count, &output, &error) == 0);
    REQUIRE(output.cost_after < output.cost_before);
    REQUIRE((file = fopen(argv[2], "wb")) != NULL);
    REQUIRE(fwrite(output.words, sizeof *words, output.word_count, file) == output.word_count);
    REQUIRE(fclose(file) == 0);
    satura_free_output(&output);
    if (argc > 3) try_preshader(optimizer, argv[3]);
    satura_free(optimizer);
    return 0;
}
