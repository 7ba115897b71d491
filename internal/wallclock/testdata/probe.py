"""Answers each line with the monotonic time, then NAME WALL RESOLUTION for each way to read the wall clock."""
import ctypes
import sys
import time

SECOND, COARSE = 10**9, 5
libc = ctypes.CDLL(None)
libc.time.restype = ctypes.c_long
leap = round(time.clock_gettime(time.CLOCK_TAI) - time.time()) * SECOND

for _ in sys.stdin:
    timeval, stored, zone = (ctypes.c_long * 2)(), ctypes.c_long(), (ctypes.c_int * 2)(-1, -1)
    assert libc.gettimeofday(timeval, None) == 0 and 0 <= timeval[1] < 10**6
    assert libc.gettimeofday(None, zone) == 0 and zone[1] != -1
    assert libc.time(ctypes.byref(stored)) == stored.value
    assert libc.clock_gettime(99, (ctypes.c_long * 2)()) == -1
    # Neither a clock with a small number nor one with a negative number is taken for the wall clock.
    assert time.process_time() < 600 and time.clock_gettime(-6) < 600
    print(
        time.monotonic_ns(),
        "realtime", time.time_ns(), 1,
        "coarse", time.clock_gettime_ns(COARSE), SECOND,
        "tai", time.clock_gettime_ns(time.CLOCK_TAI) - leap, 1,
        "gettimeofday", timeval[0] * SECOND + timeval[1] * 1000, 1000,
        "time", libc.time(None) * SECOND, 2 * SECOND,
        flush=True,
    )
