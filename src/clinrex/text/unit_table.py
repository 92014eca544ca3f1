"""Every unit: its name, what it measures, its size, and how notes spell it. To add a unit, add a line.

Sizes are in grams, metres, litres, seconds, moles, pascals, kelvins and the like. Units such as mg/dL and
10^9/L are made from these. Spellings match in any letter case, with or without accents. A line that ends in
a comma goes on in the next.
"""

UNIT_TABLE = """
%       | share       | 0.01          | percent, per cent, por ciento, vol %
proportion | share    | 1             |
‰       | share       | 0.001         |
kg      | mass        | 1000          | kgs, kilo, kilos, kilogram, kilograms, kilogramme, kilogrammes,
    kilogramo, kilogramos, kgr
g       | mass        | 1             | gr, grs, gm, gms, gram, grams, gramme, grammes, gramo, gramos, grammi
mg      | mass        | 1e-3          | mgs, mgr, milligram, milligrams, miligramo, miligramos
µg      | mass        | 1e-6          | ug, mcg, microgram, micrograms, microgramos
ng      | mass        | 1e-9          | nanogram, nanograms, nanogramos
pg      | mass        | 1e-12         | picograms, picogramos
lb      | mass        | 453.59237     | lbs, pound, pounds, libras, #
oz      | mass        | 28.349523125  | ounce, ounces, onzas
stone   | mass        | 6350.29318    | st
L       | volume      | 1             | ℓ, lt, lts, liter, liters, litre, litres, litro, litros, litri
dL      | volume      | 0.1           | deciliter, deciliters, decilitre, decilitres, decilitro
cL      | volume      | 0.01          |
mL      | volume      | 1e-3          | mls, cc, ccs, c.c, cm3, cm³, milliliter, milliliters, millilitres,
                                        mililitros
µL      | volume      | 1e-6          | ul, mcl, microliter, microlitre, microlitro
mm3     | volume      | 1e-6          | mm³, mmc, cmm, cumm, cu mm, cubic mm, cubic millimeter,
                                        cubic millimetre
nL      | volume      | 1e-9          |
fL      | volume      | 1e-15         |
km      | length      | 1000          |
m       | length      | 1             | mts, meter, meters, metre, metres, metro, metros
cm      | length      | 0.01          | cms, centimeter, centimeters, centimetre, centimetres, centímetros
mm      | length      | 1e-3          | millimeter, millimeters, millimetre, millimetres, milímetros
µm      | length      | 1e-6          | um, microns, micras
nm      | length      | 1e-9          |
in      | length      | 0.0254        | inch, inches, pulgadas, ", ''
ft      | length      | 0.3048        | foot, feet, '
m2      | area        | 1             | m²
cm2     | area        | 1e-4          | cm²
mm2     | area        | 1e-6          | mm²
mol     | amount      | 1             |
mmol    | amount      | 1e-3          | millimoles, milimoles
µmol    | amount      | 1e-6          | umol, mcmol, micromol, micromoles
nmol    | amount      | 1e-9          |
pmol    | amount      | 1e-12         |
mEq     | equivalents | 1e-3          | milliequivalents, miliequivalentes
mOsm    | osmoles     | 1e-3          |
U       | activity    | 1             | iu, ui, i.u, u.i, unit, units, international units, unidad, unidades,
                                        unità
kU      | activity    | 1000          | kiu, kui
mU      | activity    | 1e-3          | miu, mui
µU      | activity    | 1e-6          | µiu, µui, uiu, uui, uu, mciu, mcu
µkat    | activity    | 60            | ukat, mckat
nkat    | activity    | 0.06          |
mmHg    | pressure    | 133.322387415 | mm hg, mm/hg, mm de hg, mm of hg, hg, torr, millimeters of mercury
cmHg    | pressure    | 1333.22387415 | cm hg
cmH2O   | pressure    | 98.0665       | cmh
kPa     | pressure    | 1000          |
°C      | temperature | 1             | ℃, c, oc, celsius, centigrade, degrees c, degrees celsius,
                                        degrees centigrade, deg c, degree c, degree celsius,
                                        grados centígrados, grados celsius
°F      | temperature | 5/9           | ℉, f, fahrenheit, degrees f, deg f, degrees fahrenheit,
                                        grados fahrenheit
°       | degrees     | 1             | degree, degrees, deg, grados, gradi
ms      | time        | 1e-3          | msec, mseg, milliseconds, milisegundos
s       | time        | 1             | sec, secs, second, seconds, seg, segundo, segundos, secondi
min     | time        | 60            | mins, minute, minutes, minuto, minutos, minuti, minuten
h       | time        | 3600          | hr, hrs, hs, hour, hours, hora, horas, ora, ore, heure, heures,
                                        stunden
d       | time        | 86400         | day, days, día, días, giorno, giorni, die, jour, jours, tag, tage,
                                        tagen
wk      | time        | 604800        | wks, week, weeks, semana, semanas, settimana, settimane, semaine,
                                        semaines, woche, wochen
mo      | time        | 2629800       | mos, month, months, mes, meses, mese, mesi, mois, monat, monate,
                                        monaten
yr      | time        | 31557600      | yrs, yo, yom, yof, y/o, y.o, year, years, año, años, anno, anni, ans,
                                        jahr, jahre, jahren
cells   | count       | 1             | cell, células, cél, céls, cellule, copies, copias, copie, cfu, ufc
beats   | count       | 1             | latidos, lat, pulsaciones, battiti, breaths, respiraciones, resp
bpm     | count/time  | 1/60          | lpm, l.p.m, b.p.m, rpm, r.p.m, ppm, cpm, x', x min, x minuto
Hz      | count/time  | 1             |
mV      | voltage     | 1e-3          | millivolts
Gy      | radiation   | 1             |
cGy     | radiation   | 0.01          |
MBq     | decay       | 1e6           |
mCi     | decay       | 3.7e7         |
kcal    | energy      | 4184          | cal, calories, calorías
watts   | power       | 1             |
hpf     | field       | 1             | campo
SD      | deviations  | 1             | sds, standard deviations, desviaciones estándar
points  | points      | 1             | puntos, punti
tablet  | tablets     | 1             | tablets, tab, tabs, comprimido, comprimidos, capsule, capsules,
                                        cápsulas
drops   | drops       | 1             | gotas
puffs   | puffs       | 1             |
pack    | packs       | 1             | packs, paquete, paquetes, cajetilla, cajetillas
pack-yr | pack-years  | 1             | pack-year, pack-years, pack year, pack years, pack yr, pack yrs,
                                        pk-yr, pack-yrs, pk yr, pk yrs, pkyr, pkyrs, packs-year,
                                        paquetes-año, paquetes año
"""

OFFSETS = {"°C": 273.15, "°F": 273.15 - 32 * 5 / 9}
"""Where a scale's zero lies."""

LOOSE_DIMENSIONS = {"degrees": "temperature", "equivalents": "amount"}
"""What notes write in place of something else: `98 degrees`, or mEq for mmol."""

WORDLIKE_SPELLINGS = ("in", "st", "#", '"', "''", "'")
"""More often something else than a unit. They count only where they end a phrase, or in `5 ft 10 in`."""

COMPOUNDS = {
    ("lb", "oz"): "lb",
    ("stone", "lb"): "lb",
    ("ft", "in"): "in",
    ("m", "cm"): "cm",
    ("h", "min"): "min",
    ("wk", "d"): "wk",
    ("yr", "mo"): "yr",
}
"""A larger and a smaller unit that make one value, and the unit that it is given in."""

IMPLIED_PARTS = {"ft": "in", "stone": "lb", "m": "cm"}
"""The smaller units that are often left unsaid: `5 feet 10`."""

MOST_BEFORE_A_PART = {"m": 2}
"""`1m75` is one length, but `30 m 2 times` is not."""

DIVISORS = "min h hr hrs hs hours horas ore d days dias weeks semanas m m² ml dl l cc g kg"
"""The spellings that may follow a slash and a number, as in `mg/8 h`."""

NEVER_IN_THOUSANDS = "%, kg, lb, stone, L, in, °C, °F, °, yr, mmHg, bpm, g/dL, mmol/L, mEq/L, kg/m2, 10^9/L"
NEVER_IN_THOUSANDTHS = "mg, µg, mL, U, U/L, kcal, cells, /µL, /mL, cGy"
SELDOM_IN_THOUSANDTHS = "g"
"""The sizes that units allow in medicine: `1.850 kg` has decimals, and `1.500 mg` thousands."""

TEMPERATURE_UNITS = ("°C", "°F")
"""What a bare `degrees` may be."""

RIVAL_UNITS = (("kg", "lb"), TEMPERATURE_UNITS, ("cm", "in"))
"""Notes leave out either of a pair, so a model's unit does not say which a bare number is in."""

RESCALED_UNITS = (("kg", "g"), ("m", "cm"), ("g/dL", "g/L"), ("10^9/L", "/µL"), ("10^12/L", "/µL"))
"""A bare number that is not plausible in one of a pair may be in the other."""

COMMON_UNITS = "mg/dL g/dL µg/dL g/L mg/L µg/L ng/mL pg/mL mmol/L µmol/L nmol/L pmol/L mEq/L U/L mIU/L 10^9/L"
"""Suggested first for a unit that is misspelt."""
