"""What makes a note worth sharing and looks like an identifier: doses, scores, drugs, diagnoses."""

import re

# What a number may be a reading of.
_READINGS = (
    "bp hr rr pulse temp temperature sats saturation weight wt height bmi glucose egfr gfr "
    "creatinine sodium potassium cholesterol ldl hdl hb hgb haemoglobin hemoglobin wbc wcc "
    "platelets crp esr inr tsh psa bnp troponin ferritin bilirubin lactate gcs mmse moca apgar "
    "score scored scores rated rating"
)
_TERMS = frozenset(
    f"{_READINGS} phq tds tid qds qid qhs nocte npo htn chf ckd uti urti lrti dvt cva ibs "
    "ibd adhd ptsd ocd mrsa cabg cxr eeg fbc cbc lft lfts nkda nsaid nsaids ssri nstemi stemi afib "
    "icd nok sob afebrile abdo meds obs vitals bloods physio paracetamol acetaminophen aspirin "
    "insulin warfarin heparin digoxin morphine codeine tramadol fentanyl methadone naloxone "
    "naproxen diclofenac lithium sertraline venlafaxine trazodone bupropion clopidogrel "
    "allopurinol methotrexate tamoxifen tamsulosin trimethoprim nitrofurantoin amiodarone "
    "spironolactone haloperidol donepezil levodopa lamotrigine valproate pregabalin zopiclone "
    "zolpidem montelukast asthma diabetes dementia epilepsy pneumonia sepsis eczema migraine "
    "atrial fibrillation diarrhoea vitamin".split()
)
# The World Health Organization's stems for generic drugs, and the Greek of medical words. Short
# ones, such as "-ine" and "-itis", are left out because names have them too.
_STEMS = re.compile(
    r"..(?:statin|sartan|[aeio]pril|[aeo]lol|dipine|semide|thiazide|[xg]aban|gatran|parin|formin"
    r"|gliptin|gliflozin|glutide|lazide|pizide|cillin|m[iy]cin|cycline|floxacin|[andp]azole|clovir|[nr]avir|amivir|fovir"
    r"|oxetine|opram|triptyline|[az]apine|tiapine|peridone|azepam|azolam|azepine|pentin|racetam"
    r"|triptan|setron|profen|coxib|codone|orphine|[vd]ocaine|nisone|nisolone|[hct]asone|tisone|t[ae]mol|terol"
    r"|tropium|thyroxine|dronate|[iu]mab|tinib|platin|taxel"
    r"|ectomy|[os]tomy|oscopy|plasty|ography|ogram|opathy|penia|plegia|algia|[yo]cardia|pno?ea|rrho?ea"
    r"|[ck]a?emi[ac]|oedema|cytosis|carcinoma|sarcoma)s?$"
    r"|^(?:ha?em[ao]t?o|haem|cardio|neuro|gastro|osteo|hepat|nephr|arthr|bronch[io]|pulmon|thrombo"
    r"|lymph|myocard|cerebr|hyp(?:er|o)[a-z]{3})[a-z]{3}"
)
_UNIT = (
    "mg|mcg|[µμu]g|ng|kg|kgs|lbs?|ml|mls|mm|cm|km|bpm|mmhg|mmol|[µμu]mol|meq|iu|units?|kcal"
    "|percent|[kmg]b|mbps"
)
_DURATION = "sec(?:ond)?s?|min(?:ute)?s?|hours?|hrs?|days?|weeks?|wks?"
_HOW_OFTEN = r"od|bd|bid|po|iv|im|sc|q\d{1,2}h"
_AMOUNT = r"\d{1,3}(?:\.\d{1,2})?"
_RANGE = rf"(?:{_AMOUNT}[/-])?{_AMOUNT}"
_CODED = r"t[12]dm|sp[o0]2|hba1c|a1c|b12|fev1|phq-?[29]|gad-?[27]|icd-?(?:9|1[01])|covid-?19"
_EPONYMS = "parkinson|huntington|hodgkin|addison|cushing|graves|hashimoto|raynaud|lyme|paget|down"

# These are written as the detectors are. What a detector or a known value also matches still goes.
MEASUREMENTS = (
    rf"\b(?P<it>(?:{_RANGE}|\d,?\d[05]0) ?(?:{_UNIT})(?: (?:{_HOW_OFTEN})){{0,2}})(?:\W|$)",
    rf"\b(?:x ?)?{_RANGE}[ -]?(?:{_DURATION})\b",
    rf"\b{_RANGE} ?(?:%|°[cf]\b|g\b)",
    rf"\b(?:{'|'.join(_READINGS.split())}|blood pressure|heart rate|{_CODED})"
    rf"(?: (?:of|is|was|at))?[ :=]{{1,3}}(?P<it>\d{{2,3}}/\d{{2,3}}|{_AMOUNT})\b",
    rf"\b(?:{_CODED}|(?:type|stage|grade) [1-5][abc]?)\b",
    rf"\b(?:(?:alzheimer|crohn|asperger|tourette)'?s|(?:{_EPONYMS})(?:'?s)? "
    r"(?:disease|syndrome|lymphoma))\b",
)
# These overrule a detector that matches the very same words, as a date or as a street.
FALSE_ALARMS = (
    r"\b(?:pain|score[ds]?|rated?|rating|recommend)(?: (?:of|is|was|it))?:? "
    r"(?P<it>(?:10|\d)/10)\b",
    r"\b\d{1,3} (?:min|minute|hour|mile)s? (?:walk|drive)\b",
)


def is_clinical(word: str) -> bool:
    """Whether a lower-case word is a medical term or a generic drug's name.

    >>> is_clinical("apixaban"), is_clinical("haematuria"), is_clinical("geraldine")
    (True, True, False)
    """
    return word in _TERMS or (len(word) > 7 and bool(_STEMS.search(word)))
