# The C types of pair_queue.py, which says what each thing is. Other kernels cimport them from here.

cimport cython


@cython.final
cdef class PairQueue:
    cdef long long[:, ::1] rows
    cdef Py_ssize_t size
    cdef bint by_spelling
    cdef unsigned char[::1] letters
    cdef long long[::1] bounds

    cdef int reserve(self, Py_ssize_t pairs) except -1 nogil
    cdef int spell(self, int token, int left, int right) except -1 nogil
    cdef int top_pair(self) noexcept nogil
    cdef long long top_count(self) noexcept nogil
    cdef void push(self, long long count, long long pair, long long key) noexcept nogil
    cdef void pop(self) noexcept nogil
    cdef inline void _move(self, Py_ssize_t source, Py_ssize_t target) noexcept nogil
    cdef inline bint _precedes(self, long long count, long long key, Py_ssize_t row) noexcept nogil
    cdef long long _compare_spellings(self, long long one, long long other) noexcept nogil
