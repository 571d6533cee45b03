import scriptling.mcp.tool as tool

TIP = 0.1

people = tool.get_int("people", 2)
if people < 1:
    tool.return_error("Someone has to pay.")
tool.return_object({"each": round(tool.get_float("total") * (1 + TIP) / people, 2)})
