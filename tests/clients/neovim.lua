-- Neovim's whole configuration in the tests: what a user would write, then what the tests call.

vim.lsp.config('postil', { cmd = { vim.env.POSTIL_BINARY, 'lsp' }, root_markers = { '.git' } })
vim.lsp.enable('postil')
vim.lsp.codelens.enable(true)

local probe = {}

--- Types normal-mode keys as one undoable step.
function probe.keys(keys)
  vim.api.nvim_feedkeys(vim.keycode(keys), 'tx', false)
  return true
end

--- The text of the floating window that K opens on a line; empty if none opens.
function probe.hover(line)
  if #vim.lsp.get_clients({ bufnr = 0, method = 'textDocument/hover' }) == 0 then
    return ''
  end
  local function window()
    local id = vim.b.lsp_floating_preview
    return id and vim.api.nvim_win_is_valid(id) and id or nil
  end
  probe.keys(line .. 'G^K')
  if not vim.wait(5000, window) then
    return ''
  end
  local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window()), 0, -1, false)
  return table.concat(lines, '\n')
end

--- The lenses as drawn. Neovim shifts a drawn lens with the text by itself, so one counts only on a
--- row where the server's latest answer has one too.
function probe.lenses()
  vim.cmd('redraw!')
  local answered = {}
  for _, answer in ipairs(vim.lsp.codelens.get({ bufnr = 0 })) do
    answered[answer.lens.range.start.line] = true
  end
  local lenses = {}
  for name, namespace in pairs(vim.api.nvim_get_namespaces()) do
    if vim.startswith(name, 'nvim.lsp.codelens') then
      for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true })) do
        local text = ''
        for _, chunk in ipairs(mark[4].virt_lines[1]) do
          text = text .. chunk[1]
        end
        if answered[mark[2]] then
          table.insert(lenses, { line = mark[2] + 1, text = text })
        end
      end
    end
  end
  return lenses
end

function probe.diagnostics()
  return vim.tbl_map(function(diagnostic)
    return {
      line = diagnostic.lnum + 1,
      source = diagnostic.source,
      severity = vim.diagnostic.severity[diagnostic.severity],
      message = diagnostic.message,
    }
  end, vim.diagnostic.get(0))
end

function Probe(request)
  -- A hover that came late may still be open, and even have the focus.
  vim.cmd('fclose!')
  local call = vim.json.decode(request)
  return vim.json.encode(probe[call[1]](unpack(call, 2)))
end
