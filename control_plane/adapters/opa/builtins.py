"""The built-in functions that a rule may call: those whose answer depends only on their arguments.

It is a list of what is allowed, so that a newer OPA adds nothing unseen.
"""

from control_plane.domain.model import JsonObject
from control_plane.domain.text import suggest

_ALLOWED = """
    assign eq equal neq gt gte lt lte plus minus mul div rem and or
    internal.member_2 internal.member_3 internal.print internal.template_string internal.test_case
    print trace rego.metadata.chain rego.metadata.rule

    abs ceil floor round numbers.range numbers.range_step to_number units.parse units.parse_bytes
    bits.and bits.lsh bits.negate bits.or bits.rsh bits.xor
    count max min product sort sum intersection union walk graph.reachable
    is_array is_boolean is_null is_number is_object is_set is_string type_name
    array.concat array.flatten array.reverse array.slice
    object.filter object.get object.keys object.remove object.subset object.union object.union_n

    concat contains endswith format_int indexof indexof_n lower replace split sprintf startswith
    substring trim trim_left trim_prefix trim_right trim_space trim_suffix upper
    strings.any_prefix_match strings.any_suffix_match strings.count strings.render_template
    strings.replace_n strings.reverse glob.match glob.quote_meta
    regex.find_all_string_submatch_n regex.find_n regex.globs_match regex.is_valid regex.match
    regex.replace regex.split regex.template_match

    base64.decode base64.encode base64.is_valid base64url.decode base64url.encode
    base64url.encode_no_pad hex.decode hex.encode uri.is_valid uri.parse uuid.parse
    urlquery.decode urlquery.decode_object urlquery.encode urlquery.encode_object
    json.filter json.is_valid json.marshal json.marshal_with_options json.patch json.remove
    json.unmarshal yaml.is_valid yaml.marshal yaml.unmarshal semver.compare semver.is_valid
    graphql.is_valid graphql.parse graphql.parse_and_verify graphql.parse_query
    graphql.parse_schema graphql.schema_is_valid

    time.add_date time.clock time.date time.diff time.format time.parse_duration_ns time.parse_ns
    time.parse_rfc3339_ns time.weekday
    net.cidr_contains net.cidr_contains_matches net.cidr_intersects net.cidr_is_valid net.cidr_merge

    crypto.md5 crypto.sha1 crypto.sha256 crypto.hmac.equal crypto.hmac.md5 crypto.hmac.sha1
    crypto.hmac.sha256 crypto.hmac.sha512 io.jwt.decode io.jwt.verify_eddsa
    io.jwt.verify_es256 io.jwt.verify_es384 io.jwt.verify_es512
    io.jwt.verify_hs256 io.jwt.verify_hs384 io.jwt.verify_hs512
    io.jwt.verify_ps256 io.jwt.verify_ps384 io.jwt.verify_ps512
    io.jwt.verify_rs256 io.jwt.verify_rs384 io.jwt.verify_rs512
"""
ALLOWED = frozenset(_ALLOWED.split())

_REPLAY = "so the decision could not be replayed"
_CLOCK = f"it reads the clock, {_REPLAY}. The time is input.now"
_NETWORK = f"it uses the network, {_REPLAY}. Put the facts in data.yaml, or remember a result"
_RANDOM = f"it is random, {_REPLAY}"
_FETCHES = "it fetches references. Give the tool an inputSchema"
_WHY_NOT = {
    "time.now_ns": f"{_CLOCK}: use time.parse_rfc3339_ns(input.now)",
    "io.jwt.decode_verify": _CLOCK,
    "http.send": _NETWORK,
    "net.lookup_ip_addr": _NETWORK,
    "rand.intn": _RANDOM,
    "uuid.rfc4122": _RANDOM,
    "opa.runtime": f"it reads the environment, {_REPLAY}. Put settings in data.yaml",
    "json.match_schema": _FETCHES,
    "json.verify_schema": _FETCHES,
}


def restricted(capabilities: JsonObject) -> JsonObject:
    allowed = [builtin for builtin in capabilities["builtins"] if builtin["name"] in ALLOWED]
    return {**capabilities, "builtins": allowed, "allow_net": []}


def explain_undefined(function: str, capabilities: JsonObject) -> str:
    if any(builtin["name"] == function for builtin in capabilities["builtins"]):
        why = _WHY_NOT.get(function, "it is not among the built-ins known to be safe to replay")
        return f"{function} is not allowed: {why}."
    return f"There is no function {function}.{suggest(function, ALLOWED)}"
