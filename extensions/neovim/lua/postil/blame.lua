-- `:Postil blame`: a scroll-bound split that names, for each line, the commit that explains it.
-- It belongs to a window, not to a buffer, and so follows that window to other files and revisions.

local ask = require('postil.ask')
local diff = require('postil.diff')
local history = require('postil.history')
local postil = require('postil')
local revision = require('postil.revision')
local view = require('postil.view')

local M = {}

--- Wrapped or folded lines would put the two windows out of step.
local BOUND = { scrollbind = true, wrap = false, foldenable = false }

--- Room for a short sha and the server's widest margin.
local WIDTH = 58

local current_namespace = vim.api.nvim_create_namespace('postil.blame.current')
local padding_namespace = vim.api.nvim_create_namespace('postil.blame.padding')

---@class postil.Blame
---@field code integer The window that is blamed.
---@field margin integer The split's window.
---@field buffer integer The split's buffer.
---@field group integer
---@field ask fun(command: string, arguments: any[], on_done: fun(problem: string?, answer: any))
---@field shas table<integer, string?> By line.
---@field owns_tab boolean
---@field bound? { buffer: integer, options: table<string, any> } The code, with its options from before.
local Blame = {}
Blame.__index = Blame

---@type table<integer, postil.Blame> By either window.
local open = {}

--- Gives the code its options back. Neovim keeps a window's options with a buffer that has left it,
--- so such a buffer gets them when it is next shown.
function Blame:unbind()
  local bound = self.bound
  self.bound = nil
  if not bound or not vim.api.nvim_buf_is_valid(bound.buffer) then
    return
  end
  if vim.fn.winbufnr(self.code) == bound.buffer then
    return view.set_options(self.code, bound.options)
  end
  vim.api.nvim_create_autocmd('BufWinEnter', {
    buffer = bound.buffer,
    once = true,
    callback = function()
      view.set_options(0, bound.options)
    end,
  })
end

function Blame:bind()
  self:unbind()
  self.bound = { buffer = vim.api.nvim_win_get_buf(self.code), options = {} }
  for name in pairs(BOUND) do
    self.bound.options[name] = vim.wo[self.code][name]
  end
  view.set_options(self.code, BOUND)
  view.set_options(self.margin, {
    winbar = vim.wo[self.code].winbar ~= '' and ' ' or '',
    scrolloff = vim.wo[self.code].scrolloff,
  })
  self:draw({ lines = {}, commits = {} }, '…')
  self:refresh()
end

function Blame:close()
  if not open[self.code] then
    return
  end
  open[self.code], open[self.margin] = nil, nil
  vim.api.nvim_del_augroup_by_id(self.group)
  self:unbind()
  if vim.api.nvim_win_is_valid(self.margin) then
    local was_inside = vim.api.nvim_get_current_win() == self.margin
    -- The last window cannot close, so it takes the code's place.
    if not pcall(vim.api.nvim_win_close, self.margin, true) then
      view.set_options(self.margin, { winfixbuf = false })
      vim.fn.win_execute(self.margin, 'enew')
    elseif was_inside then
      vim.fn.win_gotoid(self.code)
    end
  end
end

---@return boolean
function Blame:is_showing()
  return self.bound ~= nil
    and vim.fn.winbufnr(self.code) == self.bound.buffer
    and vim.api.nvim_win_is_valid(self.margin)
end

--- Matches the virtual lines that other plugins put between the lines of code.
function Blame:pad()
  vim.api.nvim_buf_clear_namespace(self.buffer, padding_namespace, 0, -1)
  local marks = vim.api.nvim_buf_get_extmarks(self.bound.buffer, -1, 0, -1, { type = 'virt_lines', details = true })
  for _, mark in ipairs(marks) do
    local details = assert(mark[4])
    vim.api.nvim_buf_set_extmark(self.buffer, padding_namespace, mark[2], 0, {
      virt_lines = vim.fn['repeat']({ { { '' } } }, #details.virt_lines),
      virt_lines_above = details.virt_lines_above,
      strict = false,
    })
  end
end

--- Brings the other window's view and cursor to those of `leader`, and marks the lines of the cursor's commit.
---@param leader integer
function Blame:align(leader)
  self:pad()
  local seen = vim.api.nvim_win_call(leader, vim.fn.winsaveview)
  vim.api.nvim_win_call(leader == self.code and self.margin or self.code, function()
    vim.fn.winrestview({ topline = seen.topline, topfill = seen.topfill, lnum = seen.lnum })
  end)
  vim.api.nvim_buf_clear_namespace(self.buffer, current_namespace, 0, -1)
  local sha = self.shas[seen.lnum]
  for line = seen.topline, sha and vim.fn.line('w$', self.margin) or 0 do
    if self.shas[line] == sha then
      vim.api.nvim_buf_set_extmark(self.buffer, current_namespace, line - 1, 0, { line_hl_group = 'PostilCurrent' })
    end
  end
end

---@param blame { lines: { line: integer, sha: string? }[], commits: { sha: string, margin: string }[] }
---@param unknown string What stands beside a line without a commit.
function Blame:draw(blame, unknown)
  local margins, rows = {}, {}
  for _, commit in ipairs(blame.commits) do
    margins[commit.sha] = commit.margin
  end
  self.shas = {}
  for _, line in ipairs(blame.lines) do
    self.shas[line.line] = line.sha
  end
  for line = 1, vim.api.nvim_buf_line_count(self.bound.buffer) do
    local sha = self.shas[line]
    local repeated = sha == self.shas[line - 1] and 'PostilQuiet' or nil
    rows[line] = sha and { { sha:sub(1, 8), repeated or 'PostilSha' }, { ' ' .. margins[sha], repeated } }
      or { { unknown, 'PostilQuiet' } }
  end
  view.fill(self.buffer, rows)
  self:align(self.code)
end

function Blame:refresh()
  if not self:is_showing() then
    return
  end
  local buffer = self.bound.buffer
  local tick = vim.b[buffer].changedtick
  self.ask('blame', { postil.place(buffer) }, function(problem, blame)
    -- An edit made meanwhile brings another refresh.
    if not self:is_showing() or self.bound.buffer ~= buffer or vim.b[buffer].changedtick ~= tick then
      return
    end
    if problem then
      self:close()
      return ask.complain(problem)
    end
    vim.b[self.buffer].postil_root = blame.root
    self:draw(blame, 'Not committed yet')
  end)
end

--- Follows the code's window to whatever it shows now.
function Blame:follow()
  if not open[self.code] or self:is_showing() then
    return
  end
  local buffer = vim.fn.winbufnr(self.code)
  if buffer > 0 and postil.place(buffer) and vim.api.nvim_win_is_valid(self.margin) then
    self:bind()
  else
    self:close()
  end
end

--- Blames the file as the commit of the cursor's line left it, or as it found it.
---@param side 'before'|'after'
function Blame:reblame(side)
  ask.send('change', { postil.place(self.bound.buffer), vim.fn.line('.') }, function(change)
    local uri = change.file and change.files[change.file + 1][side]
    if not uri then
      return ask.say(('%s added this file; there is nothing before it'):format(change.commit.short))
    end
    local buffer = revision.load(uri)
    if self:is_showing() then
      vim.api.nvim_win_call(self.code, function()
        vim.cmd("normal! m'")
        vim.cmd('keepjumps hide buffer ' .. buffer)
      end)
      view.reveal(self.code, side == 'after' and change.line or change.before_line)
      self:follow()
    end
  end)
end

--- A float by the cursor, until that moves. Neovim's own would be no wider than the split.
---@param commit postil.Step
local function show_message(commit)
  local buffer = view.scratch('postil-preview')
  view.fill(buffer, view.commit_rows(commit))
  local width = math.max(1, math.min(vim.o.columns - 4, 100))
  local config = { relative = 'cursor', row = 1, col = 0, width = width, height = 1, focusable = false }
  local window = view.float(buffer, config)
  view.set_options(window, { wrap = true, linebreak = true, breakindent = true })
  local above, below = vim.fn.winline() - 1, vim.fn.winheight(0) - vim.fn.winline()
  local height = vim.api.nvim_win_text_height(window, {}).all
  if height + 2 > below and above > below then
    config.anchor, config.row, below = 'SW', 0, above
  end
  config.height = math.max(1, math.min(height, below - 2))
  vim.api.nvim_win_set_config(window, config)
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'BufLeave', 'BufWipeout' }, {
    buffer = 0,
    once = true,
    callback = vim.schedule_wrap(function()
      if vim.api.nvim_win_is_valid(window) then
        vim.api.nvim_win_close(window, true)
      end
    end),
  })
end

function Blame:map_keys()
  local function on_line(run)
    return function()
      run(postil.place(self.bound.buffer), vim.fn.line('.'))
    end
  end
  local function jump(key)
    return function()
      vim.fn.win_execute(self.code, ('hide normal! %d%s'):format(vim.v.count1, vim.keycode(key)))
      self:follow()
      if self:is_showing() then
        self:align(self.code)
      end
    end
  end
  local function leave()
    self:close()
    if self.owns_tab then
      view.back()
    end
  end
  view.map(self.buffer, 'postil-blame', {
    ['<CR>'] = on_line(function(place, line)
      diff.open({ place, line })
    end),
    gh = on_line(history.open),
    K = on_line(function(place, line)
      ask.send('change', { place, line }, function(change)
        if vim.api.nvim_get_current_win() == self.margin and vim.fn.line('.') == line then
          show_message(change.commit)
        end
      end)
    end),
    ['-'] = function()
      self:reblame('after')
    end,
    ['~'] = function()
      self:reblame('before')
    end,
    ['<C-o>'] = jump('<C-o>'),
    ['<C-i>'] = jump('<C-i>'),
    q = leave,
    gq = leave,
  })
end

function Blame:listen()
  local function on(events, pattern, callback)
    vim.api.nvim_create_autocmd(events, { group = self.group, pattern = pattern, callback = callback })
  end
  on({ 'CursorMoved', 'CursorMovedI', 'DiagnosticChanged' }, '*', function()
    local window = vim.api.nvim_get_current_win()
    if open[window] == self and self:is_showing() then
      self:align(window)
    end
  end)
  -- 'scrollbind' misses a window that the mouse scrolls, or that another split makes smaller.
  on('WinScrolled', '*', function()
    local scrolled = vim.tbl_filter(function(window)
      return open[window] == self and vim.v.event[tostring(window)] ~= nil
    end, { vim.api.nvim_get_current_win(), self.code, self.margin })
    if scrolled[1] and self:is_showing() then
      self:align(scrolled[1])
    end
  end)
  on(
    { 'BufWinEnter', 'WinClosed' },
    '*',
    vim.schedule_wrap(function()
      self:follow()
    end)
  )
  on('WinNew', '*', function()
    -- A split of the code would inherit the binding, and keep it.
    local is_split = vim.api.nvim_get_current_win() ~= self.code and vim.fn.win_gettype() == ''
    if is_split and self.bound and vim.api.nvim_get_current_buf() == self.bound.buffer then
      view.set_options(0, self.bound.options)
    end
  end)
  -- Otherwise `:quit` in the code would leave the split alone on the screen.
  on('QuitPre', '*', function()
    if vim.api.nvim_get_current_win() == self.code then
      self:close()
    end
  end)
  on('User', 'PostilChanged', function(event)
    if self.bound and (event.data.buffer or self.bound.buffer) == self.bound.buffer then
      self:refresh()
    end
  end)
end

--- Closes the split that the current window has, or is.
---@return boolean closed
function M.close()
  local blame = open[vim.api.nvim_get_current_win()]
  if blame then
    blame:close()
  end
  return blame ~= nil
end

--- Moves from a split to its code, which is what commands given there are about.
function M.enter_code()
  local blame = open[vim.api.nvim_get_current_win()]
  if blame then
    vim.fn.win_gotoid(blame.code)
  end
end

--- Opens the split beside the current window, and enters it.
function M.open()
  -- A diff's filler lines and folds cannot be matched, so that side gets a tab page to itself.
  local owns_tab = vim.wo.diff
  if owns_tab then
    local line = vim.fn.line('.')
    view.open_tab(vim.api.nvim_get_current_buf())
    revision.label()
    view.reveal(0, line)
  end
  -- All the scroll-bound windows of a tab page move as one, so it can have only one split.
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    if open[window] then
      open[window]:close()
    end
  end
  local code, buffer = vim.api.nvim_get_current_win(), view.scratch('postil-blame')
  local width = math.max(1, math.min(WIDTH, math.floor(vim.api.nvim_win_get_width(code) * 0.45)))
  local margin = vim.api.nvim_open_win(buffer, false, { split = 'left', win = code, width = width })
  view.strip(margin)
  view.set_options(margin, BOUND)
  view.set_options(
    margin,
    { winfixwidth = true, winfixbuf = true, statusline = ' Blame%=%<<CR> diff  ~ before  q close  g? help ' }
  )
  local blame = setmetatable({
    code = code,
    margin = margin,
    buffer = buffer,
    group = vim.api.nvim_create_augroup('postil.blame.' .. margin, {}),
    ask = ask.latest(),
    shas = {},
    owns_tab = owns_tab,
  }, Blame)
  open[code], open[margin] = blame, blame
  blame:map_keys()
  blame:listen()
  blame:bind()
  vim.fn.win_gotoid(margin)
end

return M
