"""Where people work: hooks for agents and git, the MCP server, `init` and `doctor`."""
