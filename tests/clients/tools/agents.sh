# shellcheck shell=bash
# Sourced by install-tools, once Node is there.

ensure codex from_npm @openai/codex@0.177.3
ensure gemini from_npm @google/gemini-cli@0.72.0
