-- A commit in a tab page of its own: its message and files above, and one file in diff mode below.

local ask = require('postil.ask')
local revision = require('postil.revision')
local view = require('postil.view')

local M = {}

---@class postil.Diff
---@field change postil.Change
---@field panel integer The window with the message and files.
---@field file integer? The one shown, from 1.
---@field first_row integer? The panel's line for the first file.

---@type table<integer, postil.Diff> By tab page.
local diffs = {}

---@param diff postil.Diff
local function draw_panel(diff)
  local rows = view.commit_rows(diff.change.commit)
  table.insert(rows, {})
  diff.first_row = #rows + 1
  for number, file in ipairs(diff.change.files) do
    table.insert(rows, {
      { number == diff.file and '> ' or '  ' },
      { file.renamed_from and file.renamed_from .. ' → ' or '', 'PostilQuiet' },
      { file.path, 'Directory' },
      { (' +%d'):format(file.added), 'Added' },
      { (' -%d'):format(file.removed), 'Removed' },
    })
  end
  view.fill(vim.api.nvim_win_get_buf(diff.panel), rows)
  local place = diff.file and ('file %d of %d'):format(diff.file, #diff.change.files) or 'no changes'
  local keys = ']f [f files  <CR> dig on  gb blame  gh history  q back  g? help'
  view.set_options(diff.panel, { statusline = (' %s, %s%%=%%<%s '):format(diff.change.commit.short, place, keys) })
  local height = vim.api.nvim_win_text_height(diff.panel, {}).all
  vim.api.nvim_win_set_height(diff.panel, math.min(height, math.max(4, math.floor(vim.o.lines / 4))))
end

---@param by integer
local function step(by)
  local diff = diffs[vim.api.nvim_get_current_tabpage()]
  if diff and diff.file then
    M.show_file(diff, (diff.file - 1 + by * vim.v.count1) % #diff.change.files + 1)
  end
end

local FILE_KEYS = {
  [']f'] = function()
    step(1)
  end,
  ['[f'] = function()
    step(-1)
  end,
}

--- Puts the cursor on the first difference of the current window.
local function to_first_change()
  vim.cmd('normal! gg')
  if vim.wo.diff and vim.fn.diff_hlID(1, 1) == 0 and vim.fn.diff_filler(1) == 0 then
    vim.cmd('silent! normal! ]c')
  end
  vim.cmd('normal! zz')
end

--- A file that the commit added or deleted has one side, which gets the whole width.
---@param diff postil.Diff
---@param number integer
function M.show_file(diff, number)
  local change = diff.change
  local file = change.files[number]
  if not vim.api.nvim_win_is_valid(diff.panel) then
    return ask.complain("the commit's window was closed; open the commit again")
  end
  vim.api.nvim_set_current_win(diff.panel)
  vim.cmd('diffoff! | silent only')
  diff.file = number

  local windows = {}
  local function open_side(uri, title, line)
    local buffer = revision.load(uri)
    local where = windows[1] and { split = 'right', win = windows[1].id } or { split = 'below', win = diff.panel }
    local window = vim.api.nvim_open_win(buffer, true, where)
    view.map(buffer, 'postil-revision', FILE_KEYS)
    view.set_options(
      window,
      { winbar = (' %s %s: %%<%s'):format(title[1], change.commit.short, view.literal(title[2])) }
    )
    table.insert(windows, { id = window, line = line })
  end
  if file.before then
    open_side(
      file.before,
      { file.after and 'Before' or 'Deleted by', file.renamed_from or file.path },
      change.before_line
    )
  end
  if file.after then
    open_side(file.after, { file.before and 'After' or 'Added by', file.path }, change.line)
  end
  draw_panel(diff)
  if #windows == 2 then
    for _, window in ipairs(windows) do
      vim.fn.win_execute(window.id, 'diffthis')
    end
  end
  if number - 1 ~= change.file then
    return to_first_change()
  end
  for _, window in ipairs(windows) do
    view.reveal(window.id, window.line)
  end
end

---@param change postil.Change
local function show(change)
  for tab in pairs(diffs) do
    diffs[tab] = vim.api.nvim_tabpage_is_valid(tab) and diffs[tab] or nil
  end
  local buffer = view.scratch('postil-commit', change.root)
  view.open_tab(buffer)
  local diff = { change = change, panel = vim.api.nvim_get_current_win() }
  diffs[vim.api.nvim_get_current_tabpage()] = diff
  view.strip(diff.panel)
  view.set_options(diff.panel, { wrap = true, linebreak = true, breakindent = true, winfixheight = true, winbar = '' })
  view.map(buffer, 'postil-diff', FILE_KEYS)
  view.map(buffer, 'postil-diff', {
    q = view.back,
    gq = view.back,
    ['<CR>'] = function()
      local number = vim.fn.line('.') - diff.first_row + 1
      if change.files[number] then
        M.show_file(diff, number)
      end
    end,
  })
  if change.file then
    M.show_file(diff, change.file + 1)
  else
    draw_panel(diff)
  end
end

--- Opens a commit.
---@param arguments any[] Those of the server's `change`: a place, then a revision, a line or both.
---@param replace? boolean Whether it takes the place of a commit that the tab page shows.
function M.open(arguments, replace)
  require('postil').execute('change', arguments, function(problem, change)
    if not problem then
      if replace and diffs[vim.api.nvim_get_current_tabpage()] then
        view.back()
      end
      show(change)
    elseif tostring(arguments[2]):find('^[#!]%d+$') then
      -- A pull request that never landed has no commit, but it has a report.
      ask.send('showCommit', arguments)
    else
      ask.complain(problem)
    end
  end)
end

return M
