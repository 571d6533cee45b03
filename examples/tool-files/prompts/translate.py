import scriptling.mcp.tool as tool

language = tool.get_string("language", "French")
tool.return_string(f"Translate this into {language}:\n\n{tool.get_string('text')}")
