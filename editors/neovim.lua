vim.filetype.add({ extension = { dice = "dice" } })
vim.lsp.config("dice", { cmd = { "dice", "lsp" }, filetypes = { "dice" } })
vim.lsp.enable("dice")
