"""Real Neovim, whose only configuration is what `postil install neovim` wrote."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from sandbox import PATIENCE, Sandbox, installed
from waiting import eventually

DRAWN_LENSES = """vim.tbl_map(
    function(mark) return { mark[2] + 1, mark[4].virt_text[1][1] } end,
    vim.api.nvim_buf_get_extmarks(
        0, vim.api.nvim_create_namespace('postil.lenses'), 0, -1, { details = true }))"""

FLOATING_TEXT = """vim.iter(vim.api.nvim_list_wins())
    :filter(function(window) return vim.fn.win_gettype(window) == 'popup' end)
    :map(function(window) return vim.fn.getbufline(vim.fn.winbufnr(window), 1, '$') end)
    :flatten():join('\\n')"""

SCREEN = """vim.cmd('redraw!') and vim.tbl_map(function(row)
    return vim.iter(vim.fn.range(1, vim.o.columns))
        :map(function(column) return vim.fn.screenstring(row, column) end):join('')
end, vim.fn.range(1, vim.o.lines))"""


class InstalledNeovim:
    def __init__(self, case: unittest.TestCase, box: Sandbox, *files: str, init: str | None = None) -> None:
        self.nvim, self.box = installed(case, "Neovim", "neovim/bin/nvim"), box
        box.postil("install", "neovim")
        if init is not None:
            config = box.home / ".config/nvim"
            config.mkdir(parents=True)
            (config / "init.lua").write_text(init)
        self.socket = Path(tempfile.mkdtemp(dir=box.root), "nvim")
        self.process = subprocess.Popen(
            [self.nvim, "--headless", "-n", "-i", "NONE", "--listen", self.socket, *files],
            cwd=box.repo,
            env=box.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        case.addCleanup(self.close)
        eventually(self.socket.exists)
        eventually(lambda: self.lua("vim.v.vim_did_enter"))

    def close(self) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE)

    def lua(self, expression: str, argument: str = "") -> Any:
        """The value of a Lua expression, which knows `argument` as `_A`."""
        quoted = (text.replace("'", "''") for text in (f"vim.json.encode({{ ({expression}) }})", argument))
        call = "luaeval('{}', '{}')".format(*quoted)
        answer = self.box.run(
            self.nvim, "--clean", "--headless", "--server", self.socket, "--remote-expr", call
        )
        return next(iter(json.loads(answer)), None)

    def keys(self, keys: str) -> None:
        """Types normal-mode keys as one undoable step."""
        self.lua("vim.api.nvim_feedkeys(vim.keycode(_A), 'tx', false)", keys)

    def text(self) -> str:
        return "\n".join(self.lua("vim.fn.getline(1, '$')"))

    def screen(self) -> str:
        return "\n".join(self.lua(SCREEN))

    def wait_for_row(self, *texts: str) -> None:
        """Waits until one row of the screen shows all of `texts`."""
        eventually(
            self.screen, lambda screen: any(all(text in row for text in texts) for row in screen.split("\n"))
        )

    def cursor(self) -> tuple[str, str]:
        """The name of the current buffer, or else its filetype, and the text of the cursor's line."""
        name, filetype, line = self.lua("{ vim.fn.bufname(), vim.bo.filetype, vim.fn.getline('.') }")
        return name or filetype, line

    def wait_for_cursor(self, name: str, text: str) -> None:
        eventually(self.cursor, lambda at: name in at[0] and text in at[1])

    def choose(self, text: str) -> None:
        """Answers the next `vim.ui.select`, which would wait for a key, with the item that shows `text`."""
        self.lua(
            """rawset(vim.ui, 'select', function(items, options, on_choice)
                on_choice(vim.iter(items):find(function(item)
                    return options.format_item(item):find(_A, 1, true)
                end))
            end) and true""",
            text,
        )

    def messages(self) -> str:
        return self.lua("vim.fn.execute('messages')")

    def servers(self) -> list[int]:
        """The ids of the servers attached to the current buffer."""
        return self.lua("vim.tbl_map(function(c) return c.id end, vim.lsp.get_clients({ bufnr = 0 }))")

    def diagnostics(self) -> list[dict[str, Any]]:
        return self.lua("vim.diagnostic.get(0)")

    def lens_lines(self, text: str) -> list[int]:
        return [line for line, title in self.lua(DRAWN_LENSES) if text in title]

    def wait_for_lens(self, text: str, line: int) -> None:
        eventually(lambda: self.lens_lines(text), lambda lines: lines == [line])

    def wait_for_hover(self, line: int, text: str) -> str:
        def look() -> str:
            # K is the manual's key until a server is attached, and enters a hover that is open.
            if not (shown := self.lua(FLOATING_TEXT)) or text not in shown:
                self.lua("vim.cmd('fclose!')")
                self.keys(f"{line}G^K")
            return shown

        eventually(self.servers)
        hover = eventually(look, lambda shown: text in shown)
        self.lua("vim.cmd('fclose!')")
        return hover

    def quickfix(self, command: str) -> list[tuple[str, int, str]]:
        """Runs `:Postil COMMAND`, and gives the file (or commit), line and text of what it lists."""
        self.lua("vim.fn.setqflist({}, 'f')")
        self.keys(f":Postil {command}<CR>")
        return [
            (
                entry["module"] or Path(self.lua(f"vim.fn.bufname({entry['bufnr']})")).name,
                entry["lnum"],
                entry["text"],
            )
            for entry in eventually(lambda: self.lua("vim.fn.getqflist()"))
        ]
