"""The public names of a binary, as lines that a later build must give too."""

import json
import re
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from answers import all_notes
from fixture import restore
from machine import Machine, new_machine
from protocols import lsp, mcp

TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "integer", float: "number"}

# Help leaves these out, but an older `update`, editors and installed git hooks run them.
HIDDEN = ["refresh", "lsp --stdio", "sync --background"]

# The binary does not list what follows, so each is tried on it.
LEVELS = ["error", "warning", "information", "hint", "off", "warn", "info"]
DIAGNOSTICS = ["guard", "reverted", "secret", "missingChange", "stale", "lost", "noteFile", "notes"]
DIAGNOSTICS += ["brokenReference", "removedFix", "changedNote", "guardRemoved"]
SWITCHES = [
    "hover",
    "inlayHints",
    "commandLinks",
    "notifications",
    "lenses.notes",
    "lenses.coChanges",
    "lenses.pending",
]
SETTING_VALUES = {
    "review.agent_notes": ["rules", "all", "none"],
    "llm.provider": [
        "agent",
        "ollama",
        "openai-compatible",
        "openai",
        "anthropic",
        "gemini",
        "llama.cpp",
        "local",
    ],
}


def commands(machine: Machine, _: Path) -> Iterator[str]:
    yield from command_and_below(machine, ["postil"])
    for hidden in HIDDEN:
        if machine.run("postil", *hidden.split(), "--help", allowed=(0, 2)).returncode == 0:
            yield f"postil {hidden}"


def command_and_below(machine: Machine, words: list[str]) -> Iterator[str]:
    command, position = " ".join(words), 0
    text = machine.run(*words, "-h").stdout
    yield command
    for heading, body in re.findall(r"^(\w[\w ]*):\n((?: .*\n)+)", text, re.MULTILINE):
        # An entry's description may run on over lines that are indented further.
        for entry in re.findall(r"^ {2,6}(\S.*(?:\n {7,}.*)*)", body, re.MULTILINE):
            usage = re.split(r"\s{2,}", entry)[0]
            listed = re.search(r"\[possible values: (.*?)\]", " ".join(entry.split()))
            values = listed[1].split(", ") if listed else []
            # The first page has a heading for each group of commands.
            is_command = heading == "Commands" or (len(words) == 1 and not usage.startswith("-"))
            if is_command and usage != "help":
                yield from command_and_below(machine, [*words, usage])
            elif heading == "Arguments":
                position += 1
                yield from argument(f"{command} ${position}", usage, values)
            elif usage.startswith("-"):
                for flag in re.findall(r"(?<!\S)--?\w[\w-]*", usage):
                    yield from argument(f"{command} {flag}", usage, values)


def argument(name: str, usage: str, values: list[str]) -> Iterator[str]:
    """What it allows, a line each, so that allowing more takes no line away."""
    yield name
    if "<" in usage or "[" in usage:
        yield f"{name} takes a value"
    if "<" not in usage or "[" in usage:
        yield f"{name} needs no value"
    if "..." in usage:
        yield f"{name} takes several"
    yield from (f"{name} = {value}" for value in values)


def fields(value: Any, path: str = "") -> Iterator[str]:
    """A field that is null gets no type, so it may have any later."""
    yield path or "."
    if value is not None:
        yield f"{path or '.'} {TYPES[type(value)]}"
    if isinstance(value, dict):
        for key, member in value.items():
            yield from fields(member, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, f"{path}[]")


def json_fields(machine: Machine, fixture: Path) -> Iterator[str]:
    ids = {note["title"]: note["id"] for note in all_notes(machine)}
    for line in (fixture / "calls.txt").read_text().splitlines():
        if not line or line.startswith("#"):
            continue
        name, call = re.sub(r"\{(\w[\w ]*)\}", lambda title: ids[title[1]], line).split(": ", 1)
        if name == "sh":
            machine.run("sh", "-c", call)
            continue
        if name.startswith("lsp "):
            with lsp(machine) as server:
                request = {"command": name.removeprefix("lsp "), "arguments": json.loads(call)}
                answer = server.request("workspace/executeCommand", request)
        elif name.startswith("failing "):
            answer = json.loads(machine.run("postil", "--json", *shlex.split(call), allowed=(2,)).stdout)
        else:
            answer = machine.postil(*shlex.split(call))
        yield from (f"{name}: {field}" for field in fields(answer))


def mcp_names(machine: Machine, _: Path) -> Iterator[str]:
    with mcp(machine) as server:
        tools = server.request("tools/list", {})["tools"]
        prompts = server.request("prompts/list", {})["prompts"]
    yield from (f"prompt {prompt['name']}" for prompt in prompts)
    for tool in tools:
        name, schema = f"tool {tool['name']}", tool["inputSchema"]
        yield name
        if tool.get("annotations", {}).get("readOnlyHint"):
            yield f"{name} is read-only"
        yield from (f"{name} requires {key}" for key in schema.get("required", []))
        for key, shape in schema["properties"].items():
            yield f"{name} input {key} {shape['type']}"
            if "items" in shape:
                yield f"{name} input {key}[] {shape['items']['type']}"
            yield from (f"{name} input {key} = {value}" for value in shape.get("enum", []))


def lsp_names(machine: Machine, _: Path) -> Iterator[str]:
    def accepts(keys: list[str], value: Any) -> bool:
        settings: dict[str, Any] = {}
        for section, _, name in (key.rpartition(".") for key in keys):
            (settings.setdefault(section, {}) if section else settings)[name] = value
        with lsp(machine, settings) as server:
            pass
        return all(message["method"] != "window/showMessage" for message in server.notifications)

    with lsp(machine, {"inlayHints": True}) as server:
        capabilities = server.greeting["capabilities"]
    yield from (f"capability {name}" for name in capabilities)
    yield from (f"command {name}" for name in capabilities["executeCommandProvider"]["commands"])
    kinds: list[tuple[list[str], list[Any]]] = [
        (SWITCHES, [True, False]),
        ([f"diagnostics.{name}" for name in DIAGNOSTICS], LEVELS),
    ]
    for keys, values in kinds:
        # An unknown key is ignored, so a known one shows by the warning that a wrong value gets.
        known = [key for key in keys if not accepts([key], 0.5)]
        for value in values:
            if accepts(known, value):
                yield from (f"setting {key} = {json.dumps(value)}" for key in known)


def setting_names(machine: Machine, _: Path) -> Iterator[str]:
    def variable(key: str) -> str:
        return "POSTIL_" + key.upper().replace(".", "_")

    variables = {}
    for setting in machine.postil("config", "list")["settings"]:
        key, value = setting["key"], setting["value"]
        yield f"{key} {TYPES[type(value)]}"
        variables[variable(key)] = str(value).lower() if value not in ("", []) else "example"
    for setting in machine.postil("config", "list", env=variables)["settings"]:
        if variable(setting["key"]) in setting["origin"]:
            yield f"{setting['key']} from {variable(setting['key'])}"
    for key, values in SETTING_VALUES.items():
        for value in values:
            if machine.run("postil", "config", "set", key, value, allowed=(0, 2)).returncode == 0:
                yield f"{key} = {value}"


LISTS: dict[str, Callable[[Machine, Path], Iterator[str]]] = {
    "commands": commands,
    "json": json_fields,
    "mcp": mcp_names,
    "lsp": lsp_names,
    "settings": setting_names,
}


def names(kind: str, fixture: Path, binary: Path) -> set[str]:
    with new_machine(binary) as machine:
        restore(fixture, machine)
        return set(LISTS[kind](machine, fixture))


def essential(lines: set[str]) -> list[str]:
    """Sorted, without a line that a longer one implies."""
    return sorted(lines - {line.rpartition(" ")[0] for line in lines})


def breaks(saved: set[str], found: set[str]) -> Iterator[str]:
    """Names may only be added. What a tool requires may only be taken away."""
    yield from (f"gone or changed: {line}" for line in sorted(saved - found) if " requires " not in line)
    for line in sorted(found - saved):
        tool, requires, _ = line.partition(" requires ")
        if requires and any(old.startswith(f"{tool} ") or old == tool for old in saved):
            yield f"new demand: {line}"
