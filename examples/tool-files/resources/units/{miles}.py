import scriptling.mcp.tool as tool

miles = tool.get_float("miles")
tool.return_string(f"{miles * 1.609344:.1f} km")
