"""An agent's card, from what the manifest says of it."""

from typing import Any

from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill

from esclusa import AsyncEsclusa


async def agent_card(client: AsyncEsclusa, name: str, url: str, **fields: Any) -> AgentCard:
    """For an agent that serves JSON-RPC at `url`. Any of the card's `fields` replace these."""
    agent = await client.run()._agent(name)
    description = agent.description or name
    made: dict[str, Any] = {
        "name": name,
        "description": description,
        "version": "1",
        "supported_interfaces": [
            AgentInterface(url=url, protocol_binding="JSONRPC", protocol_version="1.0")
        ],
        "capabilities": AgentCapabilities(streaming=True),
        "default_input_modes": ["text/plain"],
        "default_output_modes": ["text/plain"],
        "skills": [
            AgentSkill(id=skill, name=skill, description=description, tags=[skill])
            for skill in agent.skills
        ],
    }
    return AgentCard(**made | fields)
