"""The functions through which steps are read and committed on PostgreSQL.

Each is one message from the gateway, which the server reads whole before it takes any lock. So no
lock is held while the server waits for a gateway, and the plans are kept without a prepared
statement, which a pooler could not carry. They are named by a digest of their text, so a release
never calls another's.
"""

import hashlib

from sqlalchemy import Table

from trace_store import tables as t
from trace_store.change import DROPPED, PUT
from trace_store.probes import QUERIES, seeking
from trace_store.tx import on_conflict

PLANNING = (
    "plan_cache_mode = force_generic_plan",
    "enable_seqscan = off",
    "enable_sort = off",
    "max_parallel_workers_per_gather = 0",
    "jit = off",
)
_PLAN_ONCE = " ".join(f"SET {each}" for each in PLANNING)


def _probe(name: str, query: str) -> str:
    query = query.format(*(f"(p ->> {n})" for n in range(1, 7)))
    return f"WHEN '{name}' THEN RETURN array_to_string(ARRAY({query}), chr(10));"


def _put(table: Table) -> str:
    rows = f"jsonb_populate_recordset(NULL::{table.name}, puts -> '{table.name}')"
    insert = f"INSERT INTO {table.name} SELECT * FROM {rows}{on_conflict(table)}"
    return f"IF puts ? '{table.name}' THEN {insert}; END IF;"


def _drop(table: Table) -> str:
    *first, last = table.primary_key.columns.keys()
    key = [f"{name} = item ->> {n}" for n, name in enumerate(first)]
    key.append(seeking(last, f"(item ->> {len(first)})"))
    return f"""IF drops ? '{table.name}' THEN
        FOR item IN SELECT jsonb_array_elements(drops -> '{table.name}') LOOP
            DELETE FROM {table.name}
                WHERE ctid = (SELECT ctid FROM {table.name} WHERE {" AND ".join(key)});
        END LOOP;
    END IF;"""


_COUNTER = ", ".join(f"item -> 0 ->> {n}" for n in range(1, 7))
_COUNTER_KEY = ", ".join(column.name for column in t.counters.primary_key)

_TEMPLATE = f"""
CREATE FUNCTION @probe(p jsonb) RETURNS text LANGUAGE plpgsql STABLE AS $$ BEGIN
    CASE p ->> 0 {" ".join(_probe(*each) for each in QUERIES.items())} END CASE;
END $$;

CREATE FUNCTION @look(probes jsonb) RETURNS json LANGUAGE plpgsql STABLE {_PLAN_ONCE} AS $$ BEGIN
    RETURN to_json(ARRAY(SELECT @probe(p) FROM jsonb_array_elements(probes) AS p));
END $$;

CREATE FUNCTION @append(added jsonb) RETURNS void LANGUAGE plpgsql AS $$ DECLARE head bigint; BEGIN
    UPDATE log_head SET position = position + jsonb_array_length(added) WHERE tenant_id = ''
        RETURNING position - jsonb_array_length(added) INTO STRICT head;
    INSERT INTO events SELECT e.* FROM jsonb_array_elements(added) WITH ORDINALITY a(one, nth),
        jsonb_populate_record(NULL::events, one || jsonb_build_object('position', head + nth)) e;
END $$;

CREATE FUNCTION @commit(changes jsonb) RETURNS json LANGUAGE plpgsql {_PLAN_ONCE} AS $$
DECLARE
    change jsonb; puts jsonb; drops jsonb; item jsonb; spent numeric; holds boolean;
    added jsonb := '[]'; applied boolean[] := '{{}}';
BEGIN
    PERFORM FROM log_head WHERE tenant_id = '' FOR UPDATE;
    FOR change IN SELECT jsonb_array_elements(changes) LOOP
        holds := true;
        FOR n IN 0 .. jsonb_array_length(change -> 'locks') - 1 LOOP
            item := change -> 'locks' -> n;
            holds := holds AND pg_try_advisory_xact_lock((item ->> 0)::int, (item ->> 1)::int);
        END LOOP;
        FOR item IN SELECT jsonb_array_elements(change -> 'unchanged') LOOP
            holds := holds AND @probe(item -> 0) = item ->> 1;
        END LOOP;
        FOR n IN 0 .. jsonb_array_length(change -> 'spending') - 1 LOOP
            item := change -> 'spending' -> n;
            spent := coalesce(nullif(@probe(item -> 0), ''), '0');
            holds := holds AND spent BETWEEN coalesce((item ->> 2)::numeric, spent)
                AND coalesce((item ->> 3)::numeric, spent);
        END LOOP;
        applied := applied || holds;
        CONTINUE WHEN NOT holds;

        FOR n IN 0 .. jsonb_array_length(change -> 'spending') - 1 LOOP
            item := change -> 'spending' -> n;
            CONTINUE WHEN item ->> 1 IS NULL;
            INSERT INTO counters VALUES ({_COUNTER}, item ->> 1) ON CONFLICT ({_COUNTER_KEY})
                DO UPDATE SET used = counters.used::numeric + excluded.used::numeric;
        END LOOP;
        puts := change -> 'put';
        {" ".join(map(_put, PUT))}
        drops := change -> 'drop';
        {" ".join(map(_drop, DROPPED))}
        added := added || (change -> 'events');
    END LOOP;
    PERFORM @append(added);
    RETURN to_json(applied);
END $$;

-- A large payload is compressed while the log's head is held, so use the fast way if there is one.
DO $$ BEGIN
    ALTER FUNCTION @commit SET default_toast_compression = lz4;
EXCEPTION WHEN invalid_parameter_value OR undefined_object THEN NULL;
END $$;
"""

PREFIX = f"esclusa_{hashlib.sha256(_TEMPLATE.encode()).hexdigest()[:8]}_"
DEFINITIONS = _TEMPLATE.replace("@", PREFIX)
