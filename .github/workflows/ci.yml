name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: "26"
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - name: Install Rust
        run: |
          rustup toolchain install 1.100 --profile minimal --component clippy,rustfmt
          rustup default 1.100
      # Without `chromium` on PATH, .ci/run calls apt-get, which needs root and installs a snap on Ubuntu.
      - name: Put Chromium on PATH
        run: |
          if ! command -v chromium; then
            browser=$(command -v google-chrome)
            sudo ln -s "$browser" /usr/local/bin/chromium
          fi
      - run: .ci/run
