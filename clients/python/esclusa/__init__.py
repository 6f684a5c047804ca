"""The Python client. It caches no decision, and it fails closed.

run = Esclusa().run("ticket-7", user="user:42")

@run.tool()
def issue_refund(order_id: str, amount: float) -> str: ...
"""

from esclusa.client import AsyncEsclusa as AsyncEsclusa
from esclusa.client import AsyncRun as AsyncRun
from esclusa.client import Esclusa as Esclusa
from esclusa.client import Run as Run
from esclusa.errors import ApprovalPending as ApprovalPending
from esclusa.errors import Denied as Denied
from esclusa.errors import EsclusaError as EsclusaError
from esclusa.errors import NoEffect as NoEffect
from esclusa.errors import NotAllowed as NotAllowed
from esclusa.errors import Refused as Refused
from esclusa.errors import Unreachable as Unreachable
from esclusa.guard import Failures as Failures
from esclusa.guard import KeyMaker as KeyMaker
from esclusa.replies import ApprovalRef as ApprovalRef
from esclusa.replies import Check as Check
from esclusa.replies import Classification as Classification
from esclusa.replies import Evaluation as Evaluation
from esclusa.replies import Finding as Finding
from esclusa.replies import GrantedSource as GrantedSource
from esclusa.replies import GrantedTool as GrantedTool
from esclusa.replies import ListedAgent as ListedAgent
from esclusa.replies import Memory as Memory
from esclusa.replies import Original as Original
from esclusa.replies import Passage as Passage
from esclusa.replies import Reason as Reason
from esclusa.searching import search_tool as search_tool
from esclusa.shapes import Citation as Citation
from esclusa.shapes import DelegatedBy as DelegatedBy
from esclusa.shapes import Ending as Ending
from esclusa.shapes import Identity as Identity
from esclusa.shapes import JsonObject as JsonObject
from esclusa.shapes import Privacy as Privacy
from esclusa.shapes import ResultStatus as ResultStatus
from esclusa.shapes import Route as Route
from esclusa.shapes import RunOptions as RunOptions
from esclusa.shapes import Source as Source
