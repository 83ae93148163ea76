# shellcheck shell=bash
# Sourced by install-tools, once Node is there.

ensure codex from_npm @openai/codex@0.177.3
ensure gemini from_npm @google/gemini-cli@0.72.0
ensure copilot from_npm @github/copilot@1.0.102
ensure opencode from_npm opencode-ai@1.19.5
# The program alone: `cline` starts the same one, and also brings a large SDK that it does not use.
ensure cline from_npm "@cline/cli-$("$POSTIL_TEST_TOOLS/node/bin/node" -p 'process.platform + "-" + process.arch')@3.0.76"
# Cursor runs hooks in it on Windows.
ensure powershell from_conda_forge powershell=7.6.6
