# The C types of pair_index.py, which says what each thing is. Other kernels cimport them from here.

cimport cython


@cython.final
cdef class PairIndex:
    cdef int[:, ::1] cells
    cdef const long long[::1] weights
    cdef int[::1] spans
    cdef int[::1] pair_ends
    cdef int[:, ::1] pairs
    cdef long long[::1] counts
    cdef int[::1] places
    cdef int[::1] base_pairs
    cdef int[::1] touched
    cdef int[::1] renumbered
    cdef int cell_count
    cdef int listed_cells
    cdef int piece_count
    cdef int pair_count
    cdef int place_count
    cdef int base_tokens
    cdef int token_count
    cdef int first_fresh
    cdef Py_ssize_t touched_count
    cdef long long floor
    cdef long long total

    cdef int left_of(self, int pair) noexcept nogil
    cdef int right_of(self, int pair) noexcept nogil
    cdef long long both_of(self, int pair) noexcept nogil
    cdef int find(self, int left, int right) noexcept nogil
    cdef int first_place(self, int pair) noexcept nogil
    cdef int count_places(self, int pair) noexcept nogil
    cdef void prefetch_places(self, int pair) noexcept nogil
    cdef int merge(self, int pair, int left, int right) except -1 nogil
    cdef inline void _prefetch_around(self, int cell, int to_second) noexcept nogil
    cdef inline void _join(self, int cell, int token, int to_second, long long weight) noexcept nogil
    cdef inline int _heir(self, int parent, int side, int token) noexcept nogil
    cdef inline void _count(self, int pair, int cell, long long weight) noexcept nogil
    cdef inline int _new_pair(self, int left, int right) noexcept nogil
    cdef inline int _base_pair(self, long long left, long long right) noexcept nogil
    cdef void _open_lists(self, int free, int free_end) noexcept nogil
    cdef inline void _list(self, int cell) noexcept nogil
