// The parser's runtime names Node's modules in branches that a browser never takes.
module.exports = {
  resolve: { fallback: { 'fs/promises': false, module: false } }
};
