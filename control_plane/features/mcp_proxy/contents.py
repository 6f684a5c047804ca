"""What MCP carries, in the form that rules read and the trace keeps."""

import base64
from collections.abc import Iterable

from mcp import types

from control_plane.domain.model import Json

Contents = types.TextResourceContents | types.BlobResourceContents


def output_of(result: types.CallToolResult) -> Json:
    """Both representations, so that a credential named in one is masked in the other.

    The tool's own fields stay on top, where a rule finds them under any other runtime.
    """
    text, structured = text_of(result.content), result.structured_content
    if structured is None:
        return text
    fields = structured if isinstance(structured, dict) else {"result": structured}
    return fields | {"_content": text}


def text_of(blocks: Iterable[types.ContentBlock]) -> str:
    return "\n".join(map(_block_text, blocks))


def resource_text(contents: Contents) -> str:
    """Text that was sent as a blob is still text to the model."""
    if isinstance(contents, types.TextResourceContents):
        return contents.text
    try:
        return base64.b64decode(contents.blob).decode()
    except ValueError:
        return f"[{contents.mime_type or 'binary'}]"


def _block_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent():
            return block.text
        case types.EmbeddedResource():
            return resource_text(block.resource)
        case types.ResourceLink():
            return block.model_dump_json(by_alias=True, exclude_none=True)
        case _:
            return f"[{block.mime_type}]"
