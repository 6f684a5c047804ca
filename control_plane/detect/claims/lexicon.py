"""Words with a special part in a claim, in English and Spanish, without their accents."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


def _numbered(text: str, start: int, step: int = 1) -> dict[str, int]:
    groups = enumerate(_groups(text))
    return {word: start + step * place for place, group in groups for word in group}


ENGLISH_FILLER = _words("""
    above below give gives policy request fortunately regrettably sadly sorry unfortunately
    a about according after again against all allowed already also am an and another any are as
    at be became because become been before being between both but by came can come comes could
    currently d did do does during each either for from get gets getting go goes got had has have
    having he her here hers him his how however i if in including into is it its just later let ll
    long m made make makes may me might more most must my need needs now of off on once only onto
    or other our out over own per please provided re s shall she should since so some still such
    take takes than that the their them then there these they this those though through to too
    took under unless until up upon us ve very via was we well were what when where whether
    which while who whom whose will with within would yes yet you your
""")
SPANISH_FILLER = _words("""
    antes despues pedir solicitar afortunadamente desafortunadamente lamentablemente
    a al como con cual cuando de debe del dentro desde dispone donde durante e el ella ellos en
    entre era es esa ese esta estan este esto fue fueron ha han hasta hay la las le les lo los mas
    me mi muy nos nuestra nuestro o para pero plazo podra por puede pueden puedes que se sera ser
    si sido sobre son su sus tambien te tiene tienen tienes tu tus un una unas uno unos usted y ya
""")
CLAUSE_OPENERS = _words("""
    although and because but however if only provided so unless until when whereas which while who
    aunque cuando pero porque si sino y
""")
SIDES = {
    **dict.fromkeys(_words("above after beyond exceeding least more over despues mas tras"), 1),
    **dict.fromkeys(_words("before below fewer less under up within antes dentro hasta menos"), -1),
}

SYNONYMS = _groups("""
    refund reimburse repay, purchase buy bought buying, deliver delivery arrive arrival,
    ship shipment dispatch send sent, cost price fee charge, pay paid payment, cancel cancellation,
    item product goods article merchandise, customer buyer client shopper, exchange swap,
    damaged broken defective faulty, warranty guarantee, unused unworn, begin began start,
    allow permit accept, approve approval, reject deny decline refuse, require mandatory,
    contact reach, usually normally typically generally, available offered, show shown display,
    died death die dead, born birth, won win winner, wrote written write, film movie,
    reembolso reembolsar reintegro, devolver devolucion devuelto devuelve, compra adquirir,
    entregar llegar, articulo producto, pedido orden, precio coste costo cuesta, gratis gratuito
""")
# The words of a line exclude one another.
ALTERNATIVES = _groups("""
    pending shipped delivered cancelled refunded, approved rejected, succeeded failed, open closed,
    active inactive expired suspended, enabled disabled, increased decreased, minimum maximum,
    eligible ineligible, valid invalid, paid unpaid, available unavailable, included excluded,
    pendiente enviado entregado cancelado, aprobado rechazado, abierto cerrado
""")
# How something ended. The words of a line agree, and go against those of the other lines.
OUTCOMES = _numbered(
    """success successful successfully succeeded approved accepted complete completed confirmed
    processed issued paid refunded shipped delivered exito exitoso exitosa aprobado aprobada
    completado completada confirmado confirmada procesado procesada realizado realizada pagado
    pagada reembolsado enviado entregado,
    failed failure error declined denied refused rejected cancelled canceled fallido fallida
    denegado denegada rechazado rechazada cancelado cancelada,
    pending processing queued pendiente""",
    start=1,
)

NUMBERS = (
    _numbered(
        """zero cero, one un uno una, two dos, three tres, four cuatro, five cinco, six seis,
        seven siete, eight ocho, nine nueve, ten diez, eleven once, twelve doce, thirteen trece,
        fourteen catorce, fifteen quince, sixteen dieciseis, seventeen diecisiete,
        eighteen dieciocho, nineteen diecinueve, twenty veinte, veintiuno veintiun, veintidos,
        veintitres, veinticuatro, veinticinco, veintiseis, veintisiete, veintiocho, veintinueve""",
        start=0,
    )
    | _numbered(
        """thirty treinta, forty cuarenta, fifty cincuenta, sixty sesenta, seventy setenta,
        eighty ochenta, ninety noventa""",
        start=30,
        step=10,
    )
    | _numbered(
        """cien ciento, doscientos, trescientos, cuatrocientos, quinientos, seiscientos,
        setecientos, ochocientos, novecientos""",
        start=100,
        step=100,
    )
)
ORDINALS = _numbered(
    """first primero primera, second segundo segunda, third tercero tercera, fourth, fifth, sixth,
    seventh, eighth, ninth, tenth, eleventh, twelfth""",
    start=1,
)
SCALES = {
    **dict.fromkeys(["hundred"], 100),
    **dict.fromkeys(["thousand", "mil", "k"], 10**3),
    **dict.fromkeys(["million", "millon", "millones"], 10**6),
    **dict.fromkeys(["billion", "bn"], 10**9),
    **dict.fromkeys("千천", 10**3),
    **dict.fromkeys("万萬만", 10**4),
    **dict.fromkeys("億亿억", 10**8),
}
MONTHS = _numbered(
    """january jan enero ene, february feb febrero, march mar marzo, april apr abril abr, may mayo,
    june jun junio, july jul julio, august aug agosto, september sep sept septiembre,
    october oct octubre, november nov noviembre, december dec diciembre dic""",
    start=1,
)
CURRENCIES = {
    name: group[0]
    for group in _groups("""
        $ usd cad aud mxn dollar dollars dolar dolares peso pesos, € eur euro euros, £ gbp,
        ¥ jpy yen
    """)
    for name in group
}
# Each unit's kind, and its size in the smallest unit of that kind.
UNITS = {
    name: (kind, size)
    for kind, size, names in [
        ("money", 100, " ".join(CURRENCIES)),
        ("money", 1, "cent cents centimos centavos"),
        ("percent", 1, "% percent pct"),
        ("time", 1, "minute minutes min minuto minutos"),
        ("time", 60, "hour hours hrs hora horas"),
        ("time", 1440, "day days dia dias"),
        ("time", 7 * 1440, "week weeks semana semanas"),
        ("time", 43830, "month months mes meses"),
        ("time", 12 * 43830, "year years ano anos"),
    ]
    for name in names.split()
}
MONEY_FIELDS = _words("""
    amount balance charge cost fee price refund shipping subtotal tax total
    coste importe monto precio saldo
""")
