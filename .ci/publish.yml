# Publishes the playground on GitHub Pages, and what `.ci/release` builds as a release, for each tag `v…`.
# It has never been run.
# To use it, copy it to .github/workflows/ and choose "GitHub Actions" as the source of the repository's Pages.
# The environment `github-pages` must also be allowed to deploy from tags.
name: publish

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  page:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup default stable && rustup update stable && .ci/release extension page
      - uses: actions/upload-artifact@v4
        with:
          name: download-page
          path: target/dist
      - run: cp web/dist/dice.html web/dist/index.html
      - uses: actions/upload-pages-artifact@v3
        with:
          path: web/dist

  binary:
    strategy:
      matrix:
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup default stable && rustup update stable && .ci/release binary wheel
      - uses: actions/upload-artifact@v4
        with:
          name: download-${{ matrix.os }}
          path: target/dist

  site:
    needs: page
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment: github-pages
    steps:
      - uses: actions/deploy-pages@v4

  release:
    needs: [page, binary]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: download-*
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes ./*
        env:
          GH_TOKEN: ${{ github.token }}
