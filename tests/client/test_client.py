import asyncio
import inspect
import uuid
from dataclasses import dataclass
from datetime import date

import pytest
from opentelemetry.sdk.trace import TracerProvider

import esclusa as client


@pytest.fixture
def run(served, key):
    with client.Esclusa(served.url, key) as esclusa:
        yield esclusa.run("ticket/7", user="user:42", goal="Refund.")


def refunder(run, then=lambda: "Paid.", **options):
    paid = []

    @run.tool(**options)
    def issue_refund(order_id, amount=80, note=None):
        paid.append(amount)
        return then()

    return issue_refund, paid


def raising(error):
    def fail():
        raise error

    return fail


def test_a_guarded_function_asks_runs_and_reports(run):
    issue_refund, paid = refunder(run, lambda: {"on": date(2027, 1, 1), "raw": object})
    issue_refund("A-1")
    with pytest.raises(client.Denied, match="already granted"):
        issue_refund(amount=80.0, order_id="A-1")
    made = run.trace()["toolCalls"][0]
    assert (paid, made["arguments"]) == ([80], {"order_id": "A-1", "amount": 80})
    assert (made["result"], made["output"]["on"]) == ("success", "2027-01-01")


@pytest.mark.parametrize(("error", "attempts"), [(KeyError(), 2), (TimeoutError(), 1)])
@pytest.mark.parametrize("listed", [(KeyError,), KeyError])
def test_only_an_error_known_to_have_had_no_effect_permits_a_retry(run, error, attempts, listed):
    issue_refund, paid = refunder(run, raising(error), no_effect=listed)
    for _ in range(2):
        with pytest.raises((type(error), client.Denied)):
            issue_refund("A-1")
    assert len(paid) == attempts


def test_retrieval_memory_and_answer_checks(run):
    documents = [(f"kb/{n}", date(2000 + 100 * (n % 2), 1, 1)) for n in range(250)]
    admitted = run.filter(
        documents, lambda d: {"source": d[0], "updated_at": d[1], "content": "Hi"}
    )
    assert admitted == documents[1::2]
    assert run.check_memory("Mail a@example.com").classification.privacy == "personal"
    with pytest.raises(client.Denied, match="not evidence"):
        run.check_answer("Hi.", [{"source": "kb/0"}])
    run.check_answer("Hi.", [{"source": "kb/1", "quote": "Hi"}])


def test_the_current_span_is_passed_on(run):
    with TracerProvider().get_tracer("test").start_as_current_span("agent") as span:
        run.user_said("Hello.")
    assert run.trace()["steps"][0]["traceId"] == f"{span.get_span_context().trace_id:032x}"


def test_an_async_tool_that_is_cancelled_is_reported_as_unknown(served, api, key):
    async def main():
        async with client.AsyncEsclusa(served.url, key) as esclusa:
            run, started = esclusa.run("r", user="u"), asyncio.Event()

            @run.tool()
            async def issue_refund(order_id, amount):
                started.set()
                await asyncio.sleep(60)

            task = asyncio.create_task(issue_refund("A-1", 5))
            await started.wait()
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    asyncio.run(main())
    [result] = api.items("/events", type="result.reported")
    assert result["payload"]["status"] == "unknown"


def test_the_async_client_mirrors_the_blocking_one():
    def surface(shape):
        public = {
            name: each for name, each in inspect.getmembers(shape) if not name.startswith("_")
        }
        return {
            name: callable(f)
            and [str(p).replace("Async", "") for p in inspect.signature(f).parameters.values()]
            for name, f in public.items()
        }

    assert surface(client.AsyncRun) == surface(client.Run)
    assert surface(client.AsyncEsclusa) == surface(client.Esclusa)


@dataclass
class Page:
    rows: object


def test_reporting_an_output_does_not_use_it_up(run):
    output = refunder(run, lambda: {"pages": [Page(iter([1, 2]))]})[0]("A-1")
    assert list(output["pages"][0].rows) == [1, 2]
    assert run.trace()["toolCalls"][0]["result"] == "success"


@pytest.mark.parametrize(("note", "cause"), [([iter("ab")], "Pass a list"), (object(), "JSON")])
def test_an_argument_that_cannot_be_judged_as_it_is_stops_the_call(run, note, cause):
    issue_refund, paid = refunder(run)
    with pytest.raises(client.EsclusaError, match=cause):
        issue_refund("A-1", note=note)
    assert paid == []


@pytest.mark.parametrize(
    "make_key",
    [
        lambda amount, order_id, note: f"refund:{order_id}",
        lambda order_id: f"refund:{order_id}",
        lambda **all_of_them: f"refund:{all_of_them['order_id']}",
    ],
)
def test_the_idempotency_key_is_the_same_however_the_call_is_spelt(served, key, make_key):
    with client.Esclusa(f"{served.url}\r", key) as esclusa:
        one, other = (esclusa.run(uuid.uuid4(), user="u") for _ in range(2))
        refunder(one, idempotency_key=make_key)[0]("A-1", 33)
        with pytest.raises(client.Denied, match="already granted"):
            refunder(other, idempotency_key=make_key)[0](amount=33, order_id="A-1")
        assert one.trace()["toolCalls"][0]["idempotencyKey"] == "refund:A-1"


def test_the_decorator_without_parentheses_is_an_error(run):
    with pytest.raises(TypeError, match="parentheses"):
        run.tool(lambda: None)


def test_text_in_place_of_a_structure_is_refused_by_its_field(run):
    with pytest.raises(client.Refused, match="citations"):
        run.check_answer("So.", ["kb/a"])
    with pytest.raises(client.Refused, match="sources"):
        run.check_memory("Likes tea.", sources="user")


@pytest.mark.parametrize("run_id", ["...", "a.b/c?d#e%20", "año 7"])
def test_a_run_is_found_again_whatever_its_id_holds(served, key, run_id):
    with client.Esclusa(served.url, key) as esclusa:
        run = esclusa.run(run_id, user="u")
        run.user_said("Hello.")
        assert run.trace()["runId"] == run_id


@pytest.mark.parametrize("url", ["127.0.0.1", "http://", "http://127.0.0.1:port"])
def test_a_bad_address_is_refused_at_once(url):
    with pytest.raises(client.EsclusaError, match=r"^url: write it like"):
        client.Esclusa(url, "unused")
