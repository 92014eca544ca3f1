"""Templates of synthetic English notes about METs (metabolic equivalents, a measure of exercise capacity).

A value is what the patient reached or is estimated to reach. What is predicted, aimed at, out of reach or
left unticked is not one, and neither are numbers near "mets" in its other sense, metastases.
"""

from clinrex.demo.grammar import Grammar

METS: Grammar = {
    "note": [
        *["{other}{gap}{result}{gap}{other}", "{result}{gap}{other}", "{other}{gap}{other}{gap}{result}"] * 3,
        "{result}",
        "{other}{gap}{result}{gap}{no value}",
        "{no value}{gap}{result}",
        "{result}{gap}{other}{gap}{result}",
        *["{other}{gap}{no value}{gap}{other}", "{no value}{gap}{other}"] * 2,
        "{no value}{gap}{no value}",
    ],
    "gap": [" ", " ", " ", "  ", "\n", "\n", "\n\n"],
    "result": ["{measured}"] * 3 + ["{estimated}"] * 2 + ["{field}"] * 2 + ["{mixed}", "{form}", "{table}"],
    "no value": ["{unable}", "{unable}", "{foreseen}", "{foreseen}", "{cancer}", "{cancer}", "{blank}"],
    "mets": ["METs", "METs", "METS", "METS", "mets", "Mets", "MET", "metabolic equivalents"],
    "whole": ["{2..13}", "{4..10}", "{3..8}"],
    "exact": ["{whole}", "{2.0..14.9}"],
    "spelt": ["{two|three|four|five|six|seven|eight|nine|ten|eleven|twelve}"],
    "range": [
        "{1..4}{-|-| - | to |–}{5..7}",
        "{4..7}{-|-| - | to | or }{8..10}",
        "{2.0..5.0}{-| to }{5.5..9.0}",
        "between {2..5} and {6..9}",
        "{two|three|four} to {five|six|seven}",
    ],
    "bound": [
        "{>|>|<|>=|<=|≥|≤|>/=|~}{| }{whole}",
        "{greater than|more than|less than|at least|over|above|under|up to|no more than} {whole}",
        "{greater than|more than|less than|at least|greater than or equal to} {spelt}",
        "{about|approximately|around|roughly} {exact}",
        "{whole}{+| or more| or greater| or less}",
    ],
    "spread": ["{4..11}{ +/- |+/-| ± |±|(+/-)| (+/-) }{1|2|0.5|1.5}"],
    "amount": ["{exact}"] * 5 + ["{range}"] * 2 + ["{bound}"] * 3 + ["{spelt}", "{spread}"],
    "value": ["«{amount}» {mets}"] * 5 + ["«{exact}»{METs|METS|mets}"],
    "loose": ["{whole}", "{range}", "{range}", "{bound}", "{bound}", "{bound}", "{spelt}"],
    "who": ["{He|She|Patient|Pt|The patient|The veteran}"],
    "protocol": ["{Bruce|modified Bruce|Naughton|Balke|ramp|Cornell}"],
    "time": ["{3..14}:{10..59}", "{3..14} {minutes|min}", "{3..12} min {10..59} sec"],
    "chore": [
        "{climbs|can climb} {1..3} flights of stairs",
        "walks {2..8} blocks",
        "{mows the lawn|does yard work|plays doubles tennis|carries groceries|swims twice a week}",
        "walks {1..3} miles a day",
    ],
    "measured": [
        "{who} {achieved|reached|attained|completed|performed} {value}"
        "{.| on the treadmill.| before stopping for fatigue.| with no chest pain.| in stage {2..5}.}",
        "{who} exercised for {time} on the {protocol} protocol{, achieving|, reaching| to| for a total of} "
        "«{amount}» {mets}.",
        "{Peak|Maximum|Max|Final} {workload|work level|exercise level} {was|of|was estimated at|=} "
        "«{amount}» {mets}{.|, heart rate {110..175}.| at {70..101}% of predicted heart rate.}",
        "{Stress test|ETT|Treadmill|Stress echo} {on {1..12}/{1..28}/{2009..2023}|in {2009..2023}|today}"
        "{:|,| -} {|{time}, |negative for ischemia at |stopped at }{value}{.|"
        ", no ST changes.}",
        "{Good|Fair|Poor|Average|Excellent|Reduced} exercise {tolerance|capacity} («{amount}» {mets}).",
        "«{amount}» {mets} {achieved|were reached|attained|completed}{.| in {time}.| without symptoms.}",
        "{Test|Study} was {terminated|ended|stopped} at «{exact}» {mets} {due to|for|because of} "
        "{dyspnea|leg pain|fatigue|knee pain}.",
        "{who} reached a {MET level|METs level|MET score|workload in METs} of «{amount}»{.| at peak.}",
        "{who} {tolerated|is working at|trains at} a «{exact}»{-| }MET {level|workload} in cardiac rehab.",
    ],
    "estimated": [
        "{Functional|Exercise} {capacity|status|tolerance} "
        "{is|estimated at|is estimated to be|appears to be|of} "
        "«{loose}» {mets}{.| by history.|, {chore}.}",
        "{who} {is able to|can|can easily|is still able to} {do|perform|achieve|manage} «{loose}» {mets}"
        "{.| without angina.| of activity.| without stopping.}",
        "{who} {chore}{, so| -|, which is|, i.e.|, equal to} «{loose}» {mets}.",
        "{who} {chore} («{loose}» {mets}){.| and denies dyspnea.}",
        "{No|Denies} {chest pain|dyspnea|symptoms} {at|with|with activity of} «{loose}» {mets}.",
        "{Estimated|Est.|Self-reported|DASI-estimated} {mets}{:| =| are| of|} «{loose}»{.|}",
    ],
    "field": [
        "{mets}{:|: |: | = |=| | - |:   }«{amount}»",
        "{Max|Peak|Total|Maximum|Actual} {mets}{: | = | | achieved: }«{amount}»",
        "{Workload|Exercise capacity|Functional capacity|Activity level} "
        "{(METs)|in METs|(METS)}{:|} «{amount}»",
        "{Protocol: {protocol}|Time: {time}}{, |  |\n}{mets}{: | }«{exact}»{, |  |\n}"
        "{Max HR|Peak HR|RPE|Duke score}{: | }{6..170}",
        "HR {90..180}{, |  }BP {120..210}/{60..100}{, |  }{mets} "
        "«{exact}»{, |  }{SpO2 {90..99}%|stage {1..5}}",
        "{Workload|Exercise tolerance|FUNCTIONAL STATUS|Activity}: {value}",
    ],
    "mixed": [
        "{Predicted|Expected|Target|Age-predicted} {mets}{:| =|} {exact}{, |; |\n|   }"
        "{estimated|achieved|actual|Estimated|Measured} {mets}{:| =|} «{exact}»",
        "{Estimated|Achieved|Actual} {mets}{:| =|} «{exact}»{, |; |\n|   }"
        "{predicted|expected|Predicted} {mets}{:| =|} {exact}",
        "{who} {achieved|reached} «{exact}» {mets} ({predicted|expected for age|goal|normal for age}{|:} "
        "{exact}{| {mets}}).",
        "{who} {achieved|managed} «{exact}» {mets}, {against|below|short of} "
        "{a predicted|an expected|a goal of} "
        "{8..14}{| {mets}}.",
        "{who} {can do|manages} «{2..4}» {mets} but {is unable to reach|cannot do|could not sustain} "
        "{5..9} {mets}.",
        "{Now at|Currently at|Progressed to} «{2.0..5.0}» {mets}; {goal is|target|aim for} {6..9} {mets}.",
    ],
    "form": [
        "{heading}{ |\n}[{x|X}] «{low}» {mets}{ |  |\n}[{ | |_|}] {middle} {mets}{| [ ] {high} {mets}}",
        "{heading}{ |\n}[{ | |_|}] {low} {mets}{ |  |\n}[{x|X}] «{middle}» {mets}{| [ ] {high} {mets}}",
        "{heading}\n[ ] {low} {mets} ({light})\n[ ] {middle} {mets} ({brisk})\n[{x|X}] «{high}» "
        "{mets} ({hard})",
        "{heading}\n( ) {low} {mets} - {light}\n({x|X}) «{middle}» {mets} - {brisk}\n( ) {high} "
        "{mets} - {hard}",
        "{heading}{ |\n}({x|X}) «{low}» {mets}{  |\n}( ) {middle} {mets}",
        "{heading} ☐ {low} {mets} {☒|☑} «{middle}» {mets} ☐ {high} {mets}",
        "{heading} {☒|☑} «{low}» {mets} ☐ {high} {mets}",
        "{mets}: [ ] {low} [{x|X}] «{middle}» [ ] {high}",
        "{mets}: [ ] {low} [ ] {middle} [{x|X}] «{high}»",
    ],
    "heading": ["{Functional capacity|Exercise tolerance|Activity level|FUNCTIONAL STATUS|Check one}:"],
    "low": ["{1|2|3|1-3|1-4|<4|< 4|less than 4}"],
    "middle": ["{4|5|6|4-6|4-7|5-7|4 to 6}"],
    "high": ["{8|9|10|7-10|>7|>10|> 10|greater than 7}"],
    "light": ["{eats and dresses alone|walks indoors|light housework}"],
    "brisk": ["{climbs stairs|walks uphill|rakes leaves|brisk walk}"],
    "hard": ["{runs|singles tennis|moves furniture|strenuous sport}"],
    "table": [
        "Stage  Time  HR  METs\n{Peak|Max}  {4..12}:{10..59}  {110..175}  «{exact}»",
        "Time ¦ Peak HR ¦ METs\n{4..12}:{10..59} ¦ {110..175} ¦ «{exact}»",
        "METs\tHR\tBP\n«{exact}»\t{110..175}\t{130..200}/{60..99}",
        "¦ Duration ¦ {time} ¦\n¦ {mets} ¦ «{exact}» ¦\n¦ Peak HR ¦ {110..175} ¦",
        "Speed (mph)    {1.7..5.0}\nGrade (%)      {10..18}\n{mets}           «{exact}»\nRPE        "
        "    {11..19}",
    ],
    "unable": [
        "{who} {is unable to|was unable to|cannot|can't|could not|is not able to|did not|failed to} "
        "{do|perform|achieve|reach|complete} {loose} {mets}{.| because of knee pain.| due to dyspnea.}",
        "{Unable to|Cannot|Not able to} {achieve|attain|sustain|exercise to} {whole} "
        "{mets}{.|, uses a walker.}",
        "{Unable to assess|Could not estimate} {mets}{; in a wheelchair for|, bedbound for} {2..9} "
        "{years|weeks}.",
        "{whole} {mets} {not achieved|was not reached|not attained}.",
    ],
    "foreseen": [
        "{Predicted|Expected|Age-predicted|Target} {mets}{:| =| for age:| is} {amount}{.|}",
        "{Goal|Target|Rehab goal|Aim}{:| is| is to reach| of} {loose} {mets} {by week {4..12}|at discharge}.",
        "If {he|she|the patient} {can do|reaches|achieves} {loose} {mets}, {no further testing|proceed}.",
        "{Advised|Recommend|Plan} {to stay at|activity of|building to} {loose} {mets} for {2..8} weeks.",
        "{who} should {reach|be able to do} {loose} {mets} {before surgery|in {2..6} months}.",
    ],
    "organ": ["{liver|bone|brain|lung|adrenal|spine|hepatic|nodal}"],
    "cancer": [
        "{CT|MRI|PET} {shows|showed|with|found} {{2..9}|{spelt}|at least {2..5}|{2..3}-{4..6}} "
        "{|new }{organ} mets"
        "{.|, the largest {1.0..4.9} cm.}",
        "{Prostate|Colon|Lung|Breast|Renal} {cancer|ca|carcinoma}{, stage {4|IV},|} with mets to "
        "{the {liver|spine|brain}|{2..6} ribs|T{4..12} and L{1..5}|{2..9} nodes}.",
        "{No|No evidence of|Negative for} {organ} mets {on CT of {1..12}/{2009..2023}|after {2..8} cycles}.",
        "{Known|Stable|Progressive} {organ} mets{ x {2..5}|, {2..5} lesions| since {2009..2023}}, "
        "{on chemotherapy|s/p {5..10} fractions of radiation}.",
        "{2..6} mets {in the|to the|seen in the} {liver|brain|left lung}{.|, {4..19} mm each.}",
        "{who} met {with {2..3} family members|{2..4} of {5..9} criteria|with oncology on {1..12}/{1..28}}.",
    ],
    "blank": [
        "{heading} [ ] {low} {mets} [ ] {middle} {mets} [ ] {high} {mets}",
        "{heading}\n( ) {low} {mets}\n( ) {high} {mets}\n(x) not assessed",
        "{mets}: {n/a|not recorded|___|unknown}{\n|  }{HR|Age|Weight}: {55..99}",
        "{Note|Key}: 1 MET {=|is|equals} 3.5 ml/kg/min.",
    ],
    "other": [
        "{45..88} {year old|y/o|yo} {man|woman|male|female} {seen for|referred for|here for} "
        "{preoperative evaluation|chest pain|follow-up|dyspnea on exertion}.",
        "BP {105..170}/{60..99}, HR {52..104}, weight {58..125} kg.",
        "Resting ECG: sinus rhythm at {52..98}{.| with no ST changes.}",
        "{EF|LVEF|Ejection fraction} {25..70}%{.| on the last echo.}",
        "{Takes|Continue|Started} {metoprolol|atorvastatin|lisinopril|aspirin} {10|20|25|40|81} mg daily.",
        "{Return|Follow up|Recheck} in {2..12} {weeks|months}.",
        "{History of|PMH:|Known} {hypertension|type 2 diabetes|COPD|CAD with {1..3} stents|osteoarthritis}.",
        "{A1c {5.2..10.9}|Creatinine {0.7..2.1}|Hemoglobin {9.0..16.0}|Pain {1..9}/10}.",
        "{ASA class|RCRI|NYHA class} {1..3}.",
        "{Lungs clear.|No edema.|Denies palpitations.|Lives with spouse.|Risks were discussed.}",
        "Recovery lasted {3..8} minutes{.| and was uneventful.}",
    ],
}
