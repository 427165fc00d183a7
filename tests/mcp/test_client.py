"""Asks `machline mcp` about a made-up cluster with the official client. Usage: test_client.py BINARY"""

import asyncio
import json
import subprocess
import sys
import tempfile

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def investigate(binary, folder):
    server = StdioServerParameters(command=binary, args=["mcp", folder])
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()

        async def call(tool, **arguments):
            result = await session.call_tool(tool, arguments)
            assert not result.is_error, result
            return json.loads(result.content[0].text)

        tools = (await session.list_tools()).tools
        assert len(tools) == 6
        assert all(tool.annotations.read_only_hint and tool.description for tool in tools)

        finding = (await call("diagnose"))["findings"][0]
        machine = finding["machines"][0]
        assert (await session.call_tool("timeline", {"grep": "("})).is_error
        assert (await call("machines", machine=machine))["total"] == 1
        assert (await call("patterns", machine=machine))["patterns"]
        assert (await call("objects", kind="machines", name=machine))["objects"][0]["object"]["kind"] == "Machine"
        entry = (await call("timeline", machine=machine, source=["controller"]))["entries"][0]
        lines = (await call("read_lines", file=entry["file"], line=entry["line"], count=1))["lines"]
        assert lines[0]["text"].endswith(entry["message"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.argv[1], "demo", "--write", folder], check=True)
        asyncio.run(investigate(sys.argv[1], folder))
