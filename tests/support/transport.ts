/**
 * For a test's Jupyter server. Jupyter picks a kernel's TCP ports a second before
 * the kernel binds them, so kernels that start side by side can take each other's,
 * and then hang. On macOS a temporary folder's path is too long for a socket.
 */
export const TRANSPORT = process.platform === 'linux' ? 'ipc' : 'tcp';
