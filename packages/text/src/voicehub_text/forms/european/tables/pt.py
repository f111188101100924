"""Portuguese. With no region it is Brazil's, as in CLDR."""

from dataclasses import replace

from voicehub_text.forms.european.tables import Language, one_of
from voicehub_text.forms.names import table

_MASCULINE = one_of("""
    dias? mapas? planetas? cometas? poetas? atletas? \\w*gramas? \\w+istas? coraç(?:ão|ões)
    (?:proble|siste|te|idio|cli|poe|dra|esque|sinto|diplo|dile|cine|panora|fantas|telefone)mas?
""")
LANGUAGE = Language(
    spelling="pt",
    ordinals=("ordinal-masculine", "ordinal-feminine"),
    particles=one_of("""
        a à às ao aos após até com contra de d[ao]s? desde em n[ao]s? entre para pel[ao]s? por sem
        sob sobre e ou nem mas que se como quando pois porque o os as um uma uns umas seus? suas? é
        são era eram foi há está será não já mais menos est[ae]s? ess[ae]s? el[ae]s? eu depois antes
        então agora nunca cada apenas tod[ao]s
    """),
    feminine=rf"(?!{_MASCULINE}\b)"
    + one_of("""
        \\w+[aã]s? \\w+[çs](?:ão|ões) \\w+(?:dade|tude)s? \\w+age(?:m|ns)
        (?:noite|tarde|parte|classe|chave|fonte|frase|base|série|espécie|mãe|morte|ponte|rede)s?
        (?:torre|fase|ave|árvore|equipe|lei|mão|foto|moto|tribo|parede)s?
        (?:mulher|vez|colher|flor|cor|luz|voz)(?:es)? (?:quest|regi|reuni|opini|raz)(?:ão|ões)
    """),
    plural="s",
    the_masculine=one_of("o do no ao pelo um seu meu nosso este esse"),
    the_feminine=one_of("a da na à pela uma sua minha nossa esta essa"),
    labels=one_of("""
        o do no ao número n\\.?[º°] página pág\\. capítulo artigo art\\. linha sala porta quarto
        canal nível passo fase tipo grupo versão figura tabela opção fórmula dia ano
    """),
    before_year=one_of("em desde até ano"),
    date_link="de",
    before_day=one_of("em dia até desde"),
    ordinal_suffix=r"\.?[ºª°]|\.[oa]",
    ranked=one_of("""
        andar lugar ano grau turno tempo colocado aniversário congresso festival prêmio prémio
        semestre trimestre edição guerra república divisão conferência artigo
    """),
    degrees=one_of("""
        temperaturas? máximas? mínimas? faz fazia calor frio febre forno ângulos? latitude longitude
        centígrados celsius sombra zero os aos dos
    """),
    oclock="hora/horas",
    and_minutes="e",
    before_time=one_of("às das pelas"),
    after_time=r"h(?:r?s)?\b|horas?\b",
    scores=one_of("escala proporção placar versículos? gênesis génesis salmos? coríntios"),
    currencies=table("""
        $ USD=dólar/dólares, centavo/centavos; EUR=euro/euros, centavo/centavos; JPY=iene/ienes
        BRL=real/reais, centavo/centavos; GBP=libra/libras, pêni/pence; INR=rupia/rupias
        kr=coroa/coroas
    """),
    and_cents="e",
    per="por",
    of="de",
    scales=table("""
        mil k=mil; milhão milhões mi M=milhão/milhões; bilhão bilhões bi=bilhão/bilhões
        trilhão trilhões tri=trilhão/trilhões; bilião biliões=bilião/biliões
    """)
    | {"mil milhões": "mil milhões"},
    units=table("hs hrs=duration-hour; seg=duration-second"),
    parts=one_of("séculos? capítulos? tomos? volume livro parte ato cena título canto fase anexo"),
    kings=one_of("""
        Afonso Alexandre Bento Carlos Clemente Eduardo Fernando Filipe Felipe Francisco Frederico
        Gregório Guilherme Henrique Inocêncio João Jorge José Leão Luís Manuel Napoleão Nicolau
        Paulo Pedro Pio Ramsés Ricardo Sancho
    """),
    queens=one_of("Ana Catarina Cleópatra Eli[sz]abeth Isabel Joana Margarida Maria"),
    ordinal_rulers=10,
    titles=table("""
        Sr.=senhor; Sra. Sr.ª=senhora; Srta.=senhorita; Srs.=senhores; Dr.=doutor
        Dra. Dr.ª=doutora; Prof.=professor; Profa. Prof.ª=professora; Eng.=engenheiro; Pe.=padre
        Sto.=santo; Sta.=santa; Av.=avenida; Exmo.=excelentíssimo; Exma.=excelentíssima
    """),
    references=table("""
        n.º nº n°=número; pág. p.=página; págs. pp.=páginas; art.=artigo; cap.=capítulo
        vol.=volume; fig.=figura; tel.=telefone
    """),
    leading=table("p.ex.=por exemplo; aprox.=aproximadamente; vs.=versus"),
    trailing=table("etc.=et cetera; a.C.=antes de Cristo; d.C.=depois de Cristo; Ltda.=limitada"),
)
_EUROPEAN = replace(
    LANGUAGE,
    spelling="pt_PT",
    mends={"^um (?=mil )": ""},
    has_ordinal_first=False,
    currencies=LANGUAGE.currencies
    | table("EUR=euro/euros, cêntimo/cêntimos; $ USD=dólar/dólares, cêntimo/cêntimos"),
)
REGIONS = dict.fromkeys(("PT", "AO", "MZ", "CV", "GW", "ST", "TL", "MO"), _EUROPEAN)
