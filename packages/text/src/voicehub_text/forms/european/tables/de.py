"""German. Its cases are in `german.py`."""

from dataclasses import replace

from voicehub_text.forms.european.tables import Language, one_of
from voicehub_text.forms.names import table

_NOT_FEMININE = one_of("ende auge gebäude name junge kunde kollege käse interesse sprung \\w*byte")
LANGUAGE = Language(
    spelling="de",
    has_dotted_ordinals=True,
    misspoken="vierz",  # with a long vowel
    seam=" ",
    ordinals=("ordinal-r", "ordinal", "ordinal-n", "ordinal-s", "ordinal-m"),
    year="numbering-year",
    joined_decimals=0,
    particles=one_of("""
        der die das den dem des ein eine einen einem er sie es wir ich du ihr man sein seine diese
        dieser dieses und oder aber doch denn dann danach da dort damals daher deshalb so nun jetzt
        heute auch als wenn weil was wer wie wo warum am im in an auf aus bei mit nach seit von vor
        zu zum zur für um ab bis alle nicht nur noch schon später bitte
    """),
    feminine=rf"(?!{_NOT_FEMININE}\b)"
    + one_of("""
        \\w+(?:e|ung|heit|keit|schaft|ion|tät|ik|enz|erin|zahl|zeit|nacht|stadt|fahrt|frau|person)
        frau person nacht stadt zeit zahl hand tür mark liga tochter mutter schwester nummer gabel
        kartoffel zwiebel tafel packung antwort wahl
    """),
    plural="",
    compounds_agree=False,
    the_masculine=one_of("der den dem des das am im vom zum beim ins"),
    the_feminine=one_of("die zur"),
    labels=one_of("""
        nummer nr\\. seite s\\. kapitel artikel art\\. absatz abs\\. § zeile raum zimmer gleis
        platz stufe schritt phase typ gruppe version abbildung tabelle teil band formel klasse
    """),
    before_year=one_of("jahre?s? seit ab anno ende anfang mitte sommer winter herbst frühjahr"),
    before_day=one_of("am vom zum den dem der ab bis seit"),
    ordinal_suffix=r"-?s?te[mnrs]?",
    ranked=one_of("""
        jahrhunderts? jahrtausends? jh geburtstag jahrestag platz rang stock etage klasse liga
        bundesliga auflage weltkriegs? spieltag runde halbzeit quartal semester advent kapitel
        lebensjahr minute jubiläum sinfonie
    """),
    oclock="Uhr",
    and_minutes="",
    before_time="(?!)",
    after_time=r"Uhr\b",
    scores=one_of("""
        maßstab verhältnis gewann gewonnen verlor verloren siegte sieg niederlage endstand endete
        unterlag führte psalm
    """),
    currencies=table("""
        $ USD=Dollar, Cent; EUR=Euro, Cent; GBP=Pfund, Penny/Pence; JPY=Yen; INR=Rupie/Rupien
        CHF=Schweizer Franken, Rappen; DEM=Mark, Pfennig; kr=Krone/Kronen
    """),
    and_cents="",
    per="pro",
    of="",
    scales=table("""
        Tsd. Tausend=tausend; Million Millionen Mio. Mio Mill.=Million/Millionen
        Milliarde Milliarden Mrd. Mrd=Milliarde/Milliarden; Billion Billionen Bio.=Billion/Billionen
    """),
    units=table("""
        Std. Std=duration-hour; Min. Min=duration-minute; Sek. Sek=duration-second
        qm=area-square-meter
    """),
    parts=one_of("kapitel band buch teil akt szene abschnitt phase anhang anlage stufe klasse"),
    kings=one_of("""
        Alexander Benedikt Charles Clemens Eduard Ferdinand Franz Friedrich Georg Gregor Heinrich
        Johannes Joseph Karl Konrad Leo Leopold Ludwig Maximilian Napoleon Nikolaus Otto Paul Peter
        Philipp Pius Ramses Richard Rudolf Wilhelm
    """),
    queens=one_of("Anna Eli[sz]abeth Isabella Katharina Kleopatra Margrethe Maria"),
    ordinal_rulers=99,
    titles=table("Dr.=Doktor; Prof.=Professor; Hr.=Herr; Hrn.=Herrn; Frl.=Fräulein; St.=Sankt"),
    references=table("""
        Nr.=Nummer; S.=Seite; Abs.=Absatz; Art.=Artikel; Kap.=Kapitel; Bd.=Band; Abb.=Abbildung
        Tel.=Telefon; §=Paragraf
    """),
    leading=table("""
        z.B.=zum Beispiel; d.h.=das heißt; bzw.=beziehungsweise; ca.=circa; vgl.=vergleiche
        u.a.=unter anderem; ggf.=gegebenenfalls; evtl.=eventuell; inkl.=inklusive; zzgl.=zuzüglich
        z.T.=zum Teil; bspw.=beispielsweise
    """),
    trailing=table("""
        usw.=und so weiter; etc.=et cetera; v.Chr.=vor Christus; n.Chr.=nach Christus
        Jh.=Jahrhundert; MwSt.=Mehrwertsteuer; Str.=Straße
    """),
)
_SWISS = replace(
    LANGUAGE, spelling="de_CH", currencies=LANGUAGE.currencies | {"CHF": "Franken, Rappen"}
)
REGIONS = {"CH": _SWISS, "LI": _SWISS}
