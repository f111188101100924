"""Spanish."""

from dataclasses import replace

from voicehub_text.forms.european.tables import Language, one_of
from voicehub_text.forms.names import table

_MASCULINE = one_of("""
    días? mapas? planetas? cometas? tranvías? poetas? atletas? lempiras? córdobas? balboas?
    (?:proble|siste|te|progra|idio|cli|poe|dra|esque|sínto|diplo|dile|panora|fantas|telegra)mas?
    (?:av|cam|guion|gorr|bast|escorp)i[oó]n(?:es)? \\w+istas? pies análisis
""")
LANGUAGE = Language(
    spelling="es",
    mends={"undécimo": "decimoprimer", "octingésim": "octingentésim"},  # for `11.ᵉʳ` and `800.º`
    ordinals=(
        "ordinal-masculine",
        "ordinal-feminine",
        "ordinal-masculine-adjective",
        "ordinal-masculine-plural",
        "ordinal-feminine-plural",
    ),
    particles=one_of("""
        a al ante bajo con contra de del desde en entre hacia hasta para por según sin sobre tras
        y e o u ni pero que si como cuando mientras pues porque el la los las lo le les un una unos
        unas se me te nos su sus mi mis es son era eran fue ha han había hay está están será no ya
        más menos muy este esta estos estas ese esa esos esas él ella ellos ellas yo después antes
        entonces luego además ahora nunca cada apenas todos todas \\w+ó
    """),
    feminine=rf"(?!{_MASCULINE}\b)"
    + one_of("""
        \\w+as? \\w+i[oó]n(?:es)? \\w+(?:dad|tad|tud)(?:es)? \\w+umbres? mujer(?:es)? vez veces
        (?:noche|tarde|parte|clase|calle|llave|fuente|frase|base|serie|especie|madre|muerte)s?
        (?:nave|torre|nube|fase|sede|ave|mano|foto|moto)s? (?:flor|red|pared|ley|señal)(?:es)?
        luz luces voz voces cruz cruces nuez nueces imagen imágenes raz[oó]n(?:es)?
    """),
    plural="s",
    the_masculine=one_of("el del al un su mi tu este ese nuestro"),
    the_feminine=one_of("la una esta esa nuestra"),
    labels=one_of("""
        el del al número núm\\. n\\.?[º°] página pág\\. capítulo artículo art\\. línea sala puerta
        habitación canal nivel paso fase tipo grupo versión figura tabla opción fórmula día año
    """),
    before_year=one_of("en desde hasta hacia año"),
    date_link="de",
    before_day=one_of("el del al día"),
    ordinal_suffix=r"\.?(?:[ºª°]|ᵉʳ|er|[ᵒᵃ]ˢ)|\.[oa]s?|(?:e?r|[dtmvn])[oa]s?",
    ranked=one_of("""
        piso lugar puesto curso grado aniversario congreso centenario festival premio concurso
        edición guerra república división conferencia cumbre feria asamblea legislatura
        artículo quedó terminó
    """),
    degrees=one_of("""
        temperaturas? máximas? mínimas? hace hacía calor frío fiebre horno ángulos? gir[aoó]\\w*
        latitud longitud centígrados celsius sombra cero los unos
    """),
    and_minutes="y",
    before_time=one_of(r"(?:a|de|son|desde|hasta|sobre|hacia)\slas? es\sla"),
    after_time=r"h(?:r?s)?\b|horas\b",
    scores=one_of("escala proporción marcador ganó perdió versículos? génesis salmos? corintios"),
    currencies=table("""
        $ USD=dólar/dólares, centavo/centavos; EUR=euro/euros, céntimo/céntimos
        GBP=libra/libras, penique/peniques; JPY=yen/yenes; BRL=real/reales, centavo/centavos
        INR=rupia/rupias; kr=corona/coronas; KRW=won/wones; CRC=colón/colones; ESP=peseta/pesetas
        MXN=peso mexicano/pesos mexicanos, centavo/centavos; PEN=sol/soles, céntimo/céntimos
    """),
    and_cents="con",
    per="por",
    of="de",
    scales=table(
        "mil k=mil; millón millones M mill.=millón/millones; billón billones=billón/billones"
    )
    | {"mil millones": "mil millones"},
    units=table("hs hrs=duration-hour; seg=duration-second; gr=mass-gram"),
    parts=one_of(
        "siglos? capítulos? tomos? volumen libro parte acto escena título canto fase anexo"
    ),
    kings=one_of("""
        Alfonso Alejandro Benedicto Carlos Clemente Eduardo Enrique Federico Felipe Fernando
        Francisco Gregorio Guillermo Inocencio Jaime Jorge Juan León Luis Napoleón Nicolás Pablo
        Pedro Pío Ramsés Ricardo Sancho Urbano
    """),
    queens=one_of("Ana Catalina Cleopatra Isabel Juana Margarita María Victoria"),
    ordinal_rulers=10,
    titles=table("""
        Sr.=señor; Sra.=señora; Srta.=señorita; Sres.=señores; Dr.=doctor; Dra.=doctora
        Dña.=doña; Prof.=profesor; Profa.=profesora; Lic.=licenciado; Ing.=ingeniero
        Gral.=general; Sto.=santo; Sta.=santa; Av. Avda.=avenida; Excmo.=excelentísimo
    """),
    references=table("""
        n.º nº n° núm.=número; pág. p.=página; págs. pp.=páginas; art.=artículo; cap.=capítulo
        vol.=volumen; fig.=figura; tel.=teléfono
    """),
    leading=table("p.ej.=por ejemplo; aprox.=aproximadamente; vs.=versus"),
    trailing=table("""
        etc.=etcétera; Ud. Vd.=usted; Uds. Vds.=ustedes; EE.UU.=Estados Unidos
        a.C. a.c.=antes de Cristo; d.C. d.c.=después de Cristo
    """),
)
_PESOS = replace(LANGUAGE, currencies=LANGUAGE.currencies | {"$": "peso/pesos, centavo/centavos"})
REGIONS = dict.fromkeys(("MX", "AR", "CL", "CO", "CU", "DO", "UY"), _PESOS)
REGIONS["ES"] = replace(LANGUAGE, has_ordinal_first=False)
