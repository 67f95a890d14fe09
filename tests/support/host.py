"""Asks the kernel, without tacho, what the tests may do on this machine."""
import contextlib
import ctypes
import functools
import os
import platform
import struct

import pytest

IS_ROOT = os.geteuid() == 0
NOBODY = 65534

_LIBC = ctypes.CDLL(None, use_errno=True)
_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[platform.machine()]
_CLONE_NEWNS = 0x20000


def _refusal(event_type, config):
    """Why this process cannot count the event in its own user-space code, or None."""
    exclude_kernel_and_hypervisor = 0x60
    attr = struct.pack("=IIQ24xQ16x", event_type, 64, config, exclude_kernel_and_hypervisor)
    descriptor = _LIBC.syscall(ctypes.c_long(_PERF_EVENT_OPEN), ctypes.create_string_buffer(attr),
                               *map(ctypes.c_long, (0, -1, -1, 0)))
    if descriptor < 0:
        return os.strerror(ctypes.get_errno())
    os.close(descriptor)
    return None


@functools.cache
def _task_clock_refusal(uid):
    own = os.geteuid()
    os.seteuid(uid)
    try:
        return _refusal(1, 1)
    finally:
        os.seteuid(own)


def has_hardware_pmu():
    return _refusal(0, 0) is None


def paranoid_level():
    try:
        with open("/proc/sys/kernel/perf_event_paranoid") as setting:
            return int(setting.read())
    except FileNotFoundError:
        return None


def unavailable(reason):
    """Skips the test, except in CI, which must not pass by testing nothing."""
    if os.environ.get("CI") == "true":
        pytest.fail(f"{reason}, and CI may not skip this test", pytrace=False)
    pytest.skip(reason)


def need_perf_events(uid=None):
    uid = os.geteuid() if uid is None else uid
    if refusal := _task_clock_refusal(uid):
        unavailable(f"the kernel refuses perf events to user {uid}: {refusal} "
                    f"(kernel.perf_event_paranoid is {paranoid_level()})")


def need_root():
    if not IS_ROOT:
        pytest.skip("needs root")


@contextlib.contextmanager
def new_mount_namespace():
    """Moves this thread, and so what it starts, into a new mount namespace for a while."""
    need_root()
    with open("/proc/thread-self/ns/mnt") as outer:
        if _LIBC.unshare(_CLONE_NEWNS) != 0:
            pytest.skip(f"cannot make a mount namespace: {os.strerror(ctypes.get_errno())}")
        folder = os.getcwd()
        try:
            yield
        finally:
            assert _LIBC.setns(outer.fileno(), _CLONE_NEWNS) == 0
            os.chdir(folder)
