# The C types of pair_table.py, which says what each thing is. Other kernels cimport them from here.

cimport cython


@cython.final
cdef class PairTable:
    cdef object kept_alive
    cdef long long *slots
    cdef Py_ssize_t slot_mask
    cdef long long *small
    cdef int lowest_priority
    cdef int highest_priority

    cdef long long merge_of(self, int left, int right) noexcept nogil
    cdef void look_up(self, int *lefts, int *rights, Py_ssize_t count, long long *merges) noexcept nogil
