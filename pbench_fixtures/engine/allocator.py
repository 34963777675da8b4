"""Has glibc give each picture the memory that the one before it freed."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def reuse_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        # Threads get heaps of their own, and each stays as large as its largest picture.
        mallopt(_M_ARENA_MAX, 2)
        # Memory that goes back to the kernel comes again one page fault at a time.
        mallopt(_M_MMAP_THRESHOLD, 8 << 20)
        mallopt(_M_TRIM_THRESHOLD, 32 << 20)
