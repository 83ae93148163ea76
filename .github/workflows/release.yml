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
      matrix:
        # Each is built on its own platform, as packaging runs the binary. An older Ubuntu asks for an older glibc.
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu, vscode: linux-x64 }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu, vscode: linux-arm64 }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, vscode: darwin-x64 }
          - { runner: macos-15, target: aarch64-apple-darwin, vscode: darwin-arm64 }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, vscode: win32-x64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      BINARY: target/${{ matrix.target }}/release/postil${{ matrix.suffix }}
    steps:
      - name: Keep the line ends of the files that the binary embeds
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Build the extension without a binary, for the archive
        working-directory: vscode
        run: npm ci && npm run package
      - run: scripts/package --target ${{ matrix.target }} --vsix vscode/postil.vsix --out dist
      - name: Try the binary
        run: |
          "$BINARY" why Cargo.toml:1
      - name: Build the extension that carries the binary
        working-directory: vscode
        run: |
          node scripts/package.mjs --binary "../$BINARY" --target ${{ matrix.vscode }}
          mv postil-${{ matrix.vscode }}.vsix ../dist
      - name: Publish the extension without a binary once
        if: matrix.vscode == 'linux-x64'
        run: mv vscode/postil.vsix dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
