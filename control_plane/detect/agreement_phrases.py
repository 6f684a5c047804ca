"""The phrases by which a reply is read. Each list has English first, and then Spanish.

They match lower-case words without accents or apostrophes, and the marks `. , ? "`, each followed
by one space. Every "n't" is spelt "not", "sí" is spelt "yes", and "cuándo" is spelt "when".
"""

import re


def _any(*lists: str) -> str:
    """Patterns set apart by semicolons or lines. Of two that start alike, put the longer first."""
    patterns = (pattern.strip() for each in lists for pattern in re.split("[;\n]", each))
    return f"(?:{'|'.join(filter(None, patterns))})"


def _anywhere(*lists: str) -> re.Pattern[str]:
    return re.compile(rf"(?<= ){_any(*lists)}(?= )")


def _opening(*lists: str) -> re.Pattern[str]:
    return re.compile(f"{_any(*lists)} ")


_START = "(?<=[.,?] )"
_END = "(?= [.,?]| $)"
_FEW = r"(?:\w+ ){0,5}?"

# Saying yes

_GOOD = _any("fine; good; great; perfect; correct; right; ok(?:ay)?; accurate; acceptable")
_BIEN = _any("bien; perfect[oa]s?; correct[oa]s?; genial; estupendo; en orden")
_THAT = "(?:that|this|it|everything|all|(?:all )?(?:the|those) details)(?:s| is| are)?(?: all)?"
_APPROVAL = _any(f"""
    (?:{_THAT} )?(?:sounds?|looks?|seems) (?:all )?{_GOOD}(?: to me)?; sounds like a plan
    {_THAT} (?:exactly |absolutely )?{_GOOD}(?: (?:by|with|for) me)?; {_THAT} works(?: for me)?
    {_THAT} (?:exactly )?(?:the one|what i (?:want|need|asked for)); that would be {_GOOD}
    (?:im|i am) (?:sure|certain|(?:happy|{_GOOD}) with (?:that|this|it)); works for me
    {_GOOD} (?:by|with) me; you got it(?: right)?; good to go
    (?:(?:todo|eso) )?(?:esta|es|me parece|me va|suena) (?:todo |muy )?{_BIEN}(?: asi)?
    todo {_BIEN}; (?:eso|asi) es(?: lo que quiero)?; estoy segur[oa]; me (?:sirve|vale|conviene)""")
_ASSENT = _any(f"""
    {_APPROVAL}; y+e+s+; yeah?; yep; yup; aye; ok(?:ay|ey)?; sure(?: thing)?; for sure; alright
    all right; of course; absolutely; definitely; certainly; exactly; affirmative; agreed?; lgtm
    correct; fine; perfect; deal
    sip; vale; (?:claro|por supuesto|desde luego)(?: que yes)?; de acuerdo; correcto; exacto
    exactamente; perfecto; afirmativo; conforme; de una; orale; venga; va; sale; muy bien""")
_COURTESY = _any(r"""
    please; pls; plz; kindly; (?:many )?thanks?(?: you)?(?: (?:so|very) much| a lot| again)?
    for (?:all )?(?:your|the) (?:help|patience|assistance); thx; cheers; (?:much )?appreciated
    the sooner the better; i (?:really )?appreciate (?:it|that|your help)
    have a (?:nice|good|great) (?:day|one)
    thats (?:all|it|everything); great; good; awesome; excellent; wonderful; lovely; cool
    and; so; then; now; today; oh; ah; just; also; sir; maam
    por ?favor; porfa; (?:muchas |muchisimas |mil )?gracias; por todo
    por (?:tu|su|la) (?:ayuda|atencion); muy amable; eso es todo
    (?:que tengas? )?(?:un )?buen dia; (?:un )?saludos?; senora?; bueno
    genial; excelente; estupendo; listo; y; pues; entonces; ahora; tambien; ya""")
ASSENT = re.compile(rf"\b{_ASSENT} ")
PLEASANTRIES = re.compile(f"^(?>(?:{_ASSENT}|{_COURTESY}) )++")
FIRM_YES = re.compile(r"\b(?:y+e+s+|yeah|yep|yup|absolutely|definitely|sip|por supuesto) ")
"""Unlike "ok", it cannot be a mere "I see"."""

# Telling the assistant to act

_I_WANT_TO = _any("""
    (?:i|we) (?:do |still |really |just |definitely )?(?:want|wish|need) (?:you )?to
    (?:id|i would|wed|we would) (?:like|love) (?:you )?to; you (?:can|may); feel free to
    (?:im|i am) (?:ready|happy) (?:for you )?to; lets(?: just)?
    (?:quiero|deseo|quisiera|me gustaria|necesito)(?: que)?; puedes?; pueden; podemos; vamos a""")
_VERBS = r"""
    accept; activate; add; apply; approve; archive; assign; block; book; buy; cancel; change
    charge; close; complete; create; deactivate; delete; deploy; disable; downgrade; enable
    exchange; execute; file; finali[sz]e; freeze; go with; initiate; install; issue; merge
    make (?:\w+ ){1,2}(?:changes?|updates?|exchange|booking|reservation|payment|my default)
    modify; move; order (?:it|them|the|a); pay; place; post; process; publish; purchase; push; put
    rebook; refund; remove; renew; replace; request; reschedule; reserve; reset; restart
    return(?! to); revoke; run; save; schedule; send(?! me); set; ship; sign; start; submit; swap
    switch; terminate; transfer; unsubscribe; update; upgrade; use; wire"""
_STEMS = _any("""
    activ; actualiz; actualic; agend; agreg; anul; aplic; apliqu; bloque; borr; cambi; cancel
    carg; cargu; cerr; cierr; cobr; compr; desactiv; devolv; devuelv; ejecut; elimin; envi
    mand; modific; modifiqu; pag; pagu; proces; program; realiz; realic; reembols; reemplaz
    reemplac; renov; renuev; reserv; tramit; transfer; transfier; us""")
_VERBOS = f"""
    (?:{_STEMS}(?:[ae]n?|[aei]r)|haz|haga|hacer)(?:(?:me|se)?l[oae]s?)?; da(?:r?me)? de baja
    (?:devuelv|reembols|cambi|reserv|cancel)[ae]me"""
_NOT_ACTING = "(?:ask|check|explain|keep|leave|list|look|search|send me|show|summarize|tell|try)"
_HOW = _any(rf"""
    {_END}; (?= (?:with|as|exactly|now|please|then|right away|for me|using|asap|aside) )
    (?= (?:and|to) (?!{_NOT_ACTING} |i |ill ))
    (?= (?:con|por favor|ahora|ya|nomas|pues|entonces|asi) ); (?= y {_any(_VERBOS)} )""")
_IT = f"(?:{_END}|(?= (?:the|this|that|these|those|it|all|both|everything|you|to|\\w+ing) ))"
_LO = f"(?:{_END}|(?= (?:el|la|los|las|todo|con el|con la) ))"
_GO_AHEAD = _any(f"""
    (?:go (?:right )?ahead|go for it|proceed|move forward|carry on|continue){_HOW}
    (?:do (?:it|that|this|so)|get (?:it|this) done|make it (?:so|happen)){_HOW}; do{_END}
    (?:book|send|ship|submit) it{_HOW}; (?:confirm|approve)(?:e?d)?(?: it)?{_END}
    confirm (?:the|my) (?:order|booking|reservation|purchase|cancellation|exchange|return){_END}
    (?:i|we) (?:hereby |do )?(?:confirm|approve|authori[sz]e|consent){_IT}; i confirm i want
    (?:i|we) (?:accept|agree)(?! that \\w)(?: with)?{_IT}
    you have my (?:approval|permission|consent|confirmation)
    (?:sigue |siga |seguir |tira para )?adelante{_HOW}
    (?:proced(?:e|a|an|er|amos)|continu(?:a|e|ar)){_HOW}
    (?:(?:haz|haga|hagan|hagamos|hacer|confirma)lo|dale|hagale){_HOW}; confirmad[oa]; confirmo que
    (?:(?:lo )?(?:confirmo|acepto|autorizo|apruebo)|estoy de acuerdo){_LO}""")
GO_AHEAD = _opening(f"(?:{_I_WANT_TO} )?{_GO_AHEAD}")
"""Agrees by itself, at the start of a clause."""
INSTRUCTION = _opening(
    f"(?:{_I_WANT_TO} )?{_any(_VERBS, _VERBOS)}(?! (?:of|is|was|has|goes|went|came|arrived) )"
)
"""Agrees after an assent."""
YES_PLEASE = _anywhere(rf"""
    {_START}yes (?:, )?(?:please|pls|por favor)(?= \.)
    {_START}yes (?:, )?please (?!{_NOT_ACTING} |confirm |give )\w+ (?:it|them|my|the|this|that)""")
"""An instruction, whatever its verb."""

_TELL_ME = _any(rf"""
    let me know; (?:tell|notify|email|text|update) me; share; confirm
    (?:send|email) {_FEW}(?:confirmations?(?: email)?|receipt)
    avis(?:a|e|ar)me; dime; digame; decirme; confirm(?:a|e|ar)me
    (?:manda|envia)me {_FEW}(?:confirmacion|recibo|comprobante)""")
REMARK = re.compile(
    r"\b"
    + _any(rf"""
    thanks? (?:\w+ ){{0,3}}for (?!asking|nothing)\w+; appreciate; sorry for; reason
    (?:send|email) {_FEW}(?:confirmations?|receipt); the only; (?:are|is|thats) all; both{_END}
    both (?:items|orders|of them); i (?:do|would like that|want (?:it|that|this|the \w+ one)){_END}
    (?:is|are|looks?) (?:all )?{_GOOD}{_END}; (?:ok|okay|fine|happy) with; works{_END}; it is{_END}
    gracias por; motivo; razon; (?:manda|envia)me {_FEW}(?:confirmacion|recibo|comprobante)
    (?:es|son|estan?) (?:{_BIEN}|tod[oa]s); l[oa]s dos; quiero{_END}; l[oa] mism[oa]
    es[oa]s son; exactamente eso""")
    + " "
)
"""Anywhere in a clause, marks it as what people add to a yes."""

# What looks like a reservation and is none

_DONE = _any("""
    done; completed?; finished; processed; submitted; applied; updated; cancell?ed; confirmed
    finali[sz]ed; requested; initiated; made; through; ships; shipped; sent; set; ready; issued
    list[oa]; hech[oa]; termines?; procesad[oa]""")
_WHEN_DONE = rf"(?:once|when|after|as soon as|cuando|en cuanto) (?!i |my |we ){_FEW}{_DONE}"
_NO_TURN = r"(?:(?!(?:but|before|first|instead|unless|wait|fees?|costs?|pero|antes) )\w+ )"
POLITE_NEGATION = _anywhere(rf"""
    no (?:problems?|objections?); why not(?= [.,]); can not wait; nothing (?:else|more|further)
    no longer needed; ordered by (?:mistake|accident); {_TELL_ME} {_WHEN_DONE}
    no (?:other|further|more|additional) (?:changes|items|questions)(?: needed)?{_END}
    let me know if you need anything(?: else)?(?: from me)?
    (?:sin|no hay) (?:ningun )?problemas?; nada mas{_END}""")
"""Read as if it had not been said."""
NEGATIVE_REASON = _anywhere(rf"""
    no longer (?:need|want|require|use); (?:does|do|did) not fit
    (?:do )?not (?:need|want|use)(?:ed)? (?!to |you ){_FEW}any ?(?:more|longer)
    ya no (?:l[oa]s? )?(?:necesito|uso); no me (?:queda|sirve)n?""")
"""Why something is cancelled or returned. Read as a remark."""
ASIDE = _anywhere(rf"""
    no (?:worries|rush|need to); non; with no; by mistake
    no (?:other|further|more|additional|(?:\w+ )?(?:changes|modifications))
    do not (?:need|want|have) (?:to \w+ )?(?:any (?:other|further|more)|anything else)
    when (?:youre|you are) ready; do not (?:remember|recall|have (?:my|the|an))
    i (?:understand|know|acknowledge|realize) (?:(?!if ){_NO_TURN}){{0,20}}(?:not|no|after)
    {_TELL_ME} (?:(?!not? ){_NO_TURN}){{0,25}}(?:if|when|once|after)(?= (?>{_NO_TURN}){{0,40}}+[.,])
    (?:if|once|after) {_NO_TURN}{{1,15}}(?:, )?(?>just |please )*+(?:let me know|share)
    (?:do not|hold off on) transfer(?:ring)? me; how (?:long|soon) {_NO_TURN}{{1,20}}(?:once|after)
    {_WHEN_DONE}; after (?:that|this)(?= ,); when i (?:can expect|will (?:get|receive)); even if
    if (?:you need|possible|needed|necessary|you (?:can|could) (?:also )?{_TELL_ME})
    if (?:theres|there is) any (?:price )?difference(?= \.); if thats (?:ok|okay|alright)
    (?:as|like) (?:i|you) (?:said|mentioned); (?:same \w+ )?as before; the first
    first (?:name|class); (?:ordered|bought|got|received) the wrong
    i think thats (?:all|it|everything)
    (?:entiendo|se) que no se (?:puede|podra); {_TELL_ME} (?:si|cuando); cuando puedas?{_END}
    si es posible; como (?:dijiste|dijo|dije); (?:cuanto|lo) antes; desde luego; por error""")
"""Read as words that neither agree nor object."""

# Reservations, besides the negations

_EDIT = "(?:add|change|remove|replace|swap|switch|(?:agrega|anade|cambia|quita)(?:l[oae]s?)?)"
_CHANGE = rf"""
    but; however; except; although; though; instead; rather; prefer; apart from; aside from; minus
    other than; different; (?:use|to|on|charge|its|with a) (?:(?:the|my) other|another); wrong
    incorrect; mistake; typo; correction; i meant? (?![.,])\w+; should (?:be|say|read)(?! all)
    supposed to; make (?:it|that) (?!so|happen|my|the default|change|update|exchange)\w+
    just {_EDIT}; one (?:change|thing|catch); (?:leave|take) out; exception; besides; has changed
    and then (?:were|we are|its|ill|proceed|go ahead)
    yes (?:, )?(?:please )?\w+ (?:only|just) (?:the|half|one)
    (?:{_ASSENT}|please|ahead|proceed) [.,] (?>(?:and|also|y|ademas|,) )++(?:please )?{_EDIT}
    {_START}(?:only|just) (?:the|one|for)(?: \w+){{0,4}}{_END}
    (?:yes|ok|okay|sure)(?: ,)? only
    pero; aunque; menos; mejor; prefiero; preferiria; en (?:vez|lugar); sino; otr[oa]s?; solo
    solamente; unicamente; distint[oa]; diferente; incorrect[oa]; equivo\w+; error; mal
    corrig\w+; deberia; que sean?; excepcion; nomas que; y listo"""
_TIME = _any(r"""
    tomorrow; tonight; next (?:week|month|year|\w+day); on \w+day; in \w+ (?:hours?|days?|weeks?)
    at the end; manana; a fin(?:ales)? de; la (?:proxima semana|semana que viene)""")
_CONDITION = rf"""
    if; unless; provided (?!by|[.,])\w+; providing; assuming; (?:as|so) long as; condition(?:al)?
    until; till; before; first; once; after; when (?:i|you|my|we|the|it); subject to; depend\w*
    as soon as (?!possible|you can)\w+; contingent; in case; otherwise; make sure
    (?:i|we) (?:might|may|would (?:say|have|agree|accept|go)); (?:it|them|ahead|proceed) {_TIME}
    {_START}(?:pending|should|only with) (?:my|the|a|your); presuming; whenever (?!you)\w+
    up to \d+
    si; siempre (?:que|y); con tal; condicion; mientras; hasta (?!luego|pronto)\w+; antes; primero
    despues; en cuanto; cuando; una vez; en caso; suponiendo; a cambio; asegur\w+
    \w+l[oa]s? {_TIME}; previ[oa]; tan pronto; apenas"""
_HESITATION = rf"""
    wait; hold (?:on|off|up|it|that); on hold; hang on; almost; pause (?:it|that); actually; maybe
    perhaps; probably; possibly; (?:i|ill|to|me) (?:think|guess|suppose); thinking; unsure
    undecided; doubts?; hm+; second thoughts?; reconsider; let me (?!know)\w+; later; yet
    get back to
    (?:a|one) (?:sec|second|minute|moment); ill (?:let you|check|decide|confirm|see|ask|pass)
    need to (?:check|ask|talk|see); in (?:principle|theory); tentative\w*
    esper[ae]n?(?:me|te)?; aguarda; quizas?; tal vez; a lo mejor; puede ser; creo; supongo
    pens\w+; pienso; dud[oa]s?; moment(?:it)?o; segundo{_END}; todavia; aun; luego; a ver
    mas (?:tarde|adelante); consult\w+; en (?:principio|teoria|realidad)"""
_REFUSAL = rf"""
    nope; nah; naw; stop; abort; decline; refuse; reject; disagree; forget; nevermind; nvm; oops
    scratch; ignore; disregard; skip; undo; changed? my mind; take (?:it|that) back; yourself
    cancel (?:that|this)(?: request)?{_END}; (?:transfer|connect) me; cancel the cancellation
    (?:leave|keep) (?:it|them|everything|things)(?: as| the way| alone|{_END})
    kidding; joking; jk; sarcas\w+; yeah right; whatever{_END}
    nop; negativo; olvid\w+; dej[ae]\w*; deten\w*; par[ae]{_END}; paso{_END}; rechazo; opinion
    me (?:l[oa]s? )?quedo; arrepent\w+; broma; cancela la cancelacion"""
_HEARSAY = r"""
    said; says?; reads; asked me to; saying; told; wrote; typed; (?:type|reply) (?:with )?(?:yes|")
    dij[eo]; dicen?; decir; escrib\w+"""
RESERVATION = _anywhere(_CHANGE, _CONDITION, _HESITATION, _REFUSAL, _HEARSAY)

# Questions

_IS_IT = (
    "(?:is|are|does|did|will|can|could|would|should|shall) (?:i|you|we|it|that|this|there|the|my)"
)
QUESTION = _opening(rf"""
    (?:(?:how|what|which|where|when|who) (?:\w+ )?)?{_IS_IT}; how (?:much|many|long|soon|about)
    whats; what (?:about|happens); why; do (?:i|you|we)
    cuant[oa]s?; cual(?:es)?; donde; por que; puedo; podria""")
"""Opens a question that was typed without its mark."""
_PAPERS = "(?:confirmation|email|receipt|label|confirmacion|recibo|comprobante)"
_CAN_YOU = "(?:aside )?(?:can|could|would|will) you (?>also |please |just )*+"
FOLLOW_UP = _opening(rf"""
    (?:when|how (?:long|soon)) (?:will|does|should|can|would|do(?! i have))
    how (?:will|do) i; (?:can|could) you(?= $)
    (?:will|do) i (?:get|receive) {_FEW}{_PAPERS}
    {_CAN_YOU}help (?:me )?(?:with|return); {_CAN_YOU}(?:send|email) {_FEW}{_PAPERS}
    {_CAN_YOU}{_TELL_ME} {_FEW}(?:new|updated|final) (?:total|balance)
    when (?:me )?(?:llega|recib|estara)\w*; cuanto (?:tiempo )?tarda\w*
    me (?:puedes?|podrias?) (?:enviar|mandar) {_FEW}{_PAPERS}""")
"""A question that takes the action as done. Any other may be one on which the yes depends."""
