"""French."""

from dataclasses import replace

from voicehub_text.forms.european.tables import Language, one_of
from voicehub_text.forms.names import table

_MASCULINE = one_of("musée lycée trophée côté été comité traité député invité comté silence génie")
LANGUAGE = Language(
    spelling="fr",
    # CLDR has an "et" in 81st, 91st and 101st.
    mends={r"(?<=quatre-vingt)-et|(?<=cent)-et|(?<=mille)-et": ""},
    misspoken="quatre-vingt-",  # with a t
    ordinals=(
        "ordinal-masculine",
        "ordinal-feminine",
        "ordinal-masculine-plural",
        "ordinal-feminine-plural",
    ),
    particles=one_of("""
        à au aux après avant avec chez contre dans de des du depuis en entre par pour sans sous sur
        vers et ou mais que qui si comme quand puis le la les un une ce cet cette ces se sa son ses
        il ils elle elles on nous vous je est sont était a ont ne pas plus moins très alors ensuite
    """),
    feminine=rf"(?!{_MASCULINE}s?\b)"
    + one_of("""
        \\w+(?:[st]ion|té|ure|[ae]nce|ette|elle|ée|ie|ière|euse|rice|ine|ade|ille|onne|ise|esse)s?
        (?:femme|minute|seconde|page|place|chambre|pièce|livre|tasse|voix|fois|nuit|maison|part)s?
        (?:chose|ligne|étape|équipe|école|classe|table|porte|pomme|carte|lettre|langue|salle)s?
        (?:victime|question|raison|saison|main|fleur|dose|boîte|tranche|goutte|étoile|note|rue)s?
        (?:\\w+[ae]nte|seule|grande|petite|milliseconde)s?
    """),
    singulars=(0, 1),
    plural="[sx]",
    the_masculine=one_of("le du au un ce son mon ton notre votre leur"),
    the_feminine=one_of("la une cette sa ma ta"),
    labels=one_of("""
        le du au numéro n[º°] page p\\. chapitre article art\\. ligne salle porte chambre niveau
        étape phase type groupe version figure tableau option formule an voie
    """),
    before_year=one_of("en depuis dès vers année"),
    before_day=one_of("le du au"),
    ordinal_suffix=r"(?:i?[èe]me|[èe]?re|er|e)s?|ᵉʳ|ʳᵉ|ᵉ|[º°]",
    ranked=one_of("siècle étage arrondissement congrès anniversaire édition république"),
    degrees=one_of("températures? fait faisait four angles? latitude longitude"),
    oclock="heure/heures",
    and_minutes="",
    before_time=one_of("à vers dès"),
    after_time=r"h\b|heures?\b",
    scores=one_of("échelle ratio score versets? genèse psaumes? corinthiens"),
    currencies=table("""
        $ USD=dollar/dollars, cent/cents; EUR=euro/euros, centime/centimes; JPY=yen/yens
        GBP=livre/livres, penny/pence; CHF=franc suisse/francs suisses, centime/centimes
        INR=roupie/roupies; kr=couronne/couronnes
    """),
    and_cents="et",
    per="par",
    of="de/d'",
    scales=table("""
        mille k=mille; million millions M=million/millions
        milliard milliards Md Mds Mrd=milliard/milliards
    """),
    units=table("""
        ko Ko=digital-kilobyte; Mo=digital-megabyte; Go=digital-gigabyte; To=digital-terabyte
        mn=duration-minute
    """),
    parts=one_of("chapitres? tomes? volume livre partie acte scène titre chant phase annexe an"),
    kings=one_of("""
        Albert Alexandre Benoît Charles Clément Édouard François Frédéric Georges? Grégoire
        Guillaume Henri Jacques Jean Léon Léopold Louis Napoléon Nicolas Paul Philippe Pie Pierre
        Ramsès Richard
    """),
    queens=one_of("Anne Catherine Cléopâtre [ÉE]li[sz]abeth Isabelle Marguerite Marie"),
    ordinal_rulers=1,
    titles=table("""
        M.=monsieur; MM.=messieurs; Mme Mme.=madame; Mmes=mesdames; Mlle Mlle.=mademoiselle
        Dr Dr.=docteur; Pr Pr.=professeur; Me=maître; Mgr=monseigneur; St=saint; Ste=sainte
        bd=boulevard; av.=avenue
    """),
    references=table("""
        n° nº=numéro; p.=page; pp.=pages; art.=article; chap.=chapitre; vol.=volume; fig.=figure
        tél.=téléphone
    """),
    leading=table("p.ex.=par exemple; c.-à-d.=c'est-à-dire; env.=environ; cf.=confer"),
    trailing=table("""
        etc.=et cetera; av.J.-C.=avant Jésus-Christ; apr.J.-C. ap.J.-C.=après Jésus-Christ
    """),
)
REGIONS = {
    "BE": replace(LANGUAGE, spelling="fr_BE"),
    "CH": replace(
        LANGUAGE,
        spelling="fr_CH",
        currencies=LANGUAGE.currencies | {"CHF": "franc/francs, centime/centimes"},
    ),
}
