"""Finds out what a kernel's run depended on, for `verify --cache`, on Linux.

The seccomp filter of ../confinement also hands the supervisor each call that names a path, opens a
connection or starts a process, whichever language it comes from. What no system call shows, such
as a variable that is read, comes as a note from inside the kernel. src/cli/cache takes the result.
"""
