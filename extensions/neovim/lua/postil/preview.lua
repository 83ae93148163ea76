-- The history picker's preview: what a commit says, and the part of its diff around the line.

local ask = require('postil.ask')
local postil = require('postil')
local view = require('postil.view')

local M = {}

--- The lines of the diff that are kept on either side of the line in question.
local CONTEXT = 8
local DIFF_GROUPS = { ['+'] = 'Added', ['-'] = 'Removed' }

--- What is known of the line besides its commits.
---@param timeline postil.Timeline
---@return postil.Row[]
local function background(timeline)
  local rows = {}
  local function add(heading, items, describe)
    if #items > 0 then
      vim.list_extend(rows, { {}, { { heading, 'PostilTitle' } } })
    end
    for _, item in ipairs(items) do
      vim.list_extend(rows, view.rows(describe(item)))
    end
  end
  add('Review', timeline.discussion, function(comment)
    return ('%s%s: %s'):format(comment.reply and '  ' or '', comment.author, comment.text)
  end)
  add('Decision records', timeline.documents, function(record)
    return ('%s (%s)%s'):format(record.title, record.path, record.status and ', ' .. record.status or '')
  end)
  add('Tried and reverted', timeline.reverted, function(tried)
    return tried.message
  end)
  add('Notes', timeline.notes, function(note)
    return ('%s: %s'):format(note.kind, note.text)
  end)
  return rows
end

--- The unified diff around one line of the new text, which is marked.
---@param before string
---@param after string
---@param line integer
---@return postil.Row[]
local function excerpt(before, after, line)
  ---@diagnostic disable-next-line: deprecated
  local unified = (vim.text.diff or vim.diff)(before, after, { ctxlen = 3, algorithm = 'histogram' }) --[[@as string]]
  local rows, number, nearest, least = {}, 0, 1, math.huge
  for text in vim.gsplit(unified, '\n', { trimempty = true }) do
    local sign = text:sub(1, 1)
    if sign == '@' then
      number = tonumber(text:match('%+(%d+)')) - 1
      table.insert(rows, { { '     ⋮', 'PostilQuiet' } })
    elseif sign ~= '\\' then
      number = number + (sign == '-' and 0 or 1)
      local is_line = sign ~= '-' and number == line
      local label = ('%s%5s '):format(is_line and '>' or ' ', sign == '-' and '' or number)
      table.insert(rows, { { label, is_line and 'PostilTitle' or 'PostilQuiet' }, { text, DIFF_GROUPS[sign] } })
      if math.abs(number - line) < least then
        nearest, least = #rows, math.abs(number - line)
      end
    end
  end
  return vim.list_slice(rows, math.max(2, nearest - CONTEXT), nearest + CONTEXT)
end

--- Passes on the text of a revision, which is empty if the side does not exist. Nothing is passed on
--- for a binary or oversized file.
---@param uri string?
---@param on_text fun(text: string)
local function read(uri, on_text)
  if not uri then
    return on_text('')
  end
  postil.execute('read', { uri }, function(problem, revision)
    if not problem then
      on_text(revision.text)
    end
  end)
end

--- Makes the function that shows a choice in `window`.
---@param window integer
---@param place string
---@param timeline postil.Timeline
---@return fun(choice: postil.Choice)
function M.new(window, place, timeline)
  local buffer, ask_latest = vim.api.nvim_win_get_buf(window), ask.latest()
  local wanted ---@type postil.Choice?

  return function(choice)
    wanted = choice
    ---@param step postil.Step?
    ---@param rest postil.Row[]
    local function draw(step, rest)
      if wanted == choice and vim.api.nvim_win_is_valid(window) then
        local rows = step and view.commit_rows(step) or {}
        vim.list_extend(rows, step and #rest > 0 and { {} } or {})
        vim.list_extend(rows, rest)
        vim.list_extend(rows, step and step.sha == timeline.explained_by and background(timeline) or {})
        view.fill(buffer, rows)
      end
    end

    draw(choice.step, choice.change and {} or view.rows('Renames, reformats and the like. <CR> shows or hides them.'))
    vim.api.nvim_win_set_cursor(window, { 1, 0 })
    if not choice.change then
      return
    end
    ask_latest('change', { place, unpack(choice.change) }, function(problem, change)
      if problem then
        return draw(choice.step, view.rows(problem, 'WarningMsg'))
      end
      local step, file = choice.step or change.commit, change.file and change.files[change.file + 1]
      draw(step, {})
      if file then
        read(file.before, function(before)
          read(file.after, function(after)
            draw(step, vim.list_extend({ { { file.path, 'Directory' } } }, excerpt(before, after, change.line)))
          end)
        end)
      end
    end)
  end
end

return M
