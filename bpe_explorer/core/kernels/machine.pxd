# The compiled form of machine.py, which says what each does.

cdef extern from * nogil:
    """
    #include <string.h>
    #if defined(_MSC_VER)
    #include <intrin.h>
    #if defined(_M_X64)
    #define bpe_prefetch(item) _mm_prefetch((const char *)&(item), _MM_HINT_T0)
    #else
    #define bpe_prefetch(item) ((void)0)
    #endif
    static inline int bpe_lowest_bit(unsigned long long word) {
        unsigned long bit;
        _BitScanForward64(&bit, word);
        return bit;
    }
    #else
    #define bpe_prefetch(item) __builtin_prefetch(&(item))
    #define bpe_lowest_bit(word) __builtin_ctzll(word)
    #endif

    #define bpe_same_bytes(data, one, other, count) (!memcmp((data) + (one), (data) + (other), count))
    #define bpe_copy(target, to, source, at, count) \
        memcpy((target) + (to), (source) + (at), (count) * sizeof *(target))

    static inline unsigned long long bpe_word_at(const unsigned char *data, Py_ssize_t at) {
        unsigned long long word;
        memcpy(&word, data + at, 8);
    #if PY_BIG_ENDIAN
        word = __builtin_bswap64(word);
    #endif
        return word;
    }

    #if defined(__SSE2__) || defined(_M_X64)  /* which every x86-64 has */
    #include <emmintrin.h>
    static inline unsigned long long bpe_matches(const unsigned char *data, Py_ssize_t at, int bits, int value) {
        unsigned long long found = 0;
        for (int part = 0; part < 64; part += 16) {
            __m128i bytes = _mm_and_si128(_mm_loadu_si128((const __m128i *)(data + at + part)), _mm_set1_epi8(bits));
            found |= (unsigned long long)(unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(value))) << part;
        }
        return found;
    }
    /* SSE2 has no minimum of integers, but in this range they are in the same order as floats. */
    static inline int bpe_least(const int *numbers, Py_ssize_t at, Py_ssize_t count) {
        const float *next = (const float *)(numbers + at), *stop = next + count;
        __m128 least = _mm_loadu_ps(next);
        do {
            __m128 low = _mm_min_ps(_mm_loadu_ps(next), _mm_loadu_ps(next + 4));
            __m128 high = _mm_min_ps(_mm_loadu_ps(next + 8), _mm_loadu_ps(next + 12));
            least = _mm_min_ps(least, _mm_min_ps(low, high));
        } while ((next += 16) < stop);
        least = _mm_min_ps(least, _mm_movehl_ps(least, least));
        return _mm_cvtsi128_si32(_mm_castps_si128(_mm_min_ps(least, _mm_shuffle_ps(least, least, 1))));
    }
    #else  /* Other processors get the same two functions in plain C. */
    static inline unsigned long long bpe_matches(const unsigned char *data, Py_ssize_t at, int bits, int value) {
        const unsigned long long each = 0x0101010101010101, low = 127 * each;
        unsigned long long found = 0;
        for (int part = 0; part < 64; part += 8) {
            unsigned long long differences = (bpe_word_at(data, at + part) & bits * each) ^ value * each;
            unsigned long long same = ~(((differences & low) + low) | differences | low);
            found |= (same * 0x0002040810204081 >> 56) << part;  /* gathers the high bit of each byte */
        }
        return found;
    }
    static inline int bpe_least(const int *numbers, Py_ssize_t at, Py_ssize_t count) {
        int least = numbers[at];
        for (Py_ssize_t next = at; next < at + count; next++)
            least = numbers[next] < least ? numbers[next] : least;
        return least;
    }
    #endif
    """
    unsigned long long word_at "bpe_word_at"(const unsigned char *data, Py_ssize_t at) noexcept
    int lowest_bit "bpe_lowest_bit"(unsigned long long word) noexcept
    unsigned long long matches "bpe_matches"(const unsigned char *data, Py_ssize_t at, int bits, int value) noexcept
    int least "bpe_least"(const int *numbers, Py_ssize_t at, Py_ssize_t count) noexcept
    bint same_bytes "bpe_same_bytes"(const unsigned char *data, Py_ssize_t one, Py_ssize_t other, size_t count) noexcept
    void copy "bpe_copy"(...) noexcept
    void prefetch "bpe_prefetch"(...) noexcept


cdef inline unsigned char *bytes_of(const unsigned char[::1] view) noexcept:
    return <unsigned char *>&view[0]


cdef inline int *ints_of(const int[::1] view) noexcept nogil:
    return <int *>&view[0]


cdef inline long long *longs_of(const long long[::1] view) noexcept nogil:
    return <long long *>&view[0]


cdef inline unsigned long long *words_of(const unsigned long long[::1] view) noexcept nogil:
    return <unsigned long long *>&view[0]
