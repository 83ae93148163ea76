-- Read-only buffers that hold a file as a commit left it. Each is named by the server's URI for it.

local ask = require('postil.ask')
local postil = require('postil')
local view = require('postil.view')

local M = {}

--- The buffer of a revision, loaded.
---@param uri string
---@return integer
function M.load(uri)
  local buffer = vim.fn.bufadd(uri)
  vim.fn.bufload(buffer)
  return buffer
end

--- Fills the buffer before it returns, so that a jump into it finds its line.
---@param buffer integer
function M.read(buffer)
  local options = vim.bo[buffer]
  -- With a 'buftype', the language's own server leaves the buffer alone.
  options.buftype, options.bufhidden, options.buflisted = 'nowrite', 'unload', false
  options.swapfile, options.modeline, options.undolevels = false, false, -1
  local problem, revision = ask.wait('read', { vim.api.nvim_buf_get_name(buffer) })
  if problem then
    vim.b[buffer].postil_title = nil
    view.set_lines(buffer, vim.split('Postil: ' .. problem, '\n'))
  else
    vim.b[buffer].postil_root = revision.root
    vim.b[buffer].postil_title = ('%s at %s'):format(revision.path, revision.sha:sub(1, 8))
    view.set_lines(buffer, vim.split(revision.text:gsub('\n$', ''), '\n'))
    options.filetype = vim.filetype.match({ buf = buffer, filename = revision.path }) or ''
    postil.attach(buffer)
  end
  view.map(buffer, 'postil-revision', {
    ['<CR>'] = '<Cmd>Postil diff<CR>',
    gb = '<Cmd>Postil blame<CR>',
    gh = '<Cmd>Postil history<CR>',
    q = view.back,
    gq = view.back,
  })
end

--- Says which revision the current window shows, since its name is too long for a status line.
function M.label()
  if vim.b.postil_title then
    view.set_options(0, { winbar = ' %<' .. view.literal(vim.b.postil_title) })
  end
end

return M
