#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef __FAST_MATH__
#error "a preshader needs IEEE 754 arithmetic: compile this file without -ffast-math"
#endif

#ifndef SATURA1_WORDS
#define SATURA1_WORDS
/* Every value is a 32-bit word. These read one as a number, and write a number back. */
static inline float $float(uint32_t word) {
    float number;
    memcpy(&number, &word, sizeof number);
    return number;
}
static inline double $wide(uint32_t word) { return $float(word); }
static inline int64_t $sint(uint32_t word) { return (int64_t)word - ((int64_t)(word >> 31) << 32); }
static inline uint32_t $word(float number) {
    volatile float rounded = number; /* Keeps a product from being fused into a sum. */
    uint32_t word;
    number = rounded;
    memcpy(&word, &number, sizeof word);
    return number == number ? word : 0x7fc00000u;
}
static inline uint32_t $narrow(double number) { return $word((float)number); }
static inline uint32_t $log2_up(uint32_t number) {
    uint32_t length = 0;
    while (((uint64_t)1 << length) < number) length++;
    return length;
}
static inline uint32_t $read(const void *source, uint32_t offset) {
    uint32_t word;
    memcpy(&word, (const unsigned char *)source + offset, sizeof word);
    return word;
}
#endif
