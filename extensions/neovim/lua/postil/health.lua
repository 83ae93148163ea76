-- `:checkhealth postil`

local ask = require('postil.ask')
local postil = require('postil')

local M = {}

function M.check()
  local health = vim.health
  health.start('Postil')
  if vim.fn.has('nvim-0.11') == 0 then
    return health.error('Neovim 0.11 or later is needed')
  end
  if vim.fn.exists(':Postil') ~= 2 then
    return health.error('setup() has not been called', "Add require('postil').setup() to init.lua")
  end
  local missing = postil.missing_program()
  if missing then
    return health.error(missing)
  end
  health.ok('Command: ' .. table.concat(postil.command_line(), ' '))

  -- The report's own buffer is the current one by now.
  local previous = vim.fn.bufnr('#')
  local problem, status = ask.wait('status', { previous > 0 and postil.locate(previous) or vim.fn.getcwd() })
  if problem or not status then
    return health.error(('The server failed: %s'):format(problem), 'See ' .. vim.lsp.log.get_filename())
  end
  health.ok(('Server %s answers'):format(status.version))
  if type(status.root) == 'string' then
    health.ok(('Repository: %s (%s)'):format(status.root, status.indexed and 'indexed' or 'still indexing'))
    if status.pending > 0 then
      health.info(('Notes to review: %d (:Postil review)'):format(status.pending))
    end
  else
    health.info('Not in a repository that Postil knows')
  end
  if type(status.mcp) == 'table' then
    health.info(('MCP: %s, with the token in %s'):format(status.mcp.url, status.mcp.token_file))
  end
end

return M
