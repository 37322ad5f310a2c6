# Appended to psutil's Windows module. Wine 8 does not implement the system call from which psutil
# takes a process's program and name, so this asks kernel32 instead.
# ruff: noqa: F821


def _program_path(self):
    import ctypes

    kernel, query_limited_information = ctypes.windll.kernel32, 0x1000
    handle = kernel.OpenProcess(query_limited_information, False, self.pid)
    path = ctypes.create_unicode_buffer(32768)
    try:
        size = ctypes.byref(ctypes.c_ulong(len(path)))
        if not handle or not kernel.QueryFullProcessImageNameW(handle, 0, path, size):
            raise NoSuchProcess(self.pid)
    finally:
        kernel.CloseHandle(handle)
    return path.value


Process.exe = _program_path
