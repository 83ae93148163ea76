-- The history picker: the commits behind some lines in one floating window, and a preview in another.

local ask = require('postil.ask')
local diff = require('postil.diff')
local preview = require('postil.preview')
local view = require('postil.view')

local M = {}

local MAX_WIDTH = 120
local MAX_AUTHOR_WIDTH = 18

---@class postil.Timeline
---@field root string
---@field path string
---@field line integer
---@field end_line integer
---@field revision? string
---@field uncommitted boolean
---@field partial_reason? string
---@field explained_by? string
---@field steps postil.Step[]
---@field skipped { sha: string, reason: string, subject: string }[]
---@field discussion { author: string, text: string, reply: boolean }[]
---@field documents { path: string, title: string, status: string? }[]
---@field reverted { message: string }[]
---@field notes postil.Note[]

---@class postil.Choice One line of the picker: a commit, or else the fold over the upkeep.
---@field row postil.Row
---@field change? any[] What names the commit to the server's `change`, after the place.
---@field step? postil.Step

---@param text string
---@param width integer
---@return string
local function fit(text, width)
  while vim.fn.strdisplaywidth(text) > width do
    text = vim.fn.strcharpart(text, 0, math.min(width, vim.fn.strchars(text) - 1))
  end
  return text .. (' '):rep(width - vim.fn.strdisplaywidth(text))
end

---@param steps postil.Step[]
---@param field string
---@return integer
local function widest(steps, field)
  return vim.iter(steps):fold(0, function(width, step)
    return math.max(width, vim.fn.strdisplaywidth(step[field] or ''))
  end)
end

---@param timeline postil.Timeline
---@param unfolded boolean
---@return postil.Choice[]
local function choices_of(timeline, unfolded)
  local choices, upkeep = {}, #timeline.skipped
  local author_width = math.min(widest(timeline.steps, 'author'), MAX_AUTHOR_WIDTH)
  local did_width = widest(timeline.steps, 'did')
  for _, step in ipairs(timeline.steps) do
    local explains = step.sha == timeline.explained_by
    local folds = step.upkeep and not explains
    upkeep = upkeep + (folds and 1 or 0)
    if unfolded or not folds then
      local row = {
        { explains and '* ' or '  ', 'PostilTitle' },
        { step.short, 'PostilSha' },
        {
          (' %s %s %s  '):format(step.day, fit(step.author, author_width), fit(step.did or '', did_width)),
          'PostilQuiet',
        },
        { step.subject, explains and 'PostilTitle' or folds and 'PostilQuiet' or nil },
      }
      local at = step.path and step.line and { path = step.path, line = step.line } or timeline.line
      table.insert(choices, { row = row, step = step, change = { step.sha, at } })
    end
  end
  for _, skip in ipairs(unfolded and timeline.skipped or {}) do
    local row =
      { { '  ' .. skip.sha:sub(1, 8), 'PostilSha' }, { (' %s: %s'):format(skip.reason, skip.subject), 'PostilQuiet' } }
    table.insert(choices, { row = row, change = { skip.sha, timeline.line } })
  end
  if upkeep > 0 then
    local label = ('%s %d upkeep commit%s'):format(unfolded and '- hide' or '+ show', upkeep, upkeep == 1 and '' or 's')
    table.insert(choices, { row = { { label, 'PostilQuiet' } } })
  end
  return choices
end

---@param timeline postil.Timeline
---@return string
local function title_of(timeline)
  return table.concat({
    (' %s:%d'):format(timeline.path, timeline.line),
    timeline.end_line > timeline.line and '-' .. timeline.end_line or '',
    timeline.revision and ' at ' .. timeline.revision:sub(1, 8) or '',
    timeline.uncommitted and ' (edited since)' or '',
    timeline.partial_reason and (' (partial: %s)'):format(timeline.partial_reason) or '',
    ' ',
  })
end

--- The places of the list and the preview, one above the other.
---@param count integer The lines of the list.
---@return vim.api.keyset.win_config
---@return vim.api.keyset.win_config
local function layout(count)
  local width = math.max(1, math.min(vim.o.columns - 4, MAX_WIDTH))
  local room = math.max(2, vim.o.lines - vim.o.cmdheight - 7)
  local height = math.max(1, math.min(count, math.floor(room / 3)))
  local list = { relative = 'editor', row = 1, col = (vim.o.columns - width) / 2 - 1, width = width, height = height }
  return list, vim.tbl_extend('force', list, { row = height + 3, height = room - height })
end

---@param place string
---@param timeline postil.Timeline
local function pick(place, timeline)
  local unfolded = false
  local choices = choices_of(timeline, unfolded)
  local origin = vim.api.nvim_get_current_win()
  local function float(filetype, config, labels)
    local buffer = view.scratch(filetype, timeline.root)
    local window = view.float(buffer, vim.tbl_extend('error', config, labels))
    return window, buffer
  end
  local list_place, preview_place = layout(#choices)
  local list, list_buffer = float('postil-history', list_place, { title = vim.fn.strtrans(title_of(timeline)) })
  local pane, pane_buffer = float('postil-preview', preview_place, {
    footer = ' <CR> diff  za upkeep  ^D ^U scroll  q close  g? help ',
    footer_pos = 'right',
  })
  view.set_options(list, { cursorline = true, cursorlineopt = 'line', wrap = false })
  view.set_options(pane, { wrap = true, linebreak = true, breakindent = true, smoothscroll = true })

  local group = vim.api.nvim_create_augroup('postil.history.' .. list, {})
  local show_preview = preview.new(pane, place, timeline)
  local shown ---@type postil.Choice?

  local function current()
    return choices[vim.api.nvim_win_get_cursor(list)[1]]
  end

  local function follow_cursor()
    if shown ~= current() then
      shown = current()
      show_preview(shown)
    end
  end

  local function arrange()
    local above, below = layout(#choices)
    vim.api.nvim_win_set_config(list, above)
    vim.api.nvim_win_set_config(pane, below)
  end

  --- Draws the list, with the cursor on the commit `sha` if that is in it.
  local function draw(sha)
    local rows, line = {}, #choices
    for number, choice in ipairs(choices) do
      rows[number] = choice.row
      line = choice.change and choice.change[1] == sha and number or line
    end
    view.fill(list_buffer, rows)
    arrange()
    vim.api.nvim_win_set_cursor(list, { line, 0 })
    follow_cursor()
  end

  local function toggle_upkeep()
    local sha = vim.tbl_get(current(), 'change', 1)
    unfolded = not unfolded
    choices = choices_of(timeline, unfolded)
    draw(sha)
  end

  local function close()
    vim.api.nvim_clear_autocmds({ group = group })
    for _, window in ipairs({ pane, list }) do
      if vim.api.nvim_win_is_valid(window) then
        vim.api.nvim_win_close(window, true)
      end
    end
  end

  local function leave()
    close()
    vim.fn.win_gotoid(origin)
  end

  local function scroll(key)
    return function()
      vim.fn.win_execute(pane, 'normal! ' .. vim.keycode(key))
    end
  end

  for _, buffer in ipairs({ list_buffer, pane_buffer }) do
    view.map(buffer, 'postil-history', {
      ['<CR>'] = function()
        if current().change then
          diff.open({ place, unpack(current().change) })
        else
          toggle_upkeep()
        end
      end,
      ['<Tab>'] = function()
        vim.api.nvim_set_current_win(buffer == list_buffer and pane or list)
      end,
      ['<C-d>'] = scroll('<C-d>'),
      ['<C-u>'] = scroll('<C-u>'),
      za = toggle_upkeep,
      q = leave,
      gq = leave,
      ['<Esc>'] = leave,
    })
  end
  vim.api.nvim_set_current_win(list)
  draw(timeline.explained_by or vim.tbl_get(choices[1], 'change', 1))

  local tab = vim.api.nvim_get_current_tabpage()
  vim.api.nvim_create_autocmd('CursorMoved', { group = group, buffer = list_buffer, callback = follow_cursor })
  vim.api.nvim_create_autocmd('VimResized', { group = group, callback = arrange })
  vim.api.nvim_create_autocmd(
    'WinClosed',
    { group = group, pattern = { tostring(list), tostring(pane) }, callback = vim.schedule_wrap(close) }
  )
  -- The picker stays open behind a diff's tab page, so that closing the diff comes back to it.
  vim.api.nvim_create_autocmd('WinEnter', {
    group = group,
    callback = vim.schedule_wrap(function()
      local window = vim.api.nvim_get_current_win()
      if vim.api.nvim_get_current_tabpage() == tab and window ~= list and window ~= pane then
        close()
      end
    end),
  })
end

---@param place string
---@param first integer
---@param last? integer
function M.open(place, first, last)
  ask.send('timeline', { place, first, last }, function(timeline)
    if #timeline.steps + #timeline.skipped > 0 then
      return pick(place, timeline)
    end
    ask.say(timeline.partial_reason or timeline.uncommitted and 'not committed yet' or 'no history here')
  end)
end

return M
