"""Templates of synthetic Spanish notes about smoking and obesity. Each class is the name of its templates."""

from clinrex.demo.grammar import Grammar

CLINIC: Grammar = {
    "gap": [" ", " ", " ", "\n"],
    "opening": [
        "{Paciente|Mujer|Hombre|Varón|Usuaria} de {24..86} años{.| que acude a control.| en seguimiento.}",
        "{Consulta por|Acude por|Derivado por|Motivo de consulta:} "
        "{dolor lumbar|disnea de esfuerzo|cefalea|tos de {2..9} días|gonalgia|control de diabetes}.",
        "{Antecedentes|AP|Ant. mórbidos}: {HTA|DM2|asma|hipotiroidismo|dislipidemia}"
        "{|, artrosis|, apnea del sueño|, colecistectomía en {1995..2020}}.",
    ],
    "other": [
        "{PA|TA} {100..165}/{60..99}, FC {55..105}.",
        "{Toma|En tratamiento con|Se indica} {losartán 50|metformina 850|atorvastatina 20|enalapril 10} mg.",
        "{Control|Revisión|Nueva cita} en {2..12} {semanas|meses}.",
        "{Sin alergias conocidas.|Niega fiebre.|No refiere dolor torácico.|Niega alcohol.|"
        "Alcohol ocasional.}",
        "{Glicemia {80..210}|Colesterol {150..280}|Cintura {70..135} cm|Saturación {91..99}%}.",
        "{Abdomen blando, sin masas.|Murmullo pulmonar conservado.|Buen estado general.|"
        "Vive con su familia.}",
    ],
    # Smoking status.
    "dose": [
        "{2..40} {cigarrillos|cigarros|cig} {al día|diarios|por día|a la semana}",
        "{1|2|medio|un} {paquete|paquetes} {al día|diario}",
    ],
    "ago": ["hace {2..30} {años|meses}", "en {1985..2021}", "desde hace {2..20} años", "tras el infarto"],
    "fumador": [
        "{Fumador|Fumadora} {activo|actual|habitual|ocasional|de {dose}|desde los {13..25} años}.",
        "{Fuma|Sigue fumando|Continúa fumando|Refiere fumar|Actualmente fuma} {dose}{.|, no bebe alcohol.}",
        "{Tabaquismo|Hábito tabáquico|Consumo de tabaco} {activo|actual|persistente|(+)|positivo}"
        "{.|, {dose}.|, IPA {5..60}.}",
        "{Tabaco|Tabaquismo|Fuma}: {sí|si|(+)|{dose}}{.|, alcohol: no.}",
        "{No ha logrado|No quiere|Se aconseja|Intenta sin éxito} dejar {de fumar|el tabaco}.",
        "{Volvió a fumar|Recayó en el tabaco} hace {2..11} meses.",
        "Tabaco: [x] fumador [ ] exfumador [ ] nunca",
        "Niega alcohol, pero fuma {dose}.",
    ],
    "exfumador": [
        "{Exfumador|Exfumadora|Ex fumador|Ex-fumadora|Ex-fumador}{.| {ago}.| de {dose}.}",
        "{Dejó|Abandonó|Suspendió} {el tabaco|el cigarrillo|el hábito tabáquico} {ago}.",
        "{Dejó de fumar|No fuma|Ya no fuma} desde {hace {2..20} años|{1990..2021}}.",
        "{Tabaquismo|Hábito tabáquico} {suspendido|detenido|abandonado|previo|en remisión}{.| {ago}.}",
        "{Fumó|Fumaba} {dose} {hasta {1990..2020}|durante {5..35} años, ya no}.",
        "{Antiguo fumador|Antigua fumadora}{.|, IPA {5..60}.}",
        "Tabaco: [ ] fumador [x] exfumador [ ] nunca",
    ],
    "no fumador": [
        "{No fuma|No fumador|No fumadora|Nunca ha fumado|Nunca fumó|Jamás ha fumado}{.|, bebe los sábados.}",
        "{Niega|Sin|No refiere} {tabaquismo|hábito tabáquico|consumo de tabaco}{.| y alcohol.}",
        "Niega {alcohol, drogas|alergias, alcohol|cirugías, drogas} {y|o|ni} {tabaco|cigarrillos}.",
        "{Tabaco|Tabaquismo|Fuma}{: no|: niega| (-)|: negativo|: nunca}{.|, alcohol: sí.}",
        "{Su esposo|Su madre|Su pareja} fuma {dose}; {el paciente|ella} no fuma.",
        "Tabaco: [ ] fumador [ ] exfumador [x] nunca",
    ],
    # Obesity. The classes follow the WHO's bands of body mass index: 30, 35 and 40.
    "imc": ["{IMC|IMC|IMC:|IMC de|IMC =|imc|Índice de masa corporal de|IMC actual}"],
    "unit": ["{|| kg/m2| kg/m²}"],
    "tenth": ["{|,{0..9}|,{0..9}|.{0..9}}"],
    "con obesidad": ["{moderada}", "{severa}", "{mórbida}", "{obese}", "{obese}"],
    "obese": [
        "{Paciente obeso|Paciente obesa|Obesidad|Obesidad central|Obesidad abdominal}{.|, sedentarismo.}",
        "{Diagnóstico|Dg|Impresión}: {obesidad|obesidad exógena}{.|, resistencia a la insulina.}",
        "{Obesidad: sí|Obesidad (+)|Se deriva a nutrición por obesidad|No baja de peso, persiste obesidad}.",
    ],
    "sin obesidad": [
        "{imc} {19..29}{tenth}{unit}.",
        "Peso {52..78} kg, {imc} {19..29}{tenth}{unit}.",
        "{Sobrepeso|Con sobrepeso}{.|, {imc} {25..29}{tenth}.|, sin obesidad.}",
        "{Normopeso|Eutrófico, normopeso}{.|, {imc} {19..24}{tenth}.}",
        "{Sin obesidad|No presenta obesidad|Se descarta obesidad|No obeso|Obesidad: no|Obesidad (-)}.",
        "{Madre|Padre|Hermana} con obesidad. {imc} {19..27}{tenth}{unit}.",
    ],
    "obesity": ["{Obesidad|Obesidad|Paciente con obesidad|Dg: obesidad}"],
    "moderada": [
        "{obesity} {moderada|grado I|grado 1|tipo I|clase I}{.|, {imc} {30..34}{tenth}.}",
        "{|Obesidad, |Obeso, |Peso {80..100} kg, }{imc} {30..34}{tenth}{unit}.",
        "{obesity} ({imc} {30..34}{tenth}).",
    ],
    "severa": [
        "{obesity} {severa|grado II|grado 2|tipo II|clase II}{.|, {imc} {35..39}{tenth}.}",
        "{|Obesidad, |Obesa, |Peso {92..118} kg, }{imc} {35..39}{tenth}{unit}.",
        "{obesity} ({imc} {35..39}{tenth}).",
    ],
    "mórbida": [
        "{obesity} {mórbida|morbida|grado III|grado 3|tipo III|clase III}{.|, {imc} {40..54}{tenth}.}",
        "{|Obesidad, |Obeso, |Peso {108..160} kg, }{imc} {40..54}{tenth}{unit}.",
        "{obesity} ({imc} {40..46}{tenth}).",
    ],
}
