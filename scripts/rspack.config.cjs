// The parser's runtime names Node's modules in branches that a browser never takes.
module.exports = {
  // The grammar and the kernel's code are large, and are fetched only when needed.
  performance: { maxAssetSize: 1024 * 1024 },
  resolve: { fallback: { 'fs/promises': false, module: false } }
};
