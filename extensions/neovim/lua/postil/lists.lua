-- Answers that go to the quickfix list.

local ask = require('postil.ask')
local diff = require('postil.diff')

local M = {}

---@class postil.Note
---@field id string
---@field kind string
---@field title string
---@field text string
---@field file string
---@field anchors { path: string, line: integer?, folder: boolean, state: string }[]
---@field guards? { pattern: string, action: string, language: string? }[]
---@field proposal? { action: string }

--- What Postil attached to the quickfix entry under the cursor.
---@return { root: string?, id: string? }
function M.under_cursor()
  local entry = vim.fn.win_gettype() == 'quickfix' and vim.fn.getqflist()[vim.fn.line('.')]
  return entry and type(entry.user_data) == 'table' and entry.user_data.postil or {}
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
function M.describe(note)
  local state = note.anchors[1] and note.anchors[1].state or 'fresh'
  local remark = note.proposal and note.proposal.action or state ~= 'fresh' and state
  local text = ('%s%s: %s'):format(note.kind, remark and (' (%s)'):format(remark) or '', note.title)
  local paths = vim.tbl_map(function(anchor)
    return anchor.path
  end, note.anchors)
  local scope = table.concat(paths, ', ')
  for _, guard in ipairs(note.guards or {}) do
    local verb = guard.action == 'warn' and 'warns of' or 'blocks'
    text = ('%s; %s `%s` in %s'):format(text, verb, guard.pattern, scope ~= '' and scope or 'every file')
  end
  return ('%s [%s]'):format(text, note.id)
end

--- Points at the noted code (in `path`, if the note has several places), or else at the note's own file.
---@param root string?
---@param note postil.Note
---@param path? string
---@return vim.quickfix.entry
local function note_entry(root, note, path)
  local entry = { filename = note.file, module = 'note', lnum = 1, text = M.describe(note) }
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
    ask.say(if_empty .. remark)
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

---@param root string
---@param finding table
---@return vim.quickfix.entry
local function finding_entry(root, finding)
  local entry = file_entry(root, finding.path, finding.line, finding.message)
  entry.type, entry.user_data.postil.id = finding.blocking and 'E' or 'W', finding.note
  return entry
end

---@param candidate { reasons: { text: string }[] }
---@return string
local function reasons_of(candidate)
  local reasons = vim.tbl_map(function(reason)
    return reason.text
  end, candidate.reasons)
  return table.concat(reasons, '; ')
end

---@param place string
---@param first integer
---@param last integer
function M.why(place, first, last)
  ask.send('why', { place, first, last }, function(answer)
    local entries = note_entries(answer, place)
    local top = #entries + 1
    for _, commit in ipairs(answer.commits) do
      local entry = commit_entry(answer.root, commit)
      entry.user_data.postil.change = { place, commit.sha, first }
      table.insert(entries, commit.sha == answer.explained_by and top or #entries + 1, entry)
    end
    show(('why %s:%d'):format(vim.fs.basename(place), first), answer, entries, 'no history here yet')
  end)
end

---@param root string
---@param query string
function M.search(root, query)
  ask.send('search', { root, query }, function(answer)
    show('search ' .. query, answer, vim.tbl_map(hit_entry, answer.hits), 'nothing found')
  end)
end

---@param path string A file, or the repository for its uncommitted changes.
function M.impact(path)
  ask.send('impact', { path }, function(answer)
    local entries = vim.tbl_map(function(candidate)
      return file_entry(answer.root, candidate.path, 1, reasons_of(candidate))
    end, answer.candidates)
    show('impact', answer, entries, 'no other file is likely to change')
  end)
end

---@param root string
function M.check(root)
  ask.send('check', { root }, function(answer)
    local entries = vim.tbl_map(function(finding)
      return finding_entry(answer.root, finding)
    end, answer.findings)
    show('check', answer, entries, 'no findings in the saved, uncommitted changes')
  end)
end

---@param root string
---@param base? string
function M.branch(root, base)
  ask.send('branch', { root, base }, function(answer)
    local entries = vim.tbl_map(function(finding)
      return finding_entry(answer.root, finding)
    end, answer.findings)
    local function add(item, text)
      table.insert(entries, file_entry(answer.root, item.path, item.line, text))
    end
    for _, caller in ipairs(answer.callers) do
      add(caller, ('calls %s: %s'):format(caller.symbol, caller.text))
    end
    for _, twin in ipairs(answer.twins) do
      add(twin, ('%s is a twin of %s'):format(twin.symbol, twin.twin_of))
    end
    for _, candidate in ipairs(answer.candidates) do
      add(candidate, 'may need to change: ' .. reasons_of(candidate))
    end
    for _, test in ipairs(answer.tests) do
      add(test, test.command and 'test: ' .. test.command or 'test')
    end
    local since = answer.base and 'since ' .. answer.base or 'since the last commit'
    show('branch', answer, entries, (#answer.given == 0 and 'no changes ' or 'nothing to look at ') .. since)
  end)
end

---@param path string A file or folder.
function M.notes(path)
  ask.send('notes', { path }, function(answer)
    show('notes', answer, note_entries(answer, path), 'no notes here')
  end)
end

---@param root string
function M.review(root)
  ask.send('review', { root }, function(answer)
    show('review', answer, note_entries(answer), 'no notes wait for review')
  end)
end

--- A quickfix entry can only name a buffer. A commit's is an empty one, which gives its window back
--- at once and opens the diff instead.
---@param buffer integer
function M.read_commit(buffer)
  local options = vim.bo[buffer]
  options.buftype, options.bufhidden, options.buflisted, options.swapfile = 'nowrite', 'unload', false, false
  local root, revision = vim.api.nvim_buf_get_name(buffer):match('^postil://(.+)/(!?%x+)$')
  if not root then
    return
  end
  local list = vim.fn.getqflist({ idx = 0, items = 0 })
  local entry = list.items[list.idx] or {}
  local change = entry.bufnr == buffer and vim.tbl_get(entry, 'user_data', 'postil', 'change')
  vim.schedule(function()
    if vim.api.nvim_get_current_buf() == buffer then
      local previous = vim.fn.bufnr('#')
      if previous < 1 or previous == buffer then
        vim.cmd('keepalt enew')
      else
        -- With no window for a file at hand, the quickfix window splits one off.
        vim.cmd(vim.bo[previous].buftype == 'quickfix' and 'close' or 'keepjumps keepalt buffer #')
      end
      diff.open(change or { root, (revision:gsub('^!', '#')) }, true)
    end
  end)
end

return M
