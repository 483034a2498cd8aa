# Builds what a release consists of, and keeps it as the run's artifacts. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: pipx run build
      - name: Check that the tag is the wheel's version
        if: github.ref_type == 'tag'
        run: ls "dist/reticent-${GITHUB_REF_NAME#v}-py3-none-any.whl"
      - name: Install the wheel, and run it
        run: pip install dist/*.whl && reticent --help
      - uses: actions/upload-artifact@v4
        with:
          name: python
          path: dist/
          if-no-files-found: error

  npm:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    strategy:
      matrix:
        package: [typescript, n8n]
    defaults:
      run:
        working-directory: integrations/${{ matrix.package }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - name: Name the author, which n8n requires of a verified package
        if: matrix.package == 'n8n' && vars.AUTHOR_EMAIL
        env:
          EMAIL: ${{ vars.AUTHOR_EMAIL }}
        run: npm pkg set "author.name=$GITHUB_REPOSITORY_OWNER" "author.email=$EMAIL"
      - run: npm install --ignore-scripts && npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: npm-${{ matrix.package }}
          path: integrations/${{ matrix.package }}/*.tgz
          if-no-files-found: error

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Build the image, run it and save it
        shell: bash
        run: |
          image="reticent:${GITHUB_REF_NAME//[^A-Za-z0-9_.-]/-}"
          docker build --tag "$image" .
          docker run --rm "$image" --help
          docker save "$image" | gzip > reticent-image.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: image
          path: reticent-image.tar.gz
          compression-level: 0
          if-no-files-found: error
