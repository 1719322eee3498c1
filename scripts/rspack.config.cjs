// The parser's runtime names Node's modules in branches that a browser never takes.
module.exports = {
  // The grammar is large, and is fetched only for a first run.
  performance: { maxAssetSize: 512 * 1024 },
  resolve: { fallback: { 'fs/promises': false, module: false } }
};
