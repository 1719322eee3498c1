name: Tools
description: Node.js and Python
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v4
      with:
        node-version: 20
        cache: npm
    - uses: actions/setup-python@v5
      with:
        python-version: '3.11'
