"""The OAuth authorization server, through which MCP clients sign in."""
