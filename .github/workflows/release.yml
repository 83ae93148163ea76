name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag is the version
        run: |
          same() {
            if [[ v$2 != "$GITHUB_REF_NAME" ]]; then
              echo "::error file=$1::The tag is $GITHUB_REF_NAME, but $1 has version $2"
              exit 1
            fi
          }
          same Cargo.toml "$(cargo metadata --no-deps --format-version 1 | jq -r '.packages[] | select(.name == "postil").version')"
          for file in vscode/package.json extensions/claude-code/.claude-plugin/plugin.json; do
            same "$file" "$(jq -r .version "$file")"
          done

  build:
    needs: version
    strategy:
      fail-fast: false
      matrix:
        # Each is built on its own platform, as packaging runs the binary.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, vscode: linux-x64 }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, vscode: linux-arm64 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, vscode: darwin-x64 }
          - { runner: macos-15, target: aarch64-apple-darwin, vscode: darwin-arm64 }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, vscode: win32-x64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      BINARY: target/${{ matrix.target }}/release/postil${{ matrix.suffix }}
      # As the wheels' tags say, in packaging/packages.py.
      MACOSX_DEPLOYMENT_TARGET: "11.0"
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Build the extension without a binary, for the archive
        working-directory: vscode
        run: npm ci && npm run package
      - name: Build against glibc 2.28, so that older systems can run it
        if: runner.os == 'Linux'
        run: |
          docker run --rm --volume "$PWD:/src" --volume "$(rustc --print sysroot):/rust:ro" --workdir /src \
            --env TARGET almalinux:8 \
            sh -c 'dnf install --assumeyes gcc && PATH=/rust/bin:$PATH cargo build --release --locked --target "$TARGET"'
      - name: Build
        if: runner.os != 'Linux'
        run: cargo build --release --locked --target "$TARGET"
      - run: scripts/package --binary "$BINARY" --target "$TARGET" --vsix vscode/postil.vsix --out dist
      - name: Try the binary, as the wheel and the npm package install it
        run: |
          python -m pip install --no-index dist/*.whl
          postil why Cargo.toml:1
          npm exec --yes --offline --package ./dist/postil-cli-*.tgz -- postil why Cargo.toml:1
      - name: Build the extension that carries the binary
        working-directory: vscode
        run: |
          node scripts/package.mjs --binary "../$BINARY" --target ${{ matrix.vscode }}
          mv postil-${{ matrix.vscode }}.vsix ../dist
      - run: mv vscode/postil.vsix dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    needs: [version, build]
    # With whichever platforms were built. Running the failed jobs again adds the others.
    if: ${{ !cancelled() && needs.version.result == 'success' }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/download-artifact@v7
        with:
          path: built
      # Every platform brings postil.vsix and the npm launcher. Merged while downloading, they could be garbled.
      - name: Gather the files, and fail if there are none
        run: mkdir dist && find built -type f -exec cp {} dist \; && ls dist/*
      - run: |
          if gh release view "$GITHUB_REF_NAME" >/dev/null; then
            gh release upload "$GITHUB_REF_NAME" dist/* --clobber
          else
            gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
          fi
