-- Asking the server, and telling the user what came of it.

local postil = require('postil')

local M = {}

local TIMEOUT_MS = 30000

---@class postil.Step One commit in the history of a line.
---@field sha string
---@field short string
---@field subject string
---@field author string
---@field day string
---@field did? string
---@field upkeep boolean
---@field path? string
---@field line? integer
---@field before? string The line's text.
---@field after? string
---@field text string

---@class postil.File One file of a commit.
---@field path string
---@field status string
---@field renamed_from? string
---@field added integer
---@field removed integer
---@field before? string The URI of a revision.
---@field after? string

---@class postil.Change
---@field root string
---@field commit postil.Step
---@field files postil.File[]
---@field file? integer Counts from 0.
---@field line integer
---@field before_line integer

---@param message string
function M.say(message)
  vim.notify('Postil: ' .. message, vim.log.levels.INFO)
end

---@param message string
function M.complain(message)
  vim.notify('Postil: ' .. message, vim.log.levels.ERROR)
end

--- Shows a failure, or else passes the answer on.
---@param command string
---@param arguments any[]
---@param on_answer? fun(answer: any)
function M.send(command, arguments, on_answer)
  postil.execute(command, arguments, function(problem, answer)
    if problem then
      M.complain(problem)
    elseif on_answer then
      on_answer(answer)
    end
  end)
end

--- Blocks until the server answers, or CTRL-C is typed.
---@param command string
---@param arguments any[]
---@return string? problem
---@return any answer
function M.wait(command, arguments)
  local problem, answer = 'the server did not answer', nil ---@type string?, any
  local done = false
  postil.execute(command, arguments, function(...)
    done, problem, answer = true, ...
  end)
  vim.wait(TIMEOUT_MS, function()
    return done or not postil.client()
  end, 5)
  return problem, answer
end

--- Makes a function that asks one question at a time. Of those that come meanwhile, only the last is
--- asked, and an answer that is outdated by then is dropped.
---@return fun(command: string, arguments: any[], on_done: fun(problem: string?, answer: any))
function M.latest()
  local busy_client, queued ---@type vim.lsp.Client?, table?
  local function ask(command, arguments, on_done)
    -- A server that has stopped will never answer.
    if busy_client and busy_client == postil.client() then
      queued = { command, arguments, on_done }
      return
    end
    queued = nil
    postil.execute(command, arguments, function(problem, answer)
      busy_client = nil
      if queued then
        return ask(unpack(queued))
      end
      on_done(problem, answer)
    end)
    busy_client = postil.client()
  end
  return ask
end

return M
