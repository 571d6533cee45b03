import re
import sys
from collections import Counter

import scriptling.runtime.mcp as mcp


@mcp.tool(
    "Count the most common words of a text",
    params={"text": "The text", "top": "How many words to list"},
    read_only=True,
)
def common_words(text, top=3):
    words = re.findall(r"\w+", text.lower())
    return dict(Counter(words).most_common(top))


@mcp.tool("Make a title fit for a URL", keywords=["url", "permalink"], discoverable=True)
def slugify(title):
    return "-".join(re.findall(r"[a-z0-9]+", title.lower()))


# This tool exists only when the command line ends with: -- --allow-notes
if "--allow-notes" in sys.argv:
    import os

    @mcp.tool("Add a line to notes.txt")
    def add_note(line):
        os.append_file("notes.txt", line + "\n")
        return "Noted."
