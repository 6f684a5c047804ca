from esclusa.langchain import *  # noqa: F403
