"""Keeps a kernel's compiled code from changing files, on Linux.

Landlock closes the whole file system to the kernel. It can neither open one new file without its
folder nor say what it has denied, so a seccomp filter also hands each call that would change a
file to a supervisor in the relay, which makes the call itself if it is granted and reports it if
not. Whatever the supervisor does not see or understand meets Landlock.
"""
