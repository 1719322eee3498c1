"""The calls of Windows that the standard library lacks. Imported only there."""

from __future__ import annotations

import ctypes
from contextlib import suppress
from ctypes import POINTER, byref, c_size_t, c_uint64, c_void_p, sizeof
from ctypes.wintypes import BOOL, DWORD, HANDLE, UINT
from functools import cache
from typing import Any

# From winnt.h. The first three are a job object's flags.
BREAKAWAY_OK, SILENT_BREAKAWAY_OK, KILL_ON_CLOSE = 0x800, 0x1000, 0x2000
_PROCESS_ID_LIST, _EXTENDED_LIMITS = 3, 9
_TERMINATE, _SET_QUOTA, _SUSPEND_RESUME = 0x1, 0x100, 0x800
_CONTROL_C_EXIT = 0xC000013A
_MOST_PROCESSES = 4096
_LONGEST_PATH = 32768

_ctypes: Any = ctypes
# Not `ctypes.windll`, whose declarations are shared with the user's code.
_kernel32 = _ctypes.WinDLL("kernel32", use_last_error=True)


def _checked(result: int | None, *_: object) -> int:
    if not result:
        raise _ctypes.WinError(_ctypes.get_last_error())
    return result


def _declare(name: str, result: Any, *arguments: Any) -> Any:
    function = _kernel32[name]
    function.restype, function.argtypes, function.errcheck = result, arguments, _checked
    return function


close_handle = _declare("CloseHandle", BOOL, HANDLE)
_assign = _declare("AssignProcessToJobObject", BOOL, HANDLE, HANDLE)
_cancel_io = _declare("CancelIoEx", BOOL, HANDLE, c_void_p)
_cancel_synchronous_io = _declare("CancelSynchronousIo", BOOL, HANDLE)
_create_job = _declare("CreateJobObjectW", HANDLE, c_void_p, c_void_p)
_current_process = _declare("GetCurrentProcess", HANDLE)
_final_path = _declare("GetFinalPathNameByHandleW", DWORD, HANDLE, c_void_p, DWORD, DWORD)
_open_process = _declare("OpenProcess", HANDLE, DWORD, BOOL, DWORD)
_open_thread = _declare("OpenThread", HANDLE, DWORD, BOOL, DWORD)
_query_job = _declare("QueryInformationJobObject", BOOL, HANDLE, DWORD, c_void_p, DWORD, c_void_p)
_set_job = _declare("SetInformationJobObject", BOOL, HANDLE, DWORD, c_void_p, DWORD)
_terminate_job = _declare("TerminateJobObject", BOOL, HANDLE, UINT)
_terminate_process = _declare("TerminateProcess", BOOL, HANDLE, UINT)
_unbiased_time = _declare("QueryUnbiasedInterruptTime", BOOL, POINTER(c_uint64))


class _BasicLimits(ctypes.Structure):
    _fields_ = (
        ("times", c_uint64 * 2),
        ("flags", DWORD),
        ("working_set", c_size_t * 2),
        ("processes", DWORD),
        ("affinity", c_size_t),
        ("classes", DWORD * 2),
    )


class _ExtendedLimits(ctypes.Structure):
    _fields_ = (("basic", _BasicLimits), ("io", c_uint64 * 6), ("memory", c_size_t * 4))


class _ProcessIds(ctypes.Structure):
    _fields_ = (("assigned", DWORD), ("listed", DWORD), ("ids", c_size_t * _MOST_PROCESSES))


class JobObject:
    """Processes, and all that they go on to start. It is closed at the latest when we end."""

    def __init__(self, flags: int) -> None:
        self._handle = _create_job(None, None)
        limits = _ExtendedLimits(_BasicLimits(flags=flags))
        _set_job(self._handle, _EXTENDED_LIMITS, byref(limits), sizeof(limits))

    def add(self, child: int) -> None:
        """`child` is a process id, which its `Popen` keeps from being used again."""
        process = _open_process(_TERMINATE | _SET_QUOTA, False, child)
        try:
            _assign(self._handle, process)
        finally:
            close_handle(process)

    def add_this_process(self) -> None:
        _assign(self._handle, _current_process())

    def members(self) -> set[int]:
        found = _ProcessIds()
        _query_job(self._handle, _PROCESS_ID_LIST, byref(found), sizeof(found), None)
        return set(found.ids[: found.listed])

    def end_member(self, pid: int) -> None:
        """Its id may be a stranger's by now, so it is checked while a handle holds it."""
        with suppress(OSError):
            process = _open_process(_TERMINATE, False, pid)
            try:
                if pid in self.members():
                    _terminate_process(process, _CONTROL_C_EXIT)
            finally:
                close_handle(process)

    def end_all(self) -> None:
        _terminate_job(self._handle, 1)

    def close(self) -> None:
        close_handle(self._handle)


@cache
def own_job() -> JobObject:
    """This process, and those that it has started since the first call."""
    job = JobObject(BREAKAWAY_OK)
    with suppress(OSError):
        job.add_this_process()
    return job


def resume(child: int) -> None:
    """For one that was started suspended. `Popen` has closed the handle on its thread."""
    process = _open_process(_SUSPEND_RESUME, False, child)
    _ctypes.WinDLL("ntdll").NtResumeProcess(HANDLE(process))
    close_handle(process)


def cancel_socket_calls(descriptor: int) -> None:
    with suppress(OSError):
        _cancel_io(descriptor, None)


def cancel_file_call(thread: int) -> None:
    """Fails the read or write of a pipe or a file in which that thread waits, if it does."""
    with suppress(OSError):
        handle = _open_thread(_TERMINATE, False, thread)
        try:
            _cancel_synchronous_io(handle)
        finally:
            close_handle(handle)


def path_of(handle: int) -> str:
    buffer = ctypes.create_unicode_buffer(_LONGEST_PATH)
    _final_path(handle, buffer, len(buffer), 0)
    return buffer.value


def seconds_awake() -> float:
    """On Windows, `time.monotonic` goes on while the machine sleeps."""
    ticks = c_uint64()
    _unbiased_time(byref(ticks))
    return ticks.value / 10**7
