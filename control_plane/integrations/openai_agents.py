from esclusa.openai_agents import *  # noqa: F403
