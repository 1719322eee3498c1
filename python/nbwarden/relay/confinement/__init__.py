"""Keeps a kernel's compiled code from changing files, on Linux.

Landlock closes the file system to the kernel, but for scratch space and what is granted and exists
(openings.py). It cannot say what it has denied, so a seccomp filter also shows each call that would
change a file to a supervisor in the relay, which refuses and reports it, or lets the kernel make
it. Only where no Landlock rule can say what is granted, as for one new file in a closed folder,
does the relay make the call (proxy.py). Whatever the supervisor does not see meets Landlock.
"""
