# shellcheck shell=bash
# Sourced by install-tools, after it has installed Node.js: VS Code in a browser, and what drives it.
ensure code-server from_conda_forge code-server=4.114.0
ensure playwright from_npm playwright-core@1.66.1
