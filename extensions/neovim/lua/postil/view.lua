-- What the plugin's own buffers, windows and tab pages have in common.

local M = {}

local namespace = vim.api.nvim_create_namespace('postil.view')

---@alias postil.Row [string, string?][] The pieces of one line, each with its highlight group.

---@param filetype string
---@param root string? The repository that commands given in the buffer are about.
---@return integer
function M.scratch(filetype, root)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden, vim.bo[buffer].modifiable, vim.bo[buffer].undolevels = 'wipe', false, -1
  vim.b[buffer].postil_root = root
  vim.bo[buffer].filetype = filetype
  return buffer
end

---@param buffer integer
---@param lines string[]
function M.set_lines(buffer, lines)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable, vim.bo[buffer].modified = false, false
end

---@param buffer integer
---@param rows postil.Row[]
function M.fill(buffer, rows)
  local lines, marks = {}, {}
  for number, row in ipairs(rows) do
    local line = ''
    for _, piece in ipairs(row) do
      local start = #line
      line = line .. piece[1]:gsub('\n', ' ')
      if piece[2] then
        table.insert(marks, { number - 1, start, { end_col = #line, hl_group = piece[2] } })
      end
    end
    lines[number] = line
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  M.set_lines(buffer, lines)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, unpack(mark))
  end
end

---@param text string
---@param group? string
---@return postil.Row[]
function M.rows(text, group)
  return vim.tbl_map(function(line)
    return { { line, group } }
  end, vim.split(text, '\r?\n', { trimempty = true }))
end

--- A commit as the server words it, with its subject and what it did to the line picked out.
---@param step postil.Step
---@return postil.Row[]
function M.commit_rows(step)
  local rows = M.rows(step.text)
  local groups = { [step.subject] = 'PostilTitle' }
  groups['- ' .. vim.trim(step.before or '')], groups['+ ' .. vim.trim(step.after or '')] = 'Removed', 'Added'
  for number, row in ipairs(rows) do
    row[1][2] = number == 1 and 'PostilSha' or groups[vim.trim(row[1][1])]
  end
  return rows
end

--- As |:setlocal| does.
---@param window integer
---@param options table<string, any>
function M.set_options(window, options)
  for name, value in pairs(options) do
    vim.api.nvim_set_option_value(name, value, { win = window, scope = 'local' })
  end
end

--- Takes from a split the columns and modes that it inherited from a window of code.
---@param window integer
function M.strip(window)
  M.set_options(window, {
    number = false,
    relativenumber = false,
    signcolumn = 'no',
    statuscolumn = '',
    foldcolumn = '0',
    foldenable = false,
    colorcolumn = '',
    list = false,
    spell = false,
  })
end

--- Opens a floating window with a border, the user's own if there is one.
---@param buffer integer
---@param config vim.api.keyset.win_config
---@return integer window
function M.float(buffer, config)
  local has_border = vim.o.winborder ~= '' and vim.o.winborder ~= 'none'
  local look = { style = 'minimal', border = not has_border and 'rounded' or nil }
  local window = vim.api.nvim_open_win(buffer, false, vim.tbl_extend('error', config, look))
  M.set_options(window, { winfixbuf = true, winbar = '', foldenable = false, scrollbind = false, cursorbind = false })
  return window
end

--- Text for a 'winbar' or 'statusline', in which `%` would start an expression.
---@param text string
---@return string
function M.literal(text)
  return (vim.fn.strtrans(text):gsub('%%', '%%%%'))
end

---@param buffer integer
---@param help string The tag that `g?` opens.
---@param keys table<string, string|function>
function M.map(buffer, help, keys)
  local options = { buffer = buffer, nowait = true, desc = 'See :help ' .. help }
  for key, action in pairs(keys) do
    vim.keymap.set('n', key, action, options)
  end
  vim.keymap.set('n', 'g?', ('<Cmd>help %s<CR>'):format(help), options)
end

--- Puts the cursor on a line, or as near as the buffer allows, in the middle of the window.
---@param window integer
---@param line integer
function M.reveal(window, line)
  vim.api.nvim_win_call(window, function()
    vim.fn.cursor(math.max(line, 1), 1)
    vim.cmd('normal! ^zvzz')
  end)
end

--- Shows a buffer in a new tab page, from which `back` returns to the current window.
---@param buffer integer
function M.open_tab(buffer)
  local origin = vim.api.nvim_get_current_win()
  vim.cmd('tab sbuffer ' .. buffer)
  vim.cmd('diffoff')
  vim.t.postil_origin = origin
end

--- Closes the tab page if `open_tab` made it.
---@return boolean closed
function M.back()
  local origin = vim.t.postil_origin
  if not origin or vim.fn.tabpagenr('$') == 1 then
    return false
  end
  vim.cmd('diffoff! | tabclose')
  vim.fn.win_gotoid(origin)
  return true
end

function M.define_highlights()
  for group, target in pairs({
    PostilLens = 'LspCodeLens',
    PostilAnnotation = 'Comment',
    PostilSha = 'Identifier',
    PostilTitle = 'Title',
    PostilQuiet = 'Comment',
    PostilCurrent = 'CursorLine',
  }) do
    vim.api.nvim_set_hl(0, group, { link = target, default = true })
  end
end

return M
