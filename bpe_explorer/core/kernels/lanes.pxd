# The C types of lanes.py, which says what each thing is. id_encoder.py cimports them from here.

cimport cython

from bpe_explorer.core.kernels.pair_table cimport PairTable


@cython.final
cdef class Lanes:
    cdef PairTable table
    cdef int longest
    cdef int width
    cdef int count
    cdef long long[::1] pieces
    cdef int[::1] tokens
    cdef int[::1] following
    cdef int[::1] previous
    cdef int[::1] bids
    cdef int[::1] results
    cdef int[::1] busy
    cdef int[::1] joining
    cdef int[::1] lefts
    cdef int[::1] rights
    cdef long long[::1] merges

    cdef bint has_room_for(self, int length) noexcept nogil
    cdef void add(self, Py_ssize_t piece, int *symbols, Py_ssize_t first, int length) noexcept nogil
    cdef void run(self) noexcept nogil
    cdef Py_ssize_t read(self, int lane, int *ids, Py_ssize_t first) noexcept nogil
    cdef inline Py_ssize_t _choose_joins(self, Py_ssize_t busy_count) noexcept nogil
    cdef inline void _join(self, Py_ssize_t busy_count) noexcept nogil
    cdef inline void _bid_anew(self, Py_ssize_t busy_count) noexcept nogil
    cdef inline void _offer(self, Py_ssize_t cell, int place, long long merge) noexcept nogil
