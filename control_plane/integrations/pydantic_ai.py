from esclusa.pydantic_ai import *  # noqa: F403
