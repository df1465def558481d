# The C types of classified_text.py, which says what each thing is. Other kernels cimport them from here.

cimport cython


@cython.final
cdef class ClassifiedText:
    cdef object class_table
    cdef object kept_alive
    cdef unsigned char *class_by_code
    cdef unsigned char *data
    cdef unsigned char *classes
    cdef Py_ssize_t end

    cdef void classify(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil
    cdef int width_at(self, Py_ssize_t at) noexcept nogil
    cdef inline int code_at(self, Py_ssize_t at) noexcept nogil
    cdef inline bint _continues_at(self, Py_ssize_t at) noexcept nogil
