# shellcheck shell=bash
# Sourced by install-tools, once Node is there.

ensure helix from_conda_forge helix=25.07.1
ensure tmux from_conda_forge tmux=3.6a
ensure lua-linter from_conda_forge lua-language-server=3.17.1
ensure mcp-sdk from_npm @modelcontextprotocol/sdk@1.32.2
