-- `:Postil`, and the server's commands that the plugin shows in its own views.

local annotation = require('postil.annotation')
local ask = require('postil.ask')
local blame = require('postil.blame')
local diff = require('postil.diff')
local history = require('postil.history')
local lists = require('postil.lists')
local notes = require('postil.notes')
local postil = require('postil')
local revision = require('postil.revision')

local M = {}

---@class postil.Call
---@field text? string What follows the subcommand.
---@field first integer The first line of the range, or the cursor's.
---@field last integer
---@field ranged boolean

--- The repository of the quickfix entry or buffer at hand, else of the previous file or current folder.
---@return string
local function repository()
  local previous = vim.fn.bufnr('#')
  return lists.under_cursor().root
    or vim.b.postil_root
    or select(2, postil.locate(0))
    or previous > 0 and select(2, postil.locate(previous))
    or vim.fs.root(vim.fn.getcwd(), '.git')
    or vim.fn.getcwd()
end

--- Wraps a subcommand that is about the current file, or an old revision of one.
---@param run fun(place: string, call: postil.Call)
---@return fun(call: postil.Call)
local function on_place(run)
  return function(call)
    local place = postil.place(0)
    if not place then
      return ask.complain('this buffer is not a file in a git repository')
    end
    run(place, call)
  end
end

--- Wraps a subcommand that puts a note on the cursor's line, on a range, or with `%` on the file.
---@param run fun(file: string, lines: integer[], text: string?)
---@return fun(call: postil.Call)
local function on_lines(run)
  return on_place(function(file, call)
    if not postil.locate(0) then
      return ask.complain('this is an old revision; notes go on the file as it is now')
    end
    local whole_file = call.ranged and call.first == 1 and call.last == vim.fn.line('$')
    run(file, whole_file and {} or { call.first, call.last > call.first and call.last or nil }, call.text)
  end)
end

--- Wraps a subcommand that is about the current file or, given `word`, the whole repository.
---@param word string
---@param run fun(path: string)
---@return fun(call: postil.Call)
local function on_file_or(word, run)
  return function(call)
    if call.text and call.text ~= word then
      return ask.complain(('expected "%s" or nothing, not "%s"'):format(word, call.text))
    end
    run(not call.text and postil.locate(0) or repository())
  end
end

--- A subcommand on the note with the given id, or under the cursor in the quickfix list, or else
--- chosen from those that `source` lists.
---@param command string
---@param source 'notes'|'review'
---@return fun(call: postil.Call)
local function on_note(command, source)
  return function(call)
    local id = call.text or lists.under_cursor().id
    if id then
      return notes.act(command, { repository(), id })
    end
    notes.act_on_chosen(command, source, postil.locate(0) or repository())
  end
end

---@type table<string, fun(call: postil.Call)>
local subcommands = {
  note = on_lines(notes.add),
  approve = on_note('approveNote', 'review'),
  reject = on_note('rejectNote', 'review'),
  confirm = on_note('confirmNote', 'notes'),
  share = on_note('shareNote', 'notes'),
  remove = on_note('removeNote', 'notes'),
  edit = on_note('editNote', 'notes'),
  impact = on_file_or('changes', lists.impact),
  notes = on_file_or('all', lists.notes),
  restart = postil.restart,
}

subcommands.why = on_place(function(place, call)
  lists.why(place, call.first, call.last)
end)

subcommands.history = on_place(function(place, call)
  history.open(place, call.first, call.last)
end)

subcommands.diff = on_place(function(place, call)
  diff.open(call.text and { place, call.text, call.first } or { place, call.first })
end)

subcommands.attach = on_lines(function(file, lines, id)
  notes.attach(repository(), file, lines, id)
end)

function subcommands.blame(call)
  if not blame.close() then
    on_place(blame.open)(call)
  end
end

function subcommands.annotate()
  annotation.enable()
end

function subcommands.commit(call)
  diff.open({ postil.place(0) or repository(), call.text or vim.fn.expand('<cword>') })
end

function subcommands.search(call)
  if not call.text then
    return ask.complain('what to search for? :Postil search WORDS')
  end
  lists.search(repository(), call.text)
end

function subcommands.check()
  lists.check(repository())
end

function subcommands.branch(call)
  lists.branch(repository(), call.text)
end

function subcommands.review()
  lists.review(repository())
end

function subcommands.restore(call)
  if not call.text then
    return notes.undo()
  end
  notes.act('restoreNote', { repository(), call.text })
end

--- Code actions and lenses name these. Left to the server, the first three would open report files.
---@type table<string, fun(command: lsp.Command)>
M.taken_over = {
  ['postil.showCommit'] = function(command)
    diff.open(command.arguments)
  end,
  ['postil.showHistory'] = function(command)
    history.open(unpack(command.arguments --[[@as any[] ]]))
  end,
  ['postil.showImpact'] = function(command)
    lists.impact(command.arguments[1] --[[@as string]])
  end,
  ['postil.rejectNote'] = function(command)
    notes.act('rejectNote', command.arguments)
  end,
  ['postil.removeNote'] = function(command)
    notes.act('removeNote', command.arguments)
  end,
}

---@return string[]
local function names()
  local all = vim.tbl_keys(subcommands)
  table.sort(all)
  return all
end

---@param lead string
---@param line string
---@param cursor integer
---@return string[]
local function complete(lead, line, cursor)
  local before = vim.trim(line:sub(1, cursor - #lead):match('P%a*%s+(.*)') or '')
  local choices = ({ [''] = names(), impact = { 'changes' }, notes = { 'all' } })[before]
  return vim.tbl_filter(function(choice)
    return vim.startswith(choice, lead)
  end, choices or {})
end

---@param group integer
function M.define(group)
  vim.api.nvim_create_user_command('Postil', function(input)
    local name, text = input.args:match('^(%S*)%s*(.-)%s*$')
    local run = subcommands[name == '' and 'why' or name]
    if not run then
      return ask.complain(('no command "%s"; try %s'):format(name, table.concat(names(), ', ')))
    end
    blame.enter_code()
    -- The file's folder may have become a repository since it was read.
    postil.attach(vim.api.nvim_get_current_buf())
    run({ text = text ~= '' and text or nil, first = input.line1, last = input.line2, ranged = input.range > 0 })
  end, { nargs = '*', range = true, complete = complete, desc = 'Notes and history; see :help postil' })

  vim.api.nvim_create_autocmd('BufReadCmd', {
    group = group,
    pattern = 'postil://*',
    nested = true,
    callback = function(event)
      local read = postil.revision_path(event.match) and revision.read or lists.read_commit
      read(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd('BufWinEnter', { group = group, pattern = 'postil://*', callback = revision.label })
end

return M
