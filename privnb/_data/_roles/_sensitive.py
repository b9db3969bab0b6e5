"""Columns that people would not want known: health, habits, beliefs, money and the law."""

import re

from privnb._data._column_names import Vocabulary, words
from privnb._data._roles._profile import Profile

_DISEASES = (
    "hiv aids hepatitis hbv hcv std sti chlamydia gonorrh* syphilis herpes hpv tuberculosis covid "
    "cancer* tumor* tumour* carcinoma melanoma leuk* lymphoma metasta* malignan* diabet* asthma* "
    "hypertens* stroke copd epilep* seizure* dementia alzheimer* arthritis obes* pneumonia flu "
    "influenza migraine fracture infect* depress* anxiety schizo* bipolar psychos* psychia* ptsd "
    "angina headache* infarct* ischem* wheez* anemia anaemia cirrhosis "
    "malaria adhd autis* suicid* disorder* disease* syndrome"
)
SENSITIVE_NAMES = Vocabulary(
    f"{_DISEASES} "
    # Health and care.
    "diagnos* diag dx illness* condition conditions comorbid* symptom* icd medication* meds drug "
    "drugs druguse harddrug* "
    "prescri* rx treatment therapy chemo* surgery procedure disab* handicap* impair* health* hlth* "
    "mental* pain chronic chd cvd heartattack sick* pregnan* abortion* miscarriage* contracep* "
    "fertility infertil* genotype mutation vaccin* hospitali* relapse recurrence prognosis "
    "causeof bronchitis allerg* ulcer hbp cmv tb died death dead mortality "
    "surviv* transplant* dialysis steroid* antibiotic* docvis* doctorvisits hospvis* preg npreg "
    # Test results.
    "testresult* testresult labresult labvalue result results biopsy serolog* serostatus viral "
    "cd4 antibod* glucose hba a1c chol* totchol hdl ldl triglyc* creatinine bilirubin albumin "
    "hemoglobin haemoglobin insulin psa bmi bloodpressure bp sbp dbp systolic diastolic phq gad "
    "cesd bdi mmse iq gpa highbp hibp highchol hichol glu assay titer titre pcr seropos* "
    "serocon* drugtest bloodtest urinalysis toxicology breathalyzer bac "
    # Substances and sex.
    "smok* smk* cig* tobacco nicotine vape vaping alcohol* alc drink* drunk binge cannabis "
    "marij* cocaine heroin opioid* opiate* meth methadone amphetamine* substance* addict* "
    "ethanol weed lsd ecstasy crack ivdu idu "
    "overdose gambl* sexual* orientation sexorientation samesex sexever hadsex sexpartners "
    "sexnum lgbt* gay lesbian transgender affair* condom condoms "
    # Beliefs.
    "relig* faith church* denomination caste party partyid vote* voting ballot politic* "
    "polviews ideology ideo democrat republican union "
    # Money and the law.
    "salary salaries income* faminc hhinc* wage* earning* pay compensation bonus wealth "
    "networth savings debt* balance creditscore default defaulted bankrupt* arrears delinq* "
    "lnwage lwage logwage lnwg lnw lninc* loginc* hhninc priors "
    "poverty welfare foodstamp* homeless* crim* convict* arrest* offen* felon* misdemeanor "
    "prison* incarcerat* jail* parole probation recid* sentence abuse* violen* victim* immigra* "
    "asylum refugee diagnostico enfermedad krankheit maladie ingreso* salario sueldo renda "
    "einkommen gehalt revenu salaire 疾病 诊断 診斷 病史 病情 用药 检查结果 检验结果 检测结果 "
    "吸烟 饮酒 收入 工资 薪 负债 宗教 信仰 政治面貌 党派 犯罪 性取向"
)
_DISEASE = Vocabulary(_DISEASES + " 癌 病 炎 症 高血压")
_ANSWERS = Vocabulary(
    "positive negative reactive nonreactive detected undetected benign smoker nonsmoker cocaine "
    "heroin cannabis marijuana democrat* republican* labour conservative liberal catholic "
    "protestant muslim jewish hindu buddhist atheist christian heterosexual homosexual bisexual "
    "gay lesbian felony misdemeanor 阳性 阴性"
)
_ICD_10 = re.compile(r"[A-TV-Z]\d\d\.\d[\dA-Z]{0,3}")


def is_sensitive(profile: Profile) -> bool:
    if profile.name in SENSITIVE_NAMES or words(profile.name)[:1] == ["pid"]:
        return True
    if not profile.is_text or profile.distinct < 2:
        return False
    texts = [text[:100] for text in profile.texts[:60]]
    diseases = sum(text in _DISEASE or bool(_ICD_10.fullmatch(text)) for text in texts)
    answers = sum(text in _ANSWERS for text in texts)
    return diseases >= max(2, 0.25 * len(texts)) or answers >= max(2, 0.4 * len(texts))
