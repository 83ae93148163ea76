-- Starts one `postil lsp` for all repositories, attaches files to it and draws its lenses.

local M = {}

---@class postil.Options
---@field cmd? string[] The server's command line.
---@field cmd_env? table<string, string> Added to the server's environment.
---@field mcp? boolean Also serve agents from the server's process.
---@field annotate? boolean Name the commit behind the cursor's line at its end.
---@field settings? table See `:help postil-settings`.

local NAME = 'postil'
local lens_namespace = vim.api.nvim_create_namespace('postil.lenses')

---@type postil.Options
local options = {}

---@type fun(client: vim.lsp.Client)[] Requests made while the server was starting.
local waiting = {}

---@type integer?
local client_id

---@return string[]
function M.command_line()
  local cmd = vim.deepcopy(options.cmd or { 'postil', 'lsp' })
  if options.mcp and not vim.list_contains(cmd, '--mcp') then
    table.insert(cmd, '--mcp')
  end
  return cmd
end

---@return vim.lsp.Client?
function M.client()
  local client = client_id and vim.lsp.get_client_by_id(client_id)
  return client and not client:is_stopped() and client or nil
end

--- The path of a buffer that holds a file, as opposed to help, a terminal or a plugin's URL.
---@param buffer integer
---@return string?
local function path_of(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  if vim.bo[buffer].buftype == '' and name ~= '' and not name:find('^%a[%w+.-]*://') then
    return vim.fn.isdirectory(name) == 0 and name or nil
  end
end

--- The path of a buffer's file and the root of its work tree, if it is in one.
---@param buffer integer
---@return string? path
---@return string? root
function M.locate(buffer)
  local path = path_of(buffer)
  local root = path and not path:find('/.git/', 1, true) and vim.fs.root(path, '.git')
  if root then
    return path, root
  end
end

--- The path in the work tree that the URI of an old revision stands for.
---@param uri string
---@return string?
function M.revision_path(uri)
  local path = uri:match('^postil://' .. ('%x'):rep(40) .. '%x*(/.+)$')
  return path and vim.uri_to_fname('file://' .. path)
end

--- What names a buffer to the server: the path of its file, or the URI of its old revision.
---@param buffer integer
---@return string?
function M.place(buffer)
  return vim.b[buffer].postil_title and vim.api.nvim_buf_get_name(buffer) or (M.locate(buffer))
end

--- Tells the views that what they show may be out of date.
---@param data { buffer: integer? } The buffer that was edited, if it is only that.
local function announce_change(data)
  vim.api.nvim_exec_autocmds('User', { pattern = 'PostilChanged', data = data, modeline = false })
end

--- Neovim's own lenses are switched on for all of a buffer's servers at once, and 0.12.2 ignores
--- requests to refresh them after the first edit.
---@param client vim.lsp.Client
---@param buffer integer
local function draw_lenses(client, buffer)
  if not vim.api.nvim_buf_is_loaded(buffer) or not path_of(buffer) then
    return
  end
  local tick = vim.b[buffer].changedtick
  local params = { textDocument = vim.lsp.util.make_text_document_params(buffer) }
  client:request('textDocument/codeLens', params, function(err, lenses)
    if err or not client.attached_buffers[buffer] or not vim.api.nvim_buf_is_loaded(buffer) then
      return
    end
    if vim.b[buffer].changedtick ~= tick then
      return draw_lenses(client, buffer)
    end
    local titles = {}
    for _, lens in ipairs(type(lenses) == 'table' and lenses or {}) do
      local row = lens.range.start.line
      titles[row] = (titles[row] and titles[row] .. ' | ' or ' ') .. lens.command.title
    end
    vim.api.nvim_buf_clear_namespace(buffer, lens_namespace, 0, -1)
    for row, title in pairs(titles) do
      local mark = { virt_text = { { title, 'PostilLens' } }, hl_mode = 'combine', strict = false }
      vim.api.nvim_buf_set_extmark(buffer, lens_namespace, row, 0, mark)
    end
  end, buffer)
end

---@param client vim.lsp.Client
---@param root string
local function add_folder(client, root)
  local folder = { uri = vim.uri_from_fname(root), name = root }
  client.workspace_folders = client.workspace_folders or {}
  for _, known in ipairs(client.workspace_folders) do
    if known.uri == folder.uri then
      return
    end
  end
  table.insert(client.workspace_folders, folder)
  client:notify('workspace/didChangeWorkspaceFolders', { event = { added = { folder }, removed = {} } })
end

---@param root string?
---@return vim.lsp.ClientConfig
local function client_config(root)
  local settings = options.settings and next(options.settings) and options.settings or vim.empty_dict()
  return {
    name = NAME,
    cmd = M.command_line(),
    cmd_env = options.cmd_env,
    root_dir = root,
    init_options = vim.tbl_extend('force', settings, { notifications = true }),
    commands = require('postil.commands').taken_over,
    settings = { postil = settings },
    handlers = {
      ['postil/changed'] = function()
        announce_change({})
      end,
      ['workspace/codeLens/refresh'] = function(_, _, context)
        local client = vim.lsp.get_client_by_id(context.client_id)
        for buffer in pairs(client and client.attached_buffers or {}) do
          draw_lenses(assert(client), buffer)
        end
        return vim.NIL
      end,
    },
    on_init = function(client)
      if vim.lsp.codelens.enable then
        vim.lsp.codelens.enable(false, { client_id = client.id })
      end
      -- Scheduled, so that the server hears of the open buffers first.
      vim.schedule(function()
        while #waiting > 0 do
          table.remove(waiting, 1)(client)
        end
      end)
    end,
    on_attach = function(client, buffer)
      local _, buffer_root = M.locate(buffer)
      if buffer_root then
        add_folder(client, buffer_root)
      end
    end,
  }
end

---@return string? problem Why the server cannot be started.
function M.missing_program()
  local program = M.command_line()[1]
  if vim.fn.executable(program) == 0 then
    return ('cannot run %s. Install Postil, or give its path to setup() as `cmd`'):format(program)
  end
end

---@param root string?
---@return vim.lsp.Client?
local function start(root)
  if not M.client() and not M.missing_program() then
    waiting = {}
    client_id = vim.lsp.start(client_config(root), {
      attach = false,
      reuse_client = function()
        return false
      end,
    })
  end
  return M.client()
end

---@param buffer integer
function M.attach(buffer)
  local root = M.place(buffer) and (vim.b[buffer].postil_root or select(2, M.locate(buffer)))
  local client = root and start(root) or M.client()
  if root and not client then
    vim.notify_once('Postil: ' .. (M.missing_program() or 'the server did not start'), vim.log.levels.WARN)
  end
  -- Private notes and drafts are Markdown files outside any work tree.
  local wanted = root or vim.endswith(path_of(buffer) or '', '.md')
  if client and wanted and not vim.lsp.buf_is_attached(buffer, client.id) then
    vim.lsp.buf_attach_client(buffer, client.id)
  end
end

local function attach_all()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buffer) then
      M.attach(buffer)
    end
  end
end

--- JSON's null arrives as `vim.NIL`, which counts as true.
local function without_nulls(value)
  if type(value) == 'table' then
    return vim.tbl_map(without_nulls, value)
  elseif value ~= vim.NIL then
    return value
  end
end

--- Runs one of the server's commands, starting the server if need be.
---@param command string Without the `postil.` prefix.
---@param arguments any[] The first is a file, folder or revision, which picks the repository.
---@param on_done fun(problem: string?, result: any)
function M.execute(command, arguments, on_done)
  local function send(client)
    local params = { command = 'postil.' .. command, arguments = arguments }
    client:request('workspace/executeCommand', params, function(err, result)
      on_done(err and err.message, without_nulls(result))
    end)
  end
  local client = start(vim.fs.root(M.revision_path(arguments[1]) or arguments[1], '.git'))
  if not client then
    on_done(M.missing_program() or 'the server did not start')
  elseif client.initialized then
    send(client)
  else
    table.insert(waiting, send)
  end
end

function M.restart()
  local client = M.client()
  if client then
    for buffer in pairs(vim.deepcopy(client.attached_buffers)) do
      vim.lsp.buf_detach_client(buffer, client.id)
    end
    client:stop()
  end
  client_id = nil
  attach_all()
end

local function define_autocommands()
  local group = vim.api.nvim_create_augroup(NAME, {})
  vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufFilePost', 'BufWritePost' }, {
    group = group,
    callback = function(event)
      -- Scheduled, since the filetype and buftype may not be set yet.
      vim.schedule(function()
        if vim.api.nvim_buf_is_loaded(event.buf) then
          M.attach(event.buf)
        end
      end)
    end,
  })
  vim.api.nvim_create_autocmd('LspNotify', {
    group = group,
    callback = function(event)
      local client = M.client()
      local method = event.data.method
      local is_new_text = method == 'textDocument/didOpen' or method == 'textDocument/didChange'
      if client and event.data.client_id == client.id and is_new_text then
        local buffer = vim.uri_to_bufnr(event.data.params.textDocument.uri)
        draw_lenses(client, buffer)
        announce_change({ buffer = buffer })
      end
    end,
  })
  vim.api.nvim_create_autocmd('LspDetach', {
    group = group,
    callback = function(event)
      if event.data.client_id == client_id then
        vim.api.nvim_buf_clear_namespace(event.buf, lens_namespace, 0, -1)
      end
    end,
  })
  require('postil.commands').define(group)
end

--- Plugin managers index the help file, but nothing does for a plugin that was only copied into place.
local function index_help()
  local help = vim.api.nvim_get_runtime_file('doc/postil.txt', false)[1]
  local folder = help and vim.fs.dirname(help)
  if folder and vim.fn.getftime(folder .. '/tags') < vim.fn.getftime(help) then
    pcall(vim.cmd.helptags, vim.fn.fnameescape(folder))
  end
end

--- May be called any number of times; the options add up. While Neovim starts, the first value given
--- for an option stands, so that `init.lua` wins over the call that `postil install neovim` wrote.
---@param given? postil.Options
function M.setup(given)
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.notify_once('Postil needs Neovim 0.11 or later', vim.log.levels.WARN)
  end
  given = given or {}
  vim.validate('cmd', given.cmd, 'table', true)
  vim.validate('cmd_env', given.cmd_env, 'table', true)
  vim.validate('mcp', given.mcp, 'boolean', true)
  vim.validate('annotate', given.annotate, 'boolean', true)
  vim.validate('settings', given.settings, 'table', true)

  local before = { M.command_line(), options.cmd_env }
  options = vim.tbl_deep_extend(vim.v.vim_did_enter == 1 and 'force' or 'keep', options, given)
  require('postil.view').define_highlights()
  define_autocommands()
  index_help()
  if given.annotate ~= nil then
    require('postil.annotation').enable(options.annotate)
  end

  local client = M.client()
  if client and not vim.deep_equal(before, { M.command_line(), options.cmd_env }) then
    return M.restart()
  end
  if client and given.settings then
    client.settings = client_config().settings
    if client.initialized then
      client:notify('workspace/didChangeConfiguration', { settings = client.settings })
    end
  end
  attach_all()
end

return M
