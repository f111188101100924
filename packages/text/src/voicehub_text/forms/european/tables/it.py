"""Italian."""

from voicehub_text.forms.european.tables import Language, one_of
from voicehub_text.forms.names import table

_MASCULINE = one_of("""
    (?:proble|siste|te|program|cli|poe|dram|sche|diplo|cine|panora)ma pianeta poeta papa \\w+ista
    mila milione bilione campione camion
""")
LANGUAGE = Language(
    spelling="it",
    misspoken="(?:cento|mil[al]e?)\xad",  # "centosedici", with a voiced s and one stress
    ordinals=("ordinal-masculine", "ordinal-feminine"),
    particles=one_of("""
        a ad di da in con su per tra fra (?:a|da|de|ne|su)(?:l|ll[aeo]|i|gli) e ed o ma che se come
        quando poi il lo la i gli le un una uno si ci non è era sono ha hanno fu più meno dopo prima
        questo questa lui lei percento ancora circa senza
    """),
    feminine=rf"(?!{_MASCULINE}\b)"
    + one_of("""
        \\w+(?:a|[sz]ione|gione|tà|tù|trice|udine) notte parte classe chiave madre moglie nave
        canzone luce voce legge rete torre frase fase serie specie mano foto auto moto
    """),
    plural="[ie]",
    unshortened=r"(?:s[^aeiouàèéìòù]|[zxy]|gn|ps)\w*",
    compounds_agree=False,
    the_masculine=one_of("il lo del al dal nel sul un suo mio tuo nostro questo"),
    the_feminine=one_of("la della alla dalla nella sulla una sua mia tua nostra questa"),
    labels=one_of("""
        il del al dal nel numero n\\. n[º°] pagina pag\\. capitolo articolo art\\. linea sala
        binario camera canale rai livello fase tipo gruppo versione figura tabella opzione formula
    """),
    before_year=one_of("nel dal del al anno"),
    before_day=one_of("il dal del al"),
    ordinal_suffix="[ºª°]",
    ranked=one_of("""
        secolo millennio piano posto anno grado anniversario congresso reggimento municipio
        edizione guerra repubblica legislatura giornata classificato arrivato
    """),
    degrees=one_of("""
        temperatur[ae] massim[ae] minim[ae] caldo freddo febbre forno angol[oi] latitudine
        longitudine centigradi zero
    """),
    and_minutes="e",
    before_time=one_of("alle dalle le ore"),
    before_comma_time=one_of("alle dalle ore"),
    after_time=r"h\b",
    scores=one_of("scala rapporto punteggio versett[oi] genesi salm[oi] corinzi"),
    currencies=table("""
        $ USD=dollaro/dollari, centesimo/centesimi; EUR=euro, centesimo/centesimi; JPY=yen
        GBP=sterlina/sterline, penny/pence; INR=rupia/rupie; kr=corona/corone
        CHF=franco svizzero/franchi svizzeri, centesimo/centesimi
    """),
    and_cents="e",
    per="per",
    of="di",
    scales=table("""
        mila=mila; milione milioni mln M=milione/milioni; miliardo miliardi mld=miliardo/miliardi
    """),
    units=table("mq=area-square-meter; kmq=area-square-kilometer; gr=mass-gram"),
    parts=one_of("secol[oi] capitol[oi] tomo volume libro parte atto scena titolo canto"),
    kings=one_of("""
        Alessandro Alfonso Amedeo Benedetto Bonifacio Carlo Clemente Cosimo Edoardo Emanuele Enrico
        Federico Ferdinando Filippo Francesco Giorgio Giovanni Giulio Gregorio Guglielmo Innocenzo
        Leone Luigi Napoleone Nicola Paolo Pietro Pio Ramses Riccardo Sisto Umberto Urbano
    """),
    queens=one_of("Anna Caterina Cleopatra Elisabetta Giovanna Isabella Margherita Maria"),
    ordinal_rulers=99,
    ordinal_parts=99,
    titles=table("""
        Sig.=signor; Sig.ra=signora; Sig.na=signorina; Dott. Dr.=dottor; Dott.ssa=dottoressa
        Prof.=professor; Prof.ssa=professoressa; Avv.=avvocato; Ing.=ingegner; Arch.=architetto
        On.=onorevole; Mons.=monsignor; Gen.=generale; P.zza=piazza; V.le=viale
    """),
    references=table("""
        n. n° nº=numero; pag. p.=pagina; pagg. pp.=pagine; art.=articolo; cap.=capitolo
        vol.=volume; fig.=figura; tel.=telefono
    """),
    leading=table("p.es.=per esempio; es.=esempio; ca.=circa; cfr.=confronta"),
    trailing=table("ecc. etc.=eccetera; a.C.=avanti Cristo; d.C.=dopo Cristo"),
)
REGIONS: dict[str, Language] = {}
