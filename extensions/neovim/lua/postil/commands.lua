-- `:Postil`: each subcommand asks the server once and shows its answer.

local postil = require('postil')

local M = {}

---@class postil.Call
---@field text string What follows the subcommand.
---@field first integer The first line of the range, or the cursor's.
---@field last integer
---@field ranged boolean

---@class postil.Note
---@field id string
---@field kind string
---@field title string
---@field file string
---@field anchors { path: string, line: integer?, folder: boolean, state: string }[]
---@field proposal? { action: string }

---@param message string
---@param level? integer
local function say(message, level)
  vim.notify('Postil: ' .. message, level or vim.log.levels.INFO)
end

--- JSON's null arrives as `vim.NIL`, which counts as true.
local function without_nulls(value)
  if type(value) == 'table' then
    return vim.tbl_map(without_nulls, value)
  elseif value ~= vim.NIL then
    return value
  end
end

---@param command string
---@param arguments any[]
---@param on_answer? fun(answer: any)
local function ask(command, arguments, on_answer)
  postil.execute(command, arguments, function(problem, answer)
    if problem then
      say(problem, vim.log.levels.ERROR)
    elseif on_answer then
      on_answer(without_nulls(answer))
    end
  end)
end

--- What Postil attached to the quickfix entry under the cursor.
---@return { root: string?, id: string? }
local function listed()
  local entry = vim.fn.win_gettype() == 'quickfix' and vim.fn.getqflist()[vim.fn.line('.')]
  return entry and type(entry.user_data) == 'table' and entry.user_data.postil or {}
end

--- The repository of the quickfix entry or file at hand, else of the previous file or current folder.
---@return string
local function repository()
  local previous = vim.fn.bufnr('#')
  return listed().root
    or select(2, postil.locate(0))
    or previous > 0 and select(2, postil.locate(previous))
    or vim.fs.root(vim.fn.getcwd(), '.git')
    or vim.fn.getcwd()
end

--- Wraps a subcommand that is about the current file.
---@param run fun(file: string, call: postil.Call)
---@return fun(call: postil.Call)
local function on_file(run)
  return function(call)
    local file = postil.locate(0)
    if not file then
      return say('this buffer is not a file in a git repository', vim.log.levels.ERROR)
    end
    run(file, call)
  end
end

--- Wraps a subcommand that is about the current file or, given `word`, the whole repository.
---@param word string
---@param run fun(path: string)
---@return fun(call: postil.Call)
local function on_file_or(word, run)
  return function(call)
    if call.text ~= '' and call.text ~= word then
      return say(('expected "%s" or nothing, not "%s"'):format(word, call.text), vim.log.levels.ERROR)
    end
    run(call.text == '' and postil.locate(0) or repository())
  end
end

---@param root string
---@param path string
---@param line integer?
---@param text string
---@return vim.quickfix.entry
local function file_entry(root, path, line, text)
  local filename = vim.fs.joinpath(root, path)
  return { filename = filename, lnum = line or 1, text = text, user_data = { postil = { root = root } } }
end

--- Opening the entry shows the commit.
---@param root string
---@param commit { sha: string, date: string, subject: string, author: { name: string } }
---@return vim.quickfix.entry
local function commit_entry(root, commit)
  return {
    filename = ('postil://%s/%s'):format(root, commit.sha),
    module = commit.sha:sub(1, 8),
    lnum = 1,
    text = ('%s %s: %s'):format(commit.date:sub(1, 10), commit.author.name, commit.subject),
    user_data = { postil = { root = root } },
  }
end

---@param note postil.Note
---@return string
local function describe(note)
  local state = note.anchors[1] and note.anchors[1].state or 'fresh'
  local remark = note.proposal and note.proposal.action or state ~= 'fresh' and state
  return ('%s%s: %s [%s]'):format(note.kind, remark and (' (%s)'):format(remark) or '', note.title, note.id)
end

--- Points at the noted code (in `path`, if the note has several places), or else at the note's own file.
---@param root string?
---@param note postil.Note
---@param path? string
---@return vim.quickfix.entry
local function note_entry(root, note, path)
  local entry = { filename = note.file, module = 'note', lnum = 1, text = describe(note) }
  for _, anchor in ipairs(root and note.anchors or {}) do
    local at = file_entry(assert(root), anchor.path, anchor.line, entry.text)
    if not anchor.folder and anchor.state ~= 'lost' and (entry.module or at.filename == path) then
      entry = at
    end
  end
  entry.user_data = { postil = { root = root, id = note.id } }
  return entry
end

---@param title string
---@param answer { partial: boolean? }
---@param entries vim.quickfix.entry[]
---@param if_empty string
local function show(title, answer, entries, if_empty)
  local remark = answer.partial and ' (partial: still indexing)' or ''
  title = 'Postil ' .. title
  -- Asking again replaces the earlier answer, so that findings since fixed do not stay on screen.
  local again = vim.startswith(vim.fn.getqflist({ title = 0 }).title, title)
  if again or #entries > 0 then
    vim.fn.setqflist({}, again and 'r' or ' ', { title = title .. remark, items = entries })
    vim.cmd(#entries > 0 and 'botright copen ' .. math.min(#entries, 10) or 'cclose')
  end
  if #entries == 0 then
    say(if_empty .. remark)
  end
end

---@param answer { root: string, notes: postil.Note[] }
---@param path? string
---@return vim.quickfix.entry[]
local function note_entries(answer, path)
  return vim.tbl_map(function(note)
    return note_entry(answer.root, note, path)
  end, answer.notes)
end

---@param hit table
---@return vim.quickfix.entry
local function hit_entry(hit)
  local entry
  if hit.kind == 'note' then
    entry = note_entry(hit.repo_path, hit.note)
  elseif hit.kind == 'pull_request' then
    -- `!12` names it as `#12` does, which Vim would expand in a file's name.
    local pull = { sha = '!' .. hit.number, date = hit.date, author = { name = hit.author }, subject = hit.title }
    entry = commit_entry(hit.repo_path, pull)
  elseif hit.kind == 'correction' then
    entry = file_entry(hit.repo_path, hit.places[1].path, 1, 'correction: ' .. hit.text:gsub('%s+', ' '))
  elseif hit.kind == 'commit' then
    entry = commit_entry(hit.repo_path, hit)
  else
    entry = file_entry(hit.repo_path, hit.path, hit.line, hit.text or hit.excerpt or hit.symbol or '')
  end
  if hit.repo and not hit.current then
    entry.text = ('(%s) %s'):format(hit.repo, entry.text)
  end
  return entry
end

--- A subcommand on the note with the given id, or under the cursor in the quickfix list, or else
--- chosen from those that `source` lists.
---@param command string
---@param source 'notes'|'review'
---@param done? string
---@return fun(call: postil.Call)
local function on_note(command, source, done)
  return function(call)
    local root = repository()
    local function act(id)
      ask(command, { root, id }, function(note)
        if done then
          say(('%s %s'):format(done, note and ('"%s"'):format(note.title) or id))
        end
      end)
    end
    local id = call.text ~= '' and call.text or listed().id
    if id then
      return act(id)
    end
    ask(source, { postil.locate(0) or root }, function(answer)
      if #answer.notes == 0 then
        return say(source == 'review' and 'no notes wait for review' or 'no notes here')
      end
      vim.ui.select(answer.notes, { prompt = 'Which note?', format_item = describe }, function(note)
        if note then
          act(note.id)
        end
      end)
    end)
  end
end

---@type table<string, fun(call: postil.Call)>
local subcommands = {
  approve = on_note('approveNote', 'review', 'approved'),
  reject = on_note('rejectNote', 'review', 'rejected'),
  confirm = on_note('confirmNote', 'notes', 'confirmed'),
  share = on_note('shareNote', 'notes', 'shared'),
  remove = on_note('removeNote', 'notes', 'moved to the trash:'),
  edit = on_note('editNote', 'notes'),
  restart = postil.restart,
}

subcommands.note = on_file(function(file, call)
  local whole_file = call.ranged and call.first == 1 and call.last == vim.fn.line('$')
  local arguments = whole_file and { file } or { file, call.first, call.last > call.first and call.last or nil }
  if call.text ~= '' then
    table.insert(arguments, call.text)
  end
  ask('addNote', arguments, function(note)
    if note then
      say('added ' .. describe(note))
    end
  end)
end)

subcommands.history = on_file(function(file, call)
  ask('showHistory', { file, call.first, call.last })
end)

subcommands.why = on_file(function(file, call)
  ask('why', { file, call.first, call.last }, function(answer)
    local entries = note_entries(answer, file)
    local first = #entries + 1
    for _, commit in ipairs(answer.commits) do
      local place = commit.sha == answer.explained_by and first or #entries + 1
      table.insert(entries, place, commit_entry(answer.root, commit))
    end
    show(('why %s:%d'):format(vim.fs.basename(file), call.first), answer, entries, 'no history here yet')
  end)
end)

function subcommands.commit(call)
  ask('showCommit', { repository(), call.text ~= '' and call.text or vim.fn.expand('<cword>') })
end

function subcommands.search(call)
  if call.text == '' then
    return say('what to search for? :Postil search WORDS', vim.log.levels.ERROR)
  end
  ask('search', { repository(), call.text }, function(answer)
    show('search ' .. call.text, answer, vim.tbl_map(hit_entry, answer.hits), 'nothing found')
  end)
end

subcommands.impact = on_file_or('changes', function(path)
  ask('impact', { path }, function(answer)
    local entries = vim.tbl_map(function(candidate)
      local reasons = vim.tbl_map(function(reason)
        return reason.text
      end, candidate.reasons)
      return file_entry(answer.root, candidate.path, 1, table.concat(reasons, '; '))
    end, answer.candidates)
    show('impact', answer, entries, 'no other file is likely to change')
  end)
end)

function subcommands.check()
  ask('check', { repository() }, function(answer)
    local entries = vim.tbl_map(function(finding)
      local entry = file_entry(answer.root, finding.path, finding.line, finding.message)
      entry.type, entry.user_data.postil.id = finding.blocking and 'E' or 'W', finding.note
      return entry
    end, answer.findings)
    show('check', answer, entries, 'no findings in the saved, uncommitted changes')
  end)
end

subcommands.notes = on_file_or('all', function(path)
  ask('notes', { path }, function(answer)
    show('notes', answer, note_entries(answer, path), 'no notes here')
  end)
end)

function subcommands.review()
  ask('review', { repository() }, function(answer)
    show('review', answer, note_entries(answer), 'no notes wait for review')
  end)
end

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
      return say(('no command "%s"; try %s'):format(name, table.concat(names(), ', ')), vim.log.levels.ERROR)
    end
    run({ text = text, first = input.line1, last = input.line2, ranged = input.range > 0 })
  end, { nargs = '*', range = true, complete = complete, desc = 'Notes and history; see :help postil' })

  -- A commit's quickfix entry names an empty buffer, which the server's document then replaces.
  vim.api.nvim_create_autocmd('BufReadCmd', {
    group = group,
    pattern = 'postil://*',
    callback = function(event)
      local buffer = vim.bo[event.buf]
      buffer.buftype, buffer.bufhidden, buffer.buflisted, buffer.swapfile = 'nowrite', 'unload', false, false
      local root, sha = event.match:match('^postil://(.+)/(!?%x+)$')
      if root then
        ask('showCommit', { root, sha })
      end
    end,
  })
end

return M
