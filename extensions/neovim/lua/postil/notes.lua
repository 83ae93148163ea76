-- Adding notes, and acting on them.

local ask = require('postil.ask')
local lists = require('postil.lists')

local M = {}

local DONE = {
  approveNote = 'approved "%s"',
  rejectNote = 'rejected "%s"; :Postil restore undoes it',
  removeNote = 'moved to the trash: "%s"; :Postil restore undoes it',
  confirmNote = 'confirmed "%s"',
  shareNote = 'shared "%s"',
  restoreNote = 'restored "%s"',
  attachNote = 'attached "%s"',
}

---@type { place: string, id: string }[] The notes rejected or removed in this Neovim, oldest first.
local discarded = {}

---@param command string
---@param arguments any[] A place and a note's id come first.
function M.act(command, arguments)
  ask.send(command, arguments, function(note)
    if not note then
      return
    end
    discarded = vim.tbl_filter(function(other)
      return other.id ~= note.id
    end, discarded)
    if command == 'rejectNote' or command == 'removeNote' then
      table.insert(discarded, { place = arguments[1], id = note.id })
    end
    ask.say(DONE[command]:format(note.title))
  end)
end

---@param notes postil.Note[]
---@param if_none string
---@param on_id fun(id: string)
local function choose(notes, if_none, on_id)
  if #notes == 0 then
    return ask.say(if_none)
  end
  vim.ui.select(notes, { prompt = 'Which note?', format_item = lists.describe }, function(note)
    if note then
      on_id(note.id)
    end
  end)
end

--- Acts on a note that the user chooses from those that `source` lists for a file or folder.
---@param command string
---@param source 'notes'|'review'
---@param path string
function M.act_on_chosen(command, source, path)
  ask.send(source, { path }, function(answer)
    choose(answer.notes, source == 'review' and 'no notes wait for review' or 'no notes here', function(id)
      M.act(command, { answer.root, id })
    end)
  end)
end

---@param file string
---@param lines integer[]
---@param text? string Without one, a draft opens.
function M.add(file, lines, text)
  ask.send('addNote', vim.list_extend({ file, text }, lines), function(note)
    if note then
      ask.say('added ' .. lists.describe(note))
    end
  end)
end

---@param root string
---@param file string
---@param lines integer[]
---@param id? string By default, a lost note that the user chooses.
function M.attach(root, file, lines, id)
  local function attach(chosen)
    M.act('attachNote', { file, chosen, unpack(lines) })
  end
  if id then
    return attach(id)
  end
  ask.send('notes', { root }, function(answer)
    local lost = vim.tbl_filter(function(note)
      return vim.iter(note.anchors):any(function(anchor)
        return anchor.state == 'lost'
      end)
    end, answer.notes)
    choose(lost, 'no note is lost; to move another, give its id', attach)
  end)
end

--- Brings back the note that was last rejected or removed.
function M.undo()
  local last = table.remove(discarded)
  if not last then
    return ask.say("nothing to undo; give a note's id")
  end
  M.act('restoreNote', { last.place, last.id })
end

return M
