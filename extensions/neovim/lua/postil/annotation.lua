-- Virtual text at the end of the cursor's line, naming the commit that explains it.

local ask = require('postil.ask')
local postil = require('postil')

local M = {}

--- How long the cursor must rest, so that scrolling asks nothing.
local DELAY_MS = 100

local namespace = vim.api.nvim_create_namespace('postil.annotation')
local ask_latest = ask.latest()
local timer = assert(vim.uv.new_timer())
local enabled = false

---@type { buffer: integer, line: integer }?
local drawn

local function clear()
  if drawn and vim.api.nvim_buf_is_valid(drawn.buffer) then
    vim.api.nvim_buf_clear_namespace(drawn.buffer, namespace, 0, -1)
  end
  drawn = nil
end

---@return boolean
local function is_wanted()
  return enabled and not vim.fn.mode():find('^[iR]') and vim.fn.getline('.'):find('%S') ~= nil
end

--- What an answer is good for.
local function position()
  return { vim.api.nvim_get_current_buf(), vim.fn.line('.'), vim.b.changedtick }
end

local function draw()
  local place, asked_at = postil.place(0), position()
  if not place or not is_wanted() or not postil.client() then
    return
  end
  local buffer, line = unpack(asked_at)
  -- A failure is not shown, as it would come again with every move.
  ask_latest('blame', { place, line, line }, function(problem, blame)
    if problem or not is_wanted() or not vim.deep_equal(asked_at, position()) then
      return
    end
    clear()
    local sha = vim.tbl_get(blame, 'lines', 1, 'sha')
    local commit = vim.iter(blame.commits):find(function(commit)
      return commit.sha == sha
    end)
    local text = '   ' .. (commit and commit.annotation or 'Not committed yet')
    local mark = { virt_text = { { text, 'PostilAnnotation' } }, hl_mode = 'combine', priority = 5000 }
    vim.api.nvim_buf_set_extmark(buffer, namespace, line - 1, 0, mark)
    drawn = { buffer = buffer, line = line }
  end)
end

---@param event? { event: string }
local function update(event)
  local is_same_line = drawn and drawn.buffer == vim.api.nvim_get_current_buf() and drawn.line == vim.fn.line('.')
  local name = event and event.event
  if is_same_line and name == 'CursorMoved' then
    return
  end
  if not is_same_line or name == 'InsertEnter' or name == 'TextChanged' then
    clear()
  end
  timer:start(DELAY_MS, 0, vim.schedule_wrap(draw))
end

---@param on? boolean By default, the opposite of what it is.
function M.enable(on)
  if on == nil then
    on = not enabled
  end
  enabled = on
  local group = vim.api.nvim_create_augroup('postil.annotation', {})
  clear()
  if enabled then
    local events = { 'CursorMoved', 'BufEnter', 'TextChanged', 'InsertEnter', 'InsertLeave' }
    vim.api.nvim_create_autocmd(events, { group = group, callback = update })
    vim.api.nvim_create_autocmd('User', { group = group, pattern = 'PostilChanged', callback = update })
    update()
  end
end

return M
